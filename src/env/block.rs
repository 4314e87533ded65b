//! The state of `L` games, field by field.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::Game;
use super::counter::Counter;
use crate::rng::{Stream, Streams};
use crate::simd::{bit, prefetch};

/// Beyond what play reaches, and far from overflow. A saved score stops here, so that a game which
/// was loaded near it can be loaded again.
pub const MAX_SAVED_SCORE: i64 = 1 << 62;
const UNKNOWN: u32 = u32::MAX;
/// A game that was never reset numbers its episodes from here. Play never counts this far, and JSON
/// readers hold it exactly.
pub const UNSEEDED: u64 = 1 << 52;

/// `L` games. The `u64` fields hold one bit per lane.
#[derive(Clone)]
// In this order: what every step touches comes first, in whole vectors.
#[repr(C)]
pub struct Block<G: Game, const L: usize> {
    pub streams: Streams<L>,
    pub scores: [i64; L],
    pub boards: G::Boards<L>,
    /// The spare lanes of a batch's last block are done for ever.
    pub done: u64,
    /// Whose last step was illegal.
    pub illegal: u64,
    pub from_start_board: u64,
    pub moves: Counter<L>,
    /// Illegal moves in a row; counted only under `max_illegal`.
    pub illegal_runs: Counter<L>,
    /// The steps left, negated so that it counts up to 0; counted only under `max_episode_steps`.
    pub steps: Counter<L>,
    pub seeds: [u64; L],
    pub episodes: [u64; L],
    /// Of the lanes in `from_start_board`. The others' are not kept up.
    start_board_indices: [u32; L],
}

/// A batch's block, which begins on a cache line. A single game's need not, and is then far quicker
/// to allocate.
#[derive(Clone)]
#[repr(align(64))]
pub struct Aligned<T>(pub T);

impl<T> Deref for Aligned<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// One game's state apart from its board, as saves hold it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Progress {
    pub score: i64,
    pub moves: u64,
    pub illegal_run: u32,
    pub steps_left: u64,
    pub done: bool,
    pub illegal: bool,
    pub from_start_board: bool,
    /// A save need not know it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_board_index: Option<u32>,
    #[serde(with = "as_text")]
    pub seed: u64,
    pub episode: u64,
    pub stream: Stream,
}

/// A number as a string: JSON tools that read doubles would silently round a seed.
mod as_text {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(number: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(number)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(Error::custom)
    }
}

#[inline(always)]
fn set_bit(bits: &mut u64, lane: usize, value: bool) {
    *bits = *bits & !(1 << lane) | u64::from(value) << lane;
}

impl<G: Game, const L: usize> Block<G, L> {
    pub fn blank(game: &G) -> Self {
        Self {
            streams: Streams::UNSEEDED,
            scores: [0; L],
            moves: Counter::ZERO,
            illegal_runs: Counter::ZERO,
            boards: game.blank(),
            done: u64::MAX,
            illegal: 0,
            from_start_board: 0,
            steps: Counter::ZERO,
            seeds: [0; L],
            episodes: [0; L],
            start_board_indices: [UNKNOWN; L],
        }
    }

    /// Whether a lane still plays by the seed that it was made with. Its first reset draws another,
    /// so that its copies do not all play the same games.
    pub fn is_unseeded(&self, lane: usize) -> bool {
        self.episodes[lane] >= UNSEEDED
    }

    pub fn start_board_index(&self, lane: usize) -> Option<u32> {
        Some(self.start_board_indices[lane])
            .filter(|&index| bit(self.from_start_board, lane) && index != UNKNOWN)
    }

    /// Starts loading what a step waits for first, and the seed of the first game to restart.
    #[inline(always)]
    pub fn prefetch(&self) {
        let lane = self.done.trailing_zeros() as usize % L;
        prefetch(&self.seeds, lane);
        prefetch(&self.episodes, lane);
        prefetch(std::slice::from_ref(&self.boards), 0);
        prefetch(std::slice::from_ref(&self.illegal_runs), 0);
    }

    pub fn progress(&self, lane: usize) -> Progress {
        Progress {
            score: (self.scores[lane] as u64).min(MAX_SAVED_SCORE as u64) as i64,
            moves: self.moves.get(lane),
            illegal_run: self.illegal_runs.get(lane) as u32,
            steps_left: self.steps.get(lane).wrapping_neg(),
            done: bit(self.done, lane),
            illegal: bit(self.illegal, lane),
            from_start_board: bit(self.from_start_board, lane),
            start_board_index: self.start_board_index(lane),
            seed: self.seeds[lane],
            episode: self.episodes[lane],
            stream: self.streams.get(lane),
        }
    }

    #[inline(always)]
    pub fn set_progress(&mut self, lane: usize, progress: Progress) {
        self.scores[lane] = progress.score;
        self.moves.set(lane, progress.moves);
        self.illegal_runs.set(lane, progress.illegal_run.into());
        self.steps.set(lane, progress.steps_left.wrapping_neg());
        set_bit(&mut self.done, lane, progress.done);
        set_bit(&mut self.illegal, lane, progress.illegal);
        set_bit(&mut self.from_start_board, lane, progress.from_start_board);
        if progress.from_start_board {
            self.start_board_indices[lane] = progress.start_board_index.unwrap_or(UNKNOWN);
        }
        self.seeds[lane] = progress.seed;
        self.episodes[lane] = progress.episode;
        self.streams.set(lane, progress.stream);
    }
}
