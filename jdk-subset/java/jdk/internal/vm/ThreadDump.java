package jdk.internal.vm;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;

/** What a process prints when it receives SIGQUIT. */
final class ThreadDump {
    private ThreadDump() {}

    static void print() throws IOException {
        var stacks = Thread.getAllStackTraces();
        Thread[] threads = stacks.keySet().toArray(new Thread[0]);
        Arrays.sort(threads, Comparator.comparingLong(Thread::threadId));
        var text = new StringBuilder("Full thread dump ").append(System.getProperty("java.vm.name")).append(":\n\n");
        for (Thread thread : threads) {
            text.append('"').append(thread.getName()).append("\" #").append(thread.threadId());
            text.append(thread.isDaemon() ? " daemon" : "").append(" prio=").append(thread.getPriority());
            text.append("\n   java.lang.Thread.State: ").append(thread.getState()).append('\n');
            for (StackTraceElement frame : stacks.get(thread)) {
                text.append("\tat ").append(frame).append('\n');
            }
            text.append('\n');
        }
        // The program may have replaced System.out, or may hold its lock.
        new FileOutputStream(FileDescriptor.out).write(text.toString().getBytes());
    }
}
