// java.nio.file and file channels: errors, attributes, locks, mappings, transfers and watching.
import static java.nio.file.StandardOpenOption.*;

import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.time.Instant;
import java.util.*;
import java.util.concurrent.Callable;

public class FileSystemEdges {
    static Path root;

    static void show(String what, Callable<Object> action) {
        Object result;
        try {
            result = action.call();
        } catch (Exception e) {
            result = e;
        }
        System.out.println(what + ": " + String.valueOf(result).replace(root.toString(), "ROOT"));
    }

    static void paths(Path file) throws Exception {
        Path folder = Files.createDirectories(root.resolve("a/b")), link = root.resolve("link");
        show("missing", () -> Files.size(root.resolve("none")));
        show("exists", () -> Files.createFile(file));
        show("not empty", () -> Files.deleteIfExists(folder.getParent()));
        show("not a folder", () -> Files.list(file));
        show("read a folder", () -> Files.readAllBytes(folder));
        show("not a link", () -> Files.readSymbolicLink(file));
        show("into itself", () -> Files.move(folder.getParent(), folder.resolve("c")));
        show("link", () -> Files.readSymbolicLink(Files.createSymbolicLink(link, Path.of("a/../file"))));
        show("real", link::toRealPath);
        show("not followed", () -> Files.newByteChannel(link, READ, LinkOption.NOFOLLOW_LINKS));
        show("hard link", () -> Files.getAttribute(Files.createLink(root.resolve("hard"), file), "unix:nlink"));
        for (String time : List.of("2001-02-03T04:05:06.123456789Z", "1969-12-31T23:59:58Z", "1969-12-31T23:59:58.5Z")) {
            show("time", () -> Files.getLastModifiedTime(Files.setLastModifiedTime(file, FileTime.from(Instant.parse(time)))));
        }
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r-----"));
        Path copy = Files.copy(file, folder.resolve("copy"), StandardCopyOption.COPY_ATTRIBUTES);
        show("copy", () -> Files.readString(copy) + " " + PosixFilePermissions.toString(Files.getPosixFilePermissions(copy)));
        show("copy of unknown size", () -> Files.size(Files.copy(Path.of("/proc/version"), root.resolve("version"))) > 0);
        var users = root.getFileSystem().getUserPrincipalLookupService();
        show("owner", () -> Files.getOwner(file).equals(users.lookupPrincipalByName(Files.getOwner(file).getName())));
        show("no user", () -> users.lookupPrincipalByName("no such user"));
        show("group", () -> Files.readAttributes(file, PosixFileAttributes.class).group());
        show("store", () -> Files.getFileStore(file).type() + " " + Files.getFileStore(file).getBlockSize());
        show("extended", () -> {
            var view = Files.getFileAttributeView(file, UserDefinedFileAttributeView.class);
            return view.write("colour", ByteBuffer.wrap(new byte[3])) + " " + view.list() + " " + view.size("colour");
        });
        try (var secure = (SecureDirectoryStream<Path>) Files.newDirectoryStream(folder)) {
            secure.move(Path.of("copy"), secure, Path.of("moved"));
            show("relative", () -> secure.getFileAttributeView(Path.of("moved"), BasicFileAttributeView.class).readAttributes().size());
        }
    }

    static void channels(Path file) throws Exception {
        try (var channel = FileChannel.open(file, READ, WRITE); var other = FileChannel.open(root.resolve("other"), CREATE, READ, WRITE)) {
            show("scatter", () -> channel.read(new ByteBuffer[] {ByteBuffer.allocate(3), ByteBuffer.allocateDirect(4)}));
            show("at the end", () -> channel.read(ByteBuffer.allocate(1), 100));
            show("transfer", () -> channel.transferTo(2, 100, other) + " " + other.transferFrom(channel, 8, 100) + " " + other.size());
            var mapped = channel.map(FileChannel.MapMode.READ_WRITE, 5, 5000);
            mapped.put(0, (byte) '!');
            mapped.force().load();
            channel.map(FileChannel.MapMode.PRIVATE, 0, 1).put((byte) '?');
            show("mapped", () -> mapped.isLoaded() + " " + channel.size() + " " + Files.readString(file).substring(0, 10));
            show("lock", () -> channel.lock(0, 4, true).isShared() + " " + channel.tryLock(4, 4, false).isValid());
            show("overlap", channel::tryLock);
            channel.truncate(3).force(true);
            show("truncated", () -> channel.size() + " " + channel.position());
        }
        try (var channel = AsynchronousFileChannel.open(file)) {
            show("asynchronous", channel.read(ByteBuffer.allocate(9), 1)::get);
        }
    }

    public static void main(String[] args) throws Exception {
        root = Files.createTempDirectory("edges").toRealPath();
        Path file = Files.writeString(root.resolve("file"), "0123456789");
        paths(file);
        channels(file);
        try (var watcher = root.getFileSystem().newWatchService()) {
            root.register(watcher, StandardWatchEventKinds.ENTRY_DELETE);
            Files.delete(file);
            watcher.take().pollEvents().forEach(event -> System.out.println(event.kind() + " " + event.context()));
        }
        try (var all = Files.walk(root)) {
            all.sorted(Comparator.reverseOrder()).forEach(path -> show("delete " + root.relativize(path), () -> Files.deleteIfExists(path)));
        }
    }
}
