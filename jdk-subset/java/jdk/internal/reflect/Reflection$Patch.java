package jdk.internal.reflect;

import java.lang.reflect.Method;

final class Reflection$Patch {
    private static native boolean hasCallerSensitiveTrait(Method method);

    /** The VM knows already, and parsing annotations would generate proxy classes. */
    public static boolean isCallerSensitive(Method method) {
        return hasCallerSensitiveTrait(method);
    }
}
