//! [`WIDTH`] lanes, on any instruction set of `fearless_simd`.

use fearless_simd::prelude::{Bytes, Select, SimdBase, SimdMask};
use fearless_simd::{Simd as InstructionSet, i8x32, mask8x32, u8x16, u8x32};

use super::{Lanes, Plane, Simd, WIDTH, transpose};

#[derive(Clone, Copy)]
pub struct Vector<I>(pub I);

impl<I: InstructionSet> Simd<WIDTH> for Vector<I> {
    type Lanes = u8x32<I>;
    type Isa = I;

    #[inline(always)]
    fn isa(self) -> I {
        self.0
    }

    #[inline(always)]
    fn splat(self, byte: u8) -> Self::Lanes {
        u8x32::splat(self.0, byte)
    }

    #[inline(always)]
    fn load(self, plane: &Plane<WIDTH>) -> Self::Lanes {
        u8x32::load_array_ref(self.0, plane)
    }

    #[inline(always)]
    fn mask(self, bits: u32) -> Self::Lanes {
        to_bytes(mask8x32::from_bitmask(self.0, bits.into()))
    }

    #[inline(always)]
    fn pack(self, boards: &[u8], planes: &mut [Plane<WIDTH>]) {
        transpose::pack(self.0, boards, planes);
    }

    #[inline(always)]
    fn unpack(self, planes: &[Plane<WIDTH>], boards: &mut [u8]) {
        transpose::unpack(self.0, planes, boards);
    }
}

#[inline(always)]
fn to_bytes<I: InstructionSet>(mask: mask8x32<I>) -> u8x32<I> {
    mask.to_vector().bitcast()
}

#[inline(always)]
fn to_mask<I: InstructionSet>(bytes: u8x32<I>) -> mask8x32<I> {
    mask8x32::from_vector(bytes.bitcast())
}

impl<I: InstructionSet> Lanes<WIDTH> for u8x32<I> {
    #[inline(always)]
    fn plane(self) -> Plane<WIDTH> {
        self.to_array()
    }

    #[inline(always)]
    fn spill(self) -> Plane<WIDTH> {
        std::hint::black_box(self.plane())
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        to_bytes(self.simd_eq(other))
    }

    #[inline(always)]
    fn exceeds(self, other: Self) -> Self {
        to_bytes(
            self.bitcast::<i8x32<I>>()
                .simd_gt(other.bitcast::<i8x32<I>>()),
        )
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        SimdBase::max(self, other)
    }

    #[inline(always)]
    fn look_up(self, table: &[u8; 16]) -> Self {
        // SSE2 has no byte shuffle. The tables are constant and mostly 0, so this is short.
        #[cfg(target_arch = "x86_64")]
        if self.simd.level().as_sse4_2().is_none() {
            macro_rules! entries {
                ($($index:literal)*) => {
                    $((self.equals(Self::splat(self.simd, $index)) & table[$index]))|*
                };
            }
            return entries!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        }
        Self::block_splat(u8x16::load_array_ref(self.simd, table)).swizzle_dyn_within_blocks(self)
    }

    #[inline(always)]
    fn select(self, chosen: Self, otherwise: Self) -> Self {
        to_mask(self).select(chosen, otherwise)
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        to_mask(self).to_bitmask() as u32
    }
}
