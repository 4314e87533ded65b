//! What every game shares: seeding, limits, start positions, autoreset and threads.
//!
//! A game implements [`Game`] for a block of any number of lanes. The [`Referee`] turns its
//! moves into episodes; [`Env`] runs a block of one lane, and [`VecEnv`] many full ones.

mod block;
mod blocks;
mod choice;
mod counter;
mod limits;
mod observation;
mod recording;
mod referee;
mod replay;
pub mod rollout;
mod save;
mod single;
mod start_boards;
mod step;
mod vector;
mod view;
mod workers;

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use block::{Aligned, Block, Progress};
pub use choice::{Chooser, Outcome};
pub use limits::{IllegalMove, Limits};
pub use observation::{Form, Number, Observations, Presentation, RenderMode, value_of};
pub use recording::Recording;
pub use referee::{MAX_START_SCORE, Referee, Reset};
pub use replay::Replay;
pub use save::{Formats, MAX_SAVE_BYTES, check_save_length, format_of};
pub use single::{Env, Step};
pub use start_boards::{Curriculum, StartBoards};
pub use vector::{Autoreset, MAX_GAMES, VecEnv, VecSettings};
pub use view::{Buffers, Extras, Outputs, Shape, View};
pub use workers::{MAX_THREADS, Workers};

use crate::error::{Error, Result};
use crate::rng::Stream;
use crate::simd::{Simd, Words};

/// The rules of a game, for `L` games side by side.
pub trait Game: Clone + Send + Sync + 'static {
    const FORMATS: Formats;

    type Settings: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync;
    /// The settings that a reset can change, and that may differ among the games of a batch.
    type Task: Copy + Default + PartialEq + Serialize + DeserializeOwned + Send + Sync;
    /// It converts to its number.
    type Action: Copy + Default + Display + Into<usize> + Send + Sync;
    /// One game's position.
    type Board: Clone + Display + PartialEq + Serialize + DeserializeOwned + Send + Sync;
    /// The positions of a block, with what is derived from them.
    type Boards<const L: usize>: Clone + Send + Sync;

    /// Checks the settings.
    fn referee(settings: Self::Settings) -> Result<Referee<Self>>;
    fn settings(&self) -> &Self::Settings;
    fn shape(&self) -> Shape;
    fn presentation(&self) -> Presentation<Form>;
    /// The action with this number, which is in range.
    fn action(number: usize) -> Self::Action;
    /// Reads another program's save, if `text` is one.
    fn import(_text: &str) -> Option<Result<Env<Self>>> {
        None
    }

    fn blank<const L: usize>(&self) -> Self::Boards<L>;
    /// The heap memory behind one `Boards<L>`.
    fn heap_bytes<const L: usize>(&self) -> usize;

    /// Refuses a board that these settings cannot give.
    fn check_fits(&self, board: &Self::Board) -> Result<()>;
    /// Refuses a board on which the game is over.
    fn check_playable(&self, board: &Self::Board) -> Result<()>;
    /// Refuses a board that an episode may not start from, for those reasons or others.
    fn check_start(&self, board: &Self::Board) -> Result<()> {
        self.check_fits(board)?;
        self.check_playable(board)
    }

    fn board<const L: usize>(&self, boards: &Self::Boards<L>, lane: usize) -> Self::Board;
    fn place<const L: usize>(&self, boards: &mut Self::Boards<L>, lane: usize, board: &Self::Board);
    /// Sets up a new episode's board.
    fn deal<const L: usize>(&self, boards: &mut Self::Boards<L>, lane: usize, stream: &mut Stream);
    /// Works out the legal actions, if `place` and `deal` leave them stale.
    fn update_legal_moves<S: Simd<L>, const L: usize>(
        &self,
        _simd: S,
        _boards: &mut Self::Boards<L>,
    ) {
    }

    /// The lanes whose action is legal.
    fn allows<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &Self::Boards<L>,
        actions: &[Self::Action; L],
    ) -> S::Mask;
    /// A uniformly chosen legal action in each lane.
    fn sample<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &Self::Boards<L>,
        draws: S::Words,
    ) -> [Self::Action; L];
    /// Makes and scores the moves of the `moving` lanes, which are legal, and updates the legal moves.
    /// Gives the games that are over, and the rewards, 0 where nothing moved.
    fn play<R: Real, S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        block: &mut Block<Self, L>,
        actions: &[Self::Action; L],
        moving: S::Mask,
    ) -> (S::Mask, [R; L]);

    /// Writes a byte for each cell of each lane that `cells` has room for. It may spoil the bytes
    /// that follow, which the next block overwrites.
    fn write_cells<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &Self::Boards<L>,
        cells: &mut [u8],
    );
    /// Likewise 1 for each legal action, and 0 for the others.
    fn write_masks<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        boards: &Self::Boards<L>,
        masks: &mut [u8],
    );
    /// Likewise the numbers that its [`Shape`] names.
    fn write_extras<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        block: &Block<Self, L>,
        extras: Extras<'_>,
    );

    // The rest is for a game that has tasks, or that lets a caller choose in place of chance.

    /// The task of its settings.
    fn task(&self) -> Self::Task {
        Self::Task::default()
    }
    /// The game that its settings would make with this task, if they allow it.
    fn with_task(&self, _task: Self::Task) -> Result<Self> {
        Ok(self.clone())
    }
    /// A lane's task, which is that of the settings until it is set.
    fn task_in<const L: usize>(&self, _boards: &Self::Boards<L>, _lane: usize) -> Self::Task {
        self.task()
    }
    fn set_task<const L: usize>(&self, _: &mut Self::Boards<L>, _lane: usize, _task: Self::Task) {}
    /// The index of a board that every task refuses as a start, if it refuses any of them.
    fn furthest(_boards: &[Self::Board]) -> usize {
        0
    }

    /// Makes a move on each of these boards, which are cells one after another, and leaves out what
    /// chance would add.
    fn afterstates(&self, _cells: &[u8], _actions: &[Self::Action]) -> Result<Vec<u8>> {
        Err(Error::Invalid("this game's chance cannot be chosen".into()))
    }
    /// Refuses what cannot follow this afterstate.
    fn check_outcome(&self, _afterstate: &[u8], _outcome: Outcome) -> Result<()> {
        Ok(())
    }
    /// Has the next [`Self::play`] give this lane that outcome. It uses up the same draws.
    fn choose<const L: usize>(&self, _: &mut Self::Boards<L>, _lane: usize, _outcome: Outcome) {}
}

/// A reward: `f64` for a single game, `f32` in a batch.
pub trait Real: Copy {
    fn nearest(value: f64) -> Self;
    /// Of words below 2^31.
    fn of_words<const L: usize>(words: impl Words<L>) -> [Self; L];
}

impl Real for f64 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn of_words<const L: usize>(words: impl Words<L>) -> [Self; L] {
        words.store().map(Self::from)
    }
}

impl Real for f32 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn of_words<const L: usize>(words: impl Words<L>) -> [Self; L] {
        words.to_f32()
    }
}

/// Splits the first `count` items off `items`.
#[inline(always)]
pub fn take_front<'a, T>(items: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    let (front, rest) = std::mem::take(items).split_at_mut(count);
    *items = rest;
    front
}
