//! Builds a table.

use rustc_hash::FxHashMap;

use crate::encoding::{tag, write, write_signed};
use crate::{BUCKET_SHIFT, FrameLayout, Position, Register};

/// Where a value is while a call runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(Register),
    /// An offset in bytes from the stack pointer.
    Stack(u32),
    Constant(i64),
}

/// A value of a frame state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub location: Location,
    /// Whether the value has 64 bits and not 32.
    pub wide: bool,
}

/// One method's part of a frame state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    pub slots: Vec<(u32, Operand)>,
    pub locked: Option<Operand>,
}

pub struct SiteDescription<'a> {
    pub return_address: u32,
    pub layout: FrameLayout,
    pub handler: Option<u32>,
    /// Innermost first.
    pub positions: &'a [Position],
    /// The result of [`encode_values`].
    pub values: &'a [u8],
}

/// Encodes the part of a site that does not depend on any address. Constants among the roots are null or immortal, and
/// are left out. `state` has one scope for each of the site's positions, or is empty if all of them would be.
pub fn encode_values(roots: &[Location], state: &[Scope]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let out = &mut bytes;
    write_roots(out, roots);
    write(out, state.len() as u64);
    for scope in state {
        write_operand(out, scope.locked.unwrap_or(Operand { location: Location::Constant(0), wide: true }));
        write(out, scope.slots.len() as u64);
        for &(slot, operand) in &scope.slots {
            write(out, slot.into());
            write_operand(out, operand);
        }
    }
    bytes
}

pub struct TableWriter {
    code_start: u32,
    /// The offset in the code and the offset in `data` of each site.
    sites: Vec<(u32, u32)>,
    data: Vec<u8>,
    offsets: FxHashMap<Box<[u8]>, u32>,
    scratch: Vec<u8>,
}

impl TableWriter {
    /// Starts a table for the code at and above `code_start`.
    pub fn new(code_start: u32) -> Self {
        // Offset zero in the data stands for "no scope".
        Self { code_start, sites: Vec::new(), data: vec![0], offsets: FxHashMap::default(), scratch: Vec::new() }
    }

    /// Adds a site. The order does not matter, but each return address may be given only once.
    pub fn add(&mut self, site: &SiteDescription<'_>) {
        let (mut scope, mut offset) = (0, 0);
        for position in site.positions.iter().rev() {
            for number in [position.method, scope, offset] {
                write(&mut self.scratch, number.into());
            }
            (scope, offset) = (self.intern_scratch(), position.offset.into());
        }

        let out = &mut self.scratch;
        write(out, u64::from(site.layout.size / 8) << Register::ALL.len() | u64::from(site.layout.saved));
        // A landing pad may begin right at the return address, so zero cannot mean "none".
        write(out, site.handler.is_some().into());
        if let Some(handler) = site.handler {
            write_signed(out, i64::from(handler) - i64::from(site.return_address));
        }
        write(out, scope.into());
        write(out, offset.into());
        out.extend(site.values);
        let record = self.intern_scratch();
        self.sites.push((site.return_address - self.code_start, record));
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.sites.sort_unstable();
        assert!(self.sites.windows(2).all(|pair| pair[0].0 != pair[1].0), "two sites share a return address");
        let bucket_count = self.sites.last().map_or(0, |&(offset, _)| (offset >> BUCKET_SHIFT) + 1);
        let header = [self.code_start, bucket_count, self.sites.len() as u32];
        let buckets = (0..=bucket_count)
            .map(|bucket| self.sites.partition_point(|&(offset, _)| offset >> BUCKET_SHIFT < bucket) as u32);
        let records = self.sites.iter().map(|&(_, record)| record);
        let mut table: Vec<u8> = header.into_iter().chain(buckets).chain(records).flat_map(u32::to_ne_bytes).collect();
        table.extend(self.sites.iter().map(|&(offset, _)| offset as u8));
        table.extend(&self.data);
        table
    }

    fn intern_scratch(&mut self) -> u32 {
        let offset = self.offsets.get(self.scratch.as_slice()).copied().unwrap_or_else(|| {
            let offset = self.data.len() as u32;
            self.data.extend(&self.scratch);
            self.offsets.insert(self.scratch.as_slice().into(), offset);
            offset
        });
        self.scratch.clear();
        offset
    }
}

fn write_roots(out: &mut Vec<u8>, roots: &[Location]) {
    let (mut registers, mut offsets) = (0, Vec::new());
    for root in roots {
        match *root {
            Location::Register(register) => registers |= register.bit(),
            Location::Stack(offset) => offsets.push(offset),
            Location::Constant(_) => {}
        }
    }
    offsets.sort_unstable();
    offsets.dedup();
    write(out, (offsets.len() as u64) << Register::ALL.len() | u64::from(registers));
    let mut previous = 0;
    for offset in offsets {
        write(out, (offset - previous).into());
        previous = offset;
    }
}

fn write_operand(out: &mut Vec<u8>, operand: Operand) {
    let width = if operand.wide { tag::WIDE } else { 0 };
    match operand.location {
        Location::Register(register) => write(out, (register as u64) << tag::SHIFT | width | tag::REGISTER),
        Location::Stack(offset) => write(out, u64::from(offset) << tag::SHIFT | width | tag::STACK),
        Location::Constant(value) => {
            write(out, width | tag::CONSTANT);
            write_signed(out, value);
        }
    }
}
