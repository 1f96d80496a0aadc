//! `InetAddress.isReachable`: an ICMP echo where that is allowed, and otherwise a connection to the echo port.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use jaot_vm::Result;

use super::address::{Host, SocketAddress};
use super::{Probe, options, socket, socket_error};
use crate::sys::{Errno, SysResult};

pub fn is_reachable(Host(target): Host, from: Option<Host>, timeout: i32, ttl: i32) -> Result<bool> {
    let (family, icmp, level, hops) = match target {
        SocketAddr::V4(_) => (libc::AF_INET, libc::IPPROTO_ICMP, libc::IPPROTO_IP, libc::IP_TTL),
        SocketAddr::V6(_) => (libc::AF_INET6, libc::IPPROTO_ICMPV6, libc::IPPROTO_IPV6, libc::IPV6_UNICAST_HOPS),
    };
    let deadline = Instant::now() + Duration::from_millis(timeout as u64);
    let attempt = |kind, protocol, probe: fn(i32, SocketAddr, Instant) -> SysResult<bool>| {
        let socket = Probe::open(family, kind | libc::SOCK_NONBLOCK, protocol)?;
        if ttl > 0 {
            options::set(socket.0, level, hops, ttl)?;
        }
        from.map_or(Ok(()), |Host(from)| SocketAddress::from(from).bind(socket.0))?;
        probe(socket.0, target, deadline)
    };
    let outcome = match attempt(libc::SOCK_RAW, icmp, ping) {
        Err(Errno(libc::EPERM | libc::EACCES)) => attempt(libc::SOCK_STREAM, 0, knock),
        outcome => outcome,
    };
    match outcome {
        Err(Errno(
            libc::ENETUNREACH | libc::EHOSTUNREACH | libc::EAFNOSUPPORT | libc::EADDRNOTAVAIL | libc::EINVAL,
        )) => Ok(false),
        outcome => outcome.map_err(socket_error),
    }
}

fn millis_until(deadline: Instant) -> i64 {
    deadline.saturating_duration_since(Instant::now()).as_millis() as i64
}

fn knock(fd: i32, mut target: SocketAddr, deadline: Instant) -> SysResult<bool> {
    target.set_port(7);
    let mut outcome = SocketAddress::from(target).connect(fd).map(|()| true);
    while matches!(outcome, Ok(false) | Err(Errno(libc::EINPROGRESS))) {
        outcome = socket::finish_connecting(fd, millis_until(deadline));
        if millis_until(deadline) == 0 {
            break;
        }
    }
    outcome.or_else(|error| if error == Errno(libc::ECONNREFUSED) { Ok(true) } else { Err(error) })
}

/// Sends an echo request each second.
fn ping(fd: i32, target: SocketAddr, deadline: Instant) -> SysResult<bool> {
    let (request, reply) = if target.is_ipv4() { (8, 0) } else { (128, 129) };
    let identifier = std::process::id() as u16;
    let sum = (u32::from(request) << 8) + u32::from(identifier);
    let checksum = !((sum + (sum >> 16)) as u16);
    let packet = [[request, 0], checksum.to_be_bytes(), identifier.to_be_bytes(), [0, 0]].concat();
    // A connected socket hears only the target.
    SocketAddress::from(target).connect(fd)?;
    loop {
        restarting!(send(fd, packet.as_ptr().cast(), packet.len(), 0))?;
        let round = deadline.min(Instant::now() + Duration::from_secs(1));
        while socket::poll(fd, libc::POLLIN, millis_until(round))? != 0 {
            let mut answer = [0_u8; 128];
            restarting!(recv(fd, answer.as_mut_ptr().cast(), answer.len(), 0))?;
            let answer = &answer[if target.is_ipv4() { usize::from(answer[0] & 15) * 4 } else { 0 }..];
            if answer[0] == reply && answer[4..6] == packet[4..6] {
                return Ok(true);
            }
        }
        if millis_until(deadline) == 0 {
            return Ok(false);
        }
    }
}
