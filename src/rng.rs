//! The random stream. It is frozen: any change here changes the games that a seed gives.
//!
//! A stream is a keyed hash of a counter. That takes 8 bytes a game and a dozen lane
//! operations a draw, and an episode starts without warming a generator up.
//! `docs/random-stream.md` specifies it.

use std::num::Wrapping;
use std::ops::{BitXor, Mul, Shr};

use fearless_simd::prelude::{Bytes, SimdBase, SimdMask};
use fearless_simd::{i32x8, u32x8};
use rand::TryRng;
use rand::rngs::SysRng;
use serde::{Deserialize, Serialize};

use crate::simd::{InstructionSet, Simd, Words};

const GOLDEN_64: u64 = 0x9e37_79b9_7f4a_7c15;
const GOLDEN_32: u32 = 0x9e37_79b9;

/// The draws that [`Stream::peek_choices`] makes at once.
pub const AHEAD: u32 = 8;

/// What numbers are drawn for. One seed gives each purpose unrelated ones.
#[derive(Clone, Copy)]
pub enum Purpose {
    Episode = 0,
    GameSeeds = 1,
    Curriculum = 2,
    Clone = 3,
    SampledActions = 4,
    Spawn = 5,
    Training = 6,
    Agent = 7,
    Exploration = 8,
}

/// The finaliser of SplitMix64.
#[inline(always)]
pub(crate) fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

#[inline(always)]
fn derive(seed: u64, purpose: Purpose, index: u64) -> u64 {
    let position = ((purpose as u64) << 56).wrapping_add(index).wrapping_add(1);
    mix(mix(seed).wrapping_add(position.wrapping_mul(GOLDEN_64)))
}

/// Three rounds with the constants of Chris Wellons's `triple32`, keyed after the first.
#[inline(always)]
fn hash<W, Bits: From<u8>>(counter: W, key: W, splat: impl Fn(u32) -> W) -> W
where
    W: Copy + BitXor<Output = W> + Mul<Output = W> + Shr<Bits, Output = W>,
{
    let mut x = ((counter ^ (counter >> 17.into())) * splat(0xed5a_d4bb)) ^ key;
    x = (x ^ (x >> 11.into())) * splat(0xac4c_1b51);
    x = (x ^ (x >> 15.into())) * splat(0x3184_8bab);
    x ^ (x >> 14.into())
}

/// The seeds that a batch seeded with `seed` gives its games, in order and without end.
///
/// They are hashed, so that the batches of neighbouring seeds share no game.
pub fn game_seeds(seed: u64) -> impl Iterator<Item = u64> + Clone {
    (0..).map(move |game| game_seed(seed, game))
}

/// One of the [`game_seeds`].
pub fn game_seed(seed: u64, game: u64) -> u64 {
    derive(seed, Purpose::GameSeeds, game)
}

/// A seed from the operating system. `rand`'s thread generator would repeat after a fork.
#[cold]
pub fn entropy() -> u64 {
    SysRng
        .try_next_u64()
        .expect("the operating system has no source of randomness")
}

/// Splits a draw into a uniform choice among `count`, and a remainder for a [`Chance`].
#[inline(always)]
pub fn choose(draw: u32, count: u32) -> (u32, u32) {
    let product = u64::from(draw) * u64::from(count);
    ((product >> 32) as u32, product as u32)
}

/// [`choose`] among at most 256 in each lane, without a product wider than the lane.
#[inline(always)]
pub fn choose_small<S: Simd<L>, const L: usize>(
    simd: S,
    draws: S::Words,
    counts: S::Words,
) -> (S::Lanes, S::Words) {
    // The draw's low byte adds less than 256 to the product's upper 32 bits, which are the choice
    // and the remainder's upper 24.
    let (nearly, remainders) = ((draws >> 8) * counts, draws * counts);
    let choices = (nearly + simd.splat_words(255) - (remainders >> 8)) >> 24;
    (simd.narrow(choices), remainders)
}

/// A probability in 31 bits, so that certainty fits a 32-bit lane too.
#[derive(Clone, Copy, Debug)]
pub struct Chance(pub u32);

impl Chance {
    pub fn new(probability: f64) -> Self {
        Self((probability * f64::from(1u32 << 31)).round() as u32)
    }

    #[inline(always)]
    pub fn happens(self, draw: u32) -> bool {
        draw >> 1 < self.0
    }

    /// The lanes where their own chance happens.
    #[inline(always)]
    pub fn happen_in<S: Simd<L>, const L: usize>(
        simd: S,
        chances: S::Words,
        draws: S::Words,
    ) -> S::Mask {
        simd.negative((draws >> 1) - chances)
    }
}

/// One game's stream.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stream {
    counter: u32,
    key: u32,
}

impl Stream {
    #[inline(always)]
    pub fn new(seed: u64, purpose: Purpose, index: u64) -> Self {
        let bits = derive(seed, purpose, index);
        Self {
            counter: bits as u32,
            key: (bits >> 32) as u32,
        }
    }

    #[inline(always)]
    pub fn draw(&mut self) -> u32 {
        let draw = hash::<_, usize>(Wrapping(self.counter), Wrapping(self.key), Wrapping).0;
        self.skip(1);
        draw
    }

    #[inline(always)]
    pub fn skip(&mut self, draws: u32) {
        self.counter = self.counter.wrapping_add(GOLDEN_32.wrapping_mul(draws));
    }

    /// What each of the next [`AHEAD`] draws will [`choose`] among at most 8. Bit `n` of entry `b`
    /// is bit `b` of choice `n`.
    #[inline(always)]
    pub fn peek_choices<I: InstructionSet>(&self, isa: I, count: u8) -> [u64; 3] {
        let counters = u32x8::load_array(isa, [0, 1, 2, 3, 4, 5, 6, 7]) * GOLDEN_32 + self.counter;
        let keys = u32x8::splat(isa, self.key);
        let draws = hash::<_, u32>(
            counters,
            keys,
            #[inline(always)]
            |word| u32x8::splat(isa, word),
        );
        // As in `choose_small`, the choice is the highest byte.
        let choices = (draws >> 8) * u32::from(count) + 255 - ((draws * u32::from(count)) >> 8);
        let mut bits = [0; 3];
        for bit in 0..3 {
            let signs = (choices << (7 - bit as u32)).bitcast::<i32x8<I>>();
            bits[bit] = signs.simd_lt(0).to_bitmask();
        }
        bits
    }
}

/// The streams of `L` games, side by side.
#[derive(Clone)]
pub struct Streams<const L: usize> {
    counters: [u32; L],
    keys: [u32; L],
}

impl<const L: usize> Streams<L> {
    pub const UNSEEDED: Self = Self {
        counters: [0; L],
        keys: [0; L],
    };

    pub fn get(&self, lane: usize) -> Stream {
        Stream {
            counter: self.counters[lane],
            key: self.keys[lane],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, stream: Stream) {
        self.counters[lane] = stream.counter;
        self.keys[lane] = stream.key;
    }

    /// The keys, and the counters.
    pub fn words_mut(&mut self) -> [&mut [u32; L]; 2] {
        [&mut self.keys, &mut self.counters]
    }

    /// Every lane's next draw, which is not used up yet.
    #[inline(always)]
    pub fn peek<S: Simd<L>>(&self, simd: S) -> S::Words {
        let (counters, keys) = (simd.load_words(&self.counters), simd.load_words(&self.keys));
        hash::<_, usize>(
            counters,
            keys,
            #[inline(always)]
            |word| simd.splat_words(word),
        )
    }

    /// Uses up a draw in the lanes of this mask.
    #[inline(always)]
    pub fn advance<S: Simd<L>>(&mut self, simd: S, drawing: S::Mask) {
        let strides = simd.keep_words(drawing, simd.splat_words(GOLDEN_32));
        self.counters = (simd.load_words(&self.counters) + strides).store();
    }

    /// Every lane's next draw.
    #[inline(always)]
    pub fn draw<S: Simd<L>>(&mut self, simd: S) -> S::Words {
        let draws = self.peek(simd);
        self.counters = (simd.load_words(&self.counters) + simd.splat_words(GOLDEN_32)).store();
        draws
    }
}
