//! The entry point and the trampolines between compiled code and Rust, and with them all that the VM knows of
//! x86-64 and Linux.

pub mod cgroup;
pub mod jni;
pub mod linux;

use std::arch::asm;
use std::cell::Cell;
use std::ffi::c_void;
use std::mem::{ManuallyDrop, MaybeUninit};

use jaot_frames::Registers;

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

/// The registers that carry arguments in the System V convention.
#[derive(Default)]
#[repr(C)]
pub struct ArgumentRegisters {
    pub integers: [u64; INTEGER_REGISTERS],
    floats: [u64; FLOAT_REGISTERS],
}

/// What `jaot_enter_vm` saves, and passes to the VM's `extern "C" fn jaot_vm_entry(&mut ExitFrame) -> u64`.
#[repr(C)]
pub struct ExitFrame {
    pub arguments: ArgumentRegisters,
    /// An entry or a helper's number.
    pub selector: u64,
    /// The caller's state. Execution resumes with whatever this holds when the VM returns.
    pub caller: Registers,
}

/// Assigns arguments, in order, to registers and then to the stack.
#[derive(Default)]
struct Assignment {
    integers: usize,
    floats: usize,
}

impl Assignment {
    #[inline]
    fn register<'a>(&mut self, registers: &'a mut ArgumentRegisters, is_float: bool) -> Option<&'a mut u64> {
        let (bank, used) = match is_float {
            true => (&mut registers.floats[..], &mut self.floats),
            false => (&mut registers.integers[..], &mut self.integers),
        };
        *used += 1;
        bank.get_mut(*used - 1)
    }
}

impl ExitFrame {
    /// Returns a function that takes the call's arguments one by one, given whether each is floating-point.
    ///
    /// # Safety
    /// The function must be asked for exactly the arguments that the caller passed, or a prefix of them.
    #[inline]
    pub unsafe fn argument_reader(&mut self) -> impl FnMut(bool) -> u64 {
        let (mut assignment, mut stack) = (Assignment::default(), self.caller.sp as *const u64);
        move |is_float| match assignment.register(&mut self.arguments, is_float) {
            Some(register) => std::mem::take(register),
            // SAFETY: the arguments that did not fit in registers start at the caller's stack pointer.
            None => unsafe {
                stack = stack.add(1);
                stack.sub(1).read()
            },
        }
    }
}

#[repr(C)]
struct Returned {
    integer: u64,
    float: f64,
}

unsafe extern "C" {
    fn jaot_call(entry: u64, registers: &ArgumentRegisters, stack: *const u64, count: usize, code: usize) -> Returned;
    fn jaot_with_saved_registers(data: *mut c_void, function: unsafe extern "C" fn(*mut c_void, usize));
    fn jaot_switch_stack(saved: *mut usize, next: usize);
    fn jaot_begin_stack();
}

/// Calls compiled code with each argument's bits and whether it is floating-point.
///
/// # Safety
/// `entry` must be that of a compiled method with these parameters, and the thread must be running Java code.
#[inline]
pub unsafe fn call_compiled(entry: u64, arguments: impl Iterator<Item = (u64, bool)>, returns_float: bool) -> u64 {
    // SAFETY: the caller's contract. The low half of an entry is the code's address.
    unsafe { call(entry as u32 as usize, entry, arguments, returns_float) }
}

/// Like [`call_compiled`], for a C function.
///
/// # Safety
/// The function must have these parameters, and not be variadic.
#[inline]
pub unsafe fn call_c(code: usize, arguments: impl Iterator<Item = (u64, bool)>, returns_float: bool) -> u64 {
    // SAFETY: the caller's contract.
    unsafe { call(code, 0, arguments, returns_float) }
}

#[inline]
unsafe fn call(code: usize, entry: u64, arguments: impl Iterator<Item = (u64, bool)>, returns_float: bool) -> u64 {
    let (mut registers, mut stack, mut assignment) = (ArgumentRegisters::default(), Vec::new(), Assignment::default());
    for (bits, is_float) in arguments {
        match assignment.register(&mut registers, is_float) {
            Some(register) => *register = bits,
            None => stack.push(bits),
        }
    }
    // SAFETY: the caller's contract.
    let returned = unsafe { jaot_call(entry, &registers, stack.as_ptr(), stack.len(), code) };
    if returns_float { returned.float.to_bits() } else { returned.integer }
}

/// Runs `work` with a stack address above which is everything that the callers hold, their registers included.
#[inline]
pub fn with_saved_registers<F: FnOnce(usize) -> R, R>(work: F) -> R {
    struct Job<F, R> {
        work: ManuallyDrop<F>,
        result: MaybeUninit<R>,
    }
    unsafe extern "C" fn run<F: FnOnce(usize) -> R, R>(job: *mut c_void, stack_pointer: usize) {
        // SAFETY: `job` is the `Job` below, and this runs once.
        unsafe {
            let job = &mut *job.cast::<Job<F, R>>();
            job.result.write(ManuallyDrop::take(&mut job.work)(stack_pointer));
        }
    }
    let mut job = Job::<F, R> { work: ManuallyDrop::new(work), result: MaybeUninit::uninit() };
    // SAFETY: the trampoline calls `run` exactly once, which writes the result.
    unsafe {
        jaot_with_saved_registers((&raw mut job).cast(), run::<F, R>);
        job.result.assume_init()
    }
}

/// Suspends the current stack and resumes the one that was saved as `next`. Everything that the callers hold, their
/// registers included, is then above the address in `saved`.
///
/// # Safety
/// `next` must come from this function or from [`prepare_stack`], and be resumed only once. The callers must cope with
/// being resumed on another thread.
#[inline]
pub unsafe fn switch_stack(saved: &Cell<usize>, next: usize) {
    // SAFETY: the caller's contract.
    unsafe { jaot_switch_stack(saved.as_ptr(), next) }
}

/// Makes a suspended stack that calls `function(argument)` when it is resumed.
///
/// # Safety
/// The memory below `base`, a multiple of 16, must be free for the stack.
pub unsafe fn prepare_stack(base: usize, function: extern "C" fn(usize) -> !, argument: usize) -> usize {
    let saved = [function as usize, argument, 0, 0, 0, 0, jaot_begin_stack as *const () as usize];
    let top = base - size_of_val(&saved);
    // SAFETY: the caller's contract.
    unsafe { (top as *mut [usize; 7]).write(saved) };
    top
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}

/// The first word of the structure that [`linux::set_thread_base`] named.
///
/// # Safety
/// This thread must have set its base.
#[inline(always)]
pub unsafe fn thread_base_word() -> usize {
    let word;
    // SAFETY: the caller's contract.
    unsafe { asm!("mov {}, gs:[0]", out(reg) word, options(pure, readonly, nostack, preserves_flags)) };
    word
}
