//! Class initialisation (JVMS 5.5).

use std::sync::{Condvar, Mutex};

use super::SavedError;
use crate::arena::Arena;
use crate::model::{Class, State};
use crate::{KnownClass, KnownMethod, Object, Result, Thread, Throw, args, call, lock, throw};

static ERROR: KnownClass = KnownClass::new("java/lang/Error");
static WRAP: KnownMethod =
    KnownMethod::new("java/lang/ExceptionInInitializerError", "<init>", "(Ljava/lang/Throwable;)V");
static SUMMARIZE: KnownMethod =
    KnownMethod::new("jdk/internal/vm/Jaot", "initializationError", "(Ljava/lang/Throwable;)Ljava/lang/Throwable;");

/// The classes being initialised, each with the address of the thread that does it. It also guards changes of state.
static RUNNING: Mutex<Vec<(&'static Class, usize)>> = Mutex::new(Vec::new());
static FINISHED: Condvar = Condvar::new();

impl Class {
    /// Returns once the class is initialised, or at once to the thread that is initialising it.
    #[inline]
    pub fn initialize(&'static self) -> Result<()> {
        if self.is_initialized() { Ok(()) } else { self.initialize_slowly() }
    }

    #[cold]
    #[inline(never)]
    fn initialize_slowly(&'static self) -> Result<()> {
        let thread = Thread::current();
        self.link()?;
        if !self.claim(thread) {
            if self.state() != State::Failed {
                return Ok(());
            }
            let error = Throw::new(throw::NO_CLASS_DEF_FOUND, format!("Could not initialize class {self}"));
            return Err(self.failure.get().into_iter().fold(error, |error, cause| error.caused_by(cause.throw())));
        }
        // Threads that wait for the class keep their carriers, and could leave none for this one.
        let outcome = thread.pinned(|| self.run_initializers().map_err(|error| self.fail(error.into_object())));
        let mut running = lock(&RUNNING);
        running.retain(|&(class, _)| class != self);
        self.set_state(if outcome.is_ok() { State::Initialized } else { State::Failed });
        if crate::threads::has_ever_been_concurrent() {
            FINISHED.notify_all();
        }
        outcome
    }

    /// Waits for any other thread that is initialising the class, and says whether it falls to this one.
    fn claim(&'static self, thread: &Thread) -> bool {
        let is_anothers =
            |running: &mut Vec<_>| running.iter().any(|&(class, owner)| class == self && owner != thread.address());
        loop {
            let mut running = lock(&RUNNING);
            if self.state() == State::Linked {
                running.push((self, thread.address()));
                self.set_state(State::Initializing);
                return true;
            } else if !is_anothers(&mut running) {
                return false;
            }
            drop(running);
            thread.blocking(|| drop(FINISHED.wait_while(lock(&RUNNING), is_anothers)));
        }
    }

    fn run_initializers(&'static self) -> Result<()> {
        for field in self.fields() {
            if let (Some(index), Some(pool)) = (field.constant_value(), self.pool()) {
                field.set_static(pool.constant(index)?);
            }
        }
        self.initialized_before().into_iter().try_for_each(Class::initialize)?;
        self.initializer().map_or(Ok(()), |initializer| call(initializer, args![]).map(drop))
    }

    pub fn initializer(&self) -> Option<&'static crate::Method> {
        self.declared_method("<clinit>", "()V")
    }

    /// The supertypes that initialising this class initialises first, in order.
    pub fn initialized_before(&self) -> Vec<&'static Class> {
        fn add_interfaces(class: &Class, seen: &mut Vec<&'static Class>) {
            for interface in class.interfaces() {
                if !seen.contains(&interface) {
                    add_interfaces(interface, seen);
                    seen.push(interface);
                }
            }
        }
        let mut before = Vec::new();
        if !self.is_interface() {
            add_interfaces(self, &mut before);
            before.retain(|interface| {
                interface.methods().iter().any(|method| !method.is_static() && !method.is_abstract())
            });
            before.splice(..0, self.superclass());
        }
        before
    }

    /// Keeps a summary of `exception` for later attempts, and returns what the first attempt throws.
    fn fail(&self, exception: Object) -> Throw {
        if let Ok(summary) =
            SUMMARIZE.call::<Object>(args![exception]).and_then(|it| SavedError::new(Arena::of(self), it.into()))
        {
            self.failure.set(summary);
        }
        if exception.is_instance_of(ERROR.get()) {
            return exception.into();
        }
        WRAP.construct(args![exception]).map_or_else(|error| error, Throw::from)
    }
}
