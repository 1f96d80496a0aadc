// java.io's streams and File: what they return at the edges, and what their exceptions say.
// env: LC_ALL=C.UTF-8
// stdin: typed
import java.io.*;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.concurrent.Callable;

public class FileStreamErrors {
    static File root;

    static void show(String what, Callable<Object> action) {
        Object result;
        try {
            result = action.call();
        } catch (Exception e) {
            result = e;
        }
        System.out.println(what + ": " + String.valueOf(result).replace(root.getPath(), "ROOT"));
    }

    public static void main(String[] args) throws Exception {
        root = Files.createTempDirectory("streams").toRealPath().toFile();
        File file = new File(root, "gr\u00fc\u00df \ud83d\ude00"), missing = new File(root, "no/such");
        show("missing", () -> new FileInputStream(missing));
        show("folder", () -> new FileInputStream(root));
        show("write folder", () -> new FileOutputStream(root));
        show("create", () -> file.createNewFile() + " " + file.createNewFile());
        show("create in missing", missing::createNewFile);
        show("under a file", () -> new RandomAccessFile(new File(file, "x"), "rw"));
        show("long name", () -> new FileOutputStream(new File(root, "n".repeat(300))).getFD());
        show("list", () -> Arrays.toString(root.list()) + " " + file.list());
        show("full", () -> {
            try (var out = new FileOutputStream("/dev/full")) {
                out.write(1);
            }
            return null;
        });
        for (boolean append : new boolean[] {false, true}) {
            try (var out = new FileOutputStream(file, append)) {
                out.write(new byte[] {1, 2, 3, -1}, 1, 3);
                show("bad range", () -> {
                    out.write(new byte[2], 1, 2);
                    return null;
                });
            }
        }
        var in = new FileInputStream(file);
        show("read", () -> in.available() + " " + in.read() + " " + in.skip(1) + " " + in.read() + " " + in.available());
        show("past the end", () -> in.skip(10) + " " + in.available() + " " + in.read() + " " + in.read(new byte[0]));
        show("before the start", () -> in.skip(-100));
        in.close();
        show("closed", in::read);
        show("closed, empty", () -> in.read(new byte[0]));
        show("closed, available", in::available);
        show("closed, sync", () -> {
            in.getFD().sync();
            return null;
        });
        try (var random = new RandomAccessFile(file, "rws"); var readOnly = new RandomAccessFile(file, "r")) {
            random.seek(20);
            random.writeInt(7);
            show("grown", () -> random.length() + " " + random.getFilePointer());
            random.setLength(5);
            show("cut", () -> random.length() + " " + random.getFilePointer() + " " + random.read());
            show("read only", () -> {
                readOnly.write(1);
                return null;
            });
            show("read only length", () -> {
                readOnly.setLength(1);
                return null;
            });
        }
        show("modified", () -> file.setLastModified(1_234_567_890_123L) + " " + file.lastModified());
        show("executable", () -> file.canExecute() + " " + file.setExecutable(true) + " " + file.canExecute());
        show("read only", () -> file.setReadOnly() + " " + Files.getPosixFilePermissions(file.toPath()).size());
        show("missing", () -> missing.length() + " " + missing.delete() + " " + missing.getTotalSpace());
        File link = Files.createSymbolicLink(new File(root, "link").toPath(), root.toPath()).toFile();
        File loop = Files.createSymbolicLink(new File(root, "loop").toPath(), new File("loop").toPath()).toFile();
        for (String path : new String[] {"link/link", "link/no/../other/.", "no/../link/x", "loop", "loop/x"}) {
            show("canonical " + path, new File(root, path)::getCanonicalPath);
        }
        show("canonical root", new File("/../no/..")::getCanonicalPath);
        show("standard input", () -> System.in.available() >= 0 ? new String(System.in.readAllBytes()) : "");
        show("console", System::console);
        show("delete", () -> root.delete() + " " + (file.delete() && link.delete() && loop.delete() && root.delete()));
    }
}
