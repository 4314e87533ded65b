//! An n-tuple network for the risk in an afterstate: of losing soon, or of disorder.

use super::features::{Features, Ranks, features};
use crate::agents::network::{Shared, Table};
use crate::error::Result;
use crate::game2048::Moves;
use crate::simd::{lanes_of, prefetch};

pub struct RiskNetwork {
    /// The weights, and then the sum of each one's squared errors, which sets its learning rate.
    table: Table,
    hash_bits: u32,
}

/// The features after each legal move of one position.
#[derive(Clone, Copy, Default)]
pub struct Question {
    pub features: [Features; 4],
    /// A bit for each legal move.
    legal: u64,
}

impl RiskNetwork {
    pub fn bytes(hash_bits: u32) -> usize {
        (2 * size_of::<f32>()) << hash_bits
    }

    pub fn untrained(hash_bits: u32) -> Result<Self> {
        let table = Table::zeroed(2 << hash_bits)?;
        Ok(Self { table, hash_bits })
    }

    pub fn from_bytes(hash_bits: u32, bytes: &[u8]) -> Result<Self> {
        let network = Self::untrained(hash_bits)?;
        for (entry, bytes) in network.table.entries().iter().zip(bytes.as_chunks().0) {
            entry.set(f32::from_le_bytes(*bytes));
        }
        Ok(network)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let entries = self.table.entries().iter();
        entries
            .flat_map(|entry| entry.get().to_le_bytes())
            .collect()
    }

    /// A feature's weight and its squared errors. The mask spares them the bounds checks.
    #[inline(always)]
    fn entries(&self, feature: u32) -> [&Shared; 2] {
        let (entries, last) = (self.table.entries(), (1 << self.hash_bits) - 1);
        [0, last + 1].map(|first| &entries[first..][..=last][feature as usize & last])
    }

    /// The weights add up to the log-odds, since dangers multiply.
    #[inline(always)]
    fn log_odds(&self, features: &Features) -> f32 {
        features.iter().map(|&it| self.entries(it)[0].get()).sum()
    }

    /// Starts to load the weights for each move. They are far apart, so the caller should ask
    /// about other positions before it takes the [`Self::answer`].
    #[inline]
    pub fn ask(&self, moves: &Moves<16>, ranks: &Ranks, question: &mut Question) {
        question.legal = (0..4).fold(0, |all, it| all | u64::from(moves.legal[it]) << it);
        for action in lanes_of(question.legal) {
            let packed = ranks.after(moves, action).pack(&moves.after[action]);
            question.features[action] = features(packed, self.hash_bits);
            for feature in question.features[action] {
                prefetch(self.table.entries(), feature as usize);
            }
        }
    }

    /// The log-odds after each move, and ∞ for an illegal one.
    #[inline]
    pub fn answer(&self, question: &Question) -> [f32; 4] {
        let mut log_odds = [f32::INFINITY; 4];
        for action in lanes_of(question.legal) {
            log_odds[action] = self.log_odds(&question.features[action]);
        }
        log_odds
    }

    /// Starts to load what [`Self::learn`] needs besides the weights.
    pub fn prepare_to_learn(&self, features: &Features) {
        for &feature in features {
            prefetch(self.table.entries(), 1 << self.hash_bits | feature as usize);
        }
    }

    /// Takes a step of Adagrad towards `target`, and gives the risk from before the step.
    pub fn learn(&self, features: &Features, target: f32) -> f32 {
        const RATE: f32 = 0.055;
        let predicted = risk(self.log_odds(features));
        // Measured against the outcome's spread, errors in small risks count too.
        let error = (target - predicted) / (predicted * (1.0 - predicted) + 0.003).sqrt();
        for &feature in features {
            let [weight, squares] = self.entries(feature);
            squares.set(squares.get() + error * error);
            weight.set(weight.get() + RATE * error / (squares.get() + 0.01).sqrt());
        }
        predicted
    }
}

#[inline(always)]
pub fn risk(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
