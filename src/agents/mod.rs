//! Reference agents for 2048, and their evaluation.
//!
//! ```
//! use game2048::agents::{Greedy, evaluate};
//! use game2048::{Control, Settings, game_seeds};
//!
//! let seeds: Vec<u64> = game_seeds(0).take(10).collect();
//! let games = evaluate(&Greedy, &Settings::default(), &seeds, None, &Control::default())?;
//! assert!(games.iter().all(|game| game.score > 0));
//! # Ok::<(), game2048::Error>(())
//! ```

mod baselines;
mod certainties;
mod evaluation;
mod expectimax;
mod expert;
mod heuristic;
mod mcts;
mod monte_carlo;
mod network;
mod ntuple;
mod objective;
mod solver;

pub use baselines::{Greedy, Random};
pub use evaluation::{Played, evaluate};
pub(crate) use expectimax::BatchedSearch;
pub use expectimax::{Expectimax, Search};
pub use expert::{Expert, Level};
pub(crate) use mcts::{Found, Mcts};
pub use monte_carlo::MonteCarlo;
pub use ntuple::{Design, Learning, NTuple, Plan, Record, TrainingGame};
pub(crate) use objective::Objective;
pub use solver::Solution;

use std::hint::select_unpredictable;
use std::time::Duration;

use crate::control::Control;
use crate::env::rollout::Collector;
use crate::env::{Workers, value_of};
use crate::error::{Error, Result};
use crate::game2048::{Action, Dynamics, Moves, Rules, Size};
use crate::rng::game_seed;

/// A way to play. Threads share the agent, and each asks it for a [`Player`] of its own.
pub trait Agent: Send + Sync {
    /// Fails if the agent cannot serve this size or these rules.
    fn player<'a>(
        &'a self,
        size: Size,
        rules: Rules,
        control: &'a Control,
    ) -> Result<Box<dyn Player + 'a>>;

    /// Plays one of so many `threads`' share of the collector's games, planning by `rules`.
    #[doc(hidden)]
    fn play(&self, collector: &Collector<Dynamics>, rules: Rules, _threads: usize) -> Result<()> {
        let size = crate::env::Game::shape(&collector.referee.game).size;
        evaluation::play_one_by_one(collector, &|| self.player(size, rules, collector.control))
    }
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

/// Where an agent that samples gets its draws.
#[derive(Clone, Copy)]
pub(crate) enum Draws<'a> {
    None,
    /// They run on from one position to the next, so it works on one thread.
    Seeded(u64),
    /// Each position is from the game with that number, of those that this seed gives.
    OfGames(u64, &'a [u64]),
}

/// Fills `answers` with what `ask` gives for each position. `control` counts the positions.
pub(crate) fn answer_each<T: Send>(
    agent: &dyn Agent,
    (size, rules, exponents): (Size, Rules, &[u8]),
    (draws, threads): (Draws, Option<usize>),
    answers: &mut [T],
    ask: impl Fn(&mut dyn Player, &[u8]) -> Result<T> + Sync,
    control: &Control,
) -> Result<()> {
    /// Positions differ in cost, so each thread takes several parts.
    const PARTS_PER_THREAD: usize = 16;
    if answers.is_empty() {
        return agent.player(size, rules, control).map(drop);
    }
    let is_in_order = matches!(draws, Draws::Seeded(_));
    let mut workers =
        Workers::for_jobs(if is_in_order { Some(1) } else { threads }, answers.len())?;
    let part = match workers.threads() {
        1 => answers.len(),
        threads => answers.len().div_ceil(threads * PARTS_PER_THREAD),
    };
    let answer_part = |(first, (answers, exponents)): (usize, (&mut [T], &[u8]))| {
        let mut player = agent.player(size, rules, control)?;
        if let Draws::Seeded(seed) = draws {
            player.seed(seed);
        }
        let positions = (first..).zip(exponents.chunks(size.cells()));
        for (answer, (index, position)) in answers.iter_mut().zip(positions) {
            control.check()?;
            if let Draws::OfGames(seed, games) = draws {
                // The tiles' sum tells a game's positions apart.
                let sum = position.iter().map(|&cell| value_of(cell) as u64).sum();
                player.seed(game_seed(game_seed(seed, games[index]), sum));
            }
            *answer = ask(&mut *player, position)?;
            control.advance();
        }
        Ok(())
    };
    let mut results = vec![Ok(()); answers.len().div_ceil(part)];
    let parts = answers
        .chunks_mut(part)
        .zip(exponents.chunks(part * size.cells()));
    let parts = (0..).step_by(part).zip(parts);
    workers.run(parts.zip(&mut results), |(part, result)| {
        *result = answer_part(part)
    });
    results.into_iter().collect()
}

/// The index of the first of the largest values.
#[inline(always)]
pub(crate) fn best<T: Copy + PartialOrd>(values: &[T; 4]) -> usize {
    let first = usize::from(values[1] > values[0]);
    let second = 2 + usize::from(values[3] > values[2]);
    select_unpredictable(values[second] > values[first], second, first)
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
