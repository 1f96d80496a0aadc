// Every typed accessor of Field on every type of field, with the exceptions for those that do not fit.
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;

public class FieldAccessors {
    boolean z; byte b; char c = 'c'; short s; int i; volatile long j; float f; double d; String text; volatile Number number;
    static int counter;
    static String shared;
    static final long CONSTANT = 7;
    static final Object FIXED = "fixed";
    final float settable = Float.parseFloat("1");

    static String attempt(Method accessor, Field field, Object... arguments) throws IllegalAccessException {
        try {
            return String.valueOf(accessor.invoke(field, arguments));
        } catch (InvocationTargetException e) {
            return e.getCause() instanceof NullPointerException ? "null receiver" : e.getCause().toString();
        }
    }

    public static void main(String[] args) throws Exception {
        Class<?>[] types = {boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class};
        Object[] values = {true, (byte) -3, 'x', (short) -300, 16777217, (1L << 53) + (1L << 29) + 1, 1.5f, -2.25, "s", null};
        Method get = Field.class.getMethod("get", Object.class), set = Field.class.getMethod("set", Object.class, Object.class);
        Field[] fields = FieldAccessors.class.getDeclaredFields();
        Arrays.sort(fields, Comparator.comparing(Field::getName));
        for (Field field : fields) {
            field.setAccessible(true);
            var target = new FieldAccessors();
            for (Object value : values) {
                System.out.println(attempt(set, field, target, value) + " -> " + attempt(get, field, target));
            }
            for (int i = 0; i < types.length; i++) {
                String type = Character.toUpperCase(types[i].getName().charAt(0)) + types[i].getName().substring(1);
                Method getter = Field.class.getMethod("get" + type, Object.class);
                Method setter = Field.class.getMethod("set" + type, Object.class, types[i]);
                for (Object receiver : new Object[] {target, "stranger", null}) {
                    System.out.println(attempt(setter, field, receiver, values[i]) + " -> " + attempt(getter, field, receiver));
                }
            }
            System.out.println(attempt(set, field, "stranger", 1) + " -> " + attempt(get, field, "stranger"));
        }
    }
}
