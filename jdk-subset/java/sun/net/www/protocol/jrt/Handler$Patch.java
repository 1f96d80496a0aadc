package sun.net.www.protocol.jrt;

import java.io.IOException;
import java.net.URL;
import java.net.URLConnection;

final class Handler$Patch {
    protected URLConnection openConnection(URL url) throws IOException {
        return new ModuleConnection(url);
    }
}
