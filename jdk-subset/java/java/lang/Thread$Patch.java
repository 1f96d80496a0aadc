package java.lang;

/** Fields are quicker to reach than the VM. */
class Thread$Patch {
    private Object[] scopedValueCache;

    public static native Thread$Patch currentThread();

    static Thread currentCarrierThread() {
        Object current = currentThread();
        return current instanceof VirtualThread$Patch virtual ? virtual.carrier() : (Thread) current;
    }

    static Object[] scopedValueCache() {
        return currentThread().scopedValueCache;
    }

    static void setScopedValueCache(Object[] cache) {
        currentThread().scopedValueCache = cache;
    }

    /** The VM never clears a thread's bindings, and so never has to find them on its stack. */
    static void ensureMaterializedForStackWalk(Object bindings) {}

    native void original$clearReferences();

    void clearReferences() {
        scopedValueCache = null;
        original$clearReferences();
    }
}
