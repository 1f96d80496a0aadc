/** The Java half of unloading.c. */
public class Unloading {
    public static class Plugin implements Runnable {
        static int greeting;

        static native boolean findsItself();

        @Override
        public void run() {
            System.loadLibrary("unloading");
            System.out.println(greeting + " " + findsItself());
        }
    }

    static volatile boolean isUnloaded;

    public static void main(String[] args) throws Exception {
        byte[] bytes = Unloading.class.getResourceAsStream("Unloading$Plugin.class").readAllBytes();
        Thread user = new Thread(() -> {
            Class<?> plugin = new ClassLoader(null) {
                final Class<?> defined = defineClass(null, bytes, 0, bytes.length);
            }.defined;
            try {
                ((Runnable) plugin.getConstructor().newInstance()).run();
            } catch (ReflectiveOperationException problem) {
                throw new AssertionError(problem);
            }
        });
        user.start();
        user.join();
        for (int attempt = 0; attempt < 500 && !isUnloaded; attempt++) {
            System.gc();
            Thread.sleep(10);
        }
        System.out.println(isUnloaded ? "done" : "still loaded");
    }
}
