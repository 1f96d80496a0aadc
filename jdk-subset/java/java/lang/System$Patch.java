package java.lang;

import java.io.InputStream;
import java.io.PrintStream;
import java.io.UnixFileSystem$Patch;
import java.nio.charset.Charset$Patch;
import java.util.Locale$Patch;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap$Patch;
import jdk.internal.loader.BootLoader$Patch;
import jdk.internal.loader.ClassLoaders$Patch;
import jdk.internal.misc.VM;
import jdk.internal.misc.VM$Patch;
import jdk.internal.module.ModuleBootstrap$Patch;
import jdk.internal.util.StaticProperty;
import jdk.internal.vm.WatchedProperties;

final class System$Patch {
    private static Properties props;
    private static InputStream initialIn;
    private static PrintStream initialErr;
    static ModuleLayer bootLayer;

    private static native void setIn0(InputStream in);

    private static native void setOut0(PrintStream out);

    private static native void setErr0(PrintStream err);

    private static native void initPhase1();

    private static native void initPhase3();

    private static void watchProperties() {
        props = new WatchedProperties(props);
    }

    /** Forgets what booting learnt from the placeholders of a build. */
    private static void forgetPlaceholders() {
        UnixFileSystem$Patch.setUserDirectory(null);
        BootLoader$Patch.JAVA_HOME = null;
        Locale$Patch.forgetDefault();
        Charset$Patch.forgetDefault();
        VM$Patch.savedProps = null;
        initialIn = null;
        initialErr = null;
        setIn0(null);
        setOut0(null);
        setErr0(null);
        ClassLoaders$Patch.useEmbeddedClassPath();
    }

    private static void suspendForImage() {
        props = null;
        ClassLoader$Patch.scl = null;
        VM$Patch.initLevel = 0;
    }

    /** Boots again at the start of an executable, keeping the module system. */
    private static void resumeImage() {
        ConcurrentHashMap$Patch.runtimeSetup();
        initPhase1();
        UnixFileSystem$Patch.setUserDirectory(StaticProperty.userDir());
        ModuleBootstrap$Patch.applyOptions(bootLayer);
        VM.initLevel(2);
        initPhase3();
    }
}
