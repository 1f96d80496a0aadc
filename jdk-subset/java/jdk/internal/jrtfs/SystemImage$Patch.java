package jdk.internal.jrtfs;

import java.io.IOException;

abstract class SystemImage$Patch {
    static SystemImage open() throws IOException {
        return new ModuleTree();
    }
}
