//! `NetworkInterface`.

use std::net::{IpAddr, SocketAddr};

use jaot_vm::native::Library;
use jaot_vm::{Array, KnownClass, KnownField, Object, Result, Thread, natives};

use super::address::{Host, INET_ADDRESS, SocketAddress, new_inet_address};
use super::{Probe, SOCKET_EXCEPTION, stacks};
use crate::encoding;
use crate::sys::{Plain, SysResult, byte_array, copy_c_string};

pub const NATIVES: Library = natives! {
    "java/net/NetworkInterface" {
        "init" => || (),
        "getAll" => || -> Result<Option<Array>> {
            let all = interfaces()?;
            (!all.is_empty()).then(|| Array::collect(INTERFACE.get(), &all, Interface::to_java)).transpose()
        },
        "getByName0" => |name| {
            let (name, all) = (encoding::encode(name)?, interfaces()?);
            let mut with_children = all.iter().chain(all.iter().flat_map(|it| &it.children));
            with_children.find(|it| it.name == name).map(Interface::to_java).transpose()
        },
        "getByIndex0" => |index: i32| find(|interface| interface.index == index),
        "getByInetAddress0" => |host| find(|interface| interface.has(host)),
        "boundInetAddress0" => |host| interfaces().map(|all| all.iter().any(|interface| interface.has(host))),
        "isUp0" => |name, _: i32| has_flags(name, libc::IFF_UP | libc::IFF_RUNNING),
        "isLoopback0" => |name, _: i32| has_flags(name, libc::IFF_LOOPBACK),
        "supportsMulticast0" => |name, _: i32| has_flags(name, libc::IFF_MULTICAST),
        "isP2P0" => |name, _: i32| has_flags(name, libc::IFF_POINTOPOINT),
        "getMTU0" => |name, _: i32| ask_for_java(name, libc::SIOCGIFMTU, "ioctl(SIOCGIFMTU) failed").map(integer),
        "getMacAddr0" => |_: Option<Object>, name, _: i32| {
            let address = &ask_for_java(name, libc::SIOCGIFHWADDR, "ioctl(SIOCGIFHWADDR) failed")?[2..];
            (address != [0; 6]).then(|| byte_array(address)).transpose()
        },
    }
};

static INTERFACE: KnownClass = KnownClass::new("java/net/NetworkInterface");
static INTERFACE_ADDRESS: KnownClass = KnownClass::new("java/net/InterfaceAddress");

#[derive(Clone)]
struct Binding {
    address: SocketAddr,
    prefix_length: i16,
    broadcast: Option<[u8; 4]>,
}

struct Interface {
    name: Vec<u8>,
    index: i32,
    bindings: Vec<Binding>,
    /// Aliases such as `eth0:1`.
    children: Vec<Interface>,
}

/// The start of the kernel's answer to a question about an interface.
fn ask(name: &[u8], question: libc::Ioctl) -> SysResult<[u8; 8]> {
    let open = |family| Probe::open(family, libc::SOCK_DGRAM, 0);
    let (socket, mut request) = (open(libc::AF_INET).or_else(|_| open(libc::AF_INET6))?, libc::ifreq::zeroed());
    request.ifr_name[..libc::IFNAMSIZ - 1].iter_mut().zip(name).for_each(|(to, &byte)| *to = byte as libc::c_char);
    restarting!(ioctl(socket.0, question, &mut request))?;
    // SAFETY: the union is larger, and all of it is initialised.
    Ok(unsafe { (&raw const request.ifr_ifru).cast::<[u8; 8]>().read() })
}

fn ask_for_java(name: Object, question: libc::Ioctl, failure: &str) -> Result<[u8; 8]> {
    ask(&encoding::encode(name)?, question).map_err(|error| error.during(SOCKET_EXCEPTION, failure))
}

fn integer([a, b, c, d, ..]: [u8; 8]) -> i32 {
    i32::from_ne_bytes([a, b, c, d])
}

fn has_flags(name: Object, flags: i32) -> Result<bool> {
    Ok(integer(ask_for_java(name, libc::SIOCGIFFLAGS, "getFlags() failed")?) & flags == flags)
}

/// An interface's name and flags, one of its IP addresses, and the mask of that.
type Assignment = (Vec<u8>, u32, SocketAddr, SocketAddr);

fn addresses() -> SysResult<Vec<Assignment>> {
    let mut first = std::ptr::null_mut();
    syscall!(getifaddrs(&mut first))?;
    // SAFETY: the list is the C library's until it is freed.
    let mut all: Vec<_> = unsafe {
        let entries = std::iter::successors(first.as_ref(), |entry| entry.ifa_next.as_ref());
        let read = |it: &libc::ifaddrs| {
            let (address, mask) = (SocketAddress::read_ip(it.ifa_addr)?, SocketAddress::read_ip(it.ifa_netmask)?);
            Some((copy_c_string(it.ifa_name), it.ifa_flags, address, mask))
        };
        entries.filter_map(read).collect()
    };
    // The JDK takes IPv6 addresses from this file, whose order differs.
    let table = std::fs::read_to_string("/proc/net/if_inet6").unwrap_or_default();
    all.sort_by_key(|(_, _, address, _)| match address {
        SocketAddr::V4(_) => None,
        SocketAddr::V6(address) => table.find(&format!("{:032x}", address.ip().to_bits())).or(Some(table.len())),
    });
    syscall!(freeifaddrs(first)).map(|()| all)
}

/// The interfaces that have an address. As in the JDK, what the kernel lists last comes first.
fn interfaces() -> Result<Vec<Interface>> {
    let (has_v6, mut all) = (stacks()?.has_v6, Vec::new());
    let found = Thread::current().blocking(addresses).map_err(super::plain_socket_error)?;
    for (name, flags, address, mask) in found.into_iter().filter(|entry| has_v6 || entry.2.is_ipv4()) {
        let Ok(index) = ask(&name, libc::SIOCGIFINDEX).map(integer) else { continue };
        let can_broadcast = address.is_ipv4() && flags as i32 & libc::IFF_BROADCAST != 0;
        let broadcast = can_broadcast.then(|| ask(&name, libc::SIOCGIFBRDADDR).ok()).flatten();
        let binding = Binding {
            address: Host(address).in_scope(index).0,
            prefix_length: match mask.ip() {
                IpAddr::V4(mask) => mask.to_bits().count_ones() as i16,
                IpAddr::V6(mask) => mask.to_bits().count_ones() as i16,
            },
            broadcast: broadcast.map(|[.., a, b, c, d]| [a, b, c, d]),
        };
        let parent_name = name.split(|&byte| byte == b':').next().unwrap_or(&name);
        let parent = bind(&mut all, parent_name, index, &binding);
        if parent_name != name {
            bind(&mut parent.children, &name, index, &binding);
        }
    }
    Ok(all)
}

fn bind<'a>(all: &'a mut Vec<Interface>, name: &[u8], index: i32, binding: &Binding) -> &'a mut Interface {
    let position = all.iter().position(|it| it.name == name).unwrap_or_else(|| {
        all.insert(0, Interface { name: name.into(), index, bindings: Vec::new(), children: Vec::new() });
        0
    });
    all[position].bindings.insert(0, binding.clone());
    &mut all[position]
}

fn find(is_wanted: impl Fn(&Interface) -> bool) -> Result<Option<Object>> {
    interfaces()?.iter().find(|interface| is_wanted(interface)).map(Interface::to_java).transpose()
}

impl Interface {
    fn has(&self, Host(address): Host) -> bool {
        self.bindings.iter().any(|binding| binding.address.ip() == address.ip())
    }

    fn to_java(&self) -> Result<Object> {
        let (interface, name) = (Object::new(INTERFACE.get())?, Some(encoding::decode(&self.name)?));
        let addresses = Array::collect(INET_ADDRESS.get(), &self.bindings, |it| it.inet_address(interface))?;
        let pairs = self.bindings.iter().zip(addresses.iter());
        let bindings = Array::collect(INTERFACE_ADDRESS.get(), pairs, |(it, address)| it.to_java(address))?;
        let children = Array::collect(INTERFACE.get(), &self.children, Self::to_java)?;
        for child in children.iter().flatten() {
            set_fields!(child, "java/net/NetworkInterface" { parent: Option<Object> = Some(interface) });
        }
        set_fields!(interface, "java/net/NetworkInterface" {
            name: Option<Object> = name,
            displayName: Option<Object> = name,
            index: i32 = self.index,
            addrs: Option<Object> = Some(addresses.object()),
            bindings: Option<Object> = Some(bindings.object()),
            childs: Option<Object> = Some(children.object()),
            virtual: bool = self.name.contains(&b':'),
        });
        Ok(interface)
    }
}

impl Binding {
    fn inet_address(&self, interface: Object) -> Result<Object> {
        static HOLDER: KnownField<Option<Object>> = KnownField::new("java/net/Inet6Address", "holder6");
        let address = new_inet_address(self.address, None)?;
        if let Some(holder) = self.address.ip().to_canonical().is_ipv6().then(|| HOLDER.get(address)).flatten() {
            set_fields!(holder, "java/net/Inet6Address$Inet6AddressHolder" {
                scope_ifname: Option<Object> = Some(interface),
            });
        }
        Ok(address)
    }

    fn to_java(&self, address: Option<Object>) -> Result<Object> {
        let broadcast = self.broadcast.map(|octets| new_inet_address((octets, 0).into(), None)).transpose()?;
        let binding = Object::new(INTERFACE_ADDRESS.get())?;
        set_fields!(binding, "java/net/InterfaceAddress" {
            address: Option<Object> = address,
            broadcast: Option<Object> = broadcast,
            maskLength: i16 = self.prefix_length,
        });
        Ok(binding)
    }
}
