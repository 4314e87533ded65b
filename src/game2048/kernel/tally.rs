//! Points and rewards from the tiles that a move makes.
//!
//! Widening each merge to 64 bits would cost as much as the slide. So tiles up to 2048 are
//! summed in bytes, as two digits, and the rare larger ones lane by lane.

use std::array::from_fn;

use crate::env::Real;
use crate::game2048::Reward;
use crate::game2048::board::value_of;
use crate::simd::{Lanes, Mask, Plane, Simd, Words, lanes_of};

const LARGEST_SMALL: u8 = 11;
/// By exponent: the tiles from 4 to 64 in units of 4, and from 128 to 2048 in units of 128.
const LOW_DIGIT: [u8; 16] = [0, 0, 1, 2, 4, 8, 16, 0, 0, 0, 0, 0, 0, 0, 0, 0];
const HIGH_DIGIT: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 0, 0, 0, 0];
/// How many digits of at most 16 a byte can add up.
pub const CAPACITY: usize = 15;

/// A [`Tally`]'s memory. It lives apart, so that the tally's own fields can stay in registers.
#[repr(C, align(64))]
pub struct Scratch<const L: usize> {
    /// The tiles that have been reported and not yet summed, as exponents or 0.
    pending: [Plane<L>; CAPACITY],
    /// The wide sums, which most steps never touch.
    sums: Option<Sums<L>>,
}

struct Sums<const L: usize> {
    points: [i64; L],
    /// Of `Log2` or a `Table`.
    rewards: [f64; L],
}

pub struct Tally<'a, S: Simd<L>, const L: usize> {
    simd: S,
    reward: &'a Reward,
    half_points: bool,
    largest: S::Lanes,
    count: usize,
    scratch: &'a mut Scratch<L>,
}

impl<'a, S: Simd<L>, const L: usize> Tally<'a, S, L> {
    #[inline(always)]
    pub fn new(
        simd: S,
        reward: &'a Reward,
        half_points: bool,
        scratch: &'a mut Scratch<L>,
    ) -> Self {
        Self {
            simd,
            reward,
            half_points,
            largest: simd.splat(0),
            count: 0,
            scratch,
        }
    }

    /// Must come before this many calls of [`Self::add`], if a move may make more than [`CAPACITY`].
    #[inline(always)]
    pub fn make_room(&mut self, reports: usize) {
        if self.count + reports > CAPACITY {
            let (points, exponents) = self.sum_pending();
            let (sums, exponents) = (self.scratch.sums(), exponents.spill());
            points.add_to(&mut sums.points);
            for lane in 0..L {
                sums.rewards[lane] += f64::from(exponents[lane]);
            }
        }
    }

    /// Reports at most one tile in each lane, as its exponent or 0.
    #[inline(always)]
    pub fn add(&mut self, made: S::Lanes) {
        self.scratch.pending[self.count] = made.plane();
        self.count += 1;
        self.largest = self.largest.max(made);
    }

    /// Each lane's largest tile made, as its exponent or 0.
    #[inline(always)]
    pub fn largest(&self) -> S::Lanes {
        self.largest
    }

    /// The points and the exponents of the small pending tiles. The others go to the wide sums.
    #[inline(always)]
    fn sum_pending(&mut self) -> (S::Words, S::Lanes) {
        let (simd, count) = (self.simd, std::mem::take(&mut self.count));
        // A table's entries are doubles, so all its tiles go lane by lane.
        let largest_small = simd.splat(if matches!(self.reward, Reward::Table(_)) {
            0
        } else {
            LARGEST_SMALL
        });
        if self.largest.exceeds(largest_small).bits() != 0 {
            for report in 0..count {
                let made = simd.load(&self.scratch.pending[report]);
                self.scratch
                    .take_large(report, made.exceeds(largest_small).bits(), self.reward);
            }
        }
        let [mut low, mut high, mut exponents] = [simd.splat(0); 3];
        for made in &self.scratch.pending[..count] {
            let made = simd.load(made);
            low = low + made.look_up(&LOW_DIGIT);
            high = high + made.look_up(&HIGH_DIGIT);
            exponents = exponents + made;
        }
        ((simd.widen(low) + (simd.widen(high) << 5)) << 2, exponents)
    }

    /// Adds the move's points to `scores`, and gives its rewards.
    #[inline(always)]
    pub fn finish<R: Real>(mut self, moving: S::Mask, scores: &mut [i64; L]) -> [R; L] {
        let (mut points, exponents) = self.sum_pending();
        if self.half_points {
            points = points >> 1;
        }
        points.add_to(scores);
        let small_rewards = match self.reward {
            Reward::Score => points,
            Reward::Survival => self.simd.widen(moving.keep(self.simd.splat(1))),
            Reward::Log2 | Reward::Table(_) => self.simd.widen(exponents),
        };
        match &self.scratch.sums {
            None => R::of_words(small_rewards),
            Some(sums) => sums.finish(
                self.reward,
                self.half_points,
                &small_rewards.store(),
                scores,
            ),
        }
    }
}

impl<const L: usize> Sums<L> {
    /// Adds their points to `scores`, and gives their rewards together with the small tiles'.
    #[cold]
    #[inline(never)]
    fn finish<R: Real>(
        &self,
        reward: &Reward,
        half_points: bool,
        small_rewards: &[u32; L],
        scores: &mut [i64; L],
    ) -> [R; L] {
        let points = self.points.map(|points| points >> u8::from(half_points));
        for lane in 0..L {
            scores[lane] = scores[lane].wrapping_add(points[lane]);
        }
        let small = |lane: usize| small_rewards[lane];
        match reward {
            Reward::Score => {
                from_fn(|lane| R::nearest((points[lane] + i64::from(small(lane))) as f64))
            }
            Reward::Survival => from_fn(|lane| R::nearest(small(lane).into())),
            Reward::Log2 | Reward::Table(_) => {
                from_fn(|lane| R::nearest(self.rewards[lane] + f64::from(small(lane))))
            }
        }
    }
}

impl<const L: usize> Scratch<L> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            pending: [[0; L]; CAPACITY],
            sums: None,
        }
    }

    #[inline(always)]
    fn sums(&mut self) -> &mut Sums<L> {
        self.sums.get_or_insert(Sums {
            points: [0; L],
            rewards: [0.0; L],
        })
    }

    /// Moves these lanes' tiles of a pending report to the wide sums.
    #[cold]
    #[inline(never)]
    fn take_large(&mut self, report: usize, lanes: u64, reward: &Reward) {
        for lane in lanes_of(lanes) {
            let made = std::mem::take(&mut self.pending[report][lane]);
            let sums = self.sums();
            sums.points[lane] += value_of(made);
            sums.rewards[lane] += match reward {
                Reward::Table(table) => table[usize::from(made).min(table.len() - 1)],
                _ => made.into(),
            };
        }
    }
}
