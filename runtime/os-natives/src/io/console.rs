//! The terminal.

use jaot_vm::native::Library;
use jaot_vm::{Result, natives};

use crate::sys::{Plain, require_machine};

pub const NATIVES: Library = natives! {
    "java/io/Console" {
        "ttyStatus" => terminals,
    }
    "jdk/internal/io/JdkConsoleImpl" {
        "echo" => set_echo,
    }
};

/// A bit for each standard stream that is a terminal.
fn terminals() -> Result<i32> {
    require_machine("the terminal")?;
    Ok((0..3).filter(|&fd| syscall!(isatty(fd)) == Ok(1)).map(|fd| 1 << fd).sum())
}

/// Returns the former setting.
fn set_echo(is_on: bool) -> Result<bool> {
    let mut settings = libc::termios::zeroed();
    syscall!(tcgetattr(libc::STDIN_FILENO, &mut settings))?;
    let was_on = settings.c_lflag & libc::ECHO != 0;
    settings.c_lflag = if is_on { settings.c_lflag | libc::ECHO } else { settings.c_lflag & !libc::ECHO };
    restarting!(tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, &settings))?;
    Ok(was_on)
}
