package jdk.internal.vm;

import java.util.Properties;

/** The system properties while an image is built. It tells the VM what is read, since the image will not ask again. */
public final class WatchedProperties extends Properties {
    private static final long serialVersionUID = 1;

    public WatchedProperties(Properties placeholders) {
        putAll(placeholders);
    }

    /** Throws unless the property is known to be harmless to fix in the image. */
    private static native void checkRead(String key);

    @Override
    public String getProperty(String key) {
        checkRead(key);
        return super.getProperty(key);
    }

    @Override
    public Object get(Object key) {
        checkRead(key.toString());
        return super.get(key);
    }
}
