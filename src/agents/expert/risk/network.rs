//! An n-tuple network for the risk in an afterstate: of losing soon, or of disorder.

use super::features::{Features, Ranks, features};
use crate::agents::network::Table;
use crate::error::Result;
use crate::game2048::Moves;
use crate::simd::prefetch;

pub struct RiskNetwork {
    /// Each weight, and beside it the sum of its squared errors, which sets its learning rate.
    table: Table,
    hash_bits: u32,
}

impl RiskNetwork {
    pub fn bytes(hash_bits: u32) -> usize {
        2 * size_of::<f32>() * ((1 << hash_bits) + 16)
    }

    pub fn untrained(hash_bits: u32) -> Result<Self> {
        let table = Table::zeroed(Self::bytes(hash_bits) / size_of::<f32>())?;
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

    /// Also starts to load the weights.
    #[inline(always)]
    pub fn features(&self, packed: u64) -> Features {
        let features = features(packed, self.hash_bits);
        for feature in features {
            prefetch(self.table.pairs(), feature as usize);
        }
        features
    }

    /// The weights add up to the log-odds, since dangers multiply.
    #[inline(always)]
    fn log_odds(&self, features: &Features) -> f32 {
        let pairs = self.table.pairs();
        features.iter().map(|&it| pairs[it as usize][0].get()).sum()
    }

    /// The log-odds after each move, and ∞ for an illegal one.
    pub fn move_log_odds(&self, moves: &Moves<16>, ranks: &Ranks) -> [f32; 4] {
        let mut features = [None; 4];
        for action in (0..4).filter(|&action| moves.legal[action]) {
            let packed = ranks.after(moves, action).pack(&moves.after[action]);
            features[action] = Some(self.features(packed));
        }
        features.map(|it| it.map_or(f32::INFINITY, |it| self.log_odds(&it)))
    }

    /// Takes a step of Adagrad towards `target`, and gives the risk from before the step.
    pub fn learn(&self, features: &Features, target: f32) -> f32 {
        const RATE: f32 = 0.055;
        let predicted = risk(self.log_odds(features));
        // Measured against the outcome's spread, errors in small risks count too.
        let error = (target - predicted) / (predicted * (1.0 - predicted) + 0.02).sqrt();
        for &feature in features {
            let [weight, squares] = &self.table.pairs()[feature as usize];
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
