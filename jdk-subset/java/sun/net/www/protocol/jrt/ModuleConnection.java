package sun.net.www.protocol.jrt;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.MalformedURLException;
import java.net.URL;
import jdk.internal.vm.Jaot;
import sun.net.www.ParseUtil;
import sun.net.www.URLConnection;

/** A {@code jrt:/module/name} URL, read from the VM. */
final class ModuleConnection extends URLConnection {
    private byte[] contents;

    ModuleConnection(URL url) throws MalformedURLException {
        super(url);
        if (!url.getPath().startsWith("/")) {
            throw new MalformedURLException(url + " missing path or /");
        }
    }

    @Override
    public synchronized void connect() throws IOException {
        if (connected) {
            return;
        }
        String path = url.getPath();
        int slash = path.indexOf('/', 1);
        if (slash < 0) {
            throw new IOException("cannot connect to jrt:" + path);
        }
        String module = path.substring(1, slash);
        String name = ParseUtil.decode(path.substring(slash + 1));
        contents = Jaot.moduleResource(module, name);
        if (contents == null) {
            throw new IOException(module + "/" + name + " not found");
        }
        connected = true;
    }

    @Override
    public InputStream getInputStream() throws IOException {
        connect();
        return new ByteArrayInputStream(contents);
    }

    @Override
    public long getContentLengthLong() {
        return getContentLength();
    }

    @Override
    public int getContentLength() {
        try {
            connect();
            return contents.length;
        } catch (IOException e) {
            return -1;
        }
    }
}
