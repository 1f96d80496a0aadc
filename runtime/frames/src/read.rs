//! Reads a table in place.

use std::{iter, slice};

use crate::encoding::{Cursor, tag};
use crate::{BUCKET_SHIFT, FrameLayout, HEADER_WORDS, Position, Register, Registers};

const REGISTER_MASK: u64 = (1 << Register::ALL.len()) - 1;

#[derive(Clone, Copy)]
pub struct FrameTable {
    code_start: usize,
    buckets: &'static [u32],
    records: &'static [u32],
    low_bytes: &'static [u8],
    data: usize,
}

impl FrameTable {
    /// # Safety
    /// The output of a [`crate::TableWriter`] must be at `address`, aligned to four bytes, for as long as the table
    /// or any of its sites is used.
    #[inline]
    pub unsafe fn at(address: usize) -> Self {
        let words = address as *const u32;
        // SAFETY: this follows the layout that `TableWriter::finish` writes.
        unsafe {
            let [code_start, bucket_count, site_count] = words.cast::<[u32; HEADER_WORDS]>().read().map(|n| n as usize);
            let buckets = slice::from_raw_parts(words.add(HEADER_WORDS), bucket_count + 1);
            let records = slice::from_raw_parts(buckets.as_ptr_range().end, site_count);
            let low_bytes = slice::from_raw_parts(records.as_ptr_range().end.cast::<u8>(), site_count);
            Self { code_start, buckets, records, low_bytes, data: low_bytes.as_ptr_range().end as usize }
        }
    }

    /// The site whose call returns to `pc`. Any other address, in or out of compiled code, gives `None`.
    #[inline]
    pub fn site(self, pc: usize) -> Option<Site> {
        let offset = pc.checked_sub(self.code_start)?;
        let bucket = offset >> BUCKET_SHIFT;
        let end = *self.buckets.get(bucket + 1)? as usize;
        let start = self.buckets[bucket] as usize;
        let index = start + self.low_bytes[start..end].iter().position(|&low| low == offset as u8)?;

        // SAFETY: a record starts at each offset in `records`, and `Site` reads it in the order it was written.
        let mut cursor = unsafe { Cursor::new((self.data + self.records[index] as usize) as *const u8) };
        let frame = cursor.read();
        let layout =
            FrameLayout { size: (frame >> Register::ALL.len()) as u32 * 8, saved: (frame & REGISTER_MASK) as u8 };
        let handler = (cursor.read() != 0).then(|| pc.wrapping_add_signed(cursor.read_signed() as isize));
        let (scope, offset) = (cursor.read() as u32, cursor.read() as u16);
        Some(Site { data: self.data, layout, handler, scope, offset, roots: cursor })
    }
}

/// A call in compiled code that may collect or throw.
#[derive(Clone, Copy)]
pub struct Site {
    data: usize,
    layout: FrameLayout,
    handler: Option<usize>,
    scope: u32,
    offset: u16,
    roots: Cursor,
}

/// What the interpreter needs to continue one method.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScopeState {
    pub position: Position,
    /// Slot numbers with their values. A 32-bit value is zero-extended.
    pub slots: Vec<(u32, u64)>,
    /// The object that a synchronized method has locked, or zero.
    pub locked: usize,
}

impl Site {
    /// Visits the objects that the frame needs. None is null; one may be visited twice.
    ///
    /// # Safety
    /// `registers` must describe a live frame that waits at this site.
    #[inline]
    pub unsafe fn for_each_root(&self, registers: &Registers, mut visit: impl FnMut(usize)) {
        let mut visit = |object| {
            if object != 0 {
                visit(object);
            }
        };
        let mut cursor = self.roots;
        let summary = cursor.read();
        for register in Register::ALL {
            if summary as u8 & register.bit() != 0 {
                visit(registers.get(register));
            }
        }
        let mut slot = registers.sp;
        for _ in 0..summary >> Register::ALL.len() {
            slot += cursor.read() as usize;
            // SAFETY: the slot is in the frame.
            visit(unsafe { (slot as *const usize).read() });
        }
    }

    /// The landing pad, which is entered with this frame's stack pointer and callee-saved registers.
    #[inline]
    pub fn handler(&self) -> Option<usize> {
        self.handler
    }

    /// The instruction of each method that is active in the frame, innermost first.
    #[inline]
    pub fn positions(&self) -> impl Iterator<Item = Position> + use<> {
        let Self { data, mut scope, mut offset, .. } = *self;
        iter::from_fn(move || {
            if scope == 0 {
                return None;
            }
            // SAFETY: a scope is three numbers: its method, its caller's scope and the offset of the call there.
            let mut cursor = unsafe { Cursor::new((data + scope as usize) as *const u8) };
            let position = Position { method: cursor.read() as u32, offset };
            (scope, offset) = (cursor.read() as u32, cursor.read() as u16);
            Some(position)
        })
    }

    /// The state of each active method at a call of `Helper::Deoptimize`, innermost first.
    ///
    /// # Safety
    /// `registers` must describe a live frame that waits at this site.
    pub unsafe fn frame_state(&self, registers: &Registers) -> Vec<ScopeState> {
        let mut cursor = self.roots;
        for _ in 0..cursor.read() >> Register::ALL.len() {
            cursor.read();
        }
        let operand = |cursor: &mut Cursor| {
            let code = cursor.read();
            let (wide, place) = (code & tag::WIDE != 0, (code >> tag::SHIFT) as usize);
            let value = match code & tag::MASK {
                tag::REGISTER => registers.get(Register::ALL[place]) as u64,
                // SAFETY: the slot is in the frame and has this width.
                tag::STACK if wide => unsafe { ((registers.sp + place) as *const u64).read_unaligned() },
                // SAFETY: as above.
                tag::STACK => unsafe { ((registers.sp + place) as *const u32).read_unaligned() }.into(),
                _ => cursor.read_signed() as u64,
            };
            if wide { value } else { u64::from(value as u32) }
        };
        let has_values = cursor.read() != 0;
        let scopes = self.positions().map(|position| {
            if !has_values {
                return ScopeState { position, slots: Vec::new(), locked: 0 };
            }
            let locked = operand(&mut cursor) as usize;
            let slots = (0..cursor.read()).map(|_| (cursor.read() as u32, operand(&mut cursor))).collect();
            ScopeState { position, slots, locked }
        });
        scopes.collect()
    }

    /// Changes `registers` to those of the caller.
    ///
    /// # Safety
    /// `registers` must describe a live frame that waits at this site.
    #[inline]
    pub unsafe fn pop(&self, registers: &mut Registers) {
        // SAFETY: the frame has the site's layout.
        unsafe { registers.pop(self.layout) }
    }
}
