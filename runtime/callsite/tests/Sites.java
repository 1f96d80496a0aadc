package java.lang;

import java.io.Serializable;
import java.lang.invoke.SerializedLambda;
import java.util.*;
import java.util.function.*;

/** Prints what call sites of each shape do. */
public class Sites {
    static void show(Object... values) {
        System.out.println(Arrays.deepToString(values).chars().boxed().map(Sites::escape).reduce("", String::concat));
    }

    static String escape(int unit) { return unit > 31 && unit < 127 ? Character.toString(unit) : "<" + unit + ">"; }

    static void attempt(Supplier<?> action) {
        try {
            show(action.get());
        } catch (RuntimeException e) {
            show(e.getClass(), e instanceof ClassCastException ? e.getMessage() : "");
        }
    }

    interface Marker {}
    interface General { Object apply(String text); }
    interface Special { String apply(String text); }
    interface Both extends General, Special {
        default Supplier<String> later() { return () -> apply("later"); }
    }
    interface FromChar { double apply(char value); }

    final int base = 40;

    static <T> T same(T value) { return value; }
    static long twice(long value) { return 2 * value; }
    private int plus(int value) { return base + value; }
    static Runnable stateless() { return () -> {}; }

    void lambdas(long wide, double real, byte small, String text) {
        show(stateless() == stateless(), stateless().getClass().isSynthetic());
        attempt(() -> List.of(wide, real, small, text, base));
        show(((IntUnaryOperator) this::plus).applyAsInt(2), ((ToIntBiFunction<Sites, Short>) Sites::plus).applyAsInt(this, (short) 3));
        show(((Function<Integer, Object>) Sites::twice).apply(4), ((IntToDoubleFunction) Sites::twice).applyAsDouble(5));
        show(((ToLongFunction<Character>) Sites::twice).applyAsLong('a'), ((FromChar) Sites::twice).apply((char) 7));
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void references(long wide, String text) throws Exception {
        show(((IntUnaryOperator) Sites::same).applyAsInt(6), ((Predicate<Boolean>) Sites::same).test(true));
        show(((IntFunction<StringBuilder>) StringBuilder::new).apply(9).capacity(), ((IntFunction<int[]>) int[]::new).apply(2));
        show(((IntSupplier) new ArrayList<>(List.of(1))::size).getAsInt(), ((ToIntFunction<List<?>>) List::size).applyAsInt(List.of()));
        show(((Supplier<List<?>>) List::of).get(), ((Function<Marker, Integer>) Marker::hashCode) != null);
        ((LongConsumer) Sites::twice).accept(1);
        Function length = (Function<String, Integer>) String::length, unboxing = (Function<Long, Long>) Sites::twice;
        attempt(() -> length.apply(1));
        attempt(() -> length.apply(null));
        attempt(() -> unboxing.apply(1));
        attempt(() -> unboxing.apply(null));
        Both both = (Both & Marker) it -> it + text;
        show(((General) both).apply("g"), ((Special) both).apply("s"), both.later().get(), both.getClass().getInterfaces());
        Supplier<String> serializable = (Supplier<String> & Serializable) () -> text + wide;
        var replace = serializable.getClass().getDeclaredMethod("writeReplace");
        replace.setAccessible(true);
        var form = (SerializedLambda) replace.invoke(serializable);
        show(form, form.getCapturedArg(0), form.getCapturedArg(1), serializable.getClass().getInterfaces());
        show((Object) serializable.getClass().getDeclaredFields().length, serializable.getClass().getDeclaredField("arg$2").getType());
    }

    static void concatenation(String s, char c, boolean z, byte b, short h, int i, long j, float f, double d, Integer boxed) {
        show("" + s, "" + c, "" + z, "" + b, "" + h, "" + i, "" + j, "" + f, "" + d, "" + boxed, ("" + s) == s);
        show(s + s, "a" + s, s + "a", "a" + s + "b", s + i, c + "", "\u20ac" + i, i + "\u20ac", "\u00e9" + c + "\0");
        show(s + c + z + b + h + i + j + f + d + boxed, "<" + d + "\1" + j + "\2" + z + "\ud83d\ude00" + s + ">");
        show((s + c + "x").equals(new StringBuilder().append(s).append(c).append('x').toString()));
    }

    record Empty() {}
    record All(boolean z, byte b, char c, short h, int i, long j, float f, double d, String s, List<?> list) {}
    record Loud(String name) {
        public boolean equals(Object other) { show("equals", name); return true; }
        public int hashCode() { show("hashCode", name); return 7; }
        public String toString() { show("toString", name); return null; }
    }

    static void records() {
        record Pair(Loud first, Loud second) {}
        List<Supplier<Object>> makers = List.of(Empty::new, () -> new Pair(new Loud("a"), new Loud("b")),
            () -> new All(true, (byte) -1, '\u20ac', (short) -2, 3, -4L << 40, Float.NaN, 0.0, null, List.of(1)),
            () -> new All(true, (byte) -1, '\u20ac', (short) -2, 3, -4L << 40, Float.NaN, -0.0, null, List.of(1)),
            () -> new All(true, (byte) -1, '\u20ac', (short) -2, 3, 5, Float.NaN, 0.0, null, List.of(1)),
            () -> new All(false, (byte) -1, '\u20ac', (short) -2, 3, 5, Float.NaN, 0.0, null, List.of(1)));
        for (var maker : makers) {
            Object value = maker.get();
            show(value.toString(), value.hashCode(), value.equals(value), value.equals(null));
            makers.forEach(other -> show(value.equals(other.get())));
        }
    }

    sealed interface Suit permits Red, Black {}
    enum Red implements Suit { HEARTS, DIAMONDS {} }
    enum Black implements Suit { HEARTS, SPADES }

    static int select(Object value) {
        return switch (value) {
            case null -> 0;
            case String text -> switch (text) { case "a" -> 1; case String other when other.isEmpty() -> 2; default -> 3; };
            case Integer number -> switch (number) { case 70000 -> 4; case Integer other when other < 0 -> 5; default -> 6; };
            case Character letter -> switch (letter) { case 'x' -> 7; case Character other -> 8; };
            case int[] array when array.length > 0 -> 9;
            case Red red when red == Red.DIAMONDS -> switch (red) { case HEARTS -> 10; case Red other when other == null -> 11; case DIAMONDS -> 12; };
            case Suit suit -> switch (suit) { case Red.HEARTS -> 13; case Black.HEARTS -> 14; case Red.DIAMONDS -> 15; case Black black -> 16; };
            default -> 17;
        };
    }

    public static void main(String[] arguments) throws Exception {
        new Sites().lambdas(1L << 40, 0.5, (byte) -3, "text");
        references(7, "text");
        concatenation("s", 'c', true, (byte) -1, (short) 300, Integer.MIN_VALUE, Long.MIN_VALUE, 1e10f, -0.0, 5);
        concatenation(null, '\u20ac', false, (byte) 0, (short) -1, 0, 9, Float.NaN, 1e-9, null);
        concatenation("\u20ac", '\u00ff', false, (byte) 1, (short) 1, 10, -10, 0, 0, 0);
        records();
        for (Object value : new Object[] {null, "a", "", "b", 70000, -1, 1, 'x', 'y', new int[1], new int[0], Red.HEARTS, Red.DIAMONDS, Black.HEARTS, Black.SPADES, 1.0}) {
            show(select(value));
        }
        System.out.println("done");
    }
}
