//! Variable-length numbers: seven bits to a byte, low bits first.

pub fn write(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

pub fn write_signed(out: &mut Vec<u8>, number: i64) {
    write(out, (number << 1 ^ number >> 63) as u64);
}

#[derive(Clone, Copy)]
pub struct Cursor(*const u8);

impl Cursor {
    /// # Safety
    /// The cursor must be asked only for numbers that were written at `start`, while those bytes live.
    #[inline]
    pub unsafe fn new(start: *const u8) -> Self {
        Self(start)
    }

    #[inline]
    pub fn read(&mut self) -> u64 {
        let (mut number, mut shift) = (0, 0);
        loop {
            // SAFETY: by the contract of `new`, the rest of a number is here.
            let byte = unsafe { self.0.read() };
            self.0 = self.0.wrapping_add(1);
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return number;
            }
            shift += 7;
        }
    }

    #[inline]
    pub fn read_signed(&mut self) -> i64 {
        let number = self.read();
        (number >> 1) as i64 ^ -((number & 1) as i64)
    }
}

/// The low two bits of an operand in a frame state. The other bits are a register, a stack offset or nothing.
pub mod tag {
    pub const REGISTER: u64 = 0;
    pub const STACK: u64 = 1;
    /// The value follows as a signed number.
    pub const CONSTANT: u64 = 2;
    pub const MASK: u64 = 3;
    /// Set if the value has 64 bits and not 32.
    pub const WIDE: u64 = 4;
    pub const SHIFT: u32 = 3;
}
