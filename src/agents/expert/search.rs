//! Expectimax over the risk network, which goes deep only where there is risk to avoid.
//!
//! The search of `expectimax` treats every move alike. This one follows only the moves that the
//! network rates near the best, and stops where the chance of a line and its risk are both small.

use foldhash::HashMap;

use super::features::Ranks;
use super::order::{disorder, risk_before};
use super::risk::{RiskNetwork, risk};
use super::{Cells, classic_mover, safest};
use crate::error::Result;
use crate::game2048::{Mover, add_tile};

/// At the root, all moves within these log-odds of the best are searched.
const ROOT_MARGIN: f32 = 1.0;
/// Any other move is searched if the network's risk is below this multiple of the least one found.
const RIVAL_RATIO: f32 = 1.3;

pub struct Search<'a> {
    network: &'a RiskNetwork,
    mover: Mover<16>,
    /// An afterstate is searched if its chance, times the root of its risk, exceeds this.
    threshold: f32,
    /// Each searched afterstate's risk, and the chance that it was searched with.
    searched: HashMap<Cells, (f32, f32)>,
}

impl<'a> Search<'a> {
    pub fn new(network: &'a RiskNetwork, threshold: f32) -> Result<Self> {
        Ok(Self {
            network,
            mover: classic_mover()?,
            threshold,
            searched: HashMap::default(),
        })
    }

    /// The log-odds after each move by the network alone, and ∞ for an illegal one.
    pub fn glance(&self, board: &Cells) -> [f32; 4] {
        self.network
            .move_log_odds(&self.mover.moves(board), &Ranks::of(board))
    }

    /// The risk after each move, and ∞ for an illegal one.
    pub fn move_risks(&mut self, board: &Cells) -> [f32; 4] {
        // What an earlier search left would make this one depend on the order of the calls.
        self.searched.clear();
        let (moves, log_odds) = (self.mover.moves(board), self.glance(board));
        let mut risks = log_odds.map(|it| if it.is_finite() { risk(it) } else { it });
        let mut order = [0, 1, 2, 3];
        order.sort_by(|&a, &b| log_odds[a].total_cmp(&log_odds[b]));
        let is_close = |action: usize| log_odds[action] - log_odds[order[0]] <= ROOT_MARGIN;
        if !is_close(order[1]) {
            return risks;
        }
        let mut least = f32::INFINITY;
        for action in order {
            if is_close(action) || risks[action] < least * RIVAL_RATIO {
                let after = &moves.after[action];
                risks[action] = self.mean_risk(after, &Ranks::of(after), 1.0);
                least = least.min(risks[action]);
            }
        }
        risks
    }

    fn mean_risk(&mut self, after: &Cells, ranks: &Ranks, chance: f32) -> f32 {
        if let Some(&(risk, searched_with)) = self.searched.get(after)
            && 2.0 * searched_with >= chance
        {
            return risk;
        }
        let (mut mean, mut board) = (0.0, [0; 16]);
        for (cell, tile, share) in self.mover.outcomes(after) {
            add_tile(after, cell, tile, &mut board);
            mean += share as f32 * self.least_risk(&board, ranks, chance * share as f32);
        }
        let risk = risk_before(disorder(after), mean);
        self.searched.insert(*after, (risk, chance));
        risk
    }

    fn least_risk(&mut self, board: &Cells, ranks: &Ranks, chance: f32) -> f32 {
        let moves = self.mover.moves(board);
        let mut log_odds = self.network.move_log_odds(&moves, ranks);
        let estimate = risk(log_odds[safest(&log_odds)]);
        if chance * estimate.sqrt() < self.threshold {
            return estimate;
        }
        let mut least = 1f32;
        loop {
            let action = safest(&log_odds);
            let next = std::mem::replace(&mut log_odds[action], f32::INFINITY);
            if next == f32::INFINITY || risk(next) >= least * RIVAL_RATIO {
                return least;
            }
            let ranks = ranks.after(&moves, action);
            least = least.min(self.mean_risk(&moves.after[action], &ranks, chance));
        }
    }
}
