//! A hash table from names to stored files that is used as it lies in the file.
//!
//! It is the number of slots and of records, the slots, the records sorted by name and entry, and the names. A slot
//! holds one more than the number of a name's first record, or zero; probing is linear. Numbers are little-endian.

use std::io;

use crate::blob::{Blob, Encoding};
use crate::error::invalid;

const HEADER_SIZE: usize = 8;
const RECORD_SIZE: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub name: &'a [u8],
    /// The class-path entry that has the file.
    pub entry: u32,
    pub encoding: Encoding,
    /// From the start of the pack or executable.
    pub offset: u64,
    pub stored_size: u32,
    pub size: u32,
}

impl Record<'_> {
    pub fn stored<'c>(&self, container: &'c [u8]) -> io::Result<&'c [u8]> {
        container.get(self.offset as usize..).and_then(|rest| rest.get(..self.stored_size as usize)).ok_or_else(damaged)
    }

    pub fn blob<'c>(&self, container: &'c [u8]) -> io::Result<Blob<'c>> {
        Ok(Blob { encoding: self.encoding, bytes: self.stored(container)?.into(), size: self.size as usize })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Index<'a> {
    slots: &'a [[u8; 4]],
    records: &'a [[u8; RECORD_SIZE]],
    names: &'a [u8],
}

impl<'a> Index<'a> {
    /// The index at the start of `bytes`.
    pub fn new(bytes: &'a [u8]) -> io::Result<Self> {
        let split = || {
            let (header, rest) = bytes.split_first_chunk::<HEADER_SIZE>()?;
            let [slot_count, record_count] = words(header).map(|count| count as usize);
            let (slots, rest) = rest.split_at_checked(4 * slot_count)?;
            let (records, names) = rest.split_at_checked(RECORD_SIZE * record_count)?;
            slot_count.is_power_of_two().then_some(Self {
                slots: slots.as_chunks().0,
                records: records.as_chunks().0,
                names,
            })
        };
        split().ok_or_else(damaged)
    }

    /// The records for a name, in the order of their entries.
    pub fn find(self, name: &[u8]) -> impl Iterator<Item = Record<'a>> {
        let first = probes(name, self.slots.len())
            .map_while(|slot| (u32::from_le_bytes(self.slots[slot]) as usize).checked_sub(1))
            .find(|&number| self.record(number).is_some_and(|record| record.name == name));
        self.records_from(first.unwrap_or(self.records.len())).take_while(move |record| record.name == name)
    }

    /// Sorted by name.
    pub fn records(self) -> impl Iterator<Item = Record<'a>> {
        self.records_from(0)
    }

    fn records_from(self, first: usize) -> impl Iterator<Item = Record<'a>> {
        (first..self.records.len()).map_while(move |number| self.record(number))
    }

    fn record(self, number: usize) -> Option<Record<'a>> {
        let [name_start, name_size, entry, encoding, low, high, stored_size, size] = words(self.records.get(number)?);
        Some(Record {
            name: self.names.get(name_start as usize..)?.get(..name_size as usize)?,
            entry,
            encoding: *[Encoding::Plain, Encoding::Deflate, Encoding::Zstd].get(encoding as usize)?,
            offset: u64::from(high) << 32 | u64::from(low),
            stored_size,
            size,
        })
    }
}

/// The size of an index of these names, which its writer needs before it knows the offsets.
#[cfg(feature = "build")]
pub(super) fn size_for<'n>(names: impl IntoIterator<Item = &'n [u8]>) -> u64 {
    let (count, bytes) = names.into_iter().fold((0, 0), |(count, bytes), name| (count + 1, bytes + name.len()));
    (HEADER_SIZE + 4 * slot_count(count) + RECORD_SIZE * count + bytes) as u64
}

#[cfg(feature = "build")]
pub(super) fn encode(mut records: Vec<Record<'_>>) -> io::Result<Vec<u8>> {
    if size_for(records.iter().map(|record| record.name)) > u32::MAX.into() {
        return Err(invalid("the names of the class path's files take more than the limit of 4 GiB"));
    }
    records.sort_unstable_by_key(|record| (record.name, record.entry));
    let mut slots = vec![0; slot_count(records.len())];
    let (mut fields, mut names) = (Vec::new(), Vec::new());
    for (number, record) in records.iter().enumerate() {
        if number == 0 || records[number - 1].name != record.name {
            let free = probes(record.name, slots.len()).find(|&slot| slots[slot] == 0);
            slots[free.expect("there are more slots than records")] = number as u32 + 1;
        }
        fields.extend([names.len() as u32, record.name.len() as u32, record.entry, record.encoding as u32]);
        fields.extend([record.offset as u32, (record.offset >> 32) as u32, record.stored_size, record.size]);
        names.extend_from_slice(record.name);
    }
    let header = [slots.len() as u32, records.len() as u32];
    Ok(header.into_iter().chain(slots).chain(fields).flat_map(u32::to_le_bytes).chain(names).collect())
}

#[cfg(feature = "build")]
fn slot_count(records: usize) -> usize {
    (2 * records).next_power_of_two()
}

/// The hash is FNV-1a, spelled out because it is part of the format and must not change with a library's version.
fn probes(name: &[u8], slot_count: usize) -> impl Iterator<Item = usize> + use<> {
    let hash = name.iter().fold(0x811c_9dc5_u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let start = (hash ^ hash >> 16) as usize;
    (start..start + slot_count).map(move |slot| slot & (slot_count - 1))
}

fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    std::array::from_fn(|index| u32::from_le_bytes(bytes.as_chunks().0[index]))
}

pub(super) fn damaged() -> io::Error {
    invalid("the executable's archive of classes is damaged")
}
