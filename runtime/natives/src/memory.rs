//! `jdk.internal.misc.Unsafe`. Its Java callers answer for every address, which is the whole of its contract.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, fence};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jaot_classfile::Mutf8;
use jaot_vm::load::unload;
use jaot_vm::native::Library;
use jaot_vm::{
    Array, Class, Field, Object, Result, StackFrame, Stored, Thread, Throw, natives, string, threads, throw,
};

use crate::member::field_of;

type Base = Option<Object>;

macro_rules! accessors {
    ($($type:ty, $name:literal;)*) => {
        natives! {
            "jdk/internal/misc/Unsafe" {
                $(
                    concat!("get", $name) => get::<$type>,
                    concat!("get", $name, "Volatile") => get::<$type>,
                    concat!("put", $name) => put::<$type>,
                    concat!("put", $name, "Volatile") => put_volatile::<$type>,
                )*
            }
        }
    };
}

pub const ACCESSORS: Library = accessors! {
    bool, "Boolean"; i8, "Byte"; u16, "Char"; i16, "Short"; i32, "Int"; i64, "Long"; f32, "Float"; f64, "Double";
    Option<Object>, "Reference";
};

pub const NATIVES: Library = natives! {
    "jdk/internal/misc/Unsafe" {
        "compareAndExchangeInt" => exchange_int,
        "compareAndExchangeLong" => exchange_long,
        "compareAndExchangeReference" => exchange_reference,
        "compareAndSetInt" => |this, base, offset, expected, new| exchange_int(this, base, offset, expected, new) == expected,
        "compareAndSetLong" => |this, base, offset, expected, new| exchange_long(this, base, offset, expected, new) == expected,
        "compareAndSetReference" => |this, base, offset, expected, new| {
            exchange_reference(this, base, offset, expected, new) == expected
        },
        "fullFence" => |_: Object| fence(SeqCst),
        "allocateMemory0" => |this, size| reallocate(this, 0, size),
        "reallocateMemory0" => reallocate,
        "freeMemory0" => free,
        "setMemory0" => set_memory,
        "copyMemory0" => copy_memory,
        "copySwapMemory0" => copy_swap_memory,
        "objectFieldOffset0" => |_: Object, field| offset_of(field_of(field), false),
        "objectFieldOffset1" => named_field_offset,
        "staticFieldOffset0" => |_: Object, field| offset_of(field_of(field), true),
        "staticFieldBase0" => |_: Object, field| offset_of(field_of(field), true).map(|_| field_of(field).holder()),
        "arrayBaseOffset0" => |_: Object, class| array_class(class).map(|class| class.head.base_size as i32),
        "arrayIndexScale0" => |_: Object, class| array_class(class).map(|class| 1 << class.head.element_shift),
        "shouldBeInitialized0" => |_: Object, class: &'static Class| !class.is_initialized(),
        "ensureClassInitialized0" => |_: Object, class: &'static Class| class.initialize(),
        "allocateInstance" => |_: Object, class| allocate_instance(class),
        "throwException" => |_: Object, exception: Object| Err::<(), _>(Throw::from(exception)),
        "park" => park,
        "unpark" => |_: Object, thread: Base| thread.and_then(Thread::of).into_iter().for_each(Thread::unpark),
        "getLoadAverage0" => load_average,
    }
    "jdk/internal/misc/ScopedMemoryAccess" {
        "closeScope0" => await_scoped_accesses,
    }
};

#[inline]
fn address(base: Base, offset: i64) -> usize {
    base.map_or(0, Object::address).wrapping_add(offset as usize)
}

fn get<T: Stored>(_: Object, base: Base, offset: i64) -> T {
    // SAFETY: see the module. A plain load on x86-64 is as strong as a volatile one, and may be unaligned.
    unsafe { T::load(address(base, offset)) }
}

fn put<T: Stored>(_: Object, base: Base, offset: i64, value: T) {
    // SAFETY: see the module.
    unsafe { value.store(address(base, offset)) }
}

fn put_volatile<T: Stored>(this: Object, base: Base, offset: i64, value: T) {
    put(this, base, offset, value);
    fence(SeqCst);
}

fn exchange_int(_: Object, base: Base, offset: i64, expected: i32, new: i32) -> i32 {
    // SAFETY: see the module.
    let place = unsafe { AtomicI32::from_ptr(address(base, offset) as *mut _) };
    place.compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(|found| found)
}

fn exchange_long(_: Object, base: Base, offset: i64, expected: i64, new: i64) -> i64 {
    // SAFETY: see the module.
    let place = unsafe { AtomicI64::from_ptr(address(base, offset) as *mut _) };
    place.compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(|found| found)
}

fn exchange_reference(_: Object, base: Base, offset: i64, expected: Base, new: Base) -> Base {
    let place = address(base, offset);
    // SAFETY: see the module.
    unsafe {
        let slot = AtomicU32::from_ptr(place as *mut _);
        let found = slot.compare_exchange(Object::compress(expected), Object::compress(new), SeqCst, SeqCst);
        Object::decompress(found.inspect(|_| jaot_heap::mark_card(place)).unwrap_or_else(|found| found))
    }
}

fn reallocate(_: Object, block: i64, size: i64) -> Result<i64> {
    crate::system::refuse_while_building("memory outside the heap")?;
    // SAFETY: see the module.
    Ok(unsafe { libc::realloc(block as *mut _, size as usize) } as i64)
}

fn free(_: Object, block: i64) {
    // SAFETY: see the module.
    unsafe { libc::free(block as *mut _) }
}

fn set_memory(_: Object, base: Base, offset: i64, size: i64, value: i8) {
    // SAFETY: see the module.
    unsafe { std::ptr::write_bytes(address(base, offset) as *mut u8, value as u8, size as usize) }
}

fn copy_memory(_: Object, source: Base, from: i64, destination: Base, to: i64, size: i64) {
    // SAFETY: see the module.
    unsafe { std::ptr::copy(address(source, from) as *const u8, address(destination, to) as *mut u8, size as usize) }
}

fn copy_swap_memory(this: Object, source: Base, from: i64, destination: Base, to: i64, size: i64, element_size: i64) {
    copy_memory(this, source, from, destination, to, size);
    // SAFETY: see the module.
    let copy = unsafe { std::slice::from_raw_parts_mut(address(destination, to) as *mut u8, size as usize) };
    copy.chunks_exact_mut(element_size as usize).for_each(<[u8]>::reverse);
}

/// The offset in an instance, or for a static field from its class's mirror.
pub fn field_offset(field: &Field) -> i64 {
    if field.is_static() {
        (field.static_address() - field.holder().mirror().address()) as i64
    } else {
        field.offset.into()
    }
}

fn offset_of(field: &Field, is_static: bool) -> Result<i64> {
    if field.is_static() == is_static { Ok(field_offset(field)) } else { Err(Throw::bare(throw::ILLEGAL_ARGUMENT)) }
}

fn named_field_offset(_: Object, class: &'static Class, name: Object) -> Result<i64> {
    let name = string::to_mutf8(name);
    class.field_named(Mutf8::from_bytes(&name)).map(field_offset).ok_or_else(|| Throw::bare(throw::INTERNAL))
}

fn array_class(class: &'static Class) -> Result<&'static Class> {
    if class.is_array() {
        Ok(class)
    } else {
        Err(Throw::new("java/lang/NoClassDefFoundError", "java/lang/InvalidClassException"))
    }
}

pub fn allocate_instance(class: &'static Class) -> Result<Object> {
    match class {
        _ if class.is_abstract() => Err(Throw::new("java/lang/InstantiationException", class)),
        _ if class == jaot_vm::known::CLASS.get() => Err(Throw::new("java/lang/IllegalAccessException", class)),
        _ => Object::new(class),
    }
}

/// `time` is milliseconds since 1970, or nanoseconds from now with zero for no limit.
fn park(_: Object, is_absolute: bool, time: i64) {
    let amount = time.max(0) as u64;
    let timeout = match is_absolute {
        true => Some(
            Duration::from_millis(amount)
                .saturating_sub(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()),
        ),
        false => (time != 0).then(|| Duration::from_nanos(amount)),
    };
    Thread::current().park(timeout);
}

fn load_average(_: Object, mut averages: Array<f64>, count: i32) -> i32 {
    let averages = averages.as_mut_slice();
    // SAFETY: the call writes at most that many elements.
    unsafe { libc::getloadavg(averages.as_mut_ptr(), count.min(averages.len() as i32)) }
}

/// The session is marked as closed already, so only an access that is under way can still touch its memory.
fn await_scoped_accesses(this: Object, _session: Object, _error: Object) -> Result<()> {
    let is_access =
        |frame: &StackFrame| frame.method.holder() == this.class() && frame.method.name().ends_with(b"Internal");
    for thread in threads::live_threads()?.iter().flatten() {
        while unload::postponed(|| threads::stack_of(thread).is_some_and(|frames| frames.iter().any(is_access))) {
            Thread::current().blocking(std::thread::yield_now);
        }
    }
    Ok(())
}
