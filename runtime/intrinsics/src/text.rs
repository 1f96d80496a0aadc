//! Searching, comparing, hashing and narrowing strings and arrays.

use crate::{Elements, routines};

/// One vector of bytes.
const BLOCK: usize = 32;

fn index_or_minus_one(index: Option<usize>) -> i32 {
    index.map_or(-1, |index| index as i32)
}

/// How many leading elements are within `limit`, which is one less than a power of two.
#[inline(always)]
fn count_within<T: Copy + Default + Ord + std::ops::BitOr<Output = T>>(elements: &[T], limit: T) -> usize {
    let (blocks, _) = elements.as_chunks::<BLOCK>();
    let clean =
        BLOCK * blocks.iter().take_while(|block| block.iter().fold(T::default(), |all, &it| all | it) <= limit).count();
    clean + elements[clean..].iter().take_while(|&&it| it <= limit).count()
}

#[inline(always)]
fn mismatch(a: &[u8], b: &[u8]) -> Option<usize> {
    let same_blocks = a.as_chunks::<BLOCK>().0.iter().zip(b.as_chunks::<BLOCK>().0).take_while(|(a, b)| a == b).count();
    let mut position = BLOCK * same_blocks;
    for (a, b) in a[position..].as_chunks::<8>().0.iter().zip(b[position..].as_chunks::<8>().0) {
        match u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b) {
            0 => position += 8,
            difference => return Some(position + difference.trailing_zeros() as usize / 8),
        }
    }
    (position..a.len()).find(|&index| a[index] != b[index])
}

/// Most searches end within a few bytes, before a library routine would have got going.
#[inline(always)]
fn find_byte(bytes: &[u8], wanted: u8) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    let (near, far) = bytes.split_at(bytes.len().min(2 * BLOCK));
    let (words, rest) = near.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(wanted));
        let zeros = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        if zeros != 0 {
            return Some(8 * index + zeros.trailing_zeros() as usize / 8);
        }
    }
    let later = if far.is_empty() { rest.iter().position(|&byte| byte == wanted) } else { memchr::memchr(wanted, far) };
    later.map(|index| 8 * words.len() + index)
}

/// `31 * hash + element`, over all elements. Long arrays are summed in independent lanes.
#[inline(always)]
fn hash<T: Copy + Into<i32>>(elements: &[T], mut hash: i32) -> i32 {
    const STRIDE: i32 = 31i32.wrapping_pow(BLOCK as u32);
    const WEIGHTS: [i32; BLOCK] = {
        let (mut weights, mut lane) = ([0; BLOCK], 0);
        while lane < BLOCK {
            weights[lane] = 31i32.wrapping_pow((BLOCK - 1 - lane) as u32);
            lane += 1;
        }
        weights
    };
    let (blocks, rest) = elements.as_chunks::<BLOCK>();
    if !blocks.is_empty() {
        let mut lanes = [0i32; BLOCK];
        lanes[BLOCK - 1] = hash;
        for block in blocks {
            lanes = std::array::from_fn(|lane| lanes[lane].wrapping_mul(STRIDE).wrapping_add(block[lane].into()));
        }
        hash = lanes.iter().zip(WEIGHTS).fold(0, |sum, (lane, weight)| sum.wrapping_add(lane.wrapping_mul(weight)));
    }
    rest.iter().fold(hash, |hash, &element| hash.wrapping_mul(31).wrapping_add(element.into()))
}

routines! {
    /// The index of the first element of `1 << shift` bytes that differs, or -1.
    fn jaot_mismatch(a: Elements<u8>, b: Elements<u8>, bytes: u32, shift: u32) -> i32 {
        index_or_minus_one(mismatch(a.read(bytes), b.read(bytes)).map(|index| index >> shift))
    }

    /// `String.compareTo`.
    fn jaot_compare_latin1(a: Elements<u8>, a_count: u32, b: Elements<u8>, b_count: u32) -> i32 {
        let (a, b) = (a.read(a_count.min(b_count)), b.read(a_count.min(b_count)));
        mismatch(a, b).map_or(a_count.wrapping_sub(b_count) as i32, |index| i32::from(a[index]) - i32::from(b[index]))
    }

    /// The index of the byte, or -1.
    fn jaot_find_byte(bytes: Elements<u8>, count: u32, wanted: u32) -> i32 {
        index_or_minus_one(find_byte(bytes.read(count), wanted as u8))
    }

    /// The index of the sequence, which is not empty, or -1.
    fn jaot_find_bytes(bytes: Elements<u8>, count: u32, wanted: Elements<u8>, wanted_count: u32) -> i32 {
        /// Below this, preparing a search costs more than it saves.
        const LONG: u32 = 256;
        let (bytes, wanted) = (bytes.read(count), wanted.read(wanted_count));
        index_or_minus_one(match count {
            LONG.. => memchr::memmem::find(bytes, wanted),
            _ => {
let after = |start: usize| find_byte(&bytes[start..], wanted[0]).map(|index| start + index);
std::iter::successors(after(0), |start| after(start + 1)).find(|&start| bytes[start..].starts_with(wanted))
}
        })
    }

    /// How many leading bytes are ASCII.
    fn jaot_count_ascii(bytes: Elements<u8>, count: u32) -> u32 {
        count_within(bytes.read(count), 0x7f) as u32
    }

    /// Copies characters as bytes until one is above `limit`, and returns how many it copied.
    fn jaot_narrow(from: Elements<u16>, to: Elements<u8>, count: u32, limit: u32) -> u32 {
        let fitting = count_within(from.read(count), limit as u16) as u32;
        to.write(fitting).iter_mut().zip(from.read(fitting)).for_each(|(to, &from)| *to = from as u8);
        fitting
    }

    /// Copies bytes as characters.
    fn jaot_widen(from: Elements<u8>, to: Elements<u16>, count: u32) {
        to.write(count).iter_mut().zip(from.read(count)).for_each(|(to, &from)| *to = from.into());
    }

    /// `Arrays.hashCode`, going on from `initial`, as are the next three.
    fn jaot_hash_latin1(elements: Elements<u8>, count: u32, initial: i32) -> i32 {
        hash(elements.read(count), initial)
    }

    /// For a `byte[]`.
    fn jaot_hash_bytes(elements: Elements<i8>, count: u32, initial: i32) -> i32 {
        hash(elements.read(count), initial)
    }

    /// For a `char[]`.
    fn jaot_hash_chars(elements: Elements<u16>, count: u32, initial: i32) -> i32 {
        hash(elements.read(count), initial)
    }

    /// For an `int[]`.
    fn jaot_hash_ints(elements: Elements<i32>, count: u32, initial: i32) -> i32 {
        hash(elements.read(count), initial)
    }
}
