//! The game of 2048.

mod action;
pub(crate) mod board;
mod dynamics;
mod encoding;
mod kernel;
mod motion;
mod mover;
mod original;
mod positions;
mod replay;
mod rules;
mod save;
mod settings;
mod size;
mod symmetry;
mod view;

pub use action::Action;
pub use board::Board;
pub(crate) use dynamics::Dynamics;
pub use encoding::{Encoding, Number};
pub use motion::Motion;
pub(crate) use mover::{Mover, Moves, with_capacity};
pub use positions::Positions;
pub use replay::Replay;
pub use rules::Rules;
pub use settings::{Presentation, RenderMode, Reward, Settings};
pub use size::Size;
pub use symmetry::Symmetry;
pub use view::{Buffers, View};

use crate::batch::{Env, VecEnv, VecSettings};
use crate::error::Result;
use crate::simd::{WIDTH, dispatch};

/// One game of 2048. Its methods are those of [`Env`].
pub type Game2048 = Env<Dynamics>;

/// A batch of games of 2048. Its methods are those of [`VecEnv`].
pub type VecGame2048 = VecEnv<Dynamics>;

impl Game2048 {
    /// A started game, seeded by the operating system.
    pub fn new(settings: Settings) -> Result<Self> {
        Self::unseeded(Dynamics::referee(settings)?)
    }

    /// The settings it was made with.
    pub fn settings(&self) -> &Settings {
        &self.referee.game.settings
    }

    /// Whether the board holds the target tile or a larger one.
    pub fn won(&self) -> bool {
        self.board().max_tile() >= self.settings().target
    }
}

impl VecGame2048 {
    /// From 1 to 2^24 started games, seeded by the operating system.
    pub fn new(num_envs: usize, settings: Settings, vec_settings: VecSettings) -> Result<Self> {
        Self::unseeded(Dynamics::referee(settings)?, num_envs, vec_settings)
    }

    /// The settings of its games.
    pub fn settings(&self) -> &Settings {
        &self.referee.game.settings
    }

    /// For each game and action, 1 if it changes the board and 0 if not.
    ///
    /// # Panics
    /// If `masks` is not sized for this batch.
    pub fn action_masks(&self, masks: &mut [[u8; 4]]) {
        assert_eq!(
            masks.len(),
            self.num_envs(),
            "the masks must hold every game"
        );
        dispatch!(self.backend, _ => {
            for (block, masks) in self.blocks.iter().zip(masks.chunks_mut(WIDTH)) {
                kernel::write_masks(&block.boards.legal, masks);
            }
        });
    }

    /// As [`Encoding::encode`], on this batch's back end and threads.
    pub fn encode<T: Number>(&mut self, encoding: Encoding, exponents: &[u8], out: &mut [T]) {
        const BOARDS_PER_JOB: usize = 256;
        let (size, backend) = (self.settings().size, self.backend);
        let jobs = exponents.chunks(BOARDS_PER_JOB * size.cells());
        let jobs = jobs.zip(out.chunks_mut(BOARDS_PER_JOB * encoding.length(size)));
        self.workers.run(jobs, |(exponents, out)| {
            encoding.encode(backend, size, exponents, out)
        });
    }
}
