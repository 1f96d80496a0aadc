//! A stand-in for the VM: a few classes, one thread's buffer, and roots.

use jaot_abi::address::METADATA;
use jaot_abi::class::{ClassHead, Shape};
use jaot_abi::object::{LENGTH_OFFSET, REFERENCE_SHIFT, array_size};
use jaot_abi::thread::AllocationBuffer;
use jaot_heap::{Config, Heap, Request, Roots, mark_card};
use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// Every instance has a 32-bit value here, and arrays have their length.
pub const VALUE: usize = LENGTH_OFFSET;
/// The references of a node, and the first elements of an array.
pub const LEFT: usize = 12;
pub const RIGHT: usize = 16;
pub const REFERENT: usize = LEFT;
pub const DISCOVERED: usize = RIGHT;
/// A wide object has these references too.
pub static FAR: [u32; 2] = [256, 596];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Node,
    Wide,
    Objects,
    Bytes,
    Soft,
    Weak,
    Phantom,
}

impl Class {
    pub const fn address(self) -> usize {
        METADATA.start + (self as usize + 1) * 256
    }

    #[inline(always)]
    pub fn size(self, length: usize) -> usize {
        match self {
            Self::Objects => array_size(2, length),
            Self::Bytes => array_size(0, length),
            Self::Wide => 600,
            _ => 24,
        }
    }

    fn head(self) -> ClassHead {
        let instance = |shape, offsets: &[usize]| ClassHead {
            shape,
            base_size: self.size(0) as u32,
            reference_bits: offsets.iter().map(|offset| 1 << (offset / 4)).sum(),
            ..ClassHead::default()
        };
        let array = |shape, element_shift| ClassHead { shape, element_shift, base_size: 12, ..ClassHead::default() };
        match self {
            Self::Node => instance(Shape::Instance, &[LEFT, RIGHT]),
            Self::Wide => ClassHead {
                far_references: METADATA.start as u32,
                far_reference_count: FAR.len() as u32,
                ..instance(Shape::Instance, &[LEFT, RIGHT])
            },
            Self::Objects => array(Shape::ReferenceArray, 2),
            Self::Bytes => array(Shape::PrimitiveArray, 0),
            Self::Soft => instance(Shape::SoftReference, &[DISCOVERED]),
            Self::Weak => instance(Shape::WeakReference, &[DISCOVERED]),
            Self::Phantom => instance(Shape::PhantomReference, &[DISCOVERED]),
        }
    }
}

pub fn map(address: usize, length: usize) {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: the flags forbid replacing a mapping.
    let mapped = unsafe { libc::mmap(address as _, length, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    assert_eq!(mapped as usize, address);
}

/// Gives a test the fixed address ranges to itself.
pub fn exclusive() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    static CLASSES: Once = Once::new();
    CLASSES.call_once(|| {
        use Class::*;
        map(METADATA.start, 4096);
        // SAFETY: the page was just mapped, and has room for all of this.
        unsafe {
            (METADATA.start as *mut [u32; 2]).write(FAR);
            for class in [Node, Wide, Objects, Bytes, Soft, Weak, Phantom] {
                (class.address() as *mut ClassHead).write(class.head());
            }
        }
    });
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn config(max_mebibytes: usize) -> Config {
    let (referent_offset, discovered_offset) = (REFERENT as u32, DISCOVERED as u32);
    Config { max_bytes: max_mebibytes << 20, referent_offset, discovered_offset, ..Config::default() }
}

#[inline(always)]
pub fn read(address: usize) -> u32 {
    // SAFETY: callers pass addresses within objects.
    unsafe { *(address as *const u32) }
}

#[inline(always)]
pub fn write(address: usize, value: u32) {
    // SAFETY: as in `read`.
    unsafe { *(address as *mut u32) = value }
}

#[inline(always)]
pub fn load(slot: usize) -> usize {
    (read(slot) as usize) << REFERENCE_SHIFT
}

#[inline(always)]
pub fn store(slot: usize, object: usize) {
    write(slot, (object >> REFERENCE_SHIFT) as u32);
    mark_card(slot);
}

#[inline(always)]
pub fn initialize(object: usize, class: Class, value: usize) -> usize {
    write(object, class.address() as u32);
    write(object + VALUE, value as u32);
    object
}

pub struct Vm {
    pub heap: Heap,
    pub buffer: AllocationBuffer,
    pub handles: Vec<Cell<usize>>,
    pub pins: Vec<usize>,
    pub stack_words: Vec<usize>,
    /// The references that collections have cleared.
    pub pending: Vec<Cell<usize>>,
}

impl Vm {
    pub fn new(config: Config) -> Self {
        let (heap, handles) = (Heap::new(config).unwrap(), vec![Cell::new(0); 16]);
        Self { heap, buffer: Default::default(), handles, pins: vec![], stack_words: vec![], pending: vec![] }
    }

    pub fn report(&self, roots: &mut Roots) {
        self.handles.iter().chain(&self.pending).for_each(|handle| roots.update(handle));
        self.pins.iter().for_each(|&pin| roots.pin(pin));
        roots.pin_ambiguous(&self.stack_words);
    }

    /// Whether there is memory for the request.
    pub fn collect(&mut self, request: Request) -> bool {
        self.heap.retire(&self.buffer);
        // SAFETY: this is the only thread, and tests keep their references in these roots.
        let outcome = unsafe { self.heap.collect(request, &mut |roots| self.report(roots)) };
        let mut reference = outcome.pending_references;
        while reference != 0 {
            self.pending.push(Cell::new(reference));
            let next = load(reference + DISCOVERED);
            store(reference + DISCOVERED, 0);
            reference = next;
        }
        !outcome.out_of_memory
    }

    #[cold]
    fn allocate_slowly(&mut self, size: usize) -> Option<usize> {
        self.heap.allocate(&self.buffer, size).or_else(|| {
            let has_room = self.collect(Request::Allocation { wanted: size });
            has_room.then(|| self.heap.allocate(&self.buffer, size).expect("the collection promised room"))
        })
    }

    /// `value` is the length of an array.
    #[inline(always)]
    pub fn try_make(&mut self, class: Class, value: usize) -> Option<usize> {
        let (size, mut object) = (class.size(value), self.buffer.top.get());
        if object + size <= self.buffer.end.get() {
            self.buffer.top.set(object + size);
        } else {
            object = self.allocate_slowly(size)?;
        }
        Some(initialize(object, class, value))
    }

    #[inline(always)]
    pub fn make(&mut self, class: Class, value: usize) -> usize {
        self.try_make(class, value).expect("out of memory")
    }

    pub fn make_immortal(&self, class: Class, value: usize) -> usize {
        self.heap.allocate_immortal(class.size(value), |object| _ = initialize(object, class, value)).unwrap()
    }
}

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        (((mixed ^ mixed >> 31) as u128 * bound as u128) >> 64) as usize
    }
}
