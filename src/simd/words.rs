//! [`WIDTH`] 32-bit numbers, in four vectors.

use std::ops::{Add, BitAnd, BitXor, Mul, Shl, Shr, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, i64x4, u8x32, u32x8};

use super::{WIDTH, Words};

#[derive(Clone, Copy)]
pub struct VectorWords<I: Simd>([u32x8<I>; 4]);

/// `$value` for each of the four vectors. A closure might not be inlined.
macro_rules! each {
    ($part:ident => $value:expr) => {
        each!($part => $value, 0 1 2 3)
    };
    ($part:ident => $value:expr, $($index:literal)*) => {
        VectorWords([$({
            let $part = $index;
            $value
        }),*])
    };
}

impl<I: Simd> VectorWords<I> {
    #[inline(always)]
    pub fn splat(isa: I, word: u32) -> Self {
        Self([u32x8::splat(isa, word); 4])
    }

    #[inline(always)]
    pub fn load(isa: I, words: &[u32; WIDTH]) -> Self {
        each!(part => u32x8::load_array_ref(isa, &words.as_chunks().0[part]))
    }

    #[inline(always)]
    pub fn widen(bytes: u8x32<I>) -> Self {
        let (low, high) = bytes.widen();
        let ((a, b), (c, d)) = (low.widen(), high.widen());
        Self([a, b, c, d])
    }

    #[inline(always)]
    pub fn narrow(self) -> u8x32<I> {
        // Saturating signed packs are the ones that every instruction set has.
        let [a, b, c, d] = self.0;
        let low = a.bitcast::<i32x8<I>>().saturating_narrow(b.bitcast());
        let high = c.bitcast::<i32x8<I>>().saturating_narrow(d.bitcast());
        low.cast_unsigned().relaxed_narrow(high.cast_unsigned())
    }
}

impl<I: Simd> Words<WIDTH> for VectorWords<I> {
    #[inline(always)]
    fn store(self) -> [u32; WIDTH] {
        let mut words = [0; WIDTH];
        for part in 0..4 {
            words.as_chunks_mut().0[part] = self.0[part].to_array();
        }
        words
    }

    #[inline(always)]
    fn to_f32(self) -> [f32; WIDTH] {
        let mut floats = [0.0; WIDTH];
        for part in 0..4 {
            let converted: f32x8<I> = self.0[part].bitcast::<i32x8<I>>().to_float();
            floats.as_chunks_mut().0[part] = converted.to_array();
        }
        floats
    }

    #[inline(always)]
    fn add_to(self, sums: &mut [i64; WIDTH]) {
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
                each!(part => self.0[part].$method(other.0[part]))
            }
        })*
        $(impl<I: Simd> $shift<usize> for VectorWords<I> {
            type Output = Self;

            #[inline(always)]
            fn $shift_method(self, bits: usize) -> Self {
                each!(part => self.0[part].$shift_method(bits as u32))
            }
        })*
    };
}
operators!(Add add, Sub sub, Mul mul, BitAnd bitand, BitXor bitxor; Shl shl, Shr shr);
