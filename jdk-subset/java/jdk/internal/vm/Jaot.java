package jdk.internal.vm;

/** What the VM finds easier to say in Java. */
public final class Jaot {
    private Jaot() {}

    /** The cause that later uses of a class report, once its initialiser has thrown {@code failure}. */
    static Throwable initializationError(Throwable failure) {
        StringBuilder message = new StringBuilder("Exception ").append(failure.getClass().getName());
        String detail = failure.getMessage();
        if (detail != null) {
            message.append(": ").append(detail);
        }
        message.append(" [in thread \"").append(Thread.currentThread().getName()).append("\"]");
        Throwable summary = new ExceptionInInitializerError(message.toString());
        summary.setStackTrace(failure.getStackTrace());
        return summary;
    }
}
