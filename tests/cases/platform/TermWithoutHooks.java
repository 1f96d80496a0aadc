// A program that never asked for a hook still ends with the status of java.
public class TermWithoutHooks {
    public static void main(String[] args) throws Exception {
        System.out.println("started");
        new ProcessBuilder("sh", "-c", "kill -TERM " + ProcessHandle.current().pid()).start();
        Thread.sleep(60_000);
        System.out.println("survived");
    }
}
