//! A position in the tree: what its moves are worth, and the policy that follows from that.

use std::array::from_fn;

use super::Problem;
use super::chance::ChanceNode;
use crate::agents::best;

/// What the network says of a position.
#[derive(Clone, Copy, Default)]
pub struct Prediction {
    pub logits: [f64; 4],
    pub value: f64,
}

/// A position from which a simulation has gone on.
pub struct DecisionNode<const N: usize> {
    pub moves: [ChanceNode<N>; 4],
    pub visits: [u32; 4],
    /// The network's. They are −∞ for an illegal move, and for a certain loss that it rates below a
    /// safe move.
    pub logits: [f64; 4],
    predicted_value: f64,
    /// −∞ for an illegal move.
    rewards: [f64; 4],
    /// Of the moves that have been visited or that lose. For the others, it is their reward.
    values: [f64; 4],
}

impl<const N: usize> DecisionNode<N> {
    pub fn new(board: &[u8; N], prediction: &Prediction, problem: &Problem<N>) -> Self {
        let (mover, cells) = (&problem.mover, problem.size.cells());
        let made = mover.moves(board);
        let moves: [_; 4] = from_fn(|action| match made.legal[action] {
            true => ChanceNode::new(made.after[action], cells, problem.four_probability, mover),
            false => ChanceNode::NONE,
        });
        let safe = (0..4).filter(|&action| !moves[action].is_lost());
        let best_safe = safe.fold(f64::NEG_INFINITY, |most, a| most.max(prediction.logits[a]));
        let logits = from_fn(|action| {
            let logit = prediction.logits[action];
            let is_barred = !made.legal[action] || moves[action].is_lost() && logit < best_safe;
            if is_barred { f64::NEG_INFINITY } else { logit }
        });
        let rewards = problem.objective.rewards(board, &made);
        Self {
            moves,
            visits: [0; 4],
            logits,
            predicted_value: prediction.value,
            rewards,
            values: rewards,
        }
    }

    /// Takes in a visit, whose value the move's chance node has been told.
    pub fn count_visit(&mut self, action: usize, discount: f64) {
        self.visits[action] += 1;
        if !self.moves[action].is_lost() {
            self.values[action] = self.rewards[action] + discount * self.moves[action].value();
        }
    }

    fn total_visits(&self) -> f64 {
        self.visits.iter().sum::<u32>().into()
    }

    fn is_known(&self, action: usize) -> bool {
        self.visits[action] > 0 || self.moves[action].is_lost()
    }

    /// The network's value, which counts as one visit, mixed with the mean of the values of the
    /// moves that count, under these logits.
    fn mixed_value(&self, logits: [f64; 4], counts: impl Fn(usize) -> bool) -> f64 {
        let shares = softmax(from_fn(|a| {
            if counts(a) {
                logits[a]
            } else {
                f64::NEG_INFINITY
            }
        }));
        let visited = (0..4).filter(|&action| counts(action));
        let mean: f64 = visited.map(|a| shares[a] * self.values[a]).sum();
        (self.predicted_value + self.total_visits() * mean) / (1.0 + self.total_visits())
    }

    /// Each move's value, with the position's in the place of those that are unknown.
    pub fn completed_values(&self) -> [f64; 4] {
        if (0..4).all(|action| self.is_known(action)) {
            return self.values;
        }
        let mixed = self.mixed_value(self.logits, |action| self.visits[action] > 0);
        from_fn(|action| {
            if self.is_known(action) {
                self.values[action]
            } else {
                mixed
            }
        })
    }

    /// How far one value of a move is apt to be off: the deviation among the positions that follow
    /// the same move. One more sample is how far the moves are from the network's value, which is
    /// all there is until a move has had two visits.
    fn noise(&self) -> f64 {
        let (mut squares, mut freedom, mut surprise, mut visited) = (0.0, 0, 0.0, 0.0);
        for action in (0..4).filter(|&action| self.visits[action] > 0) {
            let scatter = self.moves[action].scatter();
            (squares, freedom) = (squares + scatter.0, freedom + scatter.1);
            surprise += (self.values[action] - self.predicted_value).powi(2);
            visited += 1.0;
        }
        let repeats = self.total_visits() - visited;
        let variance = squares / f64::from(freedom.max(1));
        ((repeats * variance + surprise / f64::max(visited, 1.0)) / (repeats + 1.0)).sqrt()
    }

    /// The logits of the improved policy: the network's, plus the completed values in units of their
    /// standard error, times `value_scale`.
    pub fn improved_logits(&self, problem: &Problem<N>) -> [f64; 4] {
        let (values, noise) = (self.completed_values(), self.noise());
        let most_visits = f64::from(self.visits[best(&self.visits)]);
        let top = values[best(&values)];
        let scale = problem.value_scale * most_visits.sqrt() / noise;
        if !scale.is_normal() {
            return self.logits;
        }
        from_fn(|action| self.logits[action] + scale * (values[action] - top))
    }

    /// What the position is worth, if it is played by these improved logits.
    pub fn value(&self, logits: [f64; 4]) -> f64 {
        match self.moves.iter().all(ChanceNode::is_lost) {
            true => self.values[best(&self.values)],
            false => self.mixed_value(logits, |a| {
                self.is_known(a) && logits[a] > f64::NEG_INFINITY
            }),
        }
    }

    /// The move whose share of the visits is furthest below the improved policy's. But each gets
    /// about the root of their number, so that a wrong first impression does not last.
    pub fn next_move(&self, logits: [f64; 4]) -> usize {
        let (policy, total) = (softmax(logits), self.total_visits());
        best(&from_fn(|action| {
            let visits = f64::from(self.visits[action]);
            if self.logits[action] == f64::NEG_INFINITY {
                return f64::NEG_INFINITY;
            }
            let is_neglected = (visits + 2.0).powi(2) <= total;
            policy[action] - visits / (1.0 + total) + 2.0 * f64::from(is_neglected)
        }))
    }
}

/// All zeros, if all are −∞.
pub fn softmax(logits: [f64; 4]) -> [f64; 4] {
    let top = logits[best(&logits)];
    let weights = logits.map(|logit| match logit {
        f64::NEG_INFINITY => 0.0,
        _ if logit == top => 1.0,
        _ => (logit - top).exp(),
    });
    let sum = weights.iter().sum::<f64>().max(1.0);
    weights.map(|weight| weight / sum)
}
