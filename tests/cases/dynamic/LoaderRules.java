// Loader constraints, the lock on a loader that is not parallel capable, repeated failures, and a loader's modules.
import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.lang.reflect.InvocationTargetException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;

public class LoaderRules {
    public static class Token {}

    public static class Host {
        public static Token shared = new Token();

        public static void take(Token token) {}

        public void accept(Token token) {}
    }

    public interface Sink {
        void accept(Token token);
    }

    public static class Caller {
        public static void run() { Host.take(new Token()); }
    }

    public static class LateCaller {
        public static void run() { Host.take(null); new Token(); }
    }

    public static class Reader {
        public static void run() { new Token(); Object token = Host.shared; }
    }

    public static class Overrider extends Host {
        @Override public void accept(Token token) {}
        public static void run() {}
    }

    public static class Implementer implements Sink {
        @Override public void accept(Token token) {}
        public static void run() {}
    }

    public static class Retrier {
        public static void run() {
            for (int i = 0; i < 2; i++) {
                try {
                    new Token();
                } catch (NoClassDefFoundError e) {
                    System.out.println(e + " / " + e.getCause());
                }
            }
        }
    }

    /** Defines some classes itself, and takes no lock. */
    static class Isolating extends ClassLoader {
        final Set<String> own;
        boolean refusesOnce;

        Isolating(String... own) {
            super("isolating", LoaderRules.class.getClassLoader());
            this.own = Set.of(own);
        }

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            if (name.endsWith("Token") && refusesOnce) {
                refusesOnce = false;
                throw new ClassNotFoundException("locked " + Thread.holdsLock(this));
            } else if (!own.contains(name.substring(name.indexOf('$') + 1))) {
                return getParent().loadClass(name);
            }
            try {
                byte[] bytes = getParent().getResourceAsStream(name + ".class").readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    static void show(Callable<Object> action) {
        Object outcome;
        try {
            outcome = action.call();
        } catch (Throwable e) {
            outcome = e instanceof InvocationTargetException ? e.getCause() : e;
        }
        System.out.println(String.valueOf(outcome).replaceAll("@\\p{XDigit}+", "@"));
    }

    static Object run(Isolating loader, String name) throws Exception {
        return Class.forName("LoaderRules$" + name, true, loader).getMethod("run").invoke(null);
    }

    static Object define(ClassLoader loader, String name, String packageName) {
        var reference = new ModuleReference(ModuleDescriptor.newModule(name).packages(Set.of(packageName)).build(), null) {
            @Override public ModuleReader open() { throw new UnsupportedOperationException(); }
        };
        var finder = new ModuleFinder() {
            @Override public Optional<ModuleReference> find(String wanted) { return Optional.<ModuleReference>of(reference).filter(_ -> wanted.equals(name)); }
            @Override public Set<ModuleReference> findAll() { return Set.of(reference); }
        };
        Configuration configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of(name));
        return ModuleLayer.boot().defineModules(configuration, _ -> loader);
    }

    public static void main(String[] args) throws Exception {
        Host.take(Host.shared);
        for (String name : new String[] {"Caller", "LateCaller", "Reader", "Overrider", "Implementer"}) {
            show(() -> run(new Isolating(name), name));
            show(() -> run(new Isolating(name, "Token"), name));
            var early = new Isolating(name, "Token");
            Class.forName("LoaderRules$Token", false, early);
            show(() -> run(early, name));
            show(() -> early.loadClass("LoaderRules$Token"));
        }
        var refusing = new Isolating("Retrier");
        refusing.refusesOnce = true;
        show(() -> run(refusing, "Retrier"));

        var loader = new Isolating();
        show(() -> define(loader, "first", "a.b"));
        show(() -> define(loader, "first", "c"));
        show(() -> define(loader, "second", "a.b"));
        show(() -> define(loader, "third", "java.extra"));
    }
}
