//! [`NARROW`] 32-bit numbers, in four vectors.

use std::ops::{Add, BitAnd, BitXor, Mul, Shl, Shr, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i8x32, i16x16, i32x8, i64x4, u8x32, u32x8};

#[cfg(target_arch = "x86_64")]
use super::x86;
use crate::simd::{NARROW, Words, each};

#[derive(Clone, Copy)]
pub struct VectorWords<I: Simd>([u32x8<I>; 4]);

impl<I: Simd> VectorWords<I> {
    #[inline(always)]
    pub fn splat(isa: I, word: u32) -> Self {
        Self([u32x8::splat(isa, word); 4])
    }

    #[inline(always)]
    pub fn load(isa: I, words: &[u32; NARROW]) -> Self {
        Self::from_arrays(isa, each!(PART < 4 => words.as_chunks().0[PART]))
    }

    #[inline(always)]
    fn from_arrays(isa: I, parts: [[u32; 8]; 4]) -> Self {
        Self(each!(PART < 4 => u32x8::load_array(isa, parts[PART])))
    }

    #[inline(always)]
    fn to_arrays(self) -> [[u32; 8]; 4] {
        each!(PART < 4 => self.0[PART].to_array())
    }

    #[inline(always)]
    pub fn widen(bytes: u8x32<I>) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = bytes.simd.level().as_avx2() {
            return Self::from_arrays(bytes.simd, x86::widen(avx2, bytes.to_array(), false));
        }
        let (low, high) = bytes.widen();
        let ((a, b), (c, d)) = (low.widen(), high.widen());
        Self([a, b, c, d])
    }

    #[inline(always)]
    pub fn widen_signed(bytes: i8x32<I>) -> Self {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = bytes.simd.level().as_avx2() {
            return Self::from_arrays(
                bytes.simd,
                x86::widen(avx2, bytes.cast_unsigned().to_array(), true),
            );
        }
        let (low, high) = bytes.widen();
        let ((a, b), (c, d)) = (low.widen(), high.widen());
        Self([a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()])
    }

    /// Saturates, so each keeps its sign.
    #[inline(always)]
    pub fn narrow_signed(self) -> i8x32<I> {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.0[0].simd.level().as_avx2() {
            return u8x32::load_array(self.0[0].simd, x86::narrow(avx2, self.to_arrays(), true))
                .bitcast();
        }
        let (low, high) = self.halved();
        low.saturating_narrow(high)
    }

    #[inline(always)]
    pub fn narrow(self) -> u8x32<I> {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.0[0].simd.level().as_avx2() {
            return u8x32::load_array(self.0[0].simd, x86::narrow(avx2, self.to_arrays(), false));
        }
        let (low, high) = self.halved();
        low.cast_unsigned().relaxed_narrow(high.cast_unsigned())
    }

    /// Saturating signed packs are the ones that every instruction set has.
    #[inline(always)]
    fn halved(self) -> (i16x16<I>, i16x16<I>) {
        let [a, b, c, d] = self.0;
        let low = a.bitcast::<i32x8<I>>().saturating_narrow(b.bitcast());
        let high = c.bitcast::<i32x8<I>>().saturating_narrow(d.bitcast());
        (low, high)
    }
}

impl<I: Simd> Words<NARROW> for VectorWords<I> {
    #[inline(always)]
    fn store(self) -> [u32; NARROW] {
        let mut words = [0; NARROW];
        words.copy_from_slice(self.to_arrays().as_flattened());
        words
    }

    #[inline(always)]
    fn to_bytes(self) -> [[u8; 4]; NARROW] {
        const { assert!(cfg!(target_endian = "little")) };
        let mut bytes = [[0; 4]; NARROW];
        for part in 0..4 {
            bytes.as_flattened_mut().as_chunks_mut().0[part] =
                self.0[part].bitcast::<u8x32<I>>().to_array();
        }
        bytes
    }

    #[inline(always)]
    fn to_f32(self) -> [f32; NARROW] {
        let mut floats = [0.0; NARROW];
        for part in 0..4 {
            let converted: f32x8<I> = self.0[part].bitcast::<i32x8<I>>().to_float();
            floats.as_chunks_mut().0[part] = converted.to_array();
        }
        floats
    }

    #[inline(always)]
    fn add_to(self, sums: &mut [i64; NARROW]) {
        let sums: &mut [[i64; 4]] = sums.as_chunks_mut().0;
        for part in 0..4 {
            let (low, high) = self.0[part].widen();
            for (sums, words) in sums[2 * part..].iter_mut().zip([low, high]) {
                *sums = (i64x4::load_array_ref(words.simd, sums) + words.cast_signed()).to_array();
            }
        }
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*; $($shift:ident $shift_method:ident),*) => {
        $(impl<I: Simd> $operator for VectorWords<I> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(each!(PART < 4 => self.0[PART].$method(other.0[PART])))
            }
        })*
        $(impl<I: Simd> $shift<usize> for VectorWords<I> {
            type Output = Self;

            #[inline(always)]
            fn $shift_method(self, bits: usize) -> Self {
                Self(each!(PART < 4 => self.0[PART].$shift_method(bits as u32)))
            }
        })*
    };
}
operators!(Add add, Sub sub, Mul mul, BitAnd bitand, BitXor bitxor; Shl shl, Shr shr);
