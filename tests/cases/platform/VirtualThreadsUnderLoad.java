// Checks locks, sleeps, interrupts and sockets while virtual threads move between carriers and collections run.
// options: -Djdk.virtualThreadScheduler.parallelism=4
import java.io.*;
import java.net.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.ReentrantLock;

public class VirtualThreadsUnderLoad {
    static final ScopedValue<Integer> SCOPED = ScopedValue.newInstance();
    static final ThreadLocal<Integer> LOCAL = new ThreadLocal<>();
    static final Object[] MONITORS = {new Object(), new Object(), new Object()};
    static final long[] COUNTS = new long[MONITORS.length + 1];
    static final ReentrantLock LOCK = new ReentrantLock();
    static final AtomicInteger MISMATCHES = new AtomicInteger();

    static Object contend(int id) throws InterruptedException {
        LOCAL.set(id);
        for (int i = 0; i < 200; i++) {
            int[] mine = new int[200];
            mine[i] = id;
            int which = (id + i) % MONITORS.length;
            synchronized (MONITORS[which]) {
                long before = COUNTS[which];
                if (i % 16 == 0) {
                    Thread.yield();
                }
                COUNTS[which] = before + 1;
                if (i % 50 == 1) {
                    MONITORS[which].wait(1);
                } else if (i % 10 == 2) {
                    MONITORS[which].notify();
                }
            }
            LOCK.lock();
            COUNTS[MONITORS.length]++;
            LOCK.unlock();
            if (i % 64 == 3) {
                Thread.sleep(1);
            }
            if (mine[i] != id || LOCAL.get() != id || SCOPED.get() != id) {
                MISMATCHES.incrementAndGet();
            }
        }
        return null;
    }

    static void contention() throws Exception {
        try (var virtual = Executors.newVirtualThreadPerTaskExecutor(); var platform = Executors.newCachedThreadPool()) {
            for (int i = 0; i < 300; i++) {
                int id = i;
                (i % 100 == 0 ? platform : virtual).submit(() -> ScopedValue.where(SCOPED, id).call(() -> contend(id)));
                if (i % 60 == 0) {
                    System.gc();
                }
            }
        }
        System.out.println(Arrays.toString(COUNTS) + " mismatches " + MISMATCHES);
    }

    static void interrupts() throws Exception {
        var interrupted = new AtomicInteger();
        for (int i = 0; i < 600; i++) {
            int kind = i % 3;
            Thread thread = Thread.startVirtualThread(() -> {
                try {
                    synchronized (interrupted) {
                        switch (kind) {
                            case 0 -> Thread.sleep(1_000_000);
                            case 1 -> interrupted.wait();
                            default -> new SynchronousQueue<>().take();
                        }
                    }
                } catch (InterruptedException e) {
                    interrupted.addAndGet(Thread.currentThread().isInterrupted() ? 0 : 1);
                }
            });
            for (int spins = i * 20; spins > 0; spins--) {
                Thread.onSpinWait();
            }
            thread.interrupt();
            thread.join();
        }
        System.out.println("interrupted " + interrupted);
    }

    static void sockets() throws Exception {
        int clients = 40;
        var everyoneIsServed = new CyclicBarrier(clients);
        var total = new AtomicInteger();
        try (var server = new ServerSocket(0, clients, InetAddress.getLoopbackAddress());
                var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < clients; i++) {
                int id = i;
                executor.submit(() -> {
                    try (Socket socket = server.accept()) {
                        int request = socket.getInputStream().read();
                        everyoneIsServed.await();
                        socket.getOutputStream().write(request * 2);
                    }
                    return null;
                });
                executor.submit(() -> {
                    try (var socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
                        socket.getOutputStream().write(id);
                        return total.addAndGet(socket.getInputStream().read());
                    }
                });
            }
        }
        System.out.println("echoed " + total);
    }

    public static void main(String[] args) throws Exception {
        contention();
        interrupts();
        sockets();
    }
}
