//! Points and rewards from the tiles that a move makes.
//!
//! Widening each merge to 64 bits would cost as much as the slide. So tiles up to 2048 are
//! summed in bytes, as two digits, and the rare larger ones lane by lane.

use crate::batch::Real;
use crate::game::Reward;
use crate::game::board::value_of;
use crate::simd::{Lanes, Plane, Simd, fill, lanes_of};

const LARGEST_SMALL: u8 = 11;
/// By exponent: the tiles from 4 to 64 in units of 4, and from 128 to 2048 in units of 128.
const LOW_DIGIT: [u8; 16] = [0, 0, 1, 2, 4, 8, 16, 0, 0, 0, 0, 0, 0, 0, 0, 0];
const HIGH_DIGIT: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 0, 0, 0, 0];
/// How many digits of at most 16 a byte can add up.
const BYTE_CAPACITY: usize = 15;

/// The wide sums, which most steps never touch. They live apart from the [`Tally`], so that
/// its own fields can stay in registers.
#[derive(Default)]
pub struct Overflow<const L: usize>(Option<Sums<L>>);

struct Sums<const L: usize> {
    points: [i64; L],
    /// Of `Log2` or a `Table`.
    rewards: [f64; L],
}

pub struct Tally<'a, S: Simd<L>, const L: usize> {
    simd: S,
    reward: &'a Reward,
    half_points: bool,
    /// Tiles above this exponent go to the overflow.
    largest_small: S::Lanes,
    low: S::Lanes,
    high: S::Lanes,
    exponents: S::Lanes,
    /// Not 0 in the lanes that made a tile.
    made: S::Lanes,
    room: usize,
    overflow: &'a mut Overflow<L>,
}

impl<'a, S: Simd<L>, const L: usize> Tally<'a, S, L> {
    #[inline(always)]
    pub fn new(
        simd: S,
        reward: &'a Reward,
        half_points: bool,
        overflow: &'a mut Overflow<L>,
    ) -> Self {
        let zero = simd.splat(0);
        // A table's entries are doubles, so all its tiles go lane by lane.
        let largest_small = simd.splat(if matches!(reward, Reward::Table(_)) {
            0
        } else {
            LARGEST_SMALL
        });
        Self {
            simd,
            reward,
            half_points,
            largest_small,
            low: zero,
            high: zero,
            exponents: zero,
            made: zero,
            room: BYTE_CAPACITY,
            overflow,
        }
    }

    /// Must come before this many calls of [`Self::add`].
    #[inline(always)]
    pub fn make_room(&mut self, reports: usize) {
        if self.room < reports {
            let (points, exponents) = (self.small_points(), self.exponents.spill());
            let sums = self.overflow.sums();
            for lane in 0..L {
                sums.points[lane] += i64::from(points[lane]);
                sums.rewards[lane] += f64::from(exponents[lane]);
            }
            let zero = self.simd.splat(0);
            (self.low, self.high, self.exponents, self.room) = (zero, zero, zero, BYTE_CAPACITY);
        }
        self.room -= reports;
    }

    /// Counts at most one tile in each lane, given as its exponent or 0.
    #[inline(always)]
    pub fn add(&mut self, made: S::Lanes) {
        let large = made.exceeds(self.largest_small);
        let small = made & !large;
        self.low = self.low + small.look_up(&LOW_DIGIT);
        self.high = self.high + small.look_up(&HIGH_DIGIT);
        self.exponents = self.exponents + small;
        self.made = self.made | made;
        if large.bits() != 0 {
            self.overflow.add(made.plane(), large.bits(), self.reward);
        }
    }

    /// The mask of the lanes that made a tile.
    #[inline(always)]
    pub fn merged(&self) -> S::Lanes {
        self.made.exceeds(self.simd.splat(0))
    }

    #[inline(always)]
    fn small_points(&self) -> [i32; L] {
        let (low, high) = (self.low.spill(), self.high.spill());
        let mut points = [0; L];
        // In one loop, the compiler would interleave the digits byte by byte.
        for lane in 0..L {
            points[lane] = i32::from(high[lane]) << 7;
        }
        for lane in 0..L {
            points[lane] += i32::from(low[lane]) << 2;
        }
        points
    }

    /// Adds the move's points to `scores`, and gives its rewards.
    #[inline(always)]
    pub fn finish<R: Real>(self, moving: S::Lanes, scores: &mut [i64; L]) -> [R; L] {
        let mut points = self.small_points();
        if self.half_points {
            for lane in 0..L {
                points[lane] >>= 1;
            }
        }
        for lane in 0..L {
            scores[lane] = scores[lane].wrapping_add(points[lane].into());
        }
        let small_rewards = match self.reward {
            Reward::Score => points,
            Reward::Survival => widen((moving & self.simd.splat(1)).spill()),
            Reward::Log2 | Reward::Table(_) => widen(self.exponents.spill()),
        };
        let mut rewards = [R::nearest(0.0); L];
        for lane in 0..L {
            rewards[lane] = R::nearest(small_rewards[lane].into());
        }
        if let Some(sums) = &mut self.overflow.0 {
            for lane in 0..L {
                sums.points[lane] >>= u8::from(self.half_points);
                scores[lane] = scores[lane].wrapping_add(sums.points[lane]);
            }
            match self.reward {
                Reward::Score => fill::<_, L>(&mut rewards, |lane| {
                    R::nearest((sums.points[lane] + i64::from(points[lane])) as f64)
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

#[inline(always)]
fn widen<const L: usize>(plane: Plane<L>) -> [i32; L] {
    let mut wide = [0; L];
    for lane in 0..L {
        wide[lane] = plane[lane].into();
    }
    wide
}

impl<const L: usize> Overflow<L> {
    #[inline(always)]
    fn sums(&mut self) -> &mut Sums<L> {
        self.0.get_or_insert(Sums {
            points: [0; L],
            rewards: [0.0; L],
        })
    }

    #[cold]
    #[inline(never)]
    fn add(&mut self, made: Plane<L>, lanes: u32, reward: &Reward) {
        let sums = self.sums();
        for lane in lanes_of(lanes) {
            sums.points[lane] += value_of(made[lane]);
            sums.rewards[lane] += match reward {
                Reward::Table(table) => table[usize::from(made[lane]).min(table.len() - 1)],
                _ => made[lane].into(),
            };
        }
    }
}
