//! `BigInteger`'s multiplications, on 64-bit limbs. Java keeps 32-bit digits, the most significant first.

use smallvec::{SmallVec, smallvec};

use crate::{Elements, routines};

/// The least significant first.
type Limbs = SmallVec<[u64; 64]>;

#[inline(always)]
fn to_limbs(digits: &[u32]) -> Limbs {
    let (top, pairs) = digits.as_rchunks::<2>();
    let mut limbs: Limbs = smallvec![top.first().map_or(0, |&digit| digit.into()); digits.len().div_ceil(2)];
    limbs
        .iter_mut()
        .zip(pairs.iter().rev())
        .for_each(|(limb, &[high, low])| *limb = u64::from(high) << 32 | u64::from(low));
    limbs
}

/// The number must fit.
#[inline(always)]
fn to_digits(limbs: &[u64], digits: &mut [u32]) {
    let (top, pairs) = digits.as_rchunks_mut::<2>();
    pairs.iter_mut().rev().zip(limbs).for_each(|(pair, &limb)| *pair = [(limb >> 32) as u32, limb as u32]);
    top.iter_mut().for_each(|digit| *digit = limbs[pairs.len()] as u32);
}

/// A sum of products, in three limbs.
#[derive(Default)]
struct Column {
    low: u128,
    high: u64,
}

impl Column {
    #[inline(always)]
    fn add(&mut self, a: u64, b: u64) {
        let (low, carry) = self.low.overflowing_add(u128::from(a) * u128::from(b));
        (self.low, self.high) = (low, self.high + u64::from(carry));
    }

    /// Adds the products of `a` forwards and `b` backwards.
    #[inline(always)]
    fn add_all(&mut self, a: &[u64], b: &[u64]) {
        a.iter().zip(b.iter().rev()).for_each(|(&a, &b)| self.add(a, b));
    }

    /// Takes the lowest limb, and leaves the carry into the next column.
    #[inline(always)]
    fn shift(&mut self) -> u64 {
        let limb = self.low as u64;
        *self = Self { low: self.low >> 64 | u128::from(self.high) << 64, high: 0 };
        limb
    }
}

#[inline(always)]
fn multiply(a: &[u64], b: &[u64]) -> Limbs {
    let (mut product, mut column): (Limbs, _) = (smallvec![0; a.len() + b.len()], Column::default());
    for (index, limb) in product.iter_mut().enumerate() {
        let (first, end) = ((index + 1).saturating_sub(b.len()), a.len().min(index + 1));
        column.add_all(&a[first..end], &b[index + 1 - end..index + 1 - first]);
        *limb = column.shift();
    }
    product
}

/// `a * b / 2^(64 * length)` modulo `n`, column by column. `inverse` is `-1 / n` modulo 2^64.
#[inline(always)]
fn montgomery(a: &[u64], b: &[u64], n: &[u64], inverse: u64) -> Limbs {
    let length = n.len();
    let (mut limbs, mut column): (Limbs, _) = (smallvec![0; length], Column::default());
    let m = &mut limbs[..];
    for index in 0..length {
        column.add_all(&a[..=index], &b[..=index]);
        column.add_all(&m[..index], &n[1..=index]);
        m[index] = (column.low as u64).wrapping_mul(inverse);
        column.add(m[index], n[0]);
        column.shift();
    }
    for first in 1..=length {
        column.add_all(&a[first..], &b[first..]);
        column.add_all(&m[first..], &n[first..]);
        m[first - 1] = column.shift();
    }
    if column.low != 0 || m.iter().rev().ge(n.iter().rev()) {
        m.iter_mut().zip(n).fold(false, |borrow, (limb, &subtrahend)| {
            let (difference, borrow) = limb.borrowing_sub(subtrahend, borrow);
            *limb = difference;
            borrow
        });
    }
    limbs
}

routines! {
    /// Writes `x_count + y_count` digits. The product may overlap the factors.
    fn jaot_multiply(x: Elements<u32>, x_count: u32, y: Elements<u32>, y_count: u32, product: Elements<u32>) {
        let limbs = multiply(&to_limbs(x.read(x_count)), &to_limbs(y.read(y_count)));
        to_digits(&limbs, product.write(x_count + y_count));
    }

    /// Each number has `count` digits, which is even. The product may overlap the factors, which are below `n`.
    fn jaot_montgomery_multiply(
        a: Elements<u32>,
        b: Elements<u32>,
        n: Elements<u32>,
        count: u32,
        inverse: u64,
        product: Elements<u32>,
    ) {
        let limbs = montgomery(&to_limbs(a.read(count)), &to_limbs(b.read(count)), &to_limbs(n.read(count)), inverse);
        to_digits(&limbs, product.write(count));
    }
}
