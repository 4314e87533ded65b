//! One lane, for a single game.

use std::num::Wrapping;

use super::{Baseline, baseline};
use crate::simd::{Lanes, Mask, Plane, Simd, WINDOW, Window, Words};

#[derive(Clone, Copy)]
pub struct Scalar;

impl Simd<1> for Scalar {
    type Lanes = Wrapping<u8>;
    type Mask = bool;
    type Words = Wrapping<u32>;
    type Isa = Baseline;

    #[inline(always)]
    fn isa(self) -> Baseline {
        baseline()
    }

    #[inline(never)]
    fn out_of_line<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn splat(self, byte: u8) -> Self::Lanes {
        Wrapping(byte)
    }

    #[inline(always)]
    fn load(self, plane: &Plane<1>) -> Self::Lanes {
        Wrapping(plane[0])
    }

    #[inline(always)]
    fn mask(self, bits: u64) -> bool {
        bits & 1 != 0
    }

    #[inline(always)]
    fn splat_words(self, word: u32) -> Self::Words {
        Wrapping(word)
    }

    #[inline(always)]
    fn load_words(self, words: &[u32; 1]) -> Self::Words {
        Wrapping(words[0])
    }

    #[inline(always)]
    fn widen(self, bytes: Self::Lanes) -> Self::Words {
        Wrapping(bytes.0.into())
    }

    #[inline(always)]
    fn narrow(self, words: Self::Words) -> Self::Lanes {
        Wrapping(words.0 as u8)
    }

    #[inline(always)]
    fn keep_words(self, mask: bool, words: Self::Words) -> Self::Words {
        std::hint::select_unpredictable(mask, words, Wrapping(0))
    }

    #[inline(always)]
    fn negative(self, words: Self::Words) -> bool {
        words.0.cast_signed() < 0
    }

    #[inline(always)]
    fn powers(self, exponents: Self::Lanes) -> [i64; 1] {
        [(1 << (exponents.0 % 64)) & !1]
    }

    #[inline(always)]
    fn load_windows(self, [window]: &[Window; 1]) -> [Self::Lanes; WINDOW] {
        window.map(Wrapping)
    }

    #[inline(always)]
    fn store_windows(self, planes: [Self::Lanes; WINDOW], [window]: &mut [Window; 1]) {
        *window = planes.map(|plane| plane.0);
    }
}

impl Lanes<1> for Wrapping<u8> {
    type Mask = bool;

    #[inline(always)]
    fn plane(self) -> Plane<1> {
        [self.0]
    }

    #[inline(always)]
    fn equals(self, other: Self) -> bool {
        self == other
    }

    #[inline(always)]
    fn exceeds(self, other: Self) -> bool {
        self.0 as i8 > other.0 as i8
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Ord::max(self, other)
    }

    #[inline(always)]
    fn look_up(self, table: &[u8; 16]) -> Self {
        Wrapping(table[usize::from(self.0 % 16)])
    }

    #[inline(always)]
    fn increment(self, mask: bool) -> Self {
        self + Wrapping(u8::from(mask))
    }

    #[inline(always)]
    fn decrement(self, mask: bool) -> Self {
        self - Wrapping(u8::from(mask))
    }
}

impl Mask<1> for bool {
    type Lanes = Wrapping<u8>;

    #[inline(always)]
    fn bits(self) -> u64 {
        self.into()
    }

    #[inline(always)]
    fn flags(self) -> [bool; 1] {
        [self]
    }

    #[inline(always)]
    fn select(self, chosen: Self::Lanes, otherwise: Self::Lanes) -> Self::Lanes {
        std::hint::select_unpredictable(self, chosen, otherwise)
    }

    #[inline(always)]
    fn keep(self, bytes: Self::Lanes) -> Self::Lanes {
        self.select(bytes, Wrapping(0))
    }
}

impl Words<1> for Wrapping<u32> {
    #[inline(always)]
    fn store(self) -> [u32; 1] {
        [self.0]
    }

    #[inline(always)]
    fn to_bytes(self) -> [[u8; 4]; 1] {
        [self.0.to_le_bytes()]
    }

    #[inline(always)]
    fn to_f32(self) -> [f32; 1] {
        [self.0 as f32]
    }

    #[inline(always)]
    fn add_to(self, sums: &mut [i64; 1]) {
        sums[0] = sums[0].wrapping_add(self.0.into());
    }
}
