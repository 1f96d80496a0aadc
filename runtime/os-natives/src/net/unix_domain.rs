//! Unix-domain sockets.

use jaot_vm::native::Library;
use jaot_vm::{Array, natives};

use super::address::SocketAddress;
use super::{socket, socket_error};
use crate::descriptor::Fd;

pub const NATIVES: Library = natives! {
    "sun/nio/ch/UnixDomainSockets" {
        "init" => || true,
        "socket0" => || syscall!(socket(libc::AF_UNIX, libc::SOCK_STREAM, 0)).map_err(socket_error),
        "bind0" => |Fd(fd), path: Array<u8>| SocketAddress::of_path(path.as_slice())?.bind(fd).map_err(socket_error),
        "connect0" => |Fd(fd), path: Array<u8>| socket::connect(fd, SocketAddress::of_path(path.as_slice())?),
        "accept0" => |Fd(fd), accepted, peer| socket::accept(fd, accepted, peer, SocketAddress::path),
        "localAddress0" => |Fd(fd)| SocketAddress::local(fd).map_err(socket_error)?.path(),
    }
};
