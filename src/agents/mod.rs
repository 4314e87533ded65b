//! Reference agents for 2048, and their evaluation.
//!
//! ```
//! use game2048::agents::{Control, Greedy, evaluate};
//! use game2048::{Settings, game_seeds};
//!
//! let seeds: Vec<u64> = game_seeds(0).take(10).collect();
//! let games = evaluate(&Greedy, &Settings::default(), &seeds, None, &Control::default())?;
//! assert!(games.iter().all(|game| game.score > 0));
//! # Ok::<(), game2048::Error>(())
//! ```

mod baselines;
mod evaluation;
mod expectimax;
mod heuristic;
mod monte_carlo;
mod network;
mod ntuple;
mod solver;

pub use baselines::{Greedy, Random};
pub use evaluation::{Played, evaluate};
pub use expectimax::{Expectimax, Search};
pub use monte_carlo::MonteCarlo;
pub use ntuple::{Design, Episode, Learning, NTuple, Plan, Record};
pub use solver::Solution;

use std::time::Duration;

pub use crate::control::Control;
use crate::error::{Error, Result};
use crate::game2048::{Action, Moves, Rules, Size};

/// A way to play. Threads share the agent, and each asks it for a [`Player`] of its own.
pub trait Agent: Send + Sync {
    /// Fails if the agent cannot serve this size or these rules.
    fn player<'a>(
        &'a self,
        size: Size,
        rules: Rules,
        control: &'a Control,
    ) -> Result<Box<dyn Player + 'a>>;
}

/// An agent at work on positions of one size, given as exponents row by row.
///
/// Its methods panic on a position of another length.
pub trait Player {
    /// Restarts the player's own random choices, if it makes any.
    fn seed(&mut self, _seed: u64) {}

    /// What each move is worth, with −∞ for the illegal ones.
    fn action_values(&mut self, exponents: &[u8]) -> Result<[f64; 4]>;

    /// The first of the best moves, which is up where none is legal.
    fn act(&mut self, exponents: &[u8]) -> Result<Action> {
        Ok(Action::ALL[best(&self.action_values(exponents)?)])
    }
}

/// The index of the first of the largest values.
#[inline(always)]
fn best(values: &[f64; 4]) -> usize {
    (1..4).fold(0, |best, each| {
        if values[each] > values[best] {
            each
        } else {
            best
        }
    })
}

/// A time limit, checked.
fn duration(seconds: f64) -> Result<Duration> {
    if seconds > 0.0 && seconds <= 1e9 {
        Ok(Duration::from_secs_f64(seconds))
    } else {
        Err(Error::must_be(
            "seconds",
            "above 0 and at most 1e9",
            seconds,
        ))
    }
}

/// A position in the array that a `Mover` takes.
fn position<const N: usize>(size: Size, exponents: &[u8]) -> [u8; N] {
    let mut board = [0; N];
    board[..size.cells()].copy_from_slice(exponents);
    board
}

/// Each legal move's points plus what `future` gives for its number, and −∞ for the others.
#[inline(always)]
fn move_values<const N: usize>(moves: &Moves<N>, mut future: impl FnMut(usize) -> f64) -> [f64; 4] {
    let mut values = [f64::NEG_INFINITY; 4];
    for action in 0..4 {
        if moves.legal[action] {
            values[action] = f64::from(moves.points[action]) + future(action);
        }
    }
    values
}

/// What a position with these moves is worth: its best one, or 0 if the game is over.
#[inline(always)]
fn position_value(values: &[f64; 4]) -> f64 {
    let value = values[best(values)];
    if value == f64::NEG_INFINITY {
        0.0
    } else {
        value
    }
}
