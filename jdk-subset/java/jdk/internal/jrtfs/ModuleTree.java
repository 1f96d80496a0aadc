package jdk.internal.jrtfs;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import jdk.internal.jimage.ImageReader.Node;
import jdk.internal.util.StaticProperty;
import jdk.internal.vm.Jaot;

/** The {@code jrt:} file system's view of the VM's modules. It reads a module's names when a path first leads there. */
final class ModuleTree extends SystemImage {
    private static final String MODULES = "/modules/";
    private static final String PACKAGES = "/packages/";

    private final BasicFileAttributes attributes;
    private final List<String> modules;
    private final Map<String, Node> nodes = new HashMap<>();
    private final Map<String, String[]> namesByModule = new HashMap<>();
    private Map<String, List<String>> modulesByPackage;

    ModuleTree() throws IOException {
        attributes = Files.readAttributes(Path.of(StaticProperty.javaHome()), BasicFileAttributes.class);
        modules = List.of(Jaot.moduleNames());
    }

    @Override
    synchronized Node findNode(String path) throws IOException {
        Node node = nodes.get(path);
        if (node == null && (node = makeNode(path)) != null) {
            nodes.put(path, node);
        }
        return node;
    }

    @Override
    byte[] getResource(Node node) throws IOException {
        return ((File) node).read();
    }

    @Override
    synchronized void close() {
        nodes.clear();
    }

    private Node makeNode(String path) throws IOException {
        boolean isInModules = path.startsWith(MODULES);
        if (!isInModules && !path.startsWith(PACKAGES)) {
            return switch (path) {
                case "/" -> new Folder(path, List.of("modules", "packages"));
                case "/modules" -> new Folder(path, modules);
                case "/packages" -> new Folder(path, modulesByPackage().keySet());
                default -> null;
            };
        }
        String below = path.substring((isInModules ? MODULES : PACKAGES).length());
        int slash = below.indexOf('/');
        String first = slash < 0 ? below : below.substring(0, slash);
        String rest = slash < 0 ? "" : below.substring(slash + 1);
        return isInModules ? inModule(path, first, rest) : inPackage(path, first, rest);
    }

    private Node inModule(String path, String module, String name) throws IOException {
        if (!modules.contains(module)) {
            return null;
        }
        if (!namesByModule.containsKey(module)) {
            namesByModule.put(module, Jaot.moduleResourceNames(module));
        }
        String[] names = namesByModule.get(module);
        if (Arrays.binarySearch(names, name) >= 0) {
            return new File(path, module, name);
        }
        String prefix = name.isEmpty() ? "" : name + "/";
        var children = new LinkedHashSet<String>();
        for (int i = ~Arrays.binarySearch(names, prefix); i < names.length && names[i].startsWith(prefix); i++) {
            int end = names[i].indexOf('/', prefix.length());
            children.add(names[i].substring(prefix.length(), end < 0 ? names[i].length() : end));
        }
        return children.isEmpty() ? null : new Folder(path, children);
    }

    private Node inPackage(String path, String name, String rest) throws IOException {
        List<String> holders = modulesByPackage().get(name);
        int slash = rest.indexOf('/');
        if (holders == null) {
            return null;
        } else if (rest.isEmpty()) {
            return new Folder(path, holders);
        } else if (!holders.contains(slash < 0 ? rest : rest.substring(0, slash))) {
            return null;
        }
        return slash < 0 ? new Link(path, MODULES + rest) : findNode(MODULES + rest);
    }

    private Map<String, List<String>> modulesByPackage() throws IOException {
        if (modulesByPackage == null) {
            var found = new TreeMap<String, List<String>>();
            for (String module : modules) {
                for (String folder : Jaot.moduleFolders(module)) {
                    if (!folder.startsWith("META-INF")) {
                        found.computeIfAbsent(folder.replace('/', '.'), _ -> new ArrayList<>()).add(module);
                    }
                }
            }
            modulesByPackage = found;
        }
        return modulesByPackage;
    }

    private Node existing(String path) {
        try {
            return findNode(path);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private final class Folder extends Node {
        private final Iterable<String> names;

        Folder(String path, Iterable<String> names) {
            super(path, attributes);
            this.names = names;
        }

        @Override
        public boolean isDirectory() {
            return true;
        }

        @Override
        public List<Node> getChildren() {
            String prefix = getName().equals("/") ? "/" : getName() + "/";
            var children = new ArrayList<Node>();
            for (String name : names) {
                children.add(existing(prefix + name));
            }
            return children;
        }
    }

    private final class Link extends Node {
        private final String target;

        Link(String path, String target) {
            super(path, attributes);
            this.target = target;
        }

        @Override
        public boolean isLink() {
            return true;
        }

        @Override
        public Node resolveLink(boolean recursive) {
            return existing(target);
        }
    }

    private final class File extends Node {
        private final String module;
        private final String resource;

        File(String path, String module, String resource) {
            super(path, attributes);
            this.module = module;
            this.resource = resource;
        }

        byte[] read() throws IOException {
            return Jaot.moduleResource(module, resource);
        }

        @Override
        public boolean isResource() {
            return true;
        }

        @Override
        public long size() {
            try {
                return read().length;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Override
        public String extension() {
            int dot = resource.lastIndexOf('.');
            return dot > resource.lastIndexOf('/') ? resource.substring(dot + 1) : "";
        }
    }
}
