//! A method as the interpreter calls it.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::{Mutex, OnceLock};

use jaot_classfile::Kind;
use rustc_hash::FxHashMap;

use super::op::Op;
use super::roots::RootMap;
use super::translate::{Translation, translate};
use crate::{Method, lock, native, traits};

#[derive(Clone, Copy)]
pub(super) enum Implementation {
    Bytecode,
    Compiled,
    Native(native::Implementation),
    /// Abstract, or native with nothing to bind it to.
    Missing,
}

pub(crate) struct Body {
    pub(super) method: &'static Method,
    pub(super) implementation: Implementation,
    /// Whether it is bytecode that takes no lock, which is all that the fastest way of calling handles.
    pub(super) is_plain: bool,
    /// The registers that a frame needs.
    pub(super) size: usize,
    /// The kind of each argument, and the slots that they take together.
    pub(crate) arguments: Box<[Kind]>,
    pub(super) argument_slots: usize,
    pub(super) code: Translation,
    /// The offsets at which the translation may be entered, besides zero.
    pub(super) entries: Option<[u32; 2]>,
    pub(super) roots: OnceLock<RootMap>,
    /// See [`native::foreign_code`].
    pub(crate) foreign_code: AtomicUsize,
}

impl Body {
    #[inline(always)]
    pub(crate) fn of(method: &'static Method) -> &'static Self {
        // SAFETY: the pointer is null or a leaked body.
        unsafe { method.body.load(Acquire).as_ref() }.unwrap_or_else(|| Self::prepare(method))
    }

    #[cold]
    #[inline(never)]
    fn prepare(method: &'static Method) -> &'static Self {
        let implementation = match () {
            () if method.is_compiled() => Implementation::Compiled,
            () if method.is_native() => native::find(method).map_or(Implementation::Missing, Implementation::Native),
            () if method.has(traits::INTRINSIC) => {
                native::find(method).map_or(Implementation::Bytecode, Implementation::Native)
            }
            () if method.is_abstract() => Implementation::Missing,
            () => Implementation::Bytecode,
        };
        let body = Box::into_raw(Box::new(Self::new(method, implementation, None)));
        if method.body.compare_exchange(std::ptr::null_mut(), body, AcqRel, Acquire).is_err() {
            // SAFETY: no other thread has seen it.
            drop(unsafe { Box::from_raw(body) });
        }
        Self::of(method)
    }

    /// A translation that can be entered at the instruction at `offset`, and at the one at `next`.
    pub(super) fn resumable(method: &'static Method, offset: u32, next: u32) -> &'static Self {
        static BODIES: Mutex<Option<FxHashMap<(u32, u32), &'static Body>>> = Mutex::new(None);
        let translate = || &*Box::leak(Box::new(Self::new(method, Implementation::Bytecode, Some([offset, next]))));
        lock(&BODIES).get_or_insert_default().entry((method.address(), offset)).or_insert_with(translate)
    }

    fn new(method: &'static Method, implementation: Implementation, entries: Option<[u32; 2]>) -> Self {
        let is_bytecode = matches!(implementation, Implementation::Bytecode);
        let code = if is_bytecode { translate(method, entries, None) } else { Translation::default() };
        let arguments: Box<[Kind]> = method.argument_kinds().collect();
        let argument_slots = arguments.iter().map(|kind| usize::from(kind.slots())).sum();
        Self {
            method,
            implementation,
            is_plain: is_bytecode && !method.is_synchronized(),
            size: code.registers.max(argument_slots),
            arguments,
            argument_slots,
            code,
            entries,
            roots: OnceLock::new(),
            foreign_code: AtomicUsize::new(0),
        }
    }

    pub(super) fn index_of(&self, op: *const Op) -> usize {
        (op as usize - self.code.ops.as_ptr() as usize) / size_of::<Op>()
    }

    /// The offset of the instruction that an operation came from.
    pub(super) fn offset_of(&self, op: *const Op) -> u32 {
        self.code.offsets.get(self.index_of(op)).map_or(0, |&offset| offset.into())
    }

    /// Each argument's kind and first slot.
    pub(super) fn argument_layout(&self) -> impl Iterator<Item = (Kind, usize)> {
        self.arguments
            .iter()
            .scan(0, |next, &kind| Some((kind, std::mem::replace(next, *next + usize::from(kind.slots())))))
    }
}
