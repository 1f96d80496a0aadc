package jdk.internal.module;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.stream.Stream;
import jdk.internal.vm.Jaot;

/** The VM has the JDK's modules; an executable has no jimage file. */
final class SystemModuleFinders$SystemModuleReader$Patch {
    private final String module = null;
    private volatile boolean closed;

    private boolean containsImageLocation(String name) throws IOException {
        return read(name).isPresent();
    }

    public Optional<ByteBuffer> read(String name) throws IOException {
        byte[] bytes = Jaot.moduleResource(openModule(), name);
        return bytes == null ? Optional.empty() : Optional.of(ByteBuffer.wrap(bytes));
    }

    public void release(ByteBuffer buffer) {
        java.util.Objects.requireNonNull(buffer);
    }

    public Stream<String> list() throws IOException {
        return Stream.of(Jaot.moduleResourceNames(openModule()));
    }

    private String openModule() throws IOException {
        if (closed) {
            throw new IOException("ModuleReader is closed");
        }
        return module;
    }
}
