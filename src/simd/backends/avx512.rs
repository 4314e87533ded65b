//! [`WIDE`] lanes on AVX-512, with masks in its mask registers.
//!
//! It uses only what the first CPUs with AVX-512BW (Skylake) have. `fearless_simd` asks for Ice
//! Lake's extensions too, so this back end calls the instructions itself.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use fearless_simd::Avx2;

use crate::simd::transpose::transpose_windows;
use crate::simd::{Lanes, Mask, Plane, Simd, WIDE, WINDOW, Window, Words, each};

/// Only [`Avx512::detect`] makes one, and the other types of this file are only made from it.
#[derive(Clone, Copy, Debug)]
pub struct Avx512(Avx2);

#[derive(Clone, Copy)]
pub struct Bytes(__m512i);

#[derive(Clone, Copy)]
pub struct Bits(__mmask64);

#[derive(Clone, Copy)]
pub struct WideWords([__m512i; 4]);

/// Evaluates instructions that touch no memory.
macro_rules! avx512 {
    ($value:expr) => {
        // SAFETY: every caller holds one of this file's types, which proves that the CPU has them.
        unsafe { $value }
    };
}

/// Converts between vectors and arrays of numbers that have the same size. Give it no other types.
macro_rules! cast {
    ($value:expr, $from:ty => $to:ty) => {
        // SAFETY: neither type has padding, and any bits are a valid value of both.
        unsafe { transmute::<$from, $to>($value) }
    };
}

impl Avx512 {
    pub fn detect(avx2: Avx2) -> Option<Self> {
        let is_present = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        is_present.then_some(Self(avx2))
    }
}

/// The second list is what [`Avx2`] stands for. With it, that type's operations are inlined here.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
#[target_feature(enable = "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave")]
fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Hides from the compiler how a vector was made. It would otherwise split a masked instruction
/// into two plain ones, or make it a masked store, which stalls the next load.
#[inline]
#[target_feature(enable = "avx512f")]
fn hidden(mut vector: __m512i) -> __m512i {
    // SAFETY: the assembly is only a comment.
    unsafe {
        asm!("/* {} */", inout(zmm_reg) vector, options(pure, nomem, nostack, preserves_flags))
    };
    vector
}

impl Simd<WIDE> for Avx512 {
    type Lanes = Bytes;
    type Mask = Bits;
    type Words = WideWords;
    type Isa = Avx2;

    #[inline(always)]
    fn isa(self) -> Avx2 {
        self.0
    }

    #[inline(never)]
    fn out_of_line<R>(self, work: impl FnOnce() -> R) -> R {
        // SAFETY: `self` proves that the CPU has the features that the function enables.
        unsafe { with_avx512(work) }
    }

    #[inline(always)]
    fn splat(self, byte: u8) -> Bytes {
        Bytes(avx512!(_mm512_set1_epi8(byte as i8)))
    }

    #[inline(always)]
    fn load(self, plane: &Plane<WIDE>) -> Bytes {
        Bytes(cast!(*plane, Plane<WIDE> => __m512i))
    }

    #[inline(always)]
    fn mask(self, bits: u64) -> Bits {
        Bits(bits)
    }

    #[inline(always)]
    fn splat_words(self, word: u32) -> WideWords {
        WideWords([avx512!(_mm512_set1_epi32(word as i32)); 4])
    }

    #[inline(always)]
    fn load_words(self, words: &[u32; WIDE]) -> WideWords {
        WideWords(cast!(*words, [u32; WIDE] => [__m512i; 4]))
    }

    #[inline(always)]
    fn widen(self, bytes: Bytes) -> WideWords {
        WideWords(each!(PART < 4 => avx512!(
            _mm512_cvtepu8_epi32(_mm512_extracti32x4_epi32::<{ PART as i32 }>(bytes.0))
        )))
    }

    #[inline(always)]
    fn narrow(self, WideWords([a, b, c, d]): WideWords) -> Bytes {
        let packed = avx512!(_mm512_packus_epi16(
            _mm512_packs_epi32(a, b),
            _mm512_packs_epi32(c, d)
        ));
        Bytes(packed).in_order()
    }

    #[inline(always)]
    fn keep_words(self, mask: Bits, words: WideWords) -> WideWords {
        WideWords(each!(PART < 4 => avx512!(
            _mm512_maskz_mov_epi32((mask.0 >> (16 * PART)) as u16, words.0[PART])
        )))
    }

    #[inline(always)]
    fn negative(self, WideWords([a, b, c, d]): WideWords) -> Bits {
        let packed = avx512!(_mm512_packs_epi16(
            _mm512_packs_epi32(a, b),
            _mm512_packs_epi32(c, d)
        ));
        self.splat(0).exceeds(Bytes(packed).in_order())
    }

    #[inline(always)]
    fn powers(self, exponents: Bytes) -> [i64; WIDE] {
        // For 0 the shift is 255, which leaves no bit.
        let shifts = std::hint::black_box((exponents - self.splat(1)).plane());
        let shifts = cast!(shifts, Plane<WIDE> => [i64; 8]);
        let powers = each!(PART < 8 => avx512!(
            _mm512_sllv_epi64(_mm512_set1_epi64(2), _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(shifts[PART])))
        ));
        cast!(powers, [__m512i; 8] => [i64; WIDE])
    }

    #[inline(always)]
    fn load_windows(self, windows: &[Window; WIDE]) -> [Bytes; WINDOW] {
        let rows = each!(GAME < 16 => {
            let quarters = each!(PART < 4 => windows[PART * WINDOW + GAME]);
            Bytes(cast!(quarters, [Window; 4] => __m512i))
        });
        transpose_windows(
            rows,
            #[inline(always)]
            |a, b| a.zip_bytes(b),
        )
    }

    #[inline(always)]
    fn store_windows(self, planes: [Bytes; WINDOW], windows: &mut [Window; WIDE]) {
        // Each round doubles the run of one game's cells. The last two also cross the quarters of
        // a register, so that each ends with four consecutive games.
        const FOURS: [[u32; 16]; 2] = [
            [0, 16, 1, 17, 2, 18, 3, 19, 8, 24, 9, 25, 10, 26, 11, 27],
            [4, 20, 5, 21, 6, 22, 7, 23, 12, 28, 13, 29, 14, 30, 15, 31],
        ];
        const EIGHTS: [[u32; 16]; 2] = [
            [0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23],
            [8, 9, 24, 25, 10, 11, 26, 27, 12, 13, 28, 29, 14, 15, 30, 31],
        ];
        let rows = zip_neighbours(
            planes,
            #[inline(always)]
            |a, b| a.zip_bytes(b),
        );
        let rows = zip_neighbours(
            rows,
            #[inline(always)]
            |a, b| a.zip_pairs(b),
        );
        let rows = zip_neighbours(
            rows,
            #[inline(always)]
            |a, b| [a.pick(b, FOURS[0]), a.pick(b, FOURS[1])],
        );
        let rows = zip_neighbours(
            rows,
            #[inline(always)]
            |a, b| [a.pick(b, EIGHTS[0]), a.pick(b, EIGHTS[1])],
        );
        // The zips leave the middle two of every four rows swapped.
        let rows = each!(ROW < 16 => rows[ROW / 4 * 4 + [0, 2, 1, 3][ROW % 4]].0);
        *windows = cast!(rows, [__m512i; WINDOW] => [Window; WIDE]);
    }
}

#[inline(always)]
fn zip_neighbours(
    rows: [Bytes; WINDOW],
    zip: impl Fn(Bytes, Bytes) -> [Bytes; 2],
) -> [Bytes; WINDOW] {
    let zipped = each!(PAIR < 8 => zip(rows[2 * PAIR], rows[2 * PAIR + 1]));
    each!(ROW < 16 => zipped[ROW % 8][ROW / 8])
}

impl Bytes {
    #[inline(always)]
    fn opaque(self) -> Self {
        Self(avx512!(hidden(self.0)))
    }

    /// This byte in every lane, as a value that the compiler does not know.
    #[inline(always)]
    fn constant(self, byte: i8) -> Self {
        Self(avx512!(hidden(_mm512_set1_epi8(byte))))
    }

    /// Interleaves the two, within each quarter.
    #[inline(always)]
    fn zip_bytes(self, Self(other): Self) -> [Self; 2] {
        avx512!([
            Self(_mm512_unpacklo_epi8(self.0, other)),
            Self(_mm512_unpackhi_epi8(self.0, other))
        ])
    }

    /// The same, two bytes at a time.
    #[inline(always)]
    fn zip_pairs(self, Self(other): Self) -> [Self; 2] {
        avx512!([
            Self(_mm512_unpacklo_epi16(self.0, other)),
            Self(_mm512_unpackhi_epi16(self.0, other))
        ])
    }

    /// The runs of four bytes at these indices, of which 16 and up are `other`'s.
    #[inline(always)]
    fn pick(self, other: Self, indices: [u32; 16]) -> Self {
        let indices = cast!(indices, [u32; 16] => __m512i);
        Self(avx512!(_mm512_permutex2var_epi32(self.0, indices, other.0)))
    }

    /// Undoes the order that packing four vectors of words, quarter by quarter, leaves.
    #[inline(always)]
    fn in_order(self) -> Self {
        self.pick(self, [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15])
    }
}

impl Lanes<WIDE> for Bytes {
    type Mask = Bits;

    #[inline(always)]
    fn plane(self) -> Plane<WIDE> {
        cast!(self.0, __m512i => Plane<WIDE>)
    }

    #[inline(always)]
    fn spill(self) -> Plane<WIDE> {
        std::hint::black_box(self.plane())
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Bits {
        Bits(avx512!(_mm512_cmpeq_epi8_mask(self.0, other.0)))
    }

    #[inline(always)]
    fn exceeds(self, other: Self) -> Bits {
        Bits(avx512!(_mm512_cmpgt_epi8_mask(self.0, other.0)))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(avx512!(_mm512_max_epu8(self.0, other.0)))
    }

    #[inline(always)]
    fn look_up(self, table: &[u8; 16]) -> Self {
        let table = cast!(*table, [u8; 16] => __m128i);
        Self(avx512!(_mm512_shuffle_epi8(
            _mm512_broadcast_i32x4(table),
            self.0
        )))
    }

    #[inline(always)]
    fn increment(self, mask: Bits) -> Self {
        mask.select(self + self.constant(1), self).opaque()
    }

    #[inline(always)]
    fn decrement(self, mask: Bits) -> Self {
        mask.select(self - self.constant(1), self).opaque()
    }
}

impl Mask<WIDE> for Bits {
    type Lanes = Bytes;

    #[inline(always)]
    fn bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn flags(self) -> [bool; WIDE] {
        let ones = self.keep(Bytes(avx512!(_mm512_set1_epi8(1))));
        // SAFETY: each byte is 0 or 1, as a `bool` is.
        unsafe { transmute(ones.plane()) }
    }

    #[inline(always)]
    fn select(self, chosen: Bytes, otherwise: Bytes) -> Bytes {
        Bytes(avx512!(_mm512_mask_blend_epi8(
            self.0,
            otherwise.0,
            chosen.0
        )))
    }

    #[inline(always)]
    fn keep(self, bytes: Bytes) -> Bytes {
        Bytes(avx512!(_mm512_maskz_mov_epi8(self.0, bytes.0)))
    }

    #[inline(always)]
    fn clear(self, bytes: Bytes) -> Bytes {
        self.select(bytes.constant(0), bytes)
    }

    #[inline(always)]
    fn swap(self, a: Bytes, b: Bytes) -> (Bytes, Bytes) {
        (self.select(b, a).opaque(), self.select(a, b).opaque())
    }
}

impl Words<WIDE> for WideWords {
    #[inline(always)]
    fn store(self) -> [u32; WIDE] {
        cast!(self.0, [__m512i; 4] => [u32; WIDE])
    }

    #[inline(always)]
    fn to_bytes(self) -> [[u8; 4]; WIDE] {
        cast!(self.0, [__m512i; 4] => [[u8; 4]; WIDE])
    }

    #[inline(always)]
    fn to_f32(self) -> [f32; WIDE] {
        let floats = each!(PART < 4 => avx512!(_mm512_cvtepi32_ps(self.0[PART])));
        cast!(floats, [__m512; 4] => [f32; WIDE])
    }

    #[inline(always)]
    fn add_to(self, sums: &mut [i64; WIDE]) {
        let halves = cast!(self.0, [__m512i; 4] => [__m256i; 8]);
        for (sums, half) in sums.as_chunks_mut().0.iter_mut().zip(halves) {
            let before = cast!(*sums, [i64; 8] => __m512i);
            let after = avx512!(_mm512_add_epi64(before, _mm512_cvtepu32_epi64(half)));
            *sums = cast!(after, __m512i => [i64; 8]);
        }
    }
}

/// Implements operators, each as `$a` and `$b` give `$value`.
macro_rules! operators {
    ($type:ty, $other:ty, |$a:ident, $b:ident| $($operator:ident $method:ident $value:expr),*) => {$(
        impl $operator<$other> for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: $other) -> Self {
                let $a = self;
                Self($value)
            }
        }
    )*};
}

operators!(Bits, Bits, |a, b| BitAnd bitand a.0 & b.0, BitOr bitor a.0 | b.0);
operators!(Bytes, Bytes, |a, b|
    Add add avx512!(_mm512_add_epi8(a.0, b.0)),
    Sub sub avx512!(_mm512_sub_epi8(a.0, b.0)),
    BitAnd bitand avx512!(_mm512_and_si512(a.0, b.0)),
    BitOr bitor avx512!(_mm512_or_si512(a.0, b.0))
);
operators!(WideWords, WideWords, |a, b|
    Add add each!(PART < 4 => avx512!(_mm512_add_epi32(a.0[PART], b.0[PART]))),
    Sub sub each!(PART < 4 => avx512!(_mm512_sub_epi32(a.0[PART], b.0[PART]))),
    Mul mul each!(PART < 4 => avx512!(_mm512_mullo_epi32(a.0[PART], b.0[PART]))),
    BitAnd bitand each!(PART < 4 => avx512!(_mm512_and_si512(a.0[PART], b.0[PART]))),
    BitXor bitxor each!(PART < 4 => avx512!(_mm512_xor_si512(a.0[PART], b.0[PART])))
);
operators!(WideWords, usize, |a, bits|
    Shl shl each!(PART < 4 => avx512!(_mm512_sllv_epi32(a.0[PART], _mm512_set1_epi32(bits as i32)))),
    Shr shr each!(PART < 4 => avx512!(_mm512_srlv_epi32(a.0[PART], _mm512_set1_epi32(bits as i32))))
);

impl Not for Bits {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl Not for Bytes {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(avx512!(_mm512_xor_si512(self.0, _mm512_set1_epi8(-1))))
    }
}
