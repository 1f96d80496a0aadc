//! Socket options, with those of `jdk.net`.

use jaot_vm::native::Library;
use jaot_vm::{Result, Throw, natives};
use libc::{IPPROTO_IP, IPPROTO_TCP, SOL_SOCKET, TCP_KEEPCNT, TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_QUICKACK, socklen_t};

use super::{Probe, plain_socket_error};
use crate::descriptor::Fd;
use crate::sys::{Errno, Plain, SysResult};

pub const NATIVES: Library = natives! {
    "sun/nio/ch/Net" {
        "getIntOption0" => |Fd(fd), adjusts, level, name| get_int(fd, adjusts, level, name).map_err(plain_socket_error),
        "setIntOption0" => |Fd(fd), adjusts, level, name, value, _is_v6: bool| {
            set_int(fd, adjusts, level, name, value).map_err(plain_socket_error)
        },
    }
    "jdk/net/LinuxSocketOptions" {
        "keepAliveOptionsSupported0" => || is_supported(IPPROTO_TCP, TCP_KEEPIDLE),
        "quickAckSupported0" => || is_supported(IPPROTO_TCP, TCP_QUICKACK),
        "incomingNapiIdSupported0" => || is_supported(SOL_SOCKET, libc::SO_INCOMING_NAPI_ID),
        "getTcpKeepAliveProbes0" => |fd| KEEP_COUNT.get(fd),
        "setTcpKeepAliveProbes0" => |fd, value| KEEP_COUNT.set(fd, value),
        "getTcpKeepAliveTime0" => |fd| KEEP_IDLE.get(fd),
        "setTcpKeepAliveTime0" => |fd, value| KEEP_IDLE.set(fd, value),
        "getTcpKeepAliveIntvl0" => |fd| KEEP_INTERVAL.get(fd),
        "setTcpKeepAliveIntvl0" => |fd, value| KEEP_INTERVAL.set(fd, value),
        "getQuickAck0" => |fd| QUICK_ACK.get(fd).map(|value| value != 0),
        "setQuickAck0" => |fd, is_on: bool| QUICK_ACK.set(fd, is_on.into()),
        "getIncomingNapiId0" => |fd| Extended(SOL_SOCKET, libc::SO_INCOMING_NAPI_ID).get(fd),
        "getIpDontFragment0" => |fd, is_v6| discovery(is_v6).get(fd).map(|mode| mode == libc::IP_PMTUDISC_DO),
        "setIpDontFragment0" => |fd, is_on, is_v6| -> Result<()> {
            let mode = if is_on { libc::IP_PMTUDISC_DO } else { libc::IP_PMTUDISC_DONT };
            discovery(is_v6).set(fd, mode).and_then(|()| discovery(false).set(fd, mode))
        },
        "getSoPeerCred0" => |fd| {
            let peer = get(fd, SOL_SOCKET, libc::SO_PEERCRED, libc::ucred::zeroed());
            let peer = peer.and_then(|peer| if peer.uid == !0 { Err(Errno(libc::ENOTCONN)) } else { Ok(peer) });
            let packed = peer.map(|peer| i64::from(peer.uid) << 32 | i64::from(peer.gid));
            packed.map_err(Extended::failure)
        },
    }
};

/// Overwrites `value`, for whose type any bytes must be valid.
pub(super) fn get<T: Copy>(fd: i32, level: i32, name: i32, mut value: T) -> SysResult<T> {
    let mut length = size_of::<T>() as socklen_t;
    syscall!(getsockopt(fd, level, name, (&raw mut value).cast(), &mut length)).map(|_| value)
}

pub(super) fn set<T: Copy>(fd: i32, level: i32, name: i32, value: T) -> SysResult<()> {
    syscall!(setsockopt(fd, level, name, (&raw const value).cast(), size_of::<T>() as socklen_t)).map(drop)
}

pub(super) fn is_supported(level: i32, name: i32) -> bool {
    let open = |family| Probe::open(family, libc::SOCK_STREAM, 0);
    open(libc::AF_INET6).or_else(|_| open(libc::AF_INET)).is_ok_and(|socket| get(socket.0, level, name, 0).is_ok())
}

fn get_int(fd: i32, adjusts: bool, level: i32, name: i32) -> SysResult<i32> {
    match (level, name) {
        (SOL_SOCKET, libc::SO_LINGER) => {
            get(fd, level, name, libc::linger::zeroed()).map(|it| if it.l_onoff == 0 { -1 } else { it.l_linger })
        }
        // Linux doubles the size that it is given.
        (SOL_SOCKET, libc::SO_SNDBUF | libc::SO_RCVBUF) if adjusts => get(fd, level, name, 0).map(|size| size / 2),
        _ => get(fd, level, name, 0),
    }
}

fn set_int(fd: i32, adjusts: bool, level: i32, name: i32, value: i32) -> SysResult<()> {
    match (level, name) {
        (SOL_SOCKET, libc::SO_LINGER) => {
            set(fd, level, name, libc::linger { l_onoff: (value >= 0).into(), l_linger: value.max(0) })
        }
        (SOL_SOCKET, libc::SO_RCVBUF) if adjusts => set(fd, level, name, value.max(1024)),
        (IPPROTO_IP, libc::IP_TOS) if adjusts => set(fd, level, name, value & 0xfe),
        _ => set(fd, level, name, value),
    }
}

/// An option of `jdk.net`: its level and its number.
struct Extended(i32, i32);

const KEEP_COUNT: Extended = Extended(IPPROTO_TCP, TCP_KEEPCNT);
const KEEP_IDLE: Extended = Extended(IPPROTO_TCP, TCP_KEEPIDLE);
const KEEP_INTERVAL: Extended = Extended(IPPROTO_TCP, TCP_KEEPINTVL);
const QUICK_ACK: Extended = Extended(IPPROTO_TCP, TCP_QUICKACK);

fn discovery(is_v6: bool) -> Extended {
    let (level, name) =
        if is_v6 { (libc::IPPROTO_IPV6, libc::IPV6_MTU_DISCOVER) } else { (IPPROTO_IP, libc::IP_MTU_DISCOVER) };
    Extended(level, name)
}

impl Extended {
    fn get(&self, fd: i32) -> Result<i32> {
        get(fd, self.0, self.1, 0).map_err(Self::failure)
    }

    fn set(&self, fd: i32, value: i32) -> Result<()> {
        set(fd, self.0, self.1, value).map_err(Self::failure)
    }

    fn failure(error: Errno) -> Throw {
        match error.0 {
            libc::ENOPROTOOPT => Throw::new("java/lang/UnsupportedOperationException", "unsupported socket option"),
            _ => plain_socket_error(error),
        }
    }
}
