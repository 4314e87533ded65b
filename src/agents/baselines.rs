//! The agents that look at one move at most.

use super::{Agent, Control, Player, move_values, position};
use crate::error::Result;
use crate::game2048::{Action, Mover, Rules, Size, with_capacity};
use crate::rng::{Purpose, Stream, choose};

/// Plays a uniformly random legal move. It values each at 0.
#[derive(Clone, Copy, Debug)]
pub struct Random;

/// Plays the move with the most points.
#[derive(Clone, Copy, Debug)]
pub struct Greedy;

impl Agent for Random {
    fn player(&self, size: Size, rules: Rules, _: &Control) -> Result<Box<dyn Player>> {
        let (greedy, stream) = (greedy(size, rules)?, Stream::new(0, Purpose::Agent, 0));
        Ok(Box::new(RandomPlayer { greedy, stream }))
    }
}

impl Agent for Greedy {
    fn player(&self, size: Size, rules: Rules, _: &Control) -> Result<Box<dyn Player>> {
        greedy(size, rules)
    }
}

/// A player whose action values are the moves' points.
pub fn greedy(size: Size, rules: Rules) -> Result<Box<dyn Player>> {
    with_capacity!(size, N => Ok(Box::new(GreedyPlayer::<N> { size, mover: Mover::new(size, rules)? })))
}

struct GreedyPlayer<const N: usize> {
    size: Size,
    mover: Mover<N>,
}

impl<const N: usize> Player for GreedyPlayer<N> {
    fn action_values(&mut self, exponents: &[u8]) -> Result<[f64; 4]> {
        Ok(move_values(
            &self.mover.moves(&position(self.size, exponents)),
            |_| 0.0,
        ))
    }
}

struct RandomPlayer {
    greedy: Box<dyn Player>,
    stream: Stream,
}

impl Player for RandomPlayer {
    fn seed(&mut self, seed: u64) {
        self.stream = Stream::new(seed, Purpose::Agent, 0);
    }

    fn action_values(&mut self, exponents: &[u8]) -> Result<[f64; 4]> {
        Ok(self
            .greedy
            .action_values(exponents)?
            .map(|points| points.min(0.0)))
    }

    fn act(&mut self, exponents: &[u8]) -> Result<Action> {
        let values = self.action_values(exponents)?;
        let mut legal = Action::ALL
            .into_iter()
            .filter(|&action| values[action as usize].is_finite());
        let (rank, _) = choose(self.stream.draw(), legal.clone().count() as u32);
        Ok(legal.nth(rank as usize).unwrap_or_default())
    }
}
