//! Compares the routines with plain loops, at every length around their block sizes.

use jaot_intrinsics::*;

const LENGTHS: std::ops::Range<usize> = 0..100;

/// A fixed pseudo-random sequence.
fn digits(seed: usize, count: usize) -> Vec<u32> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(seed as u64), next).skip(2).map(|state| (state >> 32) as u32).take(count).collect()
}

fn bytes(seed: usize, count: usize) -> Vec<u8> {
    digits(seed, count).into_iter().map(|digit| digit as u8).collect()
}

fn at<T>(elements: &mut [T]) -> Elements<T> {
    elements.into()
}

#[test]
fn the_first_difference_is_found() {
    for length in LENGTHS {
        for position in 0..=length {
            let (mut a, mut b, mut ascii) = (bytes(length, length), bytes(length, length), vec![b'a'; length]);
            let (mut chars, mut narrowed) = (vec![0xe9u16; length], vec![0; length]);
            if position < length {
                (b[position], ascii[position], chars[position]) = (!b[position], 0x80, 0x100);
            }
            let (count, found) = (length as u32, if position < length { position as i32 } else { -1 });
            let order = a.get(position).map_or(0, |&byte| i32::from(byte) - i32::from(b[position]));
            // SAFETY: each vector has `length` elements.
            unsafe {
                assert_eq!(jaot_mismatch(at(&mut a), at(&mut b), count, 0), found);
                assert_eq!(jaot_compare_latin1(at(&mut a), count, at(&mut b), count), order);
                assert_eq!(jaot_find_byte(at(&mut ascii), count, 0x80), found);
                assert_eq!(jaot_find_bytes(at(&mut ascii), count, at(&mut [b'a', 0x80]), 2), (found - 1).max(-1));
                assert_eq!(jaot_count_ascii(at(&mut ascii), count), position as u32);
                assert_eq!(jaot_narrow(at(&mut chars), at(&mut narrowed), count, 0xff), position as u32);
            }
            assert_eq!(narrowed, [vec![0xe9; position], vec![0; length - position]].concat());
        }
    }
}

#[test]
fn hashes_are_those_of_java() {
    for length in LENGTHS {
        let mut unsigned = bytes(length, length);
        let mut signed: Vec<i8> = unsigned.iter().map(|&byte| byte as i8).collect();
        let step = |hash: i32, element: i32| hash.wrapping_mul(31).wrapping_add(element);
        // SAFETY: each vector has `length` elements.
        let hashes = unsafe {
            [jaot_hash_latin1(at(&mut unsigned), length as u32, 7), jaot_hash_bytes(at(&mut signed), length as u32, 7)]
        };
        assert_eq!(hashes[0], unsigned.iter().map(|&it| it.into()).fold(7, step));
        assert_eq!(hashes[1], signed.iter().map(|&it| it.into()).fold(7, step));
    }
}

fn schoolbook(x: &[u32], y: &[u32]) -> Vec<u32> {
    let mut product = vec![0u32; x.len() + y.len()];
    for (i, &x) in x.iter().enumerate().rev() {
        let mut carry = 0;
        for (j, &y) in y.iter().enumerate().rev() {
            let sum = u64::from(x) * u64::from(y) + u64::from(product[i + j + 1]) + carry;
            (product[i + j + 1], carry) = (sum as u32, sum >> 32);
        }
        product[i] = carry as u32;
    }
    product
}

#[test]
fn products_are_right_for_odd_and_even_lengths() {
    for (x_count, y_count) in (1..8).flat_map(|x| (1..8).map(move |y| (x, y))) {
        for (mut x, mut y) in
            [(digits(1, x_count), digits(2, y_count)), (vec![u32::MAX; x_count], vec![u32::MAX; y_count])]
        {
            let mut product = vec![1; x_count + y_count];
            // SAFETY: the counts are the lengths.
            unsafe { jaot_multiply(at(&mut x), x_count as u32, at(&mut y), y_count as u32, at(&mut product)) };
            assert_eq!(product, schoolbook(&x, &y));
        }
    }
}

/// Modulo 2^k - 1, the factor 2^k is one, and a product is the sum of its halves.
#[test]
fn montgomery_products_are_reduced() {
    for count in [2, 4, 6, 32] {
        let (mut a, mut b, mut n, mut result) =
            (digits(3, count), digits(4, count), vec![u32::MAX; count], vec![0; count]);
        let full = schoolbook(&a, &b);
        let (mut expected, mut carry) = (full[..count].to_vec(), false);
        for addend in [&full[count..], &vec![0; count]] {
            expected
                .iter_mut()
                .zip(addend)
                .rev()
                .for_each(|(sum, &digit)| (*sum, carry) = sum.carrying_add(digit, carry));
        }
        // SAFETY: each vector has `count` digits.
        unsafe { jaot_montgomery_multiply(at(&mut a), at(&mut b), at(&mut n), count as u32, 1, at(&mut result)) };
        assert_eq!(result, expected);
    }
}

#[test]
fn base64_uses_the_chosen_alphabet() {
    let (mut original, mut letters, mut decoded) = (*b"Man\xfb\xff\xfe", [0; 8], [0; 6]);
    // SAFETY: the arrays hold two groups.
    unsafe {
        jaot_encode_base64(at(&mut original), at(&mut letters), 2, 1);
        assert_eq!(&letters, b"TWFu-__-");
        assert_eq!(jaot_decode_base64(at(&mut letters), at(&mut decoded), 2, 0), 0);
        assert_eq!(jaot_decode_base64(at(&mut letters), at(&mut decoded), 2, 1), 1);
    }
    assert_eq!(decoded, original);
}

#[test]
fn powers_follow_java_and_not_c() {
    assert!(jaot_pow(1.0, f64::NAN).is_nan() && jaot_pow(-1.0, f64::INFINITY).is_nan());
    assert_eq!([jaot_pow(f64::NAN, 0.0), jaot_pow(2.0, 10.0)], [1.0, 1024.0]);
}
