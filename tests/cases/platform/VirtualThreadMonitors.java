// Checks that virtual threads leave their one carrier while they sleep on monitors, and keep what they hold.
// options: -Djdk.virtualThreadScheduler.parallelism=1 -Djdk.virtualThreadScheduler.maxPoolSize=1
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

public class VirtualThreadMonitors {
    interface Task {
        void run() throws Exception;
    }

    static Thread start(Thread.Builder builder, Task task) {
        return builder.start(() -> {
            try {
                task.run();
            } catch (Exception e) {
                System.out.println(e + " interrupted=" + Thread.currentThread().isInterrupted());
            }
        });
    }

    static Thread virtual(Task task) {
        return start(Thread.ofVirtual(), task);
    }

    static Thread await(Thread thread, Thread.State state) {
        while (thread.getState() != state) {
            Thread.yield();
        }
        return thread;
    }

    static void blocking() throws Exception {
        Object lock = new Object();
        var release = new CountDownLatch(1);
        Thread owner = await(virtual(() -> {
            synchronized (lock) {
                synchronized (lock) {
                    release.await();
                }
                System.out.println("owner still holds: " + Thread.holdsLock(lock));
            }
        }), Thread.State.WAITING);
        Thread blocked = await(virtual(() -> {
            synchronized (lock) {
                System.out.println("entered, interrupted=" + Thread.interrupted());
            }
        }), Thread.State.BLOCKED);
        blocked.interrupt();
        System.gc();
        virtual(() -> System.out.println("carrier is free, holds: " + Thread.holdsLock(lock))).join();
        release.countDown();
        owner.join();
        blocked.join();
    }

    static void waiting() throws Exception {
        Object lock = new Object();
        for (Thread.Builder builder : List.of(Thread.ofVirtual(), Thread.ofPlatform())) {
            Task waitOnce = () -> {
                synchronized (lock) {
                    try {
                        lock.wait();
                        System.out.println("notified, interrupted=" + Thread.interrupted());
                    } finally {
                        System.out.println("holds after wait: " + Thread.holdsLock(lock));
                    }
                }
            };
            Thread notified = await(start(builder, waitOnce), Thread.State.WAITING);
            synchronized (lock) {
                lock.notify();
                System.out.println("after notify: " + await(notified, Thread.State.BLOCKED).getState());
                notified.interrupt();
            }
            notified.join();
            Thread interrupted = await(start(builder, waitOnce), Thread.State.WAITING);
            interrupted.interrupt();
            interrupted.join();
            start(builder, () -> {
                synchronized (lock) {
                    long start = System.nanoTime();
                    lock.wait(20);
                    System.out.println("timed out in time: " + (System.nanoTime() - start >= 20_000_000));
                    Thread.currentThread().interrupt();
                    lock.wait();
                }
            }).join();
        }
    }

    static final class Slow {
        static final CountDownLatch RELEASE = new CountDownLatch(1);
        static volatile boolean otherRan;

        static final class Initialised {
            static final String RESULT;

            static {
                try {
                    RELEASE.await();
                    synchronized (RELEASE) {
                        RELEASE.wait(10);
                    }
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
                RESULT = "an initialiser keeps its carrier: " + !otherRan;
            }
        }
    }

    static void pinning() throws Exception {
        Thread initialiser = await(virtual(() -> System.out.println(Slow.Initialised.RESULT)), Thread.State.WAITING);
        Thread other = virtual(() -> Slow.otherRan = true);
        Thread.sleep(20);
        Slow.RELEASE.countDown();
        initialiser.join();
        other.join();
        Thread reflective = await(virtual(() -> LockSupport.class.getMethod("park").invoke(null)), Thread.State.WAITING);
        virtual(() -> LockSupport.unpark(reflective)).join();
        reflective.join();
        System.out.println("reflection does not");
    }

    static int turn;

    static void takingTurns() throws Exception {
        Object lock = new Object();
        int count = 12;
        var threads = new ArrayList<Thread>();
        for (int i = 0; i < count; i++) {
            int id = i;
            threads.add(start(i % 4 == 0 ? Thread.ofPlatform() : Thread.ofVirtual(), () -> {
                for (int round = 0; round < 100; round++) {
                    synchronized (lock) {
                        while (turn % count != id) {
                            lock.wait(id % 2);
                        }
                        Thread.yield();
                        turn++;
                        lock.notifyAll();
                    }
                }
            }));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println("turns: " + turn);
    }

    public static void main(String[] args) throws Exception {
        blocking();
        waiting();
        pinning();
        takingTurns();
    }
}
