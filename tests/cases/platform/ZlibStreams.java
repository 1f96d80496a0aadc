// Compressed bytes equal the JDK's, through every kind of buffer, and bad input gets zlib's messages.
import java.nio.ByteBuffer;
import java.util.*;
import java.util.zip.*;

public class ZlibStreams {
    static ByteBuffer buffer(boolean direct, int size) {
        return direct ? ByteBuffer.allocateDirect(size) : ByteBuffer.allocate(size);
    }

    static String sums(ByteBuffer bytes) {
        return List.of(new CRC32(), new Adler32()).stream().map(sum -> {
            sum.update(200);
            sum.update(bytes.duplicate());
            return Long.toHexString(sum.getValue());
        }).toList() + " of " + bytes.remaining();
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        byte[] text = new byte[50_000], dictionary = "abcabc".getBytes();
        for (int i = 0; i < text.length; i++) {
            text[i] = (byte) ('a' + random.nextInt(3) * random.nextInt(3));
        }
        for (int kind = 0; kind < 4; kind++) {
            boolean directText = kind % 2 == 0, directPacked = kind < 2;
            ByteBuffer plain = buffer(directText, text.length).put(text).flip(), packed = buffer(directPacked, 60_000);
            try (Deflater deflater = new Deflater(kind * 3); Inflater inflater = new Inflater()) {
                deflater.setDictionary(buffer(directText, 6).put(dictionary).flip());
                deflater.setInput(plain.slice(0, 20_000));
                deflater.deflate(packed, Deflater.SYNC_FLUSH);
                deflater.setLevel(9 - kind);
                deflater.setStrategy(kind % 3);
                deflater.setInput(plain.slice(20_000, 30_000));
                for (deflater.finish(); !deflater.finished(); ) {
                    deflater.deflate(packed);
                }
                System.out.println(sums(packed.flip()) + " " + deflater.getAdler());
                inflater.setInput(packed);
                System.out.println(inflater.inflate(plain.clear()) + " " + inflater.needsDictionary() + " " + inflater.getAdler());
                try {
                    inflater.setDictionary(new byte[1]);
                } catch (IllegalArgumentException e) {
                    System.out.println(e);
                }
                inflater.setDictionary(dictionary);
                System.out.println(inflater.inflate(plain) + " " + inflater.finished() + " " + sums(plain.flip()));
            }
        }
        for (byte[] bad : new byte[][] {{1, 2}, {0x78, (byte) 0x9c, 7}, {0x78, 1, 1, 1, 0, -2, -1, 'x', 0, 0, 0, 0}}) {
            Inflater inflater = new Inflater();
            inflater.setInput(bad);
            try {
                inflater.inflate(new byte[9]);
            } catch (DataFormatException e) {
                System.out.println(e + " " + inflater.getBytesRead() + " " + inflater.getBytesWritten());
            }
        }
        try {
            new Deflater(10);
        } catch (IllegalArgumentException e) {
            System.out.println(e);
        }
    }
}
