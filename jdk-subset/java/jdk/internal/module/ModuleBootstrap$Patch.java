package jdk.internal.module;

public final class ModuleBootstrap$Patch {
    private ModuleBootstrap$Patch() {}

    private static native void addExtraReads(ModuleLayer bootLayer);

    private static native void addExtraExportsAndOpens(ModuleLayer bootLayer);

    /** Applies this run's {@code --add-opens} and the like to the boot layer of an image. */
    public static void applyOptions(ModuleLayer bootLayer) {
        addExtraReads(bootLayer);
        addExtraExportsAndOpens(bootLayer);
    }
}
