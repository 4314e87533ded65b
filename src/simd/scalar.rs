//! One lane, for a single game.

use std::num::Wrapping;

use super::backend::{Baseline, baseline};
use super::{Lanes, Plane, Simd, Words};

#[derive(Clone, Copy)]
pub struct Scalar;

#[inline(always)]
fn mask(condition: bool) -> Wrapping<u8> {
    -Wrapping(u8::from(condition))
}

impl Simd<1> for Scalar {
    type Lanes = Wrapping<u8>;
    type Words = Wrapping<u32>;
    type Isa = Baseline;

    #[inline(always)]
    fn isa(self) -> Baseline {
        baseline()
    }

    #[inline(always)]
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
    fn mask(self, bits: u32) -> Self::Lanes {
        mask(bits & 1 != 0)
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
    fn powers(self, exponents: Self::Lanes) -> [i64; 1] {
        [(1 << (exponents.0 % 64)) & !1]
    }

    #[inline(always)]
    fn interleave(self, planes: [Self::Lanes; 4]) -> [[u8; 4]; 1] {
        [planes.map(|plane| plane.0)]
    }

    #[inline(always)]
    fn pack(self, boards: &[u8], planes: &mut [Plane<1>]) {
        planes.as_flattened_mut().copy_from_slice(boards);
    }

    #[inline(always)]
    fn unpack(self, planes: &[Plane<1>], boards: &mut [u8]) {
        boards.copy_from_slice(planes.as_flattened());
    }
}

impl Lanes<1> for Wrapping<u8> {
    #[inline(always)]
    fn plane(self) -> Plane<1> {
        [self.0]
    }

    #[inline(always)]
    fn spill(self) -> Plane<1> {
        self.plane()
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        mask(self == other)
    }

    #[inline(always)]
    fn exceeds(self, other: Self) -> Self {
        mask(self.0 as i8 > other.0 as i8)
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
    fn select(self, chosen: Self, otherwise: Self) -> Self {
        std::hint::select_unpredictable(self.0 != 0, chosen, otherwise)
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        u32::from(self.0 & 1)
    }

    #[inline(always)]
    fn flags(self) -> [bool; 1] {
        [self.0 != 0]
    }
}

impl Words<1> for Wrapping<u32> {
    #[inline(always)]
    fn store(self) -> [u32; 1] {
        [self.0]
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
