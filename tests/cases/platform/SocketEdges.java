// Sockets on the loopback interface: errors, options, datagrams, and closing under a blocked call.
// options: -Djdk.net.hosts.file=/dev/null
import static java.net.StandardSocketOptions.*;

import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import jdk.net.ExtendedSocketOptions;

public class SocketEdges {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(LOOPBACK, 0);

    static void show(String what, Callable<Object> action) {
        try {
            System.out.println(what + ": " + action.call());
        } catch (Exception e) {
            System.out.println(what + ": " + e);
        }
    }

    /** Runs {@code action} until it sits in a native method, and then {@code disturb}. */
    static void whileBlocked(String what, Callable<Object> action, AutoCloseable disturb) throws Exception {
        Thread thread = new Thread(() -> show(what, action));
        thread.start();
        while (Arrays.stream(thread.getStackTrace()).limit(1).noneMatch(frame -> frame.getMethodName().matches("accept|read0|poll|receive0"))) {
            Thread.sleep(1);
        }
        if (disturb == null) {
            thread.interrupt();
        } else {
            disturb.close();
        }
        thread.join();
    }

    static void streams() throws Exception {
        try (var server = new ServerSocket(0, 5, LOOPBACK); var silent = new Socket()) {
            show("in use", () -> new ServerSocket(server.getLocalPort(), 1, LOOPBACK));
            silent.bind(ANY_PORT);
            show("refused", () -> new Socket(LOOPBACK, silent.getLocalPort()));
            try (var channel = AsynchronousSocketChannel.open()) {
                show("refused later", channel.connect(silent.getLocalSocketAddress())::get);
            }
            Socket client = new Socket(LOOPBACK, server.getLocalPort()), peer = server.accept();
            show("addresses", () -> peer.getInetAddress() + " " + (peer.getPort() == client.getLocalPort()));
            client.setSoTimeout(20);
            show("timeout", client.getInputStream()::read);
            client.setSoTimeout(0);
            peer.getOutputStream().write(new byte[3]);
            show("available", () -> client.getInputStream().read() + " " + client.getInputStream().available());
            client.getInputStream().skipNBytes(2);
            peer.setSoLinger(true, 0);
            peer.close();
            show("reset", client.getInputStream()::read);
            show("broken", () -> {
                client.getOutputStream().write(1);
                return null;
            });
            Socket second = new Socket(LOOPBACK, server.getLocalPort());
            try (var kept = server.accept()) {
                whileBlocked("closed in read", second.getInputStream()::read, second);
                show("end", kept.getInputStream()::read);
            }
            whileBlocked("closed in accept", server::accept, server);
        }
        whileBlocked("interrupted", ServerSocketChannel.open().bind(ANY_PORT)::accept, null);
        var pipe = Pipe.open();
        whileBlocked("closed pipe", () -> pipe.source().read(ByteBuffer.allocate(1)), pipe.source());
        show("no reader", () -> pipe.sink().write(ByteBuffer.allocate(1)));
    }

    static <T> void option(NetworkChannel channel, SocketOption<T> option, T value) {
        show(option.name(), () -> channel.getOption(option) + " " + channel.setOption(option, value).getOption(option));
    }

    static void options() throws Exception {
        try (var stream = SocketChannel.open(); var datagram = DatagramChannel.open()) {
            option(stream, SO_RCVBUF, 1);
            option(stream, SO_SNDBUF, 50_000);
            option(stream, SO_LINGER, 7);
            option(stream, IP_TOS, 0x13);
            option(stream, TCP_NODELAY, true);
            option(stream, SO_REUSEPORT, true);
            option(stream, ExtendedSocketOptions.TCP_KEEPIDLE, 30);
            option(stream, ExtendedSocketOptions.TCP_KEEPCOUNT, 1000);
            option(stream, ExtendedSocketOptions.TCP_QUICKACK, false);
            option(datagram, IP_MULTICAST_TTL, 200);
            option(datagram, IP_MULTICAST_LOOP, false);
            option(datagram, IP_MULTICAST_IF, NetworkInterface.getByInetAddress(LOOPBACK));
            option(datagram, ExtendedSocketOptions.IP_DONTFRAGMENT, true);
        }
    }

    static void datagrams() throws Exception {
        try (var from = DatagramChannel.open().bind(ANY_PORT); var to = DatagramChannel.open(StandardProtocolFamily.INET).bind(ANY_PORT)) {
            var target = to.getLocalAddress();
            show("too long", () -> from.send(ByteBuffer.allocate(70_000), target));
            for (int size : new int[] {0, 5}) {
                var buffer = ByteBuffer.allocate(3);
                from.send(ByteBuffer.allocate(size), target);
                show("received", () -> to.receive(buffer).equals(from.getLocalAddress()) + " " + buffer.position());
            }
            whileBlocked("closed in receive", () -> to.receive(ByteBuffer.allocate(1)), to);
            from.connect(target).write(ByteBuffer.allocate(1));
            show("unreachable", () -> from.read(ByteBuffer.allocate(1)));
            show("disconnected", () -> from.disconnect().isConnected());
        }
    }

    static void unixDomain() throws Exception {
        Path folder = Files.createTempDirectory("unix");
        var address = UnixDomainSocketAddress.of(folder.resolve("s"));
        show("nobody", () -> SocketChannel.open(address));
        show("long path", () -> SocketChannel.open(UnixDomainSocketAddress.of("n".repeat(107))));
        try (var server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address);
                var client = SocketChannel.open(address);
                var peer = server.accept()) {
            show("unix", () -> peer.getLocalAddress().equals(address) + " [" + client.getLocalAddress() + "]");
            show("peer", () -> peer.getOption(ExtendedSocketOptions.SO_PEERCRED).user().equals(Files.getOwner(folder)));
        }
        Files.delete(address.getPath());
        Files.delete(folder);
    }

    public static void main(String[] args) throws Exception {
        streams();
        options();
        datagrams();
        unixDomain();
        for (var it : Collections.list(NetworkInterface.getNetworkInterfaces())) {
            show(it.toString(), () -> List.of(it.getIndex(), it.getInterfaceAddresses(), it.getMTU(), it.isUp(), it.isLoopback(),
                    it.supportsMulticast(), Arrays.toString(it.getHardwareAddress()), it.equals(NetworkInterface.getByName(it.getName()))));
        }
        show("no interface", () -> NetworkInterface.getByName("no such"));
    }
}
