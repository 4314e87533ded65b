//! [`NARROW`] lanes, on any instruction set of `fearless_simd`.

use fearless_simd::prelude::{Bytes, Select, SimdBase, SimdCombine, SimdMask, SimdSplit};
use fearless_simd::{Simd as InstructionSet, i8x32, mask8x32, u8x16, u8x32, u64x4};

use super::words::VectorWords;
#[cfg(target_arch = "x86_64")]
use super::x86;
use crate::simd::transpose::transpose_windows;
use crate::simd::{Lanes, Mask, NARROW, Plane, Simd, WINDOW, Window, each};

/// Two to each power below 63, and else 0.
static POWERS: [i64; 256] = {
    let (mut table, mut exponent) = ([0; 256], 1);
    while exponent < 63 {
        table[exponent] = 1 << exponent;
        exponent += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub struct Vector<I>(pub I);

impl<I: InstructionSet> Simd<NARROW> for Vector<I> {
    type Lanes = u8x32<I>;
    type Mask = mask8x32<I>;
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
    fn load(self, plane: &Plane<NARROW>) -> Self::Lanes {
        u8x32::load_array_ref(self.0, plane)
    }

    #[inline(always)]
    fn mask(self, bits: u64) -> Self::Mask {
        if has_byte_shuffle(self.0) {
            return mask8x32::from_bitmask(self.0, bits);
        }
        static SPREAD: [u64; 256] = {
            let (mut table, mut bit) = ([0; 256], 0);
            while bit < 256 * 8 {
                table[bit / 8] |= ((bit as u64 / 8) >> (bit % 8) & 1) * (0xff << (bit % 8 * 8));
                bit += 1;
            }
            table
        };
        let [a, b, c, d, ..] = bits.to_le_bytes().map(|byte| SPREAD[usize::from(byte)]);
        to_mask(u64x4::load_array(self.0, [a, b, c, d]).bitcast())
    }

    #[inline(always)]
    fn splat_words(self, word: u32) -> Self::Words {
        VectorWords::splat(self.0, word)
    }

    #[inline(always)]
    fn load_words(self, words: &[u32; NARROW]) -> Self::Words {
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
    fn keep_words(self, mask: Self::Mask, words: Self::Words) -> Self::Words {
        VectorWords::widen_signed(mask.to_vector()) & words
    }

    #[inline(always)]
    fn negative(self, words: Self::Words) -> Self::Mask {
        opaque(words.narrow_signed().simd_lt(0))
    }

    #[inline(always)]
    fn powers(self, exponents: Self::Lanes) -> [i64; NARROW] {
        let mut powers = [0; NARROW];
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.0.level().as_avx2() {
            powers.copy_from_slice(x86::powers(avx2, exponents.plane()).as_flattened());
            return powers;
        }
        let exponents = exponents.spill();
        for lane in 0..NARROW {
            powers[lane] = POWERS[usize::from(exponents[lane])];
        }
        powers
    }

    #[inline(always)]
    fn load_windows(self, windows: &[Window; NARROW]) -> [Self::Lanes; WINDOW] {
        let rows = each!(GAME < 16 => {
            let low = u8x16::load_array_ref(self.0, &windows[GAME]);
            low.combine(u8x16::load_array_ref(self.0, &windows[GAME + WINDOW]))
        });
        transpose_windows(
            rows,
            #[inline(always)]
            |a, b| zip_halves(a, b),
        )
    }

    #[inline(always)]
    fn store_windows(self, planes: [Self::Lanes; WINDOW], windows: &mut [Window; NARROW]) {
        let rows = transpose_windows(
            planes,
            #[inline(always)]
            |a, b| zip_halves(a, b),
        );
        for game in 0..WINDOW {
            windows[game] = rows[game].split().0.to_array();
        }
        for game in 0..WINDOW {
            windows[game + WINDOW] = rows[game].split().1.to_array();
        }
    }
}

/// All but SSE2 have one.
#[inline(always)]
fn has_byte_shuffle(_isa: impl InstructionSet) -> bool {
    #[cfg(target_arch = "x86_64")]
    return _isa.level().as_sse4_2().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    return true;
}

/// Interleaves each half on its own.
#[inline(always)]
fn zip_halves<I: InstructionSet>(a: u8x32<I>, b: u8x32<I>) -> [u8x32<I>; 2] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = a.simd.level().as_avx2() {
        let [low, high] = x86::zip_halves(avx2, a.to_array(), b.to_array());
        return [
            u8x32::load_array(a.simd, low),
            u8x32::load_array(a.simd, high),
        ];
    }
    let ((a0, a1), (b0, b1)) = (a.split(), b.split());
    [
        a0.zip_low(b0).combine(a1.zip_low(b1)),
        a0.zip_high(b0).combine(a1.zip_high(b1)),
    ]
}

#[inline(always)]
fn opaque<I: InstructionSet>(mask: mask8x32<I>) -> mask8x32<I> {
    #[cfg(target_arch = "x86_64")]
    return mask8x32::from_vector(x86::opaque(mask.to_vector()));
    #[cfg(not(target_arch = "x86_64"))]
    return mask;
}

#[inline(always)]
fn to_bytes<I: InstructionSet>(mask: mask8x32<I>) -> u8x32<I> {
    mask.to_vector().bitcast()
}

#[inline(always)]
fn to_mask<I: InstructionSet>(bytes: u8x32<I>) -> mask8x32<I> {
    mask8x32::from_vector(bytes.bitcast())
}

impl<I: InstructionSet> Lanes<NARROW> for u8x32<I> {
    type Mask = mask8x32<I>;

    #[inline(always)]
    fn plane(self) -> Plane<NARROW> {
        self.to_array()
    }

    #[inline(always)]
    fn spill(self) -> Plane<NARROW> {
        std::hint::black_box(self.plane())
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self::Mask {
        opaque(self.simd_eq(other))
    }

    #[inline(always)]
    fn exceeds(self, other: Self) -> Self::Mask {
        opaque(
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
        if !has_byte_shuffle(self.simd) {
            // The tables are constant and mostly 0, so this is short.
            macro_rules! entries {
                ($($index:literal)*) => {
                    $((to_bytes(self.simd_eq($index)) & table[$index]))|*
                };
            }
            return entries!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        }
        Self::block_splat(u8x16::load_array_ref(self.simd, table)).swizzle_dyn_within_blocks(self)
    }

    #[inline(always)]
    fn increment(self, mask: Self::Mask) -> Self {
        self - to_bytes(mask)
    }

    #[inline(always)]
    fn decrement(self, mask: Self::Mask) -> Self {
        self + to_bytes(mask)
    }
}

impl<I: InstructionSet> Mask<NARROW> for mask8x32<I> {
    type Lanes = u8x32<I>;

    #[inline(always)]
    fn bits(self) -> u64 {
        self.to_bitmask()
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn flags(self) -> [bool; NARROW] {
        // SAFETY: each byte is 0 or 1, as a `bool` is.
        unsafe { std::mem::transmute((to_bytes(self) & 1).to_array()) }
    }

    #[inline(always)]
    fn select(self, chosen: Self::Lanes, otherwise: Self::Lanes) -> Self::Lanes {
        Select::select(self, chosen, otherwise)
    }

    #[inline(always)]
    fn keep(self, bytes: Self::Lanes) -> Self::Lanes {
        to_bytes(self) & bytes
    }

    #[inline(always)]
    fn swap(self, a: Self::Lanes, b: Self::Lanes) -> (Self::Lanes, Self::Lanes) {
        // Two blends take longer on most CPUs.
        let difference = self.keep(a ^ b);
        (a ^ difference, b ^ difference)
    }
}
