// Libraries read jdk.internal.reflect.ConstantPool to find out what a lambda calls.
// options: --add-opens=java.base/java.lang=ALL-UNNAMED --add-exports=java.base/jdk.internal.reflect=ALL-UNNAMED
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;

public class ConstantPoolAccess {
    static class Sample {
        static long total;

        static String describe(CharSequence text) {
            total += 1L << 40;
            return String.valueOf(text.length() * 2.5f).concat("units");
        }
    }

    public static void main(String[] args) throws Exception {
        Sample.describe("");
        Method getter = Class.class.getDeclaredMethod("getConstantPool");
        getter.setAccessible(true);
        Object pool = getter.invoke(Sample.class);
        int size = (int) pool.getClass().getMethod("getSize").invoke(pool);
        String[] readers = {"ClassAt", "MethodAt", "FieldAt", "FieldAtIfLoaded", "ClassRefIndexAt", "MemberRefInfoAt",
            "NameAndTypeRefIndexAt", "NameAndTypeRefInfoAt", "LongAt", "FloatAt", "StringAt", "UTF8At", "TagAt"};
        for (String reader : readers) {
            System.out.print(reader + ":");
            for (int index = 1; index <= size; index++) {
                try {
                    Object value = pool.getClass().getMethod("get" + reader, int.class).invoke(pool, index);
                    System.out.print(" " + index + "=" + (value instanceof Object[] parts ? Arrays.toString(parts) : value));
                } catch (InvocationTargetException e) {
                    System.out.print(e.getCause() instanceof IllegalArgumentException ? "" : " " + e.getCause());
                }
            }
            System.out.println();
        }
    }
}
