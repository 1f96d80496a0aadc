import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** What every generated program starts with. All that its methods do ends up in one hash. */
class Support {
    interface Subject {
        int call(int a, long b, double d, int[] ints, Node node);
    }

    interface Valued {
        int value(int x);

        default int twice(int x) {
            return value(value(x));
        }
    }

    static class Node implements Valued {
        int number;
        long wide;
        byte small;
        volatile int shared;
        Node next;
        int[] ints;

        Node(int number, Node next) {
            this.number = number;
            this.next = next;
        }

        @Override
        public int value(int x) {
            return number + x;
        }

        synchronized int bump() {
            return number++;
        }
    }

    static class Twig extends Node {
        Twig(int number, Node next) {
            super(number, next);
        }

        @Override
        public int value(int x) {
            wide += x;
            return next.number - x;
        }
    }

    static final class Leaf extends Twig {
        Leaf(int number, Node next) {
            super(number, next);
        }

        @Override
        public int value(int x) {
            return number / x;
        }
    }

    record Pair(int left, long right) {}

    static final class Exhausted extends Error {
        private static final long serialVersionUID = 1;
    }

    static final Object LOCK = new Object();
    static long hash;
    static int fuel;
    static int counter;
    static Node kept;
    static Object garbage;

    static void mix(long value) {
        hash = hash * 31 + value;
    }

    static void mix(double value) {
        mix(Double.doubleToLongBits(value));
    }

    /** An exception counts with its class and the line of the generated code that it came from. */
    static void mix(Throwable failure) {
        mix(failure.getClass().getName().hashCode());
        for (StackTraceElement frame : failure.getStackTrace()) {
            if (frame.getClassName().equals("Main")) {
                mix(frame.getLineNumber());
                return;
            }
        }
    }

    static void mix(int[] values) {
        mix(java.util.Arrays.hashCode(values));
    }

    static void mix(Node node) {
        for (int steps = 0; node != null && steps < 4; node = node.next, steps++) {
            mix(node.number + node.wide * 3 + node.small * 5 + node.shared * 7L);
            mix(node.ints);
        }
    }

    static void spend() {
        if (--fuel < 0) {
            throw new Exhausted();
        }
    }

    static int apply(IntUnaryOperator operator, int x) {
        return operator.applyAsInt(x);
    }

    static List<Integer> listOf(int[] values) {
        List<Integer> list = new ArrayList<>();
        for (int value : values) {
            list.add(value);
        }
        return list;
    }

    static void exercise(String name, Subject subject) {
        int[] edges = {0, 1, -1, 3, 7, 40, Integer.MAX_VALUE, Integer.MIN_VALUE, 12345};
        long[] wideEdges = {0, 5, -1, Long.MAX_VALUE, Long.MIN_VALUE, 1L << 32, -77};
        double[] realEdges = {0.5, -0.0, Double.NaN, 1e300, -2.75};
        hash = 0;
        for (int round = 0; round < 40; round++) {
            int[] ints = round % 13 == 12 ? null : new int[round * 7 % 45];
            for (int i = 0; ints != null && i < ints.length; i++) {
                ints[i] = i * round % 23 - 3;
            }
            Node node = round % 11 == 10 ? null : new Node(round, new Twig(2, new Leaf(3, new Node(4, null))));
            if (node != null) {
                node.ints = node.next.ints = round % 2 == 0 ? ints : new int[] {2, 0, 1};
            }
            kept = new Twig(round, node);
            fuel = 200;
            try {
                mix(subject.call(edges[round % 9], wideEdges[round % 7], realEdges[round % 5], ints, node));
            } catch (RuntimeException | Exhausted failure) {
                mix(failure);
            }
            mix(ints);
            mix(node);
            mix(kept);
            mix(counter + (Thread.holdsLock(LOCK) ? 1 : 0));
        }
        System.out.println(name + " " + hash);
    }
}
