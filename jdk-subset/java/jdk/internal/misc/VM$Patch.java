package jdk.internal.misc;

import java.util.Map;

public final class VM$Patch {
    private static volatile int initLevel;
    private static Map<String, String> savedProps;

    private VM$Patch() {}

    public static void forgetBoot() {
        initLevel = 0;
        savedProps = null;
    }
}
