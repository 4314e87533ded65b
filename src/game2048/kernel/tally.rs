//! Points and rewards from the tiles that a move makes.
//!
//! Widening each merge to 64 bits would cost as much as the slide. So tiles up to 2048 are
//! summed in bytes, as two digits, and the rare larger ones lane by lane.

use crate::env::Real;
use crate::game2048::Reward;
use crate::game2048::board::value_of;
use crate::simd::{Lanes, Plane, Simd, Words, fill, lanes_of};

const LARGEST_SMALL: u8 = 11;
/// By exponent: the tiles from 4 to 64 in units of 4, and from 128 to 2048 in units of 128.
const LOW_DIGIT: [u8; 16] = [0, 0, 1, 2, 4, 8, 16, 0, 0, 0, 0, 0, 0, 0, 0, 0];
const HIGH_DIGIT: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 0, 0, 0, 0];
/// How many digits of at most 16 a byte can add up.
const BYTE_CAPACITY: usize = 15;

/// A [`Tally`]'s memory. It lives apart, so that the tally's own fields can stay in registers.
#[repr(C, align(32))]
pub struct Scratch<const L: usize> {
    /// The tiles that have been reported and not yet summed, as exponents or 0.
    pending: [Plane<L>; BYTE_CAPACITY],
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
    /// Each lane's largest tile made.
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

    /// Must come before this many calls of [`Self::add`].
    #[inline(always)]
    pub fn make_room(&mut self, reports: usize) {
        if self.count + reports > BYTE_CAPACITY {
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

    /// The mask of the lanes that made a tile.
    #[inline(always)]
    pub fn merged(&self) -> S::Lanes {
        self.largest.exceeds(self.simd.splat(0))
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
    pub fn finish<R: Real>(mut self, moving: S::Lanes, scores: &mut [i64; L]) -> [R; L] {
        let (mut points, exponents) = self.sum_pending();
        if self.half_points {
            points = points >> 1;
        }
        points.add_to(scores);
        let small_rewards = match self.reward {
            Reward::Score => points,
            Reward::Survival => self.simd.widen(moving & self.simd.splat(1)),
            Reward::Log2 | Reward::Table(_) => self.simd.widen(exponents),
        };
        let mut rewards = R::of_words(small_rewards);
        if let Some(sums) = &mut self.scratch.sums {
            let small_rewards = small_rewards.store();
            for lane in 0..L {
                sums.points[lane] >>= u8::from(self.half_points);
                scores[lane] = scores[lane].wrapping_add(sums.points[lane]);
            }
            match self.reward {
                Reward::Score => fill::<_, L>(&mut rewards, |lane| {
                    R::nearest((sums.points[lane] + i64::from(small_rewards[lane])) as f64)
                }),
                Reward::Survival => {}
                Reward::Log2 | Reward::Table(_) => fill::<_, L>(&mut rewards, |lane| {
                    R::nearest(sums.rewards[lane] + f64::from(small_rewards[lane]))
                }),
            }
        }
        rewards
    }
}

impl<const L: usize> Scratch<L> {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            pending: [[0; L]; BYTE_CAPACITY],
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
    fn take_large(&mut self, report: usize, lanes: u32, reward: &Reward) {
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
