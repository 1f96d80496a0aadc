// sun.misc.Signal: names, refusals, former handlers, and falling back on the JDK's own handler.
import java.util.List;
import java.util.concurrent.SynchronousQueue;
import sun.misc.Signal;
import sun.misc.SignalHandler;

public class SignalHandlers {
    public static void main(String[] args) throws Exception {
        var received = new SynchronousQueue<String>();
        SignalHandler handler = signal -> {
            try {
                received.put(signal + " on " + Thread.currentThread().getName());
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        };
        SignalHandler terminator = Signal.handle(new Signal("TERM"), handler);
        System.out.println("the JDK's handler came first: " + (terminator != SignalHandler.SIG_DFL));
        for (String name : List.of("USR1", "WINCH", "KILL", "QUIT", "SEGV", "NONE")) {
            try {
                Signal signal = new Signal(name);
                System.out.println(signal.getNumber() + " was " + Signal.handle(signal, handler));
                Signal.raise(signal);
                System.out.println(received.take() + ", " + (Signal.handle(signal, SignalHandler.SIG_IGN) == handler));
            } catch (IllegalArgumentException e) {
                System.out.println(e);
            }
        }
        Signal.raise(new Signal("TERM"));
        System.out.println(received.take());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        terminator.handle(new Signal("TERM"));
    }
}
