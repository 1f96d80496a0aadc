//! Runs compiled functions in this process, with a stand-in for the VM that walks their frames.

use std::arch::naked_asm;
use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jaot_abi::address::{CODE, METADATA};
use jaot_abi::call::{Helper, VM_ENTRY_SYMBOL};
use jaot_abi::thread::ThreadHead;
use jaot_code::{CodeArea, Method, RelocationKind};
use jaot_frames::{FrameTable, Registers, ScopeState};
use jaot_ir::Lowered;

const ARCH_SET_GS: i32 = 0x1001;

/// What the VM saw of one frame.
#[derive(Debug)]
pub struct Frame {
    pub roots: Vec<usize>,
    pub scopes: Vec<ScopeState>,
}

/// What the VM saw when it was entered.
#[derive(Debug)]
pub struct Visit {
    pub r10: u64,
    pub frames: Vec<Frame>,
}

thread_local! {
    static TABLE: Cell<usize> = const { Cell::new(0) };
    pub static VISITS: RefCell<Vec<Visit>> = const { RefCell::new(Vec::new()) };
}

/// Where the tests pretend that a data symbol is.
pub fn address_of(name: &str) -> u32 {
    METADATA.start as u32 + 8 * name.bytes().map(u32::from).sum::<u32>()
}

pub struct Machine {
    area: CodeArea,
    pub thread: Box<ThreadHead>,
    _only_user_of_the_code_area: MutexGuard<'static, ()>,
}

impl Machine {
    pub fn load(functions: &[Lowered]) -> Self {
        static CODE_AREA: Mutex<()> = Mutex::new(());
        let code = jaot_llvm::compile(&functions.iter().collect::<Vec<_>>()).unwrap();
        let symbols: Vec<_> = functions.iter().map(jaot_llvm::symbols).collect();
        let methods = functions.iter().zip(&symbols).zip(&code);
        let methods: Vec<_> =
            methods.map(|((function, symbols), code)| Method { name: &function.name, symbols, code }).collect();
        let area = CodeArea::new(&methods, |name| Some(address_of(name))).unwrap();
        let bytes = with_thunks(&area);

        let guard = CODE_AREA.lock().unwrap_or_else(PoisonError::into_inner);
        let thread = Box::<ThreadHead>::default();
        let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
        // SAFETY: nothing else in a position-independent process uses the code area or `gs`.
        unsafe {
            let start = libc::mmap(CODE.start as _, bytes.len(), protection, flags, -1, 0);
            assert_eq!(start as usize, CODE.start);
            start.cast::<u8>().copy_from(bytes.as_ptr(), bytes.len());
            assert_eq!(libc::syscall(libc::SYS_arch_prctl, ARCH_SET_GS, &raw const *thread), 0);
        }
        TABLE.set(area.frame_table() as usize);
        Self { area, thread, _only_user_of_the_code_area: guard }
    }

    pub fn address(&self, index: usize) -> u32 {
        self.area.methods()[index].address
    }

    /// Calls a function that takes at most four integers and returns one.
    pub fn call(&self, index: usize, [a, b, c, d]: [u64; 4]) -> u64 {
        // SAFETY: the tests give each function the arguments that it needs, and it ignores the others.
        let function: extern "C" fn(u64, u64, u64, u64) -> u64 =
            unsafe { std::mem::transmute(self.address(index) as usize) };
        function(a, b, c, d)
    }
}

/// C functions are too far away to call directly, so each call goes through `movabs rax, function; jmp rax`.
fn with_thunks(area: &CodeArea) -> Vec<u8> {
    let mut bytes = area.bytes().to_vec();
    for external in area.externals() {
        let name = CString::new(&*external.name).unwrap();
        let function = match &*external.name {
            VM_ENTRY_SYMBOL => enter_vm as *const () as usize,
            "fmod" => fmod as *const () as usize,
            // SAFETY: the name ends with a zero.
            _ => unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) as usize },
        };
        assert!(function != 0 && external.kind == RelocationKind::Relative32, "{}", external.name);
        let displacement = (bytes.len() - external.offset) as i32 + external.addend as i32;
        bytes[external.offset..][..4].copy_from_slice(&displacement.to_le_bytes());
        bytes.extend([&[0x48, 0xb8], &function.to_le_bytes()[..], &[0xff, 0xe0]].concat());
    }
    bytes
}

unsafe extern "C" {
    fn fmod(x: f64, y: f64) -> f64;
}

/// Builds a [`Registers`] on the stack, and afterwards continues wherever that says.
#[unsafe(naked)]
extern "C" fn enter_vm() {
    naked_asm!(
        "lea rax, [rsp + 8]",
        "push rax; push r15; push r14; push r13; push r12; push rbp; push rbx",
        "mov rdi, rsp; mov rsi, r10",
        "call {serve}",
        "pop rbx; pop rbp; pop r12; pop r13; pop r14; pop r15",
        "mov rcx, [rsp + 8]; mov rsp, [rsp]",
        "jmp rcx",
        serve = sym serve,
    )
}

/// Records every frame. `Helper::Throw` then unwinds to the nearest landing pad; anything else returns 99.
extern "C" fn serve(resume: &mut Registers, r10: u64) -> u64 {
    let (mut registers, mut frames, mut landing) = (*resume, Vec::new(), None);
    // SAFETY: `Machine::load` put the table there, and the registers are those of the frames that wait for us.
    unsafe {
        while let Some(site) = FrameTable::at(TABLE.get()).site(registers.pc) {
            let mut roots = Vec::new();
            site.for_each_root(&registers, |root| roots.push(root));
            roots.sort_unstable();
            frames.push(Frame { roots, scopes: site.frame_state(&registers) });
            landing = landing.or(site.handler().map(|pc| Registers { pc, ..registers }));
            site.pop(&mut registers);
        }
    }
    if r10 == Helper::Throw as u64 {
        *resume = landing.unwrap();
    }
    VISITS.with_borrow_mut(|visits| visits.push(Visit { r10, frames }));
    99
}
