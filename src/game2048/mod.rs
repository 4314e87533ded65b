//! The game of 2048.

mod action;
pub(crate) mod board;
mod dynamics;
mod encoding;
mod kernel;
mod motion;
mod mover;
mod orientation;
mod original;
mod positions;
mod rules;
mod settings;
mod state_arrays;
mod symmetry;
mod task;

pub use action::Action;
pub use board::Board;
pub(crate) use dynamics::Dynamics;
pub use encoding::Encoding;
pub use motion::Motion;
pub(crate) use mover::{Mover, Moves, add_tile, with_capacity};
pub use positions::Positions;
pub use rules::Rules;
pub use settings::{Reward, Settings};
pub(crate) use state_arrays::{StateArrays, StateEngine};
pub use symmetry::Symmetry;
pub use task::Task;

use crate::env::{Env, VecEnv};
pub(crate) use crate::size::Size;

/// One game of 2048. Its methods are those of [`Env`].
pub type Game2048 = Env<Dynamics>;

/// A batch of games of 2048. Its methods are those of [`VecEnv`].
pub type VecGame2048 = VecEnv<Dynamics>;

impl Game2048 {
    /// Whether the board holds the target tile or a larger one.
    pub fn won(&self) -> bool {
        self.board().max_tile() >= self.settings().target
    }
}
