//! Local, global and weak references.

use jaot_vm::{Class, FromValue, Handle, KnownField, KnownMethod, Object, Result, Value, args};

use super::{Env, Status};

/// A weak global reference is as weak as a phantom one.
static NEW_PHANTOM: KnownMethod =
    KnownMethod::new("java/lang/ref/PhantomReference", "<init>", "(Ljava/lang/Object;Ljava/lang/ref/ReferenceQueue;)V");
static REFERENT: KnownField<Option<Object>> = KnownField::new("java/lang/ref/Reference", "referent");

/// The most that HotSpot lets a frame ask for.
const MAX_CAPACITY: i32 = 65_536;

const KIND: usize = 3;
/// The object's own address: an argument of a native method, whose frame pins it. Null is of this kind.
const ARGUMENT: usize = 0;
/// The address of a [`Handle`], as in the other two, and in the high half its index among the [`Locals`].
const LOCAL: usize = 1;
const GLOBAL: usize = 2;
const WEAK: usize = 3;

/// A `jobject`. Its kind is in the low bits.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Ref(pub(super) usize);

impl Ref {
    fn new(handle: &'static Handle, kind: usize) -> Self {
        let address = u32::try_from(std::ptr::from_ref(handle) as usize).expect("immortal objects are below 4 GB");
        Self(address as usize | kind)
    }

    #[inline]
    fn handle(self) -> &'static Handle {
        // SAFETY: JNI; the callers have checked the kind.
        unsafe { &*((self.0 as u32 as usize & !KIND) as *const Handle) }
    }

    #[inline]
    pub fn get(self) -> Option<Object> {
        match self.0 & KIND {
            // SAFETY: JNI.
            ARGUMENT => unsafe { Object::nullable(self.0) },
            WEAK => self.handle().get().and_then(|phantom| REFERENT.get(phantom)),
            _ => self.handle().get(),
        }
    }

    /// The object, class or array, or `NullPointerException`.
    #[inline]
    pub fn to<T: FromValue>(self) -> Result<T> {
        T::from_value(Value::from(self.get()))
    }

    #[inline]
    pub fn class(self) -> Result<&'static Class> {
        self.to()
    }
}

/// Where a frame starts in [`Locals::slots`] and [`Locals::deleted`].
#[derive(Clone, Copy)]
struct Frame {
    slots: usize,
    deleted: usize,
    /// Whether `PushLocalFrame` made it.
    is_explicit: bool,
}

/// A thread's local references: a stack of handles, of which those from `used` on are null.
#[derive(Default)]
pub struct Locals {
    slots: Vec<&'static Handle>,
    used: usize,
    /// Indices to use again, so that a loop which deletes what it makes needs no more room.
    deleted: Vec<usize>,
    frames: Vec<Frame>,
}

impl Locals {
    fn frame(&self) -> Frame {
        self.frames.last().copied().unwrap_or(Frame { slots: 0, deleted: 0, is_explicit: false })
    }

    pub fn add(&mut self, object: Object) -> Result<Ref> {
        let reusable = self.frame().deleted < self.deleted.len();
        let index = reusable.then(|| self.deleted.pop()).flatten().unwrap_or(self.used);
        if index == self.slots.len() {
            self.slots.push(Handle::new(None)?);
        }
        self.used = self.used.max(index + 1);
        self.slots[index].set(Some(object));
        Ok(Ref(Ref::new(self.slots[index], LOCAL).0 | index << 32))
    }

    fn delete(&mut self, local: Ref) {
        let index = local.0 >> 32;
        if local.0 & KIND == LOCAL && local.get().is_some() {
            local.handle().set(None);
            if (self.frame().slots..self.used).contains(&index) && std::ptr::eq(self.slots[index], local.handle()) {
                self.deleted.push(index);
            }
        }
    }

    /// Returns the depth for [`Self::pop_frames`].
    #[inline]
    pub fn push_frame(&mut self, is_explicit: bool) -> usize {
        self.frames.push(Frame { slots: self.used, deleted: self.deleted.len(), is_explicit });
        self.frames.len() - 1
    }

    #[inline]
    pub fn pop_frames(&mut self, depth: usize) {
        let frame = self.frames[depth];
        self.slots[frame.slots..self.used].iter().for_each(|handle| handle.set(None));
        self.used = frame.slots;
        self.deleted.truncate(frame.deleted);
        self.frames.truncate(depth);
    }

    pub fn release_all(&mut self) {
        std::mem::take(self).slots.into_iter().for_each(Handle::release);
    }
}

pub extern "C" fn ensure_capacity(_: &Env, capacity: i32) -> Status {
    if (0..=MAX_CAPACITY).contains(&capacity) { Status::OK } else { Status::ERROR }
}

pub extern "C" fn push_frame(env: &Env, capacity: i32) -> Status {
    let status = ensure_capacity(env, capacity);
    if status.0 == Status::OK.0 {
        env.locals.borrow_mut().push_frame(true);
    }
    status
}

pub extern "C" fn pop_frame(env: &Env, result: Ref) -> Ref {
    env.enter_for(|| {
        let (result, mut locals) = (result.get(), env.locals.borrow_mut());
        if locals.frame().is_explicit {
            let depth = locals.frames.len() - 1;
            locals.pop_frames(depth);
        }
        Ok(result)
    })
}

pub extern "C" fn new_local(env: &Env, reference: Ref) -> Ref {
    env.enter_for(|| Ok(reference.get()))
}

pub extern "C" fn delete_local(env: &Env, local: Ref) {
    env.enter(|| {
        env.locals.borrow_mut().delete(local);
        Ok(())
    });
}

pub extern "C" fn new_global(env: &Env, reference: Ref) -> Ref {
    env.enter(|| reference.get().map_or(Ok(Ref::default()), |it| Ok(Ref::new(Handle::new(Some(it))?, GLOBAL))))
}

pub extern "C" fn new_weak(env: &Env, reference: Ref) -> Ref {
    env.enter(|| {
        let Some(object) = reference.get() else { return Ok(Ref::default()) };
        Ok(Ref::new(Handle::new(Some(NEW_PHANTOM.construct(args![object, None::<Object>])?))?, WEAK))
    })
}

pub extern "C" fn delete_global_or_weak(env: &Env, reference: Ref) {
    env.enter(|| {
        if matches!(reference.0 & KIND, GLOBAL | WEAK) && reference.handle().get().is_some() {
            reference.handle().release();
        }
        Ok(())
    });
}

pub extern "C" fn is_same(env: &Env, first: Ref, second: Ref) -> bool {
    env.enter(|| Ok(first.get() == second.get()))
}

/// A `jobjectRefType`, whose numbers our kinds share.
pub extern "C" fn kind(_: &Env, reference: Ref) -> i32 {
    if reference.0 == 0 { 0 } else { (reference.0 & KIND).max(LOCAL) as i32 }
}
