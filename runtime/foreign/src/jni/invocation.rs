//! The invocation interface: the `JavaVM`, and attaching threads to it.

use jaot_vm::{Thread, threads};

use super::class::innermost_method;
use super::reference::Ref;
use super::{Env, Out, Status, Text, VERSIONS, string};

#[repr(C)]
pub struct JavaVm(&'static Functions);

#[repr(C)]
struct Functions {
    reserved: [usize; 3],
    destroy: extern "C" fn(&JavaVm) -> Status,
    attach: extern "C" fn(&JavaVm, Out<Option<&Env>>, Option<&Identity>) -> Status,
    detach: extern "C" fn(&JavaVm) -> Status,
    get_env: extern "C" fn(&JavaVm, Out<Option<&Env>>, i32) -> Status,
    attach_as_daemon: extern "C" fn(&JavaVm, Out<Option<&Env>>, Option<&Identity>) -> Status,
}

/// `JavaVMAttachArgs`.
#[repr(C)]
struct Identity {
    version: i32,
    name: Text,
    group: Ref,
}

pub static JAVA_VM: JavaVm = JavaVm(&Functions {
    reserved: [0; 3],
    destroy: JavaVm::destroy,
    attach: JavaVm::attach::<false>,
    detach: JavaVm::detach,
    get_env: JavaVm::get_env,
    attach_as_daemon: JavaVm::attach::<true>,
});

impl JavaVm {
    /// The launcher made the VM, and only it may end it.
    extern "C" fn destroy(&self) -> Status {
        Status::ERROR
    }

    extern "C" fn attach<const IS_DAEMON: bool>(&self, env: Out<Option<&Env>>, identity: Option<&Identity>) -> Status {
        let identity = identity.filter(|identity| VERSIONS.contains(&identity.version));
        let group_and_name = || {
            let name = identity.and_then(|it| it.name.get()).map(|name| string::decode(name)).transpose()?;
            Ok((identity.and_then(|it| it.group.get()), name))
        };
        let is_attached = Thread::attached().is_some() || threads::attach_foreign(IS_DAEMON, group_and_name).is_ok();
        env.set(is_attached.then(Env::current));
        if is_attached { Status::OK } else { Status::ERROR }
    }

    pub extern "C" fn detach(&self) -> Status {
        let Some(thread) = Thread::attached() else { return Status::OK };
        if thread.unblocked(innermost_method).is_some() {
            return Status::ERROR;
        }
        threads::detach_foreign(|| {
            Env::current().locals.borrow_mut().release_all();
            Env::current().take_exception()
        });
        Status::OK
    }

    extern "C" fn get_env(&self, env: Out<Option<&Env>>, version: i32) -> Status {
        let (found, status) = match Thread::attached() {
            None => (None, Status::DETACHED),
            Some(_) if VERSIONS.contains(&version) => (Some(Env::current()), Status::OK),
            Some(_) => (None, Status::BAD_VERSION),
        };
        env.set(found);
        status
    }
}

pub(super) extern "C" fn version(_: &Env) -> i32 {
    VERSIONS[VERSIONS.len() - 1]
}

pub(super) extern "C" fn get_java_vm(_: &Env, vm: Out<&JavaVm>) -> Status {
    vm.set(&JAVA_VM);
    Status::OK
}

/// The linker is told to export this from the executable.
#[unsafe(export_name = "JNI_GetCreatedJavaVMs")]
extern "C" fn created_vms(vms: Out<&JavaVm>, room: i32, count: Out<i32>) -> Status {
    count.set(1);
    if room > 0 {
        vms.set(&JAVA_VM);
    }
    Status::OK
}
