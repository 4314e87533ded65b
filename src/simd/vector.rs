//! [`WIDTH`] lanes, on any instruction set of `fearless_simd`.

use fearless_simd::prelude::{Bytes, Select, SimdBase, SimdInt, SimdMask};
use fearless_simd::{Simd as InstructionSet, i8x32, mask8x32, u8x16, u8x32, u16x16, u64x4};

use super::words::VectorWords;
use super::{Lanes, Plane, Simd, WIDTH, transpose};

#[derive(Clone, Copy)]
pub struct Vector<I>(pub I);

impl<I: InstructionSet> Simd<WIDTH> for Vector<I> {
    type Lanes = u8x32<I>;
    type Words = VectorWords<I>;
    type Isa = I;

    #[inline(always)]
    fn isa(self) -> I {
        self.0
    }

    #[inline(never)]
    fn out_of_line<R>(self, work: impl FnOnce() -> R) -> R {
        self.0.vectorize(work)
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
    fn splat_words(self, word: u32) -> Self::Words {
        VectorWords::splat(self.0, word)
    }

    #[inline(always)]
    fn load_words(self, words: &[u32; WIDTH]) -> Self::Words {
        VectorWords::load(self.0, words)
    }

    #[inline(always)]
    fn widen(self, bytes: Self::Lanes) -> Self::Words {
        VectorWords::widen(bytes)
    }

    #[inline(always)]
    fn narrow(self, words: Self::Words) -> Self::Lanes {
        words.narrow()
    }

    #[inline(always)]
    fn powers(self, exponents: Self::Lanes) -> [i64; WIDTH] {
        let (exponents, mut powers) = (exponents.spill(), [0; WIDTH]);
        for (out, &[a, b, c, d]) in powers
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(exponents.as_chunks().0)
        {
            let shifts = u64x4::load_array(self.0, [a.into(), b.into(), c.into(), d.into()]);
            *out = ((u64x4::splat(self.0, 1) << shifts) & !1)
                .cast_signed()
                .to_array();
        }
        powers
    }

    #[inline(always)]
    fn interleave(self, [a, b, c, d]: [Self::Lanes; 4]) -> [[u8; 4]; WIDTH] {
        let (firsts, lasts) = (a.interleave(b), c.interleave(d));
        let low = firsts
            .0
            .bitcast::<u16x16<I>>()
            .interleave(lasts.0.bitcast::<u16x16<I>>());
        let high = firsts
            .1
            .bitcast::<u16x16<I>>()
            .interleave(lasts.1.bitcast::<u16x16<I>>());
        let (parts, mut bytes) = ([low.0, low.1, high.0, high.1], [[0; 4]; WIDTH]);
        for part in 0..4 {
            bytes.as_flattened_mut().as_chunks_mut().0[part] =
                parts[part].bitcast::<u8x32<I>>().to_array();
        }
        bytes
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

    #[inline(always)]
    #[allow(unsafe_code)]
    fn flags(self) -> [bool; WIDTH] {
        // SAFETY: each byte is 0 or 1, as a `bool` is.
        unsafe { std::mem::transmute((self & 1).to_array()) }
    }
}
