//! The databases of users and groups.

use std::ffi::{CStr, c_char};

use jaot_vm::Thread;

use crate::sys::{Errno, Plain, SysResult, copy_c_string};

pub struct Account {
    pub id: u32,
    pub name: Vec<u8>,
    /// Empty for a group.
    pub home: Vec<u8>,
}

/// Runs one of the `get*_r` functions with a buffer that is large enough.
fn look_up<T: Plain>(
    call: impl Fn(&mut T, &mut [c_char], &mut *mut T) -> SysResult<i32>,
    read: impl FnOnce(&T) -> Account,
) -> SysResult<Option<Account>> {
    let mut buffer = vec![0; 1024];
    loop {
        let (mut entry, mut found) = (T::zeroed(), std::ptr::null_mut());
        match Thread::current().blocking(|| call(&mut entry, &mut buffer, &mut found))? {
            libc::EINTR => {}
            libc::ERANGE => buffer.resize(buffer.len() * 2, 0),
            0 | libc::ENOENT | libc::ESRCH | libc::EBADF | libc::EPERM => {
                return Ok((!found.is_null()).then(|| read(&entry)));
            }
            error => return Err(Errno(error)),
        }
    }
}

fn user(entry: &libc::passwd) -> Account {
    Account { id: entry.pw_uid, name: copy_c_string(entry.pw_name), home: copy_c_string(entry.pw_dir) }
}

fn group(entry: &libc::group) -> Account {
    Account { id: entry.gr_gid, name: copy_c_string(entry.gr_name), home: Vec::new() }
}

pub fn user_with_id(id: u32) -> SysResult<Option<Account>> {
    look_up(|entry, buffer, found| syscall!(getpwuid_r(id, entry, buffer.as_mut_ptr(), buffer.len(), found)), user)
}

pub fn user_named(name: &CStr) -> SysResult<Option<Account>> {
    let name = name.as_ptr();
    look_up(|entry, buffer, found| syscall!(getpwnam_r(name, entry, buffer.as_mut_ptr(), buffer.len(), found)), user)
}

pub fn group_with_id(id: u32) -> SysResult<Option<Account>> {
    look_up(|entry, buffer, found| syscall!(getgrgid_r(id, entry, buffer.as_mut_ptr(), buffer.len(), found)), group)
}

pub fn group_named(name: &CStr) -> SysResult<Option<Account>> {
    let name = name.as_ptr();
    look_up(|entry, buffer, found| syscall!(getgrnam_r(name, entry, buffer.as_mut_ptr(), buffer.len(), found)), group)
}

/// The user who runs this process. `/etc/passwd` comes first, since the name service is slow to start.
pub fn current_user() -> Option<Account> {
    let id = syscall!(getuid()).ok()?;
    let (wanted, file) = (id.to_string(), std::fs::read("/etc/passwd").unwrap_or_default());
    let local = file.split(|&byte| byte == b'\n').find_map(|line| {
        let mut fields = line.split(|&byte| byte == b':');
        let (name, found, home) = (fields.next()?, fields.nth(1)?, fields.nth(2)?);
        let is_entry = !matches!(name.first()?, b'#' | b'+' | b'-');
        (is_entry && found == wanted.as_bytes()).then(|| Account { id, name: name.into(), home: home.into() })
    });
    local.or_else(|| user_with_id(id).ok()?)
}
