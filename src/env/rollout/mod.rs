//! Whole games of an agent, for scoring it or for learning from it.
//!
//! Threads take [`Episode`]s from one [`Collector`], play them, and hand them back. It puts them in
//! the order of their numbers, so the result does not depend on who played which.

mod collector;
mod episode;
mod lockstep;

pub use collector::Collector;
pub use episode::{Episode, Steps, Summary};
pub use lockstep::{Decisions, Policy, play_in_lockstep, play_uniformly};

/// Which games to play, and what to keep of them.
pub struct Request<'a, Board> {
    /// The number of the first game.
    pub first_game: u64,
    /// The seed of the game with this number.
    pub seed_of: &'a (dyn Fn(u64) -> u64 + Sync),
    pub amount: Amount,
    /// Each game starts from the board at its number modulo their count, if there are any.
    pub start_boards: &'a [Board],
    /// The share of moves that are a uniformly chosen legal one.
    pub epsilon: f64,
    pub detail: Detail,
    /// `None` takes every core.
    pub threads: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Amount {
    Games(u64),
    /// The fewest games that hold this many steps.
    Transitions(u64),
}

/// What is kept. Each includes the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    Summaries,
    Steps,
    ActionValues,
}

/// The games, in the order of their numbers.
#[derive(Default)]
pub struct Rollout {
    pub summaries: Vec<Summary>,
    /// These two stay empty under [`Detail::Summaries`].
    pub steps: Steps,
    pub final_cells: Vec<u8>,
}

/// Fills in the discounted rewards from each step of one game to its end.
pub fn discount_rewards(rewards: &[f32], discount: f64, returns: &mut [f64]) {
    let mut future = 0.0;
    for (out, &reward) in returns.iter_mut().zip(rewards).rev() {
        future = f64::from(reward) + discount * future;
        *out = future;
    }
}
