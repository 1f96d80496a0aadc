//! Datagrams and multicast groups.

use std::mem::offset_of;

use jaot_vm::native::Library;
use jaot_vm::{Result, Throw, natives};
use libc::{IPPROTO_IP, IPPROTO_IPV6, in_addr, sockaddr_in, sockaddr_in6, socklen_t};

use super::address::{Host, SocketAddress};
use super::{SOCKET_EXCEPTION, options, socket_error};
use crate::channel::{gather, narrow, read, read_status, scatter, status, write};
use crate::descriptor::Fd;
use crate::sys::{Address, Errno, SysResult};

pub const NATIVES: Library = natives! {
    "sun/nio/ch/DatagramDispatcher" {
        "read0" => |Fd(fd), buffer, size| narrow(read_status(reached(read(fd, buffer, size))?)),
        "readv0" => |Fd(fd), vectors, count| read_status(reached(scatter(fd, vectors, count))?),
        "write0" => |Fd(fd), buffer, size| narrow(status(reached(write(fd, buffer, size))?)),
        "writev0" => |Fd(fd), vectors, count| status(reached(gather(fd, vectors, count))?),
        "dup0" => |Fd(from), Fd(to)| restarting!(dup2(from, to)).map(drop).map_err(Errno::io),
    }
    "sun/nio/ch/DatagramChannelImpl" {
        "disconnect0" => |Fd(fd), _is_v6: bool| SocketAddress::empty().connect(fd).map_err(socket_error),
        "receive0" => receive,
        "send0" => |Fd(fd), buffer: Address, size: i32, target: Address, length: i32| {
            let size = size.min(LONGEST_PACKET) as usize;
            transferred(interruptible!(sendto(fd, buffer.raw(), size, 0, target.pointer(), length as socklen_t)))
        },
    }
    "sun/nio/ch/NativeSocketAddress" {
        "AFINET" => || libc::AF_INET,
        "AFINET6" => || libc::AF_INET6,
        "sizeofSockAddr4" => || size_of::<sockaddr_in>() as i32,
        "sizeofSockAddr6" => || size_of::<sockaddr_in6>() as i32,
        "sizeofFamily" => || size_of::<libc::sa_family_t>() as i32,
        "offsetFamily" => || offset_of!(sockaddr_in, sin_family) as i32,
        "offsetSin4Port" => || offset_of!(sockaddr_in, sin_port) as i32,
        "offsetSin4Addr" => || offset_of!(sockaddr_in, sin_addr) as i32,
        "offsetSin6Port" => || offset_of!(sockaddr_in6, sin6_port) as i32,
        "offsetSin6Addr" => || offset_of!(sockaddr_in6, sin6_addr) as i32,
        "offsetSin6ScopeId" => || offset_of!(sockaddr_in6, sin6_scope_id) as i32,
        "offsetSin6FlowInfo" => || offset_of!(sockaddr_in6, sin6_flowinfo) as i32,
    }
    "sun/nio/ch/Net" {
        "joinOrDrop4" => |joins, Fd(fd), group, interface, source| match source {
            0 => {
                let name = if joins { libc::IP_ADD_MEMBERSHIP } else { libc::IP_DROP_MEMBERSHIP };
                let request = libc::ip_mreq { imr_multiaddr: v4(group), imr_interface: v4(interface) };
                changed(options::set(fd, IPPROTO_IP, name, request))
            }
            _ if joins => filter_v4(fd, libc::IP_ADD_SOURCE_MEMBERSHIP, group, interface, source),
            _ => filter_v4(fd, libc::IP_DROP_SOURCE_MEMBERSHIP, group, interface, source),
        },
        "blockOrUnblock4" => |blocks, Fd(fd), group, interface, source| {
            filter_v4(fd, if blocks { libc::IP_BLOCK_SOURCE } else { libc::IP_UNBLOCK_SOURCE }, group, interface, source)
        },
        "joinOrDrop6" => join_or_drop_v6,
        "blockOrUnblock6" => |blocks, Fd(fd), group, index, source| {
            let name = if blocks { libc::MCAST_BLOCK_SOURCE } else { libc::MCAST_UNBLOCK_SOURCE };
            filter_v6(fd, name, group, index, source)
        },
        "setInterface4" => |Fd(fd), interface| {
            options::set(fd, IPPROTO_IP, libc::IP_MULTICAST_IF, v4(interface)).map_err(socket_error)
        },
        "getInterface4" => |Fd(fd)| {
            options::get(fd, IPPROTO_IP, libc::IP_MULTICAST_IF, 0).map(i32::from_be).map_err(socket_error)
        },
        "setInterface6" => |Fd(fd), index: i32| {
            options::set(fd, IPPROTO_IPV6, libc::IPV6_MULTICAST_IF, index).map_err(socket_error)
        },
        "getInterface6" => |Fd(fd)| options::get(fd, IPPROTO_IPV6, libc::IPV6_MULTICAST_IF, 0).map_err(socket_error),
    }
};

const LONGEST_PACKET: i32 = 65536;

/// Throws if an earlier packet found nobody at the port.
fn reached(result: SysResult<isize>) -> Result<SysResult<isize>> {
    match result {
        Err(Errno(libc::ECONNREFUSED)) => Err(Throw::bare("java/net/PortUnreachableException")),
        _ => Ok(result),
    }
}

fn transferred(result: SysResult<isize>) -> Result<i32> {
    match reached(result)? {
        Ok(_) | Err(Errno(libc::EAGAIN | libc::EINTR)) => narrow(status(result)),
        Err(error) => Err(socket_error(error)),
    }
}

fn receive(Fd(fd): Fd, buffer: Address, size: i32, sender: Address, is_connected: bool) -> Result<i32> {
    loop {
        let (size, mut length) = (size.min(LONGEST_PACKET) as usize, size_of::<sockaddr_in6>() as socklen_t);
        let result = interruptible!(recvfrom(fd, buffer.raw(), size, 0, sender.pointer(), &mut length));
        if is_connected || result != Err(Errno(libc::ECONNREFUSED)) {
            return transferred(result);
        }
    }
}

fn v4(address: i32) -> in_addr {
    in_addr { s_addr: (address as u32).to_be() }
}

fn changed(result: SysResult<()>) -> Result<i32> {
    match result {
        Ok(()) => Ok(0),
        Err(Errno(libc::ENOPROTOOPT | libc::EOPNOTSUPP)) => Ok(crate::channel::UNAVAILABLE),
        Err(error @ Errno(libc::EADDRINUSE | libc::EADDRNOTAVAIL | libc::EACCES)) => {
            Err(error.during("java/net/BindException", "setsockopt failed"))
        }
        Err(error) => Err(error.during(SOCKET_EXCEPTION, "setsockopt failed")),
    }
}

fn filter_v4(fd: i32, name: i32, group: i32, interface: i32, source: i32) -> Result<i32> {
    let request =
        libc::ip_mreq_source { imr_multiaddr: v4(group), imr_interface: v4(interface), imr_sourceaddr: v4(source) };
    changed(options::set(fd, IPPROTO_IP, name, request))
}

fn filter_v6(fd: i32, name: i32, Host(group): Host, index: i32, Host(source): Host) -> Result<i32> {
    let [gsr_group, gsr_source] = [group, source].map(|address| SocketAddress::from(address).storage());
    let request = libc::group_source_req { gsr_interface: index as u32, gsr_group, gsr_source };
    changed(options::set(fd, IPPROTO_IPV6, name, request))
}

fn join_or_drop_v6(joins: bool, Fd(fd): Fd, Host(group): Host, index: i32, source: Option<Host>) -> Result<i32> {
    if let Some(source) = source {
        let name = if joins { libc::MCAST_JOIN_SOURCE_GROUP } else { libc::MCAST_LEAVE_SOURCE_GROUP };
        return filter_v6(fd, name, Host(group), index, source);
    }
    let request = libc::group_req { gr_interface: index as u32, gr_group: SocketAddress::from(group).storage() };
    changed(options::set(
        fd,
        IPPROTO_IPV6,
        if joins { libc::MCAST_JOIN_GROUP } else { libc::MCAST_LEAVE_GROUP },
        request,
    ))
}
