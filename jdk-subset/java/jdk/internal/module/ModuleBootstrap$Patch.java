package jdk.internal.module;

import java.lang.module.ModuleFinder;
import java.util.Set;
import jdk.internal.module.ModuleBootstrap.IllegalNativeAccess;
import jdk.internal.vm.Jaot;

public final class ModuleBootstrap$Patch {
    private static Set<String> USER_NATIVE_ACCESS_MODULES;
    private static IllegalNativeAccess ILLEGAL_NATIVE_ACCESS;

    private ModuleBootstrap$Patch() {}

    private static native Set<String> addModules();

    private static native Set<String> decodeEnableNativeAccess();

    private static native IllegalNativeAccess addIllegalNativeAccess();

    private static native void addEnableNativeAccess(ModuleLayer layer, Set<String> modules, boolean shouldWarn);

    private static native void addExtraReads(ModuleLayer bootLayer);

    private static native void addExtraExportsAndOpens(ModuleLayer bootLayer);

    /** The module path is the VM's; an upgrade module path is not supported. */
    private static ModuleFinder finderFor(String property) {
        return property.equals("jdk.module.path") && Jaot.modulePathLength() > 0 ? new CarriedModules() : null;
    }

    /** Applies this run's {@code --add-opens} and the like to the boot layer of an image. */
    public static void applyOptions(ModuleLayer bootLayer) {
        for (String name : addModules()) {
            // The boot layer has every module that is resolved by default. Any other goes into a layer above it.
            if (!name.startsWith("ALL-")) {
                Modules.loadModule(name);
            }
        }
        addExtraReads(bootLayer);
        addExtraExportsAndOpens(bootLayer);
        ILLEGAL_NATIVE_ACCESS = addIllegalNativeAccess();
        USER_NATIVE_ACCESS_MODULES = decodeEnableNativeAccess();
        addEnableNativeAccess(bootLayer, USER_NATIVE_ACCESS_MODULES, true);
    }
}
