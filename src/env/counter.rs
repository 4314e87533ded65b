//! A count for each lane.

use crate::simd::{Lanes, Mask, Plane, Simd, bit, lanes_of};

/// Wrapping 64-bit counts. A step touches only their low bytes, unless one carries.
#[derive(Clone)]
#[repr(C)]
pub struct Counter<const L: usize> {
    low: Plane<L>,
    /// The lanes whose `high` is not 0, as bits. The others' is not read.
    large: u64,
    high: [u64; L],
}

impl<const L: usize> Counter<L> {
    pub const ZERO: Self = Self {
        low: [0; L],
        large: 0,
        high: [0; L],
    };

    #[inline(always)]
    pub fn get(&self, lane: usize) -> u64 {
        let high = if bit(self.large, lane) {
            self.high[lane]
        } else {
            0
        };
        high << 8 | u64::from(self.low[lane])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, count: u64) {
        self.low[lane] = count as u8;
        self.large &= !(1 << lane);
        if count > 255 {
            self.large |= 1 << lane;
            self.high[lane] = count >> 8;
        }
    }

    /// Adds 1 in the lanes of `mask`.
    #[inline(always)]
    pub fn increment<S: Simd<L>>(&mut self, simd: S, mask: S::Mask) {
        let low = simd.load(&self.low).increment(mask);
        self.low = low.plane();
        let carrying = (mask & low.equals(simd.splat(0))).bits();
        if carrying != 0 {
            self.carry(carrying);
        }
    }

    #[cold]
    #[inline(never)]
    fn carry(&mut self, lanes: u64) {
        for lane in lanes_of(lanes) {
            self.set(lane, self.get(lane).wrapping_add(256));
        }
    }

    /// Sets the lanes outside `mask` to 0.
    #[inline(always)]
    pub fn keep<S: Simd<L>>(&mut self, simd: S, mask: S::Mask) {
        self.low = mask.keep(simd.load(&self.low)).plane();
        self.large &= mask.bits();
    }

    /// The lanes that are at `count`, as bits.
    #[inline(always)]
    pub fn at<S: Simd<L>>(&self, simd: S, count: u64) -> u64 {
        let mut lanes = simd.load(&self.low).equals(simd.splat(count as u8)).bits();
        for lane in lanes_of(lanes) {
            lanes ^= u64::from(self.get(lane) != count) << lane;
        }
        lanes
    }
}
