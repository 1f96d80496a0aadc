// Runs loops of every counted shape at the edges of their arrays and of int, where a specialised loop must not be used.
import java.util.Arrays;

public class LoopVersions {
    interface Loop {
        int run(int[] array, int from, int to, int extra);
    }

    static final class Cursor {
        int[] array;
        int offset;
    }

    static final Loop[] LOOPS = {
        (a, from, to, k) -> { int i = from; for (; i < to; i++) a[i] += i; return i; },
        (a, from, to, k) -> { int i = from; for (; i <= to; i++) a[i + k] += i; return i; },
        (a, from, to, k) -> { int i = from; for (; i > to; i--) a[i - k] += i; return i; },
        (a, from, to, k) -> { int i = from; for (; i >= to; i -= 3) a[k - i] += i; return i; },
        (a, from, to, k) -> { int i = from; for (; i != to; i++) a[i] += i; return i; },
        (a, from, to, k) -> { int i = from; for (; i != to; i--) a[i] += i; return i; },
        (a, from, to, k) -> { int i = from; for (; i + 2 < to; i += 2) a[i + 1] += a[i]; return i; },
        (a, from, to, k) -> { int i = from; for (; i - 1 < to; i++) a[i] += i; return i; },
        (a, from, to, k) -> { int i = from; for (; i < to; i += k | 1) a[i] += i; return i; },
        (a, from, to, k) -> { int i = from; for (; i < to; i += Integer.MAX_VALUE) a[i] += i; return i; },
        (a, from, to, k) -> { int i = from; for (; i < to; i++) a[i * (k | 1) + 1] += i; return i; },
        (a, from, to, k) -> { int i = from; for (; i < to; i++) a[(i << 1) + k] += i; return i; },
        (a, from, to, k) -> { int i = from; do a[i] += i; while (++i < to); return i; },
        (a, from, to, k) -> { int i = from; do a[i] += i; while (i++ < to); return i; },
        (a, from, to, k) -> { int i = from; while (i-- > to) a[i] += i; return i; },
        (a, from, to, k) -> { int j = k; for (int i = from; i < to; i++, j -= 2) a[j] += i; return j; },
        (a, from, to, k) -> { int i = from; for (; i < to; i++) if (a[i] == k) break; return i; },
        (a, from, to, k) -> { int i = from; for (; i < to; i++) a[i] += a[k]; return i; },
        (a, from, to, k) -> { int i = from; for (; i < to; i++) a[i] += 100 / k; return i; },
        (a, from, to, k) -> {
            int i = from;
            try {
                for (; i < to; i++) a[i + 1] = i;
            } catch (ArrayIndexOutOfBoundsException e) {
                return ~i;
            }
            return i;
        },
        (a, from, to, k) -> {
            Cursor cursor = cursor(a, k), alias = k > 0 ? cursor : cursor(a, 0);
            for (int i = from; i < to; i++) cursor.array[i + cursor.offset] += alias.offset++;
            return cursor.offset;
        },
        (a, from, to, k) -> {
            String text = k > 0 ? "latin letters" : "\u03b1\u03b2\u03b3\u03b4\u03b5\u03b6";
            int sum = 0;
            for (int i = from; i < to; i++) sum = sum * 31 + text.charAt(i);
            return sum;
        },
    };

    static Cursor last;

    static Cursor cursor(int[] array, int offset) {
        last = new Cursor();
        last.array = array;
        last.offset = offset;
        return last;
    }

    public static void main(String[] args) {
        int max = Integer.MAX_VALUE, min = Integer.MIN_VALUE;
        int[] edges = {min, min + 1, min + 4, -2, -1, 0, 1, 2, 5, 8, 9, 10, 11, max - 4, max - 1, max};
        for (Loop loop : LOOPS) {
            long summary = 0;
            for (int from : edges) {
                for (int to : edges) {
                    for (int extra : edges) {
                        summary = summary * 31 + outcome(loop, new int[10], from, to, extra).hashCode();
                    }
                    summary = summary * 31 + outcome(loop, null, from, to, 1).hashCode();
                }
            }
            System.out.println(summary);
        }
    }

    /** HotSpot drops the message of an exception that is thrown often, so the array shows where the loop stopped. */
    static String outcome(Loop loop, int[] array, int from, int to, int extra) {
        try {
            return loop.run(array, from, to, extra) + Arrays.toString(array);
        } catch (RuntimeException e) {
            return e.getClass().getName() + Arrays.toString(array);
        }
    }
}
