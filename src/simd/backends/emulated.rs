//! [`WIDE`] lanes in plain arrays, with a bit for each lane of a mask, as AVX-512 has.
//!
//! It is slow, and only debug builds have it. With it, the tests cover that width on any CPU.

use std::array::from_fn;
use std::num::Wrapping;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use super::{Baseline, baseline};
use crate::simd::{Lanes, Mask, Plane, Scalar, Simd, WIDE, WINDOW, Window, Words};

#[derive(Clone, Copy, Debug)]
pub struct Emulated;

#[derive(Clone, Copy)]
pub struct Array<T>([Wrapping<T>; WIDE]);

/// A plain loop, which a debug build runs several times as fast as `from_fn`.
#[inline(always)]
fn array<T: Copy + Default>(item: impl Fn(usize) -> Wrapping<T>) -> Array<T> {
    let mut items = [Wrapping::default(); WIDE];
    for lane in 0..WIDE {
        items[lane] = item(lane);
    }
    Array(items)
}

#[inline(always)]
fn lanes_where(condition: impl Fn(usize) -> bool) -> u64 {
    (0..WIDE).fold(0, |bits, lane| bits | u64::from(condition(lane)) << lane)
}

#[inline(always)]
fn has(mask: u64, lane: usize) -> bool {
    mask >> lane & 1 != 0
}

impl Simd<WIDE> for Emulated {
    type Lanes = Array<u8>;
    type Mask = u64;
    type Words = Array<u32>;
    type Isa = Baseline;

    fn isa(self) -> Baseline {
        baseline()
    }

    #[inline(never)]
    fn out_of_line<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    fn splat(self, byte: u8) -> Array<u8> {
        Array([Wrapping(byte); WIDE])
    }

    fn load(self, plane: &Plane<WIDE>) -> Array<u8> {
        array(|lane| Wrapping(plane[lane]))
    }

    fn mask(self, bits: u64) -> u64 {
        bits
    }

    fn splat_words(self, word: u32) -> Array<u32> {
        Array([Wrapping(word); WIDE])
    }

    fn load_words(self, words: &[u32; WIDE]) -> Array<u32> {
        array(|lane| Wrapping(words[lane]))
    }

    fn widen(self, bytes: Array<u8>) -> Array<u32> {
        array(|lane| Scalar.widen(bytes.0[lane]))
    }

    fn narrow(self, words: Array<u32>) -> Array<u8> {
        array(|lane| Scalar.narrow(words.0[lane]))
    }

    fn keep_words(self, mask: u64, words: Array<u32>) -> Array<u32> {
        array(|lane| Scalar.keep_words(has(mask, lane), words.0[lane]))
    }

    fn negative(self, words: Array<u32>) -> u64 {
        lanes_where(|lane| Scalar.negative(words.0[lane]))
    }

    fn powers(self, exponents: Array<u8>) -> [i64; WIDE] {
        exponents.0.map(|exponent| Scalar.powers(exponent)[0])
    }

    fn load_windows(self, windows: &[Window; WIDE]) -> [Array<u8>; WINDOW] {
        from_fn(|cell| array(|lane| Wrapping(windows[lane][cell])))
    }

    fn store_windows(self, planes: [Array<u8>; WINDOW], windows: &mut [Window; WIDE]) {
        *windows = from_fn(|lane| from_fn(|cell| planes[cell].0[lane].0));
    }
}

impl Lanes<WIDE> for Array<u8> {
    type Mask = u64;

    fn plane(self) -> Plane<WIDE> {
        self.0.map(|byte| byte.0)
    }

    fn equals(self, other: Self) -> u64 {
        lanes_where(|lane| self.0[lane].equals(other.0[lane]))
    }

    fn exceeds(self, other: Self) -> u64 {
        lanes_where(|lane| self.0[lane].exceeds(other.0[lane]))
    }

    fn max(self, other: Self) -> Self {
        array(|lane| Ord::max(self.0[lane], other.0[lane]))
    }

    fn look_up(self, table: &[u8; 16]) -> Self {
        array(|lane| self.0[lane].look_up(table))
    }

    fn increment(self, mask: u64) -> Self {
        array(|lane| self.0[lane].increment(has(mask, lane)))
    }

    fn decrement(self, mask: u64) -> Self {
        array(|lane| self.0[lane].decrement(has(mask, lane)))
    }
}

impl Mask<WIDE> for u64 {
    type Lanes = Array<u8>;

    fn bits(self) -> u64 {
        self
    }

    fn flags(self) -> [bool; WIDE] {
        from_fn(|lane| has(self, lane))
    }

    fn select(self, chosen: Array<u8>, otherwise: Array<u8>) -> Array<u8> {
        array(|lane| has(self, lane).select(chosen.0[lane], otherwise.0[lane]))
    }

    fn keep(self, bytes: Array<u8>) -> Array<u8> {
        self.select(bytes, Emulated.splat(0))
    }
}

impl Words<WIDE> for Array<u32> {
    fn store(self) -> [u32; WIDE] {
        self.0.map(|word| word.0)
    }

    fn to_bytes(self) -> [[u8; 4]; WIDE] {
        self.store().map(u32::to_le_bytes)
    }

    fn to_f32(self) -> [f32; WIDE] {
        self.0.map(|word| word.0 as f32)
    }

    fn add_to(self, sums: &mut [i64; WIDE]) {
        for (sum, word) in sums.iter_mut().zip(self.store()) {
            *sum = sum.wrapping_add(word.into());
        }
    }
}

macro_rules! operators {
    ($item:ty: $($operator:ident $method:ident),*; $($shift:ident $shift_method:ident),*) => {
        $(impl $operator for Array<$item> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                array(|lane| self.0[lane].$method(other.0[lane]))
            }
        })*
        $(impl $shift<usize> for Array<$item> {
            type Output = Self;

            fn $shift_method(self, bits: usize) -> Self {
                array(|lane| self.0[lane].$shift_method(bits))
            }
        })*
    };
}
operators!(u8: Add add, Sub sub, BitAnd bitand, BitOr bitor;);
operators!(u32: Add add, Sub sub, Mul mul, BitAnd bitand, BitXor bitxor; Shl shl, Shr shr);

impl Not for Array<u8> {
    type Output = Self;

    fn not(self) -> Self {
        array(|lane| !self.0[lane])
    }
}
