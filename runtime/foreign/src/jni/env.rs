//! A thread's `JNIEnv`, and the crossings between C code and the VM.

use std::cell::{Cell, OnceCell, RefCell};

use jaot_vm::{Handle, Object, Result, Thread, Throw, fatal};

use super::reference::{Locals, Ref};
use super::table;

/// Like the [`Thread`] that it belongs to, it is never freed, only reused.
#[repr(C)]
pub struct Env {
    functions: *const usize,
    pub(super) locals: RefCell<Locals>,
    exception: OnceCell<&'static Handle>,
    /// Says whether `exception` is set, to code that may not look at the heap.
    pub(super) has_exception: Cell<bool>,
}

impl Env {
    /// The thread must be attached, but may be running C code. C code expects one for each thread of the system, so
    /// virtual threads use their carrier's.
    #[inline]
    pub fn current() -> &'static Self {
        let address = &Thread::current().carrier().jni_env;
        if address.get() == 0 {
            address.set(Box::into_raw(Self::new()) as usize);
        }
        // SAFETY: it is a leaked `Env`, which only this thread uses.
        unsafe { &*(address.get() as *const Self) }
    }

    #[cold]
    fn new() -> Box<Self> {
        Box::new(Self {
            functions: table::FUNCTIONS.as_ptr(),
            locals: RefCell::default(),
            exception: OnceCell::new(),
            has_exception: Cell::new(false),
        })
    }

    /// Runs C code in a frame of local references. Unless that leaves an exception, `finish` takes its result while
    /// the references are still valid.
    #[inline]
    pub fn run_c<T, R>(&self, code: impl FnOnce() -> T, finish: impl FnOnce(T) -> R) -> Result<R> {
        let depth = self.locals.borrow_mut().push_frame(false);
        let returned = Thread::current().blocking(code);
        let outcome = self.take_exception().map(|()| finish(returned));
        self.locals.borrow_mut().pop_frames(depth);
        outcome
    }

    /// Runs the body of a JNI function. An error becomes the pending exception.
    #[inline]
    pub(super) fn enter<R: Default>(&self, work: impl FnOnce() -> Result<R>) -> R {
        Thread::current().unblocked(|| {
            work().unwrap_or_else(|error| {
                self.throw(error);
                R::default()
            })
        })
    }

    /// Like [`Self::enter`], for a function that returns a new local reference.
    #[inline]
    pub(super) fn enter_for<O: Into<Option<Object>>>(&self, work: impl FnOnce() -> Result<O>) -> Ref {
        self.enter(|| self.local(work()?.into()))
    }

    #[inline]
    pub(super) fn local(&self, object: Option<Object>) -> Result<Ref> {
        object.map_or(Ok(Ref::default()), |object| self.locals.borrow_mut().add(object))
    }

    #[cold]
    pub(super) fn throw(&self, error: Throw) {
        let exception = error.into_object();
        let reserve = || Handle::new(None).unwrap_or_else(|error| fatal(format_args!("cannot throw in JNI: {error}")));
        self.exception.get_or_init(reserve).set(Some(exception));
        self.has_exception.set(true);
    }

    pub(super) fn exception(&self) -> Option<Object> {
        self.exception.get()?.get()
    }

    #[inline]
    pub(super) fn take_exception(&self) -> Result<()> {
        if !self.has_exception.take() {
            return Ok(());
        }
        let exception = self.exception();
        self.exception.get().into_iter().for_each(|handle| handle.set(None));
        exception.map_or(Ok(()), |exception| Err(exception.into()))
    }
}
