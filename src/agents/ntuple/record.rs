//! An agent's training so far.

use serde::{Deserialize, Serialize};

use super::Learning;

/// Past this, the history keeps every second episode: small boards finish millions a minute.
pub const MAX_HISTORY: usize = 1 << 20;
/// Where the episodes, moves and seconds stop: beyond any training, and far from overflow.
pub const MAX_COUNT: u64 = 1 << 62;

/// The totals of all training, and the learning curve.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Record {
    /// How it last learned.
    pub learning: Learning,
    /// The seed of its last run.
    pub seed: u64,
    /// The episodes begun, which is also the next one's number.
    pub episodes: u64,
    /// The moves learned from.
    pub moves: u64,
    /// The wall time.
    pub seconds: f64,
    /// The history holds one episode in this many.
    pub(super) stride: u64,
    /// The finished episodes, thinned evenly to about a million at most.
    #[serde(skip)]
    pub history: Vec<TrainingGame>,
}

/// A training game from the first board to its end.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct TrainingGame {
    /// Its number, from 0.
    pub number: u64,
    /// Its score.
    pub score: u64,
    /// [`Record::moves`] when it ended.
    pub moves: u64,
    /// [`Record::seconds`] when it ended.
    pub seconds: f64,
}

impl TrainingGame {
    /// Its fields in order, as files and arrays hold them.
    pub(crate) fn row(&self) -> [f64; 4] {
        [
            self.number as f64,
            self.score as f64,
            self.moves as f64,
            self.seconds,
        ]
    }
}

impl Record {
    pub(super) fn new(learning: Learning) -> Self {
        Self {
            learning,
            seed: 0,
            episodes: 0,
            moves: 0,
            seconds: 0.0,
            stride: 1,
            history: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, number: u64, score: u64) {
        if self.history.len() >= MAX_HISTORY {
            self.stride = self.stride.saturating_mul(2);
            self.history
                .retain(|episode| episode.number.is_multiple_of(self.stride));
        }
        if number.is_multiple_of(self.stride) {
            self.history.push(TrainingGame {
                number,
                score,
                moves: self.moves,
                seconds: self.seconds,
            });
        }
    }
}
