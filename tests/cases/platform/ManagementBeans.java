// The platform's beans give consistent values, find deadlocks, and every attribute can be read.
// options: -Djdk.net.hosts.file=/dev/null
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.*;

public class ManagementBeans {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    static Thread start(String name, Runnable body) {
        return Thread.ofPlatform().daemon().name(name).start(body);
    }

    static void deadlock() throws Exception {
        System.out.println("at first: " + THREADS.findDeadlockedThreads());
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        Phaser both = new Phaser(2);
        Thread first = start("first", () -> {
            synchronized (monitor) {
                both.arriveAndAwaitAdvance();
                lock.lock();
            }
        });
        start("second", () -> {
            lock.lock();
            both.arriveAndAwaitAdvance();
            synchronized (monitor) {}
        });
        while (THREADS.findDeadlockedThreads() == null) {
            Thread.sleep(1);
        }
        System.out.println("monitors alone: " + THREADS.findMonitorDeadlockedThreads());
        long[] ids = Arrays.stream(THREADS.findDeadlockedThreads()).sorted().toArray();
        for (ThreadInfo info : THREADS.getThreadInfo(ids, true, true)) {
            System.out.println(List.of(info.getThreadName(), info.getThreadState(), info.getLockInfo().getClassName(),
                    info.getLockOwnerName(), info.getLockedMonitors().length, info.getLockedSynchronizers().length));
        }
        System.out.println(Arrays.stream(THREADS.getThreadInfo(first.threadId(), 2).getStackTrace()).map(StackTraceElement::getMethodName).toList());
        System.out.println(THREADS.getThreadCpuTime(first.threadId()) > 0);
        System.out.println(THREADS.getThreadInfo(Long.MAX_VALUE) + " " + THREADS.getThreadCpuTime(Long.MAX_VALUE));
        System.out.println(THREADS.getDaemonThreadCount() >= 2 && THREADS.getPeakThreadCount() >= THREADS.getThreadCount());
    }

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
    }

    public static void main(String[] args) throws Exception {
        deadlock();
        long before = collections();
        byte[] large = new byte[20 << 20];
        System.gc();
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        System.out.println("collected " + (collections() > before) + ", in use " + (heap.getUsed() > large.length));
        java.lang.ref.Reference.reachabilityFence(large);
        var runtime = ManagementFactory.getRuntimeMXBean();
        System.out.println("clock " + (Math.abs(runtime.getStartTime() + runtime.getUptime() - System.currentTimeMillis()) < 5000));
        var system = (com.sun.management.UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        System.out.println(List.of(system.getTotalMemorySize(), system.getAvailableProcessors(), system.getProcessCpuTime() > 0));
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        for (ObjectName name : server.queryNames(new ObjectName("java.lang:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (JMRuntimeException e) {
                    if (!(e.getCause() instanceof UnsupportedOperationException)) {
                        System.out.println(name + " " + attribute.getName() + ": " + e);
                    }
                }
            }
        }
    }
}
