//! The agents that look at one move at most.

use std::array::from_fn;

use super::{Agent, Player, best, move_values, position};
use crate::control::Control;
use crate::env::Game;
use crate::env::rollout::{Collector, Decisions, Policy, play_in_lockstep, play_uniformly};
use crate::error::Result;
use crate::game2048::{Action, Dynamics, Mover, Positions, Rules, Size, with_capacity};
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

    fn play(&self, collector: &Collector<Dynamics>, _: Rules, threads: usize) -> Result<()> {
        play_uniformly(collector, threads, Purpose::Agent)
    }
}

impl Agent for Greedy {
    fn player(&self, size: Size, rules: Rules, _: &Control) -> Result<Box<dyn Player>> {
        greedy(size, rules)
    }

    /// It decides as quickly as a batch steps, and so plays its games in one.
    fn play(&self, collector: &Collector<Dynamics>, rules: Rules, threads: usize) -> Result<()> {
        let (lanes, size) = (
            collector.lanes(threads),
            collector.referee.game.shape().size,
        );
        let mut points = [(); 4].map(|()| vec![0; lanes]);
        let mut take_most_points = |cells: &[u8], masks: &[u8], decisions: &mut Decisions| {
            let games = decisions.actions.len();
            let rows = points.each_mut().map(|row| &mut row[..games]);
            Positions::new(size, cells, rules)?.points(rows);
            let mut values = decisions.action_values.as_chunks_mut::<4>().0.iter_mut();
            for (game, mask) in masks.as_chunks::<4>().0.iter().enumerate() {
                // An illegal move has no points, and so comes to -1.
                let worths = from_fn(|action| points[action][game] + i64::from(mask[action]) - 1);
                decisions.actions[game] = best(&worths);
                if let Some(values) = values.next() {
                    *values = worths.map(|it| if it < 0 { f32::NEG_INFINITY } else { it as f32 });
                }
            }
            Ok(())
        };
        play_in_lockstep(
            collector,
            lanes,
            Policy::Function(&mut take_most_points),
            None,
        )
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
