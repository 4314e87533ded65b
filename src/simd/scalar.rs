//! One lane, for a single game.

use std::num::Wrapping;

use super::backend::{Baseline, baseline};
use super::{Lanes, Plane, Simd};

#[derive(Clone, Copy)]
pub struct Scalar;

#[inline(always)]
fn mask(condition: bool) -> Wrapping<u8> {
    -Wrapping(u8::from(condition))
}

impl Simd<1> for Scalar {
    type Lanes = Wrapping<u8>;
    type Isa = Baseline;

    #[inline(always)]
    fn isa(self) -> Baseline {
        baseline()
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
}
