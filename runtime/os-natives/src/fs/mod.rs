//! `sun.nio.fs`, which turns error numbers into exceptions itself.

pub mod dispatcher;
pub mod linux;

use jaot_vm::{KnownMethod, Result, Throw, args};

use crate::sys::{Errno, SysResult};

fn unix_exception(Errno(number): Errno) -> Throw {
    static NEW: KnownMethod = KnownMethod::new("sun/nio/fs/UnixException", "<init>", "(I)V");
    NEW.construct(args![number]).map_or_else(|error| error, Throw::from)
}

fn unix<T>(result: SysResult<T>) -> Result<T> {
    result.map_err(unix_exception)
}

fn done<T>(result: SysResult<T>) -> Result<()> {
    unix(result).map(drop)
}

fn count(result: SysResult<isize>) -> Result<i32> {
    unix(result).map(|count| count as i32)
}
