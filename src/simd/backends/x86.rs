//! The few operations of [`NARROW`] lanes where x86's own instructions beat the generic ones.

use std::arch::asm;
use std::arch::x86_64::*;
use std::hint::black_box;

use fearless_simd::prelude::*;
use fearless_simd::{i8x16, i8x32, i64x4, kernel, u8x32, u32x8};

use crate::simd::{NARROW, Plane, each};

/// The same bytes, but the compiler loses sight of how they were made. If it knows that they are a
/// comparison's, it rewrites the logic on them into blends and shifts, which are slower.
#[inline(always)]
pub fn opaque<I: Simd>(bytes: i8x32<I>) -> i8x32<I> {
    let (isa, level) = (bytes.simd, bytes.simd.level());
    if let Some(avx2) = level.as_avx2() {
        return i8x32::load_array(isa, opaque_256(avx2, bytes.to_array()));
    }
    let Some(sse2) = level.as_sse2() else {
        return bytes;
    };
    let (low, high) = bytes.split();
    let (low, high) = (
        opaque_128(sse2, low.to_array()),
        opaque_128(sse2, high.to_array()),
    );
    i8x16::load_array(isa, low).combine(i8x16::load_array(isa, high))
}

kernel!(
    #[inline(always)]
    #[allow(unsafe_code)]
    fn opaque_128(sse2: Sse2, bytes: [i8; 16]) -> [i8; 16] {
        let mut vector: __m128i = i8x16::load_array(sse2, bytes).into();
        // SAFETY: the assembly is only a comment.
        unsafe {
            asm!("/* {} */", inout(xmm_reg) vector, options(pure, nomem, nostack, preserves_flags))
        };
        i8x16::simd_from(sse2, vector).to_array()
    }
);

kernel!(
    #[inline(always)]
    #[allow(unsafe_code)]
    fn opaque_256(avx2: Avx2, bytes: [i8; 32]) -> [i8; 32] {
        let mut vector: __m256i = i8x32::load_array(avx2, bytes).into();
        // SAFETY: the assembly is only a comment.
        unsafe {
            asm!("/* {} */", inout(ymm_reg) vector, options(pure, nomem, nostack, preserves_flags))
        };
        i8x32::simd_from(avx2, vector).to_array()
    }
);

kernel!(
    /// Interleaves each half on its own. A full-width interleave takes twice as long.
    #[inline(always)]
    pub fn zip_halves(avx2: Avx2, a: Plane<NARROW>, b: Plane<NARROW>) -> [Plane<NARROW>; 2] {
        let a = u8x32::load_array(avx2, a).into();
        let b = u8x32::load_array(avx2, b).into();
        let low = u8x32::simd_from(avx2, _mm256_unpacklo_epi8(a, b));
        let high = u8x32::simd_from(avx2, _mm256_unpackhi_epi8(a, b));
        [low.to_array(), high.to_array()]
    }
);

/// Each run of `N` bytes, by way of memory: loading one and widening it is a single instruction.
#[inline(always)]
fn runs<const N: usize, const COUNT: usize>(bytes: Plane<NARROW>) -> [[u8; N]; COUNT] {
    *black_box(bytes)
        .as_chunks()
        .0
        .first_chunk()
        .expect("the runs fill a plane")
}

kernel!(
    #[inline(always)]
    pub fn widen(avx2: Avx2, bytes: Plane<NARROW>, signed: bool) -> [[u32; 8]; 4] {
        let runs = runs::<8, 4>(bytes);
        each!(PART < 4 => {
            let run = _mm_cvtsi64_si128(i64::from_le_bytes(runs[PART]));
            let words = if signed { _mm256_cvtepi8_epi32(run) } else { _mm256_cvtepu8_epi32(run) };
            u32x8::simd_from(avx2, words).to_array()
        })
    }
);

kernel!(
    /// Saturates to signed or to unsigned bytes.
    #[inline(always)]
    pub fn narrow(avx2: Avx2, words: [[u32; 8]; 4], signed: bool) -> Plane<NARROW> {
        let [a, b, c, d] = each!(PART < 4 => u32x8::load_array(avx2, words[PART]).into());
        let (low, high) = (_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
        let bytes = if signed {
            _mm256_packs_epi16(low, high)
        } else {
            _mm256_packus_epi16(low, high)
        };
        // The packs work on each half on its own.
        let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
        u8x32::simd_from(avx2, _mm256_permutevar8x32_epi32(bytes, order)).to_array()
    }
);

kernel!(
    /// Two to each power, and 0 for 0.
    #[inline(always)]
    pub fn powers(avx2: Avx2, exponents: Plane<NARROW>) -> [[i64; 4]; 8] {
        // For 0 the shift is 255, which leaves no bit.
        let runs = runs::<4, 8>((u8x32::load_array(avx2, exponents) - 1).to_array());
        each!(PART < 8 => {
            let shifts = _mm256_cvtepu8_epi64(_mm_cvtsi32_si128(i32::from_le_bytes(runs[PART])));
            let shifts = i8x32::simd_from(avx2, shifts);
            let powers = _mm256_sllv_epi64(_mm256_set1_epi64x(2), opaque(shifts).into());
            i64x4::simd_from(avx2, powers).to_array()
        })
    }
);

kernel!(
    #[inline(always)]
    pub fn deposit(_avx2: Avx2, bits: u64, places: u64) -> u64 {
        _pdep_u64(bits, places)
    }
);
