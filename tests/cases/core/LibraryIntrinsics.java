// Calls the library methods that compiled code replaces, at lengths around their block sizes and with bad arguments.
import java.lang.reflect.Array;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.Callable;

public class LibraryIntrinsics {
    static final Random RANDOM = new Random(1);
    static long summary;

    static void note(Object... values) {
        summary = summary * 31 + Arrays.deepHashCode(values);
    }

    static void attempt(Callable<?> action) {
        try {
            System.out.println(action.call());
        } catch (Exception e) {
            System.out.println(e);
        }
    }

    static void strings(int length) {
        char[] letters = new char[length];
        for (int i = 0; i < length; i++) letters[i] = (char) ('a' + RANDOM.nextInt(4));
        String plain = new String(letters);
        for (int position = 0; position < length; position += 1 + position / 8) {
            for (char odd : new char[] {'z', '\u00e9', '\u0416'}) {
                char[] changed = letters.clone();
                changed[position] = odd;
                String other = new String(changed), tail = other.substring(position);
                note(plain.equals(other), other.equals(new String(changed)), plain.equals(plain + '\0'));
                note(plain.compareTo(other), other.compareTo(plain), plain.compareTo(plain.substring(0, position)));
                note(other.indexOf(odd), other.indexOf(odd, position + 1), other.indexOf(tail), plain.indexOf("abc", position));
                note(other.hashCode(), other.toCharArray(), (plain + odd).hashCode(), Arrays.mismatch(letters, changed));
                note(other.getBytes(StandardCharsets.UTF_8), other.getBytes(StandardCharsets.ISO_8859_1));
                note(new String(other.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8));
                note(StandardCharsets.US_ASCII.encode(java.nio.CharBuffer.wrap(changed)).hashCode());
            }
        }
    }

    static void codecs(int length) throws Exception {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        for (String algorithm : new String[] {"SHA-1", "SHA-224", "SHA-256", "SHA-512", "MD5"}) {
            MessageDigest digest = MessageDigest.getInstance(algorithm);
            digest.update(bytes, 0, length / 5);
            note(digest.digest(bytes));
        }
        String standard = Base64.getEncoder().encodeToString(bytes), url = Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
        note(standard, url, Base64.getDecoder().decode(standard), Base64.getUrlDecoder().decode(url));
        note(Base64.getMimeDecoder().decode(Base64.getMimeEncoder().encode(bytes)), Arrays.hashCode(bytes));
    }

    static void numbers(int bits) {
        BigInteger a = new BigInteger(bits * 9, RANDOM), b = new BigInteger(bits * 5, RANDOM), n = new BigInteger(bits * 4, RANDOM).setBit(0);
        note(a.multiply(b), a.multiply(a), a.modPow(b.shiftRight(bits * 4), n), n.subtract(BigInteger.ONE).modPow(BigInteger.TEN, n));
        long x = RANDOM.nextLong() >> bits, y = RANDOM.nextLong() >> (bits * 7) | 1;
        note(Long.bitCount(x), Long.numberOfLeadingZeros(x), Integer.numberOfTrailingZeros((int) x), Long.reverse(x), Integer.reverseBytes((int) x));
        note(Long.divideUnsigned(x, y), Integer.remainderUnsigned((int) x, (int) y), Math.multiplyHigh(x, y), Math.unsignedMultiplyHigh(x, y));
        note(Long.compare(x, y), Math.abs(x), Math.min((int) x, (int) y), Math.rint(x / 2.0), Math.fma(x, 0.1, y), Math.copySign(1f, x));
    }

    public static void main(String[] args) throws Exception {
        for (int length = 0; length < 330; length += 1 + length / 40) {
            strings(length);
            codecs(length);
            numbers(length + 1);
            System.out.println(length + " " + summary);
        }
        int[] ints = {1, 2, 3, 4};
        for (int bad : new int[] {-1, 3, Integer.MAX_VALUE}) {
            attempt(() -> { System.arraycopy(ints, bad, ints, 0, 2); return ints[0]; });
            attempt(() -> { System.arraycopy(ints, 0, ints, 2, bad); return ints[2]; });
            attempt(() -> Objects.checkIndex(bad, 3) + Objects.checkIndex(0, bad));
            attempt(() -> Array.getLength(Array.newInstance(String.class, Math.min(bad, 5))));
        }
        attempt(() -> Array.getLength("text"));
        attempt(() -> Arrays.copyOf(new Object[] {"a", 1}, 2, String[].class));
        attempt(() -> Integer.divideUnsigned(1, args.length));
        attempt(() -> Base64.getDecoder().decode("QUJD".repeat(30) + "QU?D" + "QUJD".repeat(30)));
        attempt(() -> Base64.getDecoder().decode("QUJD".repeat(30) + "QQ==" + "QUJD"));
        attempt(() -> Number.class.isAssignableFrom(int.class) + " " + Object.class.isInstance(ints) + " " + int.class.isInstance(1));
        attempt(() -> Math.pow(-1, 1.0 / args.length) + " " + Math.pow(10, 15) + " " + Math.log(args.length) + " " + Math.exp(0));
    }
}
