package jdk.internal.module;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.module.FindException;
import java.lang.module.InvalidModuleDescriptorException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import jdk.internal.loader.ClassOrigins;
import jdk.internal.vm.Jaot;

/** The module path, which the VM holds as the first entries of the class path so that an executable can carry it. */
final class CarriedModules implements ModuleFinder {
    private static final String SERVICES = "META-INF/services/";

    private final Map<String, ModuleReference> modules = new HashMap<>();

    CarriedModules() {
        for (int entry = 0; entry < Jaot.modulePathLength(); entry++) {
            try {
                ModuleDescriptor descriptor = describe(entry);
                modules.putIfAbsent(descriptor.name(), new Carried(descriptor, entry));
            } catch (IOException | IllegalArgumentException | InvalidModuleDescriptorException e) {
                throw new FindException("Error reading module: " + Jaot.classPathEntryName(entry), e);
            }
        }
    }

    @Override
    public Optional<ModuleReference> find(String name) {
        return Optional.ofNullable(modules.get(name));
    }

    @Override
    public Set<ModuleReference> findAll() {
        return Set.copyOf(modules.values());
    }

    private static ModuleDescriptor describe(int entry) throws IOException {
        String[] files = Jaot.classPathFiles(entry);
        byte[] descriptor = Jaot.classPathResource(entry, "module-info.class");
        if (descriptor == null) {
            return automatic(entry, files);
        }
        return ModuleDescriptor.read(ByteBuffer.wrap(descriptor), () -> packages(files, ""));
    }

    /** The packages of the files whose names end in {@code suffix}. */
    private static Set<String> packages(String[] files, String suffix) {
        Set<String> packages = new HashSet<>();
        for (String file : files) {
            String name = file.substring(0, Math.max(0, file.lastIndexOf('/'))).replace('/', '.');
            if (file.endsWith(suffix) && Checks.isPackageName(name)) {
                packages.add(name);
            }
        }
        return packages;
    }

    /** Follows the rules in the documentation of {@link ModuleFinder#of}. */
    private static ModuleDescriptor automatic(int entry, String[] files) throws IOException {
        String path = Jaot.classPathEntryName(entry);
        String stem = path.substring(path.lastIndexOf('/') + 1).replaceFirst("\\.jar$", "");
        Matcher version = Pattern.compile("-\\d+(\\.|$)").matcher(stem);
        int end = version.find() ? version.start() : stem.length();
        byte[] bytes = Jaot.classPathResource(entry, JarFile.MANIFEST_NAME);
        var manifest = (bytes == null ? new Manifest() : new Manifest(new ByteArrayInputStream(bytes))).getMainAttributes();
        String name = manifest.getValue("Automatic-Module-Name");
        if (name == null) {
            name = stem.substring(0, end).replaceAll("[^A-Za-z0-9]+", ".").replaceAll("^\\.|\\.$", "");
        }
        ModuleDescriptor.Builder builder = ModuleDescriptor.newAutomaticModule(name).packages(packages(files, ".class"));
        try {
            builder.version(stem.substring(Math.min(end + 1, stem.length())));
        } catch (IllegalArgumentException e) {
            // What follows the name is no version, so the module has none.
        }
        for (String file : files) {
            if (file.startsWith(SERVICES) && Checks.isClassName(file.substring(SERVICES.length()))) {
                List<String> providers = providers(Jaot.classPathResource(entry, file));
                if (!providers.isEmpty()) {
                    builder.provides(file.substring(SERVICES.length()), providers);
                }
            }
        }
        return builder.build();
    }

    private static List<String> providers(byte[] serviceFile) {
        List<String> providers = new ArrayList<>();
        for (String line : new String(serviceFile, StandardCharsets.UTF_8).split("\\R")) {
            String provider = line.replaceFirst("#.*", "").trim();
            if (!provider.isEmpty()) {
                providers.add(provider);
            }
        }
        return providers;
    }

    /** It has no location, since an image must not know a path. */
    private static final class Carried extends ModuleReference implements ModuleReader {
        private final int entry;

        Carried(ModuleDescriptor descriptor, int entry) {
            super(descriptor, null);
            this.entry = entry;
        }

        @Override
        public ModuleReader open() {
            return this;
        }

        @Override
        public Optional<URI> find(String name) throws IOException {
            return read(name).isPresent() ? Optional.of(ClassOrigins.addressOf(entry, name)) : Optional.empty();
        }

        @Override
        public Optional<ByteBuffer> read(String name) throws IOException {
            return Optional.ofNullable(Jaot.classPathResource(entry, name)).map(ByteBuffer::wrap);
        }

        @Override
        public Stream<String> list() throws IOException {
            return Stream.of(Jaot.classPathFiles(entry));
        }

        @Override
        public void close() {}
    }
}
