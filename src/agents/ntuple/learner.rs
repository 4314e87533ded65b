//! One thread's learning: it plays a stretch of moves, and then corrects their values backwards.

use super::{Learning, NTuple};
use crate::agents::network::{IMAGES, Lookup, Network, Shared};
use crate::agents::{best, move_values};
use crate::game2048::Mover;
use crate::rng::Stream;

/// The most moves between two rounds of updates. Their entries are then still in the cache.
const STRETCH: usize = 64;
/// The afterstates kept for restarts. A game on a large board may never end.
const MAX_PATH: usize = 1 << 16;
/// An ending shorter than this is not played again.
const SHORTEST_ENDING: usize = 10;
/// Added to both sums of errors, so that a weight that has had none takes a full step.
const UNSEEN: f32 = 1e-10;

pub struct Learner<'a, const N: usize> {
    network: &'a Network,
    coherence: Option<&'a [[Shared; 2]]>,
    mover: &'a Mover<N>,
    /// Takes the number of moves just learned from and their return, and says whether to go on.
    count: &'a (dyn Fn(usize, f32) -> bool + Sync),
    rate: f32,
    lambda: f32,
    /// The game's afterstates, each with the points of the move to it.
    path: Vec<([u8; N], f32)>,
    lookups: [Lookup; 4],
    /// Of the path's afterstates that are not yet learned from.
    pending: [Lookup; STRETCH],
}

impl<'a, const N: usize> Learner<'a, N> {
    pub fn new(
        agent: &'a NTuple,
        mover: &'a Mover<N>,
        learning: Learning,
        count: &'a (dyn Fn(usize, f32) -> bool + Sync),
    ) -> Self {
        let network = &*agent.network;
        Self {
            network,
            coherence: agent
                .coherence
                .as_ref()
                .map(|table| table.entries().as_chunks().0),
            mover,
            count,
            rate: learning.learning_rate as f32 / (IMAGES * network.tuples.len()) as f32,
            lambda: learning.td_lambda as f32,
            path: Vec::new(),
            lookups: network.lookups(),
            pending: network.lookups(),
        }
    }

    /// Learns from a game that starts at `board`. Gives its score, or `None` if told to stop.
    pub fn play(&mut self, mut board: [u8; N], stream: &mut Stream) -> Option<u64> {
        self.path.clear();
        let (mut score, mut learned) = (0, 0);
        loop {
            let moves = self.mover.moves(&board);
            let futures = self.network.afterstate_values(&moves, &mut self.lookups);
            let values = move_values(&moves, |action| futures[action]);
            let action = best(&values);
            let over = !moves.legal[action];
            if over || self.path.len() - learned == STRETCH {
                let value = self.learn(learned, if over { 0.0 } else { values[action] as f32 });
                let goes_on = (self.count)(self.path.len() - learned, value);
                if over || !goes_on {
                    return over.then_some(score);
                }
                if self.path.len() >= MAX_PATH {
                    self.path.drain(..MAX_PATH / 2);
                }
                learned = self.path.len();
            }
            score += moves.points[action] as u64;
            if let Some(coherence) = self.coherence {
                self.lookups[action].prefetch(coherence);
            }
            std::mem::swap(
                &mut self.pending[self.path.len() - learned],
                &mut self.lookups[action],
            );
            self.path.push((moves.after[action], moves.points[action]));
            board = self.mover.spawn(moves.after[action], stream);
        }
    }

    /// Plays on from the middle of the last game, then from the middle of that, and so on.
    pub fn replay_endings(&mut self, stream: &mut Stream) {
        while self.path.len() >= SHORTEST_ENDING && (self.count)(0, 0.0) {
            let (middle, _) = self.path[self.path.len() / 2];
            self.play(self.mover.spawn(middle, stream), stream);
        }
    }

    /// Corrects the path's values from its end back to `first`. `target` is what followed it,
    /// and the result the same for the move before `first`.
    fn learn(&self, first: usize, mut target: f32) -> f32 {
        for ((_, points), lookup) in self.path[first..].iter().zip(&self.pending).rev() {
            let value = self.update(lookup, target);
            target = points + self.lambda * target + (1.0 - self.lambda) * value;
        }
        target
    }

    /// Moves an afterstate's value towards `target`, and gives the new one.
    #[inline(always)]
    fn update(&self, lookup: &Lookup, target: f32) -> f32 {
        let value = self.network.value(lookup);
        let (error, mut moved) = (target - value, 0.0);
        let (weights, step) = (self.network.weights.entries(), self.rate * error);
        for &entry in lookup.entries.as_flattened() {
            let place = lookup.stage + entry as usize;
            // A weight whose errors cancel out is near its goal, and takes small steps.
            let share = self.coherence.map_or(1.0, |coherence| {
                let [sum, magnitude] = &coherence[place];
                let (so_far, in_all) = (sum.get(), magnitude.get());
                sum.set(so_far + error);
                magnitude.set(in_all + error.abs());
                (so_far.abs() + UNSEEN) / (in_all + UNSEEN)
            });
            weights[place].set(self.network.weight(place) + share * step);
            moved += share;
        }
        value + moved * step
    }
}
