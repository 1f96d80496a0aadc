//! The socket that a server gets as its standard input from inetd or systemd.

use jaot_vm::native::Library;
use jaot_vm::{Result, natives};

use super::address::SocketAddress;
use super::options;
use crate::descriptor;
use crate::path::Path;
use crate::sys::Errno;

pub const NATIVES: Library = natives! {
    "sun/nio/ch/InheritedChannel" {
        "dup" => |fd| syscall!(dup(fd)).map_err(Errno::io),
        "dup2" => |from, to| restarting!(dup2(from, to)).map(drop).map_err(Errno::io),
        // The class has the numbers of Linux for flags and for kinds of socket, but its own for families.
        "open0" => |path, flags| -> Result<i32> { Ok(Path::of_string(path)?.open(flags, 0)?) },
        "close0" => |fd| descriptor::close(fd).map_err(Errno::io),
        "soType0" => |fd| options::get(fd, libc::SOL_SOCKET, libc::SO_TYPE, 0).unwrap_or(-1),
        "addressFamily" => |fd| match SocketAddress::local(fd).map(|address| address.family()) {
            Ok(libc::AF_INET) => 1,
            Ok(libc::AF_INET6) => 2,
            Ok(libc::AF_UNIX) => 3,
            _ => -1,
        },
        "isConnected" => |fd| SocketAddress::peer(fd).is_ok(),
        "inetPeerAddress0" => |fd| SocketAddress::peer(fd).ok().map(|peer| peer.inet_address()).transpose(),
        "unixPeerAddress0" => |fd| SocketAddress::peer(fd).ok().map(|peer| peer.path()).transpose(),
        "peerPort0" => |fd| SocketAddress::peer(fd).map_or(-1, |peer| peer.port()),
    }
};
