package jdk.internal.misc;

import java.util.Map;

public final class VM$Patch {
    public static volatile int initLevel;
    public static Map<String, String> savedProps;

    private VM$Patch() {}
}
