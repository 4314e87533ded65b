//! One thread's learning: it plays a stretch of moves, and then corrects their values backwards.

use super::Learning;
use crate::agents::network::{IMAGES, Lookup, Network, Shared, Table};
use crate::agents::{best, move_values};
use crate::game2048::{Mover, Moves};
use crate::rng::Stream;

/// The most moves between two rounds of updates. Their entries are then still in the cache.
const STRETCH: usize = 64;
/// The afterstates kept for restarts. A game on a large board may never end.
const MAX_PATH: usize = 1 << 16;
/// An ending shorter than this is not played again.
const SHORTEST_ENDING: usize = 10;
/// Added to both sums of errors, so that a weight that has had none takes a full step.
const UNSEEN: f32 = 1e-10;
/// A weight that has a value but no errors was learned elsewhere: its file held only weights, or
/// `update` set it. Full steps would undo that. So it starts as if it had met this many errors of
/// the present size, and they had cancelled out. Errors that agree still raise its rate.
const SETTLED_ERRORS: f32 = 5000.0;

/// The tables of some tuples, and a learner's look-ups in them.
pub struct Part<'a> {
    network: &'a Network,
    coherence: Option<&'a [[Shared; 2]]>,
    /// Other threads change these tables too.
    contended: bool,
    /// Of the four moves.
    lookups: [Lookup; 4],
    /// Of the path's afterstates that are not yet learned from.
    pending: [Lookup; STRETCH],
}

impl<'a> Part<'a> {
    pub fn new(network: &'a Network, coherence: &'a Option<Table>) -> Self {
        Self {
            network,
            coherence: coherence.as_ref().map(Table::pairs),
            contended: false,
            lookups: network.lookups(),
            pending: network.lookups(),
        }
    }

    pub fn contended(self) -> Self {
        Self {
            contended: true,
            ..self
        }
    }

    /// Keeps the look-up of the move that was played.
    #[inline(always)]
    fn keep(&mut self, action: usize, index: usize) {
        if let Some(coherence) = self.coherence.filter(|_| !self.contended) {
            self.lookups[action].prefetch(coherence);
        }
        std::mem::swap(&mut self.pending[index], &mut self.lookups[action]);
    }

    /// Fetches the entries just before they change. Any earlier, another core would take them back.
    #[inline(always)]
    fn claim(&self, index: usize) {
        self.pending[index].prefetch_to_write(self.network.weights.entries());
        if let Some(coherence) = self.coherence {
            self.pending[index].prefetch_to_write(coherence);
        }
    }

    /// Moves each weight of a pending afterstate by a share of `step`, and gives the shares' sum.
    #[inline(always)]
    fn correct(&self, index: usize, error: f32, step: f32) -> f32 {
        let (lookup, weights) = (&self.pending[index], self.network.weights.entries());
        let mut moved = 0.0;
        for &entry in lookup.entries.as_flattened() {
            let place = lookup.stage + entry as usize;
            // A weight whose errors cancel out is near its goal, and takes small steps.
            let share = self.coherence.map_or(1.0, |coherence| {
                let [sum, magnitude] = &coherence[place];
                let (so_far, mut in_all) = (sum.get(), magnitude.get());
                if in_all == 0.0 && weights[place].get() != 0.0 {
                    in_all = SETTLED_ERRORS * error.abs();
                }
                sum.set(so_far + error);
                magnitude.set(in_all + error.abs());
                (so_far.abs() + UNSEEN) / (in_all + UNSEEN)
            });
            weights[place].set(self.network.weight(place) + share * step);
            moved += share;
        }
        moved
    }
}

/// Takes the number of moves just learned from and their return, and says whether to go on.
pub type Count<'a> = dyn FnMut(usize, f32) -> bool + 'a;

pub struct Learner<'a, const N: usize> {
    /// An afterstate's value is the sum of theirs.
    parts: Vec<Part<'a>>,
    mover: &'a Mover<N>,
    count: &'a mut Count<'a>,
    rate: f32,
    lambda: f32,
    /// The game's afterstates, each with the points of the move to it.
    path: Vec<([u8; N], f32)>,
}

impl<'a, const N: usize> Learner<'a, N> {
    pub fn new(
        parts: Vec<Part<'a>>,
        mover: &'a Mover<N>,
        learning: Learning,
        count: &'a mut Count<'a>,
    ) -> Self {
        let tuples: usize = parts.iter().map(|part| part.network.tuples.len()).sum();
        Self {
            parts,
            mover,
            count,
            rate: learning.learning_rate as f32 / (IMAGES * tuples) as f32,
            lambda: learning.td_lambda as f32,
            path: Vec::new(),
        }
    }

    /// Learns from a game that starts at `board`. Gives its score, or `None` if told to stop.
    pub fn play(&mut self, mut board: [u8; N], stream: &mut Stream) -> Option<u64> {
        self.path.clear();
        let (mut score, mut learned) = (0, 0);
        loop {
            let moves = self.mover.moves(&board);
            let futures = self.afterstate_values(&moves);
            let values = move_values(&moves, |action| futures[action].into());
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
            for part in &mut self.parts {
                part.keep(action, self.path.len() - learned);
            }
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

    #[inline(always)]
    fn afterstate_values(&mut self, moves: &Moves<N>) -> [f32; 4] {
        let legal = || (0..4).filter(|&action| moves.legal[action]);
        for part in &mut self.parts {
            for action in legal() {
                let lookup = &mut part.lookups[action];
                part.network.look_up(&moves.after[action], lookup);
            }
        }
        // The shared tables come first and are summed last, which gives their loads the most time.
        let mut values = [0.0; 4];
        for part in self.parts.iter().rev() {
            for action in legal() {
                values[action] += part.network.value(&part.lookups[action]);
            }
        }
        values
    }

    /// Corrects the path's values from its end back to `first`. `target` is what followed it,
    /// and the result the same for the move before `first`.
    fn learn(&self, first: usize, mut target: f32) -> f32 {
        for (index, (_, points)) in self.path[first..].iter().enumerate().rev() {
            for part in self.parts.iter().filter(|part| part.contended && index > 0) {
                part.claim(index - 1);
            }
            let value = self.update(index, target);
            target = points + self.lambda * target + (1.0 - self.lambda) * value;
        }
        target
    }

    /// Moves a pending afterstate's value towards `target`, and gives the new one.
    #[inline(always)]
    fn update(&self, index: usize, target: f32) -> f32 {
        let (mut value, mut moved) = (0.0, 0.0);
        for part in &self.parts {
            value += part.network.value(&part.pending[index]);
        }
        let error = target - value;
        let step = self.rate * error;
        for part in &self.parts {
            moved += part.correct(index, error, step);
        }
        value + moved * step
    }
}
