package jdk.internal.module;

import java.lang.module.ModuleFinder;

final class SystemModuleFinders$Patch {
    private static volatile ModuleFinder cachedSystemModuleFinder;

    /** The JDK's version looks for its jimage file first, which an executable does not have. */
    public static ModuleFinder ofSystem() {
        if (cachedSystemModuleFinder == null) {
            cachedSystemModuleFinder = SystemModuleFinders.of(SystemModulesMap.allSystemModules());
        }
        return cachedSystemModuleFinder;
    }
}
