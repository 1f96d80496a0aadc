import java.util.*;

/** Prints where each implicit NullPointerException is thrown, and its message. */
public class Nulls {
    Nulls next;
    long weight;
    int[][] grid = new int[2][];
    List<String> names;
    Integer boxed;
    RuntimeException failure;
    static Nulls root;
    static int index = 1;

    Nulls find(String key, int[] hints, StringBuilder text, Object[][] rest, Integer number) { return next; }
    int parameter(long wide, Nulls node) { return node.hashCode(); }
    int written(Nulls node) { node = node.next; return node.hashCode(); }
    int own() { return next.hashCode(); }
    static int local(Nulls node) { Nulls following = node.next; return following.hashCode(); }
    static int loop(Nulls node) { for (int i = 0; ; i++) node = node.next; }
    static int counted(int[][] rows, int i) { i++; return rows[i][0]; }
    static int caught(Nulls node) {
        try {
            node = node.next;
            throw new IllegalStateException();
        } catch (IllegalStateException e) {
            return node.hashCode();
        }
    }
    static int chosen(int key, Nulls first, Nulls second) {
        switch (key) {
            case 0: first = second;
            case 1: return first.hashCode();
            default: return (key > 5 ? first : second).next.next.hashCode();
        }
    }

    public static void main(String[] arguments) {
        Nulls node = new Nulls(), chain = new Nulls();
        for (int i = 0; i < 6; i++) {
            Nulls head = new Nulls();
            head.next = chain;
            chain = head;
        }
        Nulls deep = chain;
        int[][][][][][][] cube = new int[1][1][1][1][1][1][];
        byte[] small = {1};
        List<Runnable> actions = List.of(
            () -> index += root.weight, () -> node.next.weight = 4, () -> index = node.grid[index][0],
            () -> node.grid[0][1] = 2, () -> index = node.grid[1].length, () -> node.grid[index - 1][70000]++,
            () -> node.names.add(0, "x"), () -> node.find("", null, null, null, 1).find("", null, null, null, 1),
            () -> index += node.boxed, () -> { throw node.failure; }, () -> { synchronized (node.next) { index++; } },
            () -> (index == 1 ? root : node).own(), () -> ((String) (Object) node.next).length(),
            () -> { throw new NullPointerException(); }, () -> node.parameter(0, null), () -> node.written(node),
            node::own, () -> local(node), () -> loop(deep), () -> counted(node.grid, 0), () -> caught(node),
            () -> chosen(1, null, null), () -> chosen(9, node, node), () -> ((Object) null).toString(),
            () -> deep.next.next.next.next.next.next.next.own(), () -> cube[0][0][0][0][0][0][0]++,
            () -> node.grid[node.grid.length - 1][0]++, () -> node.grid[small[0]][0]++, () -> node.grid[Math.abs(1)][0]++,
            () -> new Nulls().next.own(), () -> (new Nulls[300])[299].own(), () -> ((long[]) null)[0] = 1,
            () -> ((boolean[]) null)[0] = true, () -> ((Object[]) null)[0].hashCode(), () -> ((int[]) null).clone(),
            () -> (root = node.next).own(), () -> node.grid[cube[0][0][0][0][0].length][0]++);
        for (Runnable action : actions) {
            try {
                action.run();
            } catch (NullPointerException e) {
                System.out.println(e.getStackTrace()[0].getMethodName() + " " + e.getMessage());
            }
        }
    }
}
