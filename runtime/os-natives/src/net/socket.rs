//! What all sockets do, and streams in particular.

use jaot_vm::native::Library;
use jaot_vm::{Array, KnownMethod, Object, Result, Throw, args, natives};
use libc::{AF_INET, AF_INET6, IPPROTO_IP, IPPROTO_IPV6};

use super::address::{Host, SocketAddress};
use super::{Probe, options, plain_socket_error, socket_error, stacks};
use crate::channel::{INTERRUPTED, UNAVAILABLE, gather, narrow, read, read_status, scatter, status, write};
use crate::descriptor::{self, Fd, NUMBER};
use crate::sys::{Errno, SysResult};

pub const NATIVES: Library = natives! {
    "sun/nio/ch/SocketDispatcher" {
        "read0" => |Fd(fd), buffer, size| narrow(received(read(fd, buffer, size))),
        "readv0" => |Fd(fd), vectors, count| received(scatter(fd, vectors, count)),
        "write0" => |Fd(fd), buffer, size| narrow(status(write(fd, buffer, size))),
        "writev0" => |Fd(fd), vectors, count| status(gather(fd, vectors, count)),
    }
    "sun/nio/ch/Net" {
        "isIPv6Available0" => || stacks().map(|it| it.has_v6),
        "isReusePortAvailable0" => || options::is_supported(libc::SOL_SOCKET, libc::SO_REUSEPORT),
        "isExclusiveBindAvailable" => || -1,
        "shouldShutdownWriteBeforeClose0" => || false,
        "shouldSetBothIPv4AndIPv6Options0" => || true,
        "canIPv6SocketJoinIPv4Group0" => || true,
        "canJoin6WithIPv4Group0" => || false,
        "canUseIPv6OptionsWithIPv4LocalAddress0" => || true,
        "pollinValue" => || libc::POLLIN,
        "polloutValue" => || libc::POLLOUT,
        "pollerrValue" => || libc::POLLERR,
        "pollhupValue" => || libc::POLLHUP,
        "pollnvalValue" => || libc::POLLNVAL,
        "pollconnValue" => || libc::POLLOUT,

        "socket0" => open,
        "bind0" => |Fd(fd), prefers_v6, _exclusive: bool, host: Host, port| {
            host.with_port(port, prefers_v6)?.bind(fd).map_err(socket_error)
        },
        "listen" => |Fd(fd), backlog| syscall!(listen(fd, backlog)).map(drop).map_err(socket_error),
        "connect0" => |prefers_v6, Fd(fd), host: Host, port| connect(fd, host.with_port(port, prefers_v6)?),
        "accept" => |Fd(fd), accepted, peer| accept(fd, accepted, peer, inet_socket_address),
        // `Net`'s constants are those of Linux.
        "shutdown" => |Fd(fd), how| match syscall!(shutdown(fd, how)) {
            Ok(_) | Err(Errno(libc::ENOTCONN)) => Ok(()),
            Err(error) => Err(socket_error(error)),
        },
        "localPort" => |Fd(fd)| SocketAddress::local(fd).map(|it| it.port()).map_err(socket_error),
        "remotePort" => |Fd(fd)| SocketAddress::peer(fd).map(|it| it.port()).map_err(socket_error),
        "localInetAddress" => |Fd(fd)| SocketAddress::local(fd).map_err(socket_error)?.inet_address(),
        "remoteInetAddress" => |Fd(fd)| SocketAddress::peer(fd).map_err(socket_error)?.inet_address(),
        "poll" => |Fd(fd), events: i32, timeout| poll(fd, events as i16, timeout).map(i32::from).map_err(socket_error),
        "pollConnect" => |Fd(fd), timeout| finish_connecting(fd, timeout).map_err(socket_error),
        "available" => |Fd(fd)| descriptor::queued(fd).map_err(socket_error),
        "sendOOB" => |Fd(fd), byte: i8| {
            narrow(status(interruptible!(send(fd, (&raw const byte).cast(), 1, libc::MSG_OOB))))
        },
        "discardOOB" => |Fd(fd)| {
            let receive = || restarting!(recv(fd, [0_u8].as_mut_ptr().cast(), 1, libc::MSG_OOB)) == Ok(1);
            std::iter::repeat_with(receive).take_while(|&has_byte| has_byte).count() > 0
        },
    }
    "sun/nio/ch/UnixAsynchronousSocketChannelImpl" {
        "checkConnect" => |fd| pending_error(fd).map_err(socket_error),
    }
};

fn received(result: SysResult<isize>) -> Result<i64> {
    match result {
        Err(Errno(libc::ECONNRESET)) => Err(Throw::new("sun/net/ConnectionResetException", "Connection reset")),
        _ => read_status(result),
    }
}

fn open(prefers_v6: bool, is_stream: bool, reuses_address: bool, _fast_loopback: bool) -> Result<i32> {
    let stacks = stacks()?;
    let (is_v6, kind) = (stacks.has_v6 && prefers_v6, if is_stream { libc::SOCK_STREAM } else { libc::SOCK_DGRAM });
    let socket = Probe::open(if is_v6 { AF_INET6 } else { AF_INET }, kind, 0).map_err(socket_error)?;
    let settings = [
        (is_v6 && stacks.has_v4, IPPROTO_IPV6, libc::IPV6_V6ONLY, 0),
        (reuses_address, libc::SOL_SOCKET, libc::SO_REUSEADDR, 1),
        (!is_stream && stacks.has_v4, IPPROTO_IP, libc::IP_MULTICAST_ALL, 0),
        (!is_stream && is_v6, IPPROTO_IPV6, libc::IPV6_MULTICAST_HOPS, 1),
        (!is_stream && is_v6, IPPROTO_IPV6, libc::IPV6_MULTICAST_ALL, 0),
    ];
    for (_, level, name, value) in settings.into_iter().filter(|setting| setting.0) {
        match options::set(socket.0, level, name, value) {
            Ok(()) | Err(Errno(libc::ENOPROTOOPT)) => {}
            Err(error) => return Err(plain_socket_error(error)),
        }
    }
    Ok(std::mem::ManuallyDrop::new(socket).0)
}

pub(super) fn connect(fd: i32, address: SocketAddress) -> Result<i32> {
    match address.connect(fd) {
        Ok(()) => Ok(1),
        Err(Errno(libc::EINPROGRESS)) => Ok(UNAVAILABLE),
        Err(Errno(libc::EINTR)) => Ok(INTERRUPTED),
        Err(error) => Err(socket_error(error)),
    }
}

fn inet_socket_address(address: &SocketAddress) -> Result<Object> {
    static NEW: KnownMethod = KnownMethod::new("java/net/InetSocketAddress", "<init>", "(Ljava/net/InetAddress;I)V");
    NEW.construct(args![address.inet_address()?, address.port()])
}

/// Leaves the connection in the `FileDescriptor` `accepted`, and its address in `peer[0]`.
pub(super) fn accept(
    fd: i32,
    accepted: Object,
    peer: Array,
    convert: fn(&SocketAddress) -> Result<Object>,
) -> Result<i32> {
    loop {
        match SocketAddress::receive(|address, length| interruptible!(accept(fd, address, length))) {
            Ok((connection, address)) => {
                peer.set(0, Some(convert(&address).inspect_err(|_| _ = descriptor::close(connection))?));
                NUMBER.set(accepted, connection);
                return Ok(1);
            }
            Err(Errno(libc::ECONNABORTED)) => {}
            Err(error) => return narrow(status(Err(error))),
        }
    }
}

/// The events that came within `timeout` milliseconds. A signal ends the wait early.
pub(super) fn poll(fd: i32, events: i16, timeout: i64) -> SysResult<i16> {
    let mut request = libc::pollfd { fd, events, revents: 0 };
    match interruptible!(poll(&mut request, 1, timeout.clamp(-1, i32::MAX.into()) as i32)) {
        Ok(_) | Err(Errno(libc::EINTR)) => Ok(request.revents),
        Err(error) => Err(error),
    }
}

fn pending_error(fd: i32) -> SysResult<()> {
    match options::get(fd, libc::SOL_SOCKET, libc::SO_ERROR, 0)? {
        0 => Ok(()),
        number => Err(Errno(number)),
    }
}

pub(super) fn finish_connecting(fd: i32, timeout: i64) -> SysResult<bool> {
    let events = poll(fd, libc::POLLOUT, timeout)?;
    if events != 0 {
        pending_error(fd)?;
    }
    if events & libc::POLLHUP == 0 { Ok(events != 0) } else { Err(Errno(libc::ENOTCONN)) }
}
