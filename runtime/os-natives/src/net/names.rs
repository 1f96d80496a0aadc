//! Host names, and the machine's settings for the network.

use std::ffi::CStr;
use std::net::SocketAddr;
use std::ptr::{null, null_mut};

use jaot_vm::native::Library;
use jaot_vm::{Array, KnownMethod, Object, Result, Thread, Throw, args, natives, string};

use super::address::{Host, INET_ADDRESS, SocketAddress, new_inet_address};
use super::reach::is_reachable;
use super::stacks;
use crate::encoding;
use crate::sys::{Errno, Plain, copy_c_string, require_machine, until_nul};

pub const NATIVES: Library = natives! {
    "java/net/InetAddress" {
        "init" => || (),
        "isIPv4Available" => || stacks().map(|it| it.has_v4),
        "isIPv6Supported" => || stacks().map(|it| it.has_v6),
    }
    "java/net/Inet4Address" {
        "init" => || (),
    }
    "java/net/Inet6Address" {
        "init" => || (),
    }
    "java/net/Inet4AddressImpl" {
        "getLocalHostName" => |_: Object| encoding::decode(&host_name()?),
        "lookupAllHostAddr" => |_: Object, name| look_up(name, IPV4),
        "getHostByAddr" => name_of,
        "isReachable0" => |_: Object, host, timeout, from, ttl| is_reachable(host, from, timeout, ttl),
    }
    "java/net/Inet6AddressImpl" {
        "getLocalHostName" => |_: Object| encoding::decode(&host_name()?),
        "lookupAllHostAddr" => |_: Object, name, policy| look_up(name, policy),
        "getHostByAddr" => name_of,
        "isReachable0" => |_: Object, host: Host, scope, timeout, from: Option<Host>, ttl, from_scope| {
            is_reachable(host.in_scope(scope), from.map(|it| it.in_scope(from_scope)), timeout, ttl)
        },
    }
    "sun/net/dns/ResolverConfigurationImpl" {
        "fallbackDomain0" => || host_name()?.splitn(2, |&byte| byte == b'.').nth(1).map(encoding::decode).transpose(),
    }
    "sun/net/PortConfig" {
        "getLower0" => || ephemeral_port(0),
        "getUpper0" => || ephemeral_port(1),
    }
    // The answer of a JDK on a machine without GNOME's libraries.
    "sun/net/spi/DefaultProxySelector" {
        "init" => || false,
    }
};

const UNKNOWN_HOST: &str = "java/net/UnknownHostException";

// The characteristics of a `LookupPolicy`.
const IPV4: i32 = 1;
const IPV6: i32 = 2;
const IPV4_FIRST: i32 = 4;
const IPV6_FIRST: i32 = 8;

type NameBuffer = [libc::c_char; libc::NI_MAXHOST as usize];

fn host_name() -> Result<Vec<u8>> {
    require_machine("the host name")?;
    let mut name: NameBuffer = [0; _];
    Ok(syscall!(gethostname(name.as_mut_ptr(), name.len())).map_or(b"localhost".into(), |_| until_nul(&name).into()))
}

fn ephemeral_port(end: usize) -> i32 {
    let range = std::fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range").unwrap_or_default();
    range.split_whitespace().nth(end).and_then(|port| port.parse().ok()).unwrap_or(-1)
}

/// The distinct addresses of a name, or why there are none.
fn resolve(name: &CStr, family: i32) -> std::result::Result<Vec<SocketAddr>, String> {
    let hints = libc::addrinfo { ai_family: family, ai_socktype: libc::SOCK_STREAM, ..Plain::zeroed() };
    let (mut first, mut addresses) = (null_mut(), Vec::new());
    // SAFETY: the arguments are valid, and the list is the C library's until it is freed.
    unsafe {
        match libc::getaddrinfo(name.as_ptr(), null(), &hints, &mut first) {
            0 => {}
            libc::EAI_SYSTEM => return Err(Errno::last().to_string()),
            error => return Err(String::from_utf8_lossy(&copy_c_string(libc::gai_strerror(error))).into_owned()),
        }
        for entry in std::iter::successors(first.as_ref(), |entry| entry.ai_next.as_ref()) {
            let is_new = |new: &SocketAddr| addresses.iter().all(|old: &SocketAddr| old.ip() != new.ip());
            addresses.extend(SocketAddress::read_ip(entry.ai_addr).filter(is_new));
        }
        libc::freeaddrinfo(first);
    }
    Ok(addresses)
}

fn look_up(name: Object, policy: i32) -> Result<Array> {
    static MAY_NAME_HOST: KnownMethod =
        KnownMethod::new("jdk/internal/util/Exceptions", "enhancedNonSocketExceptionText", "()Z");
    require_machine("the name service")?;
    let family = match policy & (IPV4 | IPV6) {
        IPV4 => libc::AF_INET,
        IPV6 => libc::AF_INET6,
        _ => libc::AF_UNSPEC,
    };
    let text = encoding::c_string(encoding::encode(name)?);
    let mut addresses = match Thread::current().blocking(|| resolve(&text, family)) {
        Ok(addresses) => addresses,
        Err(reason) => {
            let name = if MAY_NAME_HOST.call(args![])? { string::to_rust(name) } else { String::new() };
            return Err(Throw::new(UNKNOWN_HOST, format_args!("{name}: {reason}")));
        }
    };
    addresses.sort_by_key(|address| policy & if address.is_ipv4() { IPV6_FIRST } else { IPV4_FIRST });
    Array::collect(INET_ADDRESS.get(), addresses, |address| new_inet_address(address, Some(name)))
}

fn name_of(_: Object, Host(address): Host) -> Result<Object> {
    require_machine("the name service")?;
    let (address, mut name): (SocketAddress, NameBuffer) = (address.into(), [0; _]);
    let (buffer, flags) = (name.as_mut_ptr(), libc::NI_NAMEREQD);
    match interruptible!(getnameinfo(address.as_ptr(), address.length, buffer, libc::NI_MAXHOST, null_mut(), 0, flags))
    {
        Ok(0) => encoding::decode(until_nul(&name)),
        _ => Err(Throw::bare(UNKNOWN_HOST)),
    }
}
