//! Socket addresses, as the kernel, Rust and Java have them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};

use jaot_vm::{Array, FromValue, KnownClass, KnownMethod, Object, Result, Throw, Value, args};
use libc::{sockaddr, sockaddr_in, sockaddr_in6, sockaddr_storage, sockaddr_un, socklen_t};

use super::{SOCKET_EXCEPTION, stacks};
use crate::sys::{Plain, SysResult, byte_array, until_nul};

pub static INET_ADDRESS: KnownClass = KnownClass::new("java/net/InetAddress");

#[derive(Clone, Copy)]
pub struct SocketAddress {
    storage: sockaddr_storage,
    pub length: socklen_t,
}

impl SocketAddress {
    /// An address of no family.
    pub fn empty() -> Self {
        Self { storage: Plain::zeroed(), length: size_of::<sockaddr_storage>() as socklen_t }
    }

    fn of<T: Plain>(address: T) -> Self {
        let mut this = Self { length: size_of::<T>() as socklen_t, ..Self::empty() };
        // SAFETY: the storage fits every kind of address.
        unsafe { (&raw mut this.storage).cast::<T>().write(address) };
        this
    }

    fn view<T: Plain + Copy>(&self) -> T {
        // SAFETY: the storage fits every kind of address, and any bytes are one.
        unsafe { (&raw const self.storage).cast::<T>().read() }
    }

    /// # Safety
    /// `address` must be null or point to a whole address of its family.
    pub unsafe fn read_ip(address: *const sockaddr) -> Option<SocketAddr> {
        // SAFETY: the caller's contract.
        unsafe {
            match address.as_ref()?.sa_family.into() {
                libc::AF_INET => Self::of(address.cast::<sockaddr_in>().read()).ip(),
                libc::AF_INET6 => Self::of(address.cast::<sockaddr_in6>().read()).ip(),
                _ => None,
            }
        }
    }

    /// Has a system call fill in an address.
    pub fn receive<T>(call: impl FnOnce(*mut sockaddr, *mut socklen_t) -> SysResult<T>) -> SysResult<(T, Self)> {
        let mut this = Self::empty();
        call((&raw mut this.storage).cast(), &raw mut this.length).map(|result| (result, this))
    }

    pub fn local(fd: i32) -> SysResult<Self> {
        Self::receive(|address, length| syscall!(getsockname(fd, address, length))).map(|(_, this)| this)
    }

    pub fn peer(fd: i32) -> SysResult<Self> {
        Self::receive(|address, length| syscall!(getpeername(fd, address, length))).map(|(_, this)| this)
    }

    pub fn bind(&self, fd: i32) -> SysResult<()> {
        interruptible!(bind(fd, self.as_ptr(), self.length)).map(drop)
    }

    pub fn connect(&self, fd: i32) -> SysResult<()> {
        interruptible!(connect(fd, self.as_ptr(), self.length)).map(drop)
    }

    pub fn as_ptr(&self) -> *const sockaddr {
        (&raw const self.storage).cast()
    }

    pub fn storage(&self) -> sockaddr_storage {
        self.storage
    }

    pub fn family(&self) -> i32 {
        self.storage.ss_family.into()
    }

    pub fn ip(&self) -> Option<SocketAddr> {
        let (v4, v6) = (self.view::<sockaddr_in>(), self.view::<sockaddr_in6>());
        let port = u16::from_be(v4.sin_port);
        match self.family() {
            libc::AF_INET => Some((v4.sin_addr.s_addr.to_ne_bytes(), port).into()),
            libc::AF_INET6 => Some(SocketAddrV6::new(v6.sin6_addr.s6_addr.into(), port, 0, v6.sin6_scope_id).into()),
            _ => None,
        }
    }

    pub fn port(&self) -> i32 {
        self.ip().map_or(0, |address| address.port().into())
    }

    pub fn inet_address(&self) -> Result<Object> {
        new_inet_address(self.ip().ok_or_else(|| Throw::new(SOCKET_EXCEPTION, "Protocol family unavailable"))?, None)
    }

    pub fn of_path(path: &[u8]) -> Result<Self> {
        let mut address = sockaddr_un { sun_family: libc::AF_UNIX as u16, ..Plain::zeroed() };
        if path.len() + 1 >= address.sun_path.len() {
            return Err(Throw::new(SOCKET_EXCEPTION, "Unix domain path too long"));
        }
        address.sun_path.iter_mut().zip(path).for_each(|(to, &byte)| *to = byte as libc::c_char);
        Ok(Self::of(address))
    }

    /// A Unix-domain socket's path, as a `byte[]`.
    pub fn path(&self) -> Result<Object> {
        byte_array(until_nul(&self.view::<sockaddr_un>().sun_path))
    }
}

impl From<SocketAddr> for SocketAddress {
    fn from(address: SocketAddr) -> Self {
        match address {
            SocketAddr::V4(address) => Self::of(sockaddr_in {
                sin_family: libc::AF_INET as u16,
                sin_port: address.port().to_be(),
                sin_addr: libc::in_addr { s_addr: address.ip().to_bits().to_be() },
                sin_zero: [0; 8],
            }),
            SocketAddr::V6(address) => Self::of(sockaddr_in6 {
                sin6_family: libc::AF_INET6 as u16,
                sin6_port: address.port().to_be(),
                sin6_flowinfo: 0,
                sin6_addr: libc::in6_addr { s6_addr: address.ip().octets() },
                sin6_scope_id: address.scope_id(),
            }),
        }
    }
}

/// An IP address with a port of zero. As an argument, it is an `InetAddress`, or the `byte[]` of one.
#[derive(Clone, Copy)]
pub struct Host(pub SocketAddr);

impl FromValue for Host {
    const LETTERS: &'static [u8] = b"L";

    fn from_value(value: Value) -> Result<Self> {
        static BYTES: KnownMethod = KnownMethod::new("java/net/InetAddress", "getAddress", "()[B");
        static SCOPE: KnownMethod = KnownMethod::new("java/net/Inet6Address", "getScopeId", "()I");
        let object = Object::from_value(value)?;
        let given = Array::<u8>::cast(object);
        let bytes = given.map_or_else(|| BYTES.call(args![object]), Ok)?;
        if let Ok(v4) = <[u8; 4]>::try_from(bytes.as_slice()) {
            return Ok(Self((v4, 0).into()));
        }
        let v6 = <[u8; 16]>::try_from(bytes.as_slice()).map_err(|_| Throw::bare(jaot_vm::throw::ILLEGAL_ARGUMENT))?;
        let scope = if given.is_some() { 0 } else { SCOPE.call(args![object])? };
        Ok(Self(SocketAddrV6::new(v6.into(), 0, 0, 0).into()).in_scope(scope))
    }
}

impl Host {
    pub fn in_scope(mut self, scope: i32) -> Self {
        if let SocketAddr::V6(address) = &mut self.0 {
            address.set_scope_id(scope.max(0) as u32);
        }
        self
    }

    /// The address for a socket that [`super::socket`] made with the same preference.
    pub fn with_port(self, port: i32, prefers_v6: bool) -> Result<SocketAddress> {
        let mut address = self.0;
        address.set_port(port as u16);
        match (address.ip(), stacks()?.has_v6) {
            (IpAddr::V4(Ipv4Addr::UNSPECIFIED), true) if prefers_v6 => address.set_ip(Ipv6Addr::UNSPECIFIED.into()),
            (IpAddr::V4(v4), true) if prefers_v6 => address.set_ip(v4.to_ipv6_mapped().into()),
            (IpAddr::V6(_), false) => return Err(Throw::new(SOCKET_EXCEPTION, "IPv6 protocol family unavailable")),
            _ => {}
        }
        Ok(address.into())
    }
}

pub fn new_inet_address(address: SocketAddr, name: Option<Object>) -> Result<Object> {
    static V4: KnownMethod = KnownMethod::new("java/net/Inet4Address", "<init>", "(Ljava/lang/String;I)V");
    static V6: KnownMethod = KnownMethod::new("java/net/Inet6Address", "<init>", "(Ljava/lang/String;[BI)V");
    let scope = match address {
        SocketAddr::V6(address) if address.scope_id() != 0 => address.scope_id() as i32,
        _ => -1,
    };
    match address.ip().to_canonical() {
        IpAddr::V4(ip) => V4.construct(args![name, ip.to_bits() as i32]),
        IpAddr::V6(ip) => V6.construct(args![name, byte_array(&ip.octets())?, scope]),
    }
}
