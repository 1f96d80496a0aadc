//! Starting a process. `posix_spawn` can do all that the JDK needs its helper program for.

use std::ffi::{CStr, CString, c_char};
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;

use jaot_vm::native::Library;
use jaot_vm::{Array, Object, Result, Thread, Throw, natives, throw};

use crate::encoding::c_string;
use crate::sys::{Errno, Plain, SysResult, require_machine};
use crate::{descriptor, signal};

pub const NATIVES: Library = natives! {
    "java/lang/ProcessImpl" {
        // Children that exit while `SIGCHLD` is ignored leave no status behind.
        "init" => || -> Result<()> {
            require_machine("starting a process")?;
            Ok(signal::install(libc::SIGCHLD, libc::SIG_DFL, libc::SA_NOCLDSTOP | libc::SA_RESTART).map(drop)?)
        },
        "forkAndExec" => |_: Object, _mechanism: i32, _helper: Object, program, arguments, argument_count,
                          environment: Option<_>, variable_count, directory: Option<_>, streams, merges_errors| {
            let command = Command {
                arguments: [strings(program, 1), strings(arguments, argument_count)].concat(),
                environment: environment.map(|block| strings(block, variable_count)),
                directory: directory.and_then(|path| strings(path, 1).pop()),
                merges_errors,
            };
            command.start(streams)
        },
    }
};

/// The first strings of a block in which each ends with a NUL.
fn strings(block: Array<u8>, count: i32) -> Vec<CString> {
    block.as_slice().split(|&byte| byte == 0).take(count as usize).map(|bytes| c_string(bytes.into())).collect()
}

fn pointers<'a>(strings: impl IntoIterator<Item = &'a CStr>) -> Vec<*mut c_char> {
    strings.into_iter().map(|it| it.as_ptr().cast_mut()).chain([std::ptr::null_mut()]).collect()
}

/// These functions return their error number.
fn outcome(result: SysResult<i32>) -> SysResult<()> {
    result.and_then(|number| if number == 0 { Ok(()) } else { Err(Errno(number)) })
}

/// What the child does before it runs the program.
struct Actions(libc::posix_spawn_file_actions_t);

impl Drop for Actions {
    fn drop(&mut self) {
        let _ = syscall!(posix_spawn_file_actions_destroy(&mut self.0));
    }
}

struct Command {
    /// With the program's name first.
    arguments: Vec<CString>,
    environment: Option<Vec<CString>>,
    directory: Option<CString>,
    merges_errors: bool,
}

impl Command {
    /// `streams` has the child's standard streams, with -1 for a new pipe. It gets the parent's ends of those pipes.
    fn start(&self, streams: Array<i32>) -> Result<i32> {
        let failure = |action, error: Errno| Throw::new(throw::IO, format!("{action}, error: {} ({error}) ", error.0));
        let mut childs = [0, 1, 2].map(|stream| streams.get(stream));
        let mut pipes = [None, None, None];
        for stream in (0..3).filter(|&stream| streams.get(stream) == -1) {
            let ends = descriptor::pipe(libc::O_CLOEXEC).map_err(|error| failure("Bad file descriptor", error))?;
            // SAFETY: the descriptors are new.
            let [source, sink] = ends.map(|fd| unsafe { OwnedFd::from_raw_fd(fd) });
            let (parents, child) = if stream == 0 { (sink, source) } else { (source, sink) };
            childs[stream] = child.as_raw_fd();
            pipes[stream] = Some((parents, child));
        }
        if self.merges_errors {
            childs[2] = libc::STDOUT_FILENO;
        }
        let spawned = Thread::current().blocking(|| self.search(&self.actions(childs)?));
        let pid = spawned.map_err(|error| failure("Exec failed", error))?;
        for (stream, pipe) in pipes.into_iter().enumerate() {
            streams.set(stream, pipe.map_or(-1, |(parents, _)| parents.into_raw_fd()));
        }
        Ok(pid)
    }

    fn actions(&self, streams: [i32; 3]) -> SysResult<Actions> {
        let mut actions = Actions(Plain::zeroed());
        outcome(syscall!(posix_spawn_file_actions_init(&mut actions.0)))?;
        for (target, fd) in (0..).zip(streams).filter(|(target, fd)| target != fd) {
            outcome(syscall!(posix_spawn_file_actions_adddup2(&mut actions.0, fd, target)))?;
        }
        outcome(syscall!(posix_spawn_file_actions_addclosefrom_np(&mut actions.0, 3)))?;
        if let Some(directory) = &self.directory {
            outcome(syscall!(posix_spawn_file_actions_addchdir_np(&mut actions.0, directory.as_ptr())))?;
        }
        Ok(actions)
    }

    /// Looks for the program on the parent's `PATH`, whatever the child's is.
    fn search(&self, actions: &Actions) -> SysResult<i32> {
        let name = self.arguments[0].as_c_str();
        if name.is_empty() || name.to_bytes().contains(&b'/') {
            return self.run(name, actions);
        }
        let mut failure = Errno(libc::ENOENT);
        let folders = std::env::var_os("PATH").map_or(b":/bin:/usr/bin".into(), OsStringExt::into_vec);
        for folder in folders.split(|&byte| byte == b':') {
            let file = c_string([if folder.is_empty() { b"." } else { folder }, name.to_bytes()].join(&b'/'));
            // A relative folder is relative to the child's directory, so only the child can try it.
            let exists = if folder.starts_with(b"/") { syscall!(access(file.as_ptr(), libc::F_OK)) } else { Ok(0) };
            match exists.and_then(|_| self.run(&file, actions)) {
                Err(error @ Errno(libc::EACCES)) => failure = error,
                Err(Errno(libc::ENOENT | libc::ENOTDIR | libc::ELOOP | libc::ESTALE | libc::ENODEV)) => {}
                result => return result,
            }
        }
        Err(failure)
    }

    /// A file of no known format is a shell script.
    fn run(&self, file: &CStr, actions: &Actions) -> SysResult<i32> {
        let arguments = self.arguments.iter().map(CString::as_c_str);
        match self.spawn(file, &pointers(arguments.clone()), actions) {
            Err(Errno(libc::ENOEXEC)) => {
                self.spawn(c"/bin/sh", &pointers([c"/bin/sh", file].into_iter().chain(arguments.skip(1))), actions)
            }
            result => result,
        }
    }

    fn spawn(&self, file: &CStr, arguments: &[*mut c_char], actions: &Actions) -> SysResult<i32> {
        unsafe extern "C" {
            static environ: *const *mut c_char;
        }
        let given = self.environment.as_ref().map(|variables| pointers(variables.iter().map(CString::as_c_str)));
        // SAFETY: nothing in this process changes the environment.
        let (mut pid, environment) = (0, given.as_ref().map_or(unsafe { environ }, Vec::as_ptr));
        let no_attributes = std::ptr::null();
        outcome(syscall!(posix_spawn(
            &mut pid,
            file.as_ptr(),
            &actions.0,
            no_attributes,
            arguments.as_ptr(),
            environment
        )))
        .map(|()| pid)
    }
}
