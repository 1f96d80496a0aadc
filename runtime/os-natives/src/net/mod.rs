//! Sockets, names and network interfaces.

mod address;
pub mod datagram;
pub mod inherited;
pub mod interfaces;
pub mod names;
pub mod options;
mod reach;
pub mod socket;
pub mod unix_domain;

use std::sync::OnceLock;

use jaot_vm::{KnownMethod, Result, Throw, args, string};

use crate::descriptor;
use crate::sys::{Errno, require_machine};

const SOCKET_EXCEPTION: &str = "java/net/SocketException";

/// The kind of `SocketException` that goes with the error.
fn socket_error(error: Errno) -> Throw {
    let class = match error.0 {
        libc::EPROTO => "java/net/ProtocolException",
        libc::ECONNREFUSED | libc::ETIMEDOUT | libc::ENOTCONN => "java/net/ConnectException",
        libc::EHOSTUNREACH => "java/net/NoRouteToHostException",
        libc::EADDRINUSE | libc::EADDRNOTAVAIL | libc::EACCES => "java/net/BindException",
        _ => SOCKET_EXCEPTION,
    };
    Throw::new(class, error)
}

fn plain_socket_error(error: Errno) -> Throw {
    Throw::new(SOCKET_EXCEPTION, error)
}

/// A socket that is closed when it is dropped.
struct Probe(i32);

impl Probe {
    fn open(family: i32, kind: i32, protocol: i32) -> crate::sys::SysResult<Self> {
        syscall!(socket(family, kind | libc::SOCK_CLOEXEC, protocol)).map(Self)
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        let _ = descriptor::close(self.0);
    }
}

/// The versions of IP that this process may use.
#[derive(Clone, Copy)]
struct Stacks {
    has_v4: bool,
    has_v6: bool,
}

fn stacks() -> Result<Stacks> {
    static STACKS: OnceLock<Stacks> = OnceLock::new();
    static IS_SET: KnownMethod = KnownMethod::new("java/lang/Boolean", "getBoolean", "(Ljava/lang/String;)Z");
    if let Some(&stacks) = STACKS.get() {
        return Ok(stacks);
    }
    require_machine("the network")?;
    let works = |family| Probe::open(family, libc::SOCK_STREAM, 0).is_ok();
    // A server that inetd started with an IPv4 socket stays with IPv4.
    let inherits_v4 = address::SocketAddress::local(0).is_ok_and(|address| address.family() == libc::AF_INET);
    let has_v6 = !IS_SET.call::<bool>(args![string::new("java.net.preferIPv4Stack")?])?
        && !inherits_v4
        && works(libc::AF_INET6)
        && std::fs::read("/proc/net/if_inet6").is_ok_and(|addresses| !addresses.is_empty());
    let has_v4 = works(libc::AF_INET);
    Ok(*STACKS.get_or_init(|| Stacks { has_v4, has_v6 }))
}
