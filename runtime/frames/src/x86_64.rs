//! Registers and frames of the System V convention on x86-64.

/// What is known of the machine while a frame waits for a call to return.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Registers {
    pub rbx: usize,
    pub rbp: usize,
    pub r12: usize,
    pub r13: usize,
    pub r14: usize,
    pub r15: usize,
    /// The stack pointer just after the call returns.
    pub sp: usize,
    /// The return address.
    pub pc: usize,
}

/// A callee-saved register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Register {
    Rbp,
    R15,
    R14,
    R13,
    R12,
    Rbx,
}

impl Register {
    /// Every register at the index of its number, which is also the order in which a prologue pushes them.
    pub const ALL: [Register; 6] = [Self::Rbp, Self::R15, Self::R14, Self::R13, Self::R12, Self::Rbx];

    pub fn from_dwarf(number: u16) -> Option<Self> {
        Some(match number {
            3 => Self::Rbx,
            6 => Self::Rbp,
            12 => Self::R12,
            13 => Self::R13,
            14 => Self::R14,
            15 => Self::R15,
            _ => return None,
        })
    }

    pub const fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// The shape of a frame: the return address, below it the saved registers, below them everything else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FrameLayout {
    /// The distance in bytes from this frame's stack pointer to its caller's. A multiple of eight.
    pub size: u32,
    /// The [`Register::bit`] of each saved register. They lie in the order of [`Register::ALL`], downwards.
    pub saved: u8,
}

impl Registers {
    #[inline]
    pub fn get(&self, register: Register) -> usize {
        match register {
            Register::Rbp => self.rbp,
            Register::R15 => self.r15,
            Register::R14 => self.r14,
            Register::R13 => self.r13,
            Register::R12 => self.r12,
            Register::Rbx => self.rbx,
        }
    }

    /// # Safety
    /// `self.sp` must be the stack pointer of a live frame with this layout.
    #[inline]
    pub(crate) unsafe fn pop(&mut self, layout: FrameLayout) {
        self.sp += layout.size as usize;
        let mut slot = self.sp as *const usize;
        let mut next = || {
            slot = slot.wrapping_sub(1);
            // SAFETY: the return address and the saved registers are the top words of the frame.
            unsafe { slot.read() }
        };
        self.pc = next();
        let Self { rbp, r15, r14, r13, r12, rbx, .. } = self;
        for (register, value) in Register::ALL.into_iter().zip([rbp, r15, r14, r13, r12, rbx]) {
            if layout.saved & register.bit() != 0 {
                *value = next();
            }
        }
    }
}
