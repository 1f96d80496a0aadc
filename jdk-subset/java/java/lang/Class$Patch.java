package java.lang;

import java.security.ProtectionDomain;
import jdk.internal.loader.ClassOrigins;

final class Class$Patch {
    private final ClassLoader classLoader = null;
    private final ProtectionDomain protectionDomain = null;

    /** The address of the class's metadata. */
    private int vmClass;

    private native ProtectionDomain original$getProtectionDomain();

    public ProtectionDomain getProtectionDomain() {
        boolean isUndecided = protectionDomain == null && classLoader != null;
        ProtectionDomain domain = isUndecided ? ClassOrigins.domainOf((Class<?>) (Object) this, classLoader) : null;
        return domain != null ? domain : original$getProtectionDomain();
    }
}
