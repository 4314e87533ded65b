//! Expectimax over the risk network, which goes deep only where there is risk to avoid.
//!
//! The search of `expectimax` treats every move alike. This one follows only the moves that the
//! network rates near the best, and stops where the chance of a line and its risk are both small.

use foldhash::HashMap;

use super::features::Ranks;
use super::network::{Question, RiskNetwork, risk};
use super::order::{DISCOUNT, disorder, risk_before};
use crate::agents::certainties::{chance_to_lose, empty_cells};
use crate::agents::expert::board::{Cells, classic_mover, safest};
use crate::error::Result;
use crate::game2048::{Mover, Moves, Size, add_tile};

/// At the root, all moves within these log-odds of the best are searched.
const ROOT_MARGIN: f32 = 1.0;
/// Any other move is searched if the network's risk is below this multiple of the least one found.
const RIVAL_RATIO: f32 = 1.3;
/// A higher risk makes the search no deeper. It mostly comes from disorder, which no depth undoes.
const RISK_CAP: f32 = 0.05;
/// Searched with this chance, an afterstate is looked at one move deep only.
const SHALLOW: f32 = 0.0;

/// The share of games that are really lost at this risk, as fitted to the expert's own. A small risk
/// is mostly the passing disorder of a merge, or a mistake that the network makes and the search does not.
fn calibrated(risk: f32) -> f32 {
    risk * (4.0 * risk).min(1.0)
}

pub struct RiskSearch<'a> {
    network: &'a RiskNetwork,
    mover: Mover<16>,
    /// An afterstate is searched if its chance, times the root of its risk, exceeds this.
    threshold: f32,
    /// Each searched afterstate's risk, and the chance that it was searched with.
    searched: HashMap<Cells, (f32, f32)>,
    /// The positions that are still to be searched, for all the afterstates of the current line.
    waiting: Vec<Position>,
    /// Room for each new tile in each cell.
    questions: [Question; 32],
}

struct Position {
    moves: Moves<16>,
    log_odds: [f32; 4],
    /// The chance of its new tile.
    share: f32,
}

impl<'a> RiskSearch<'a> {
    pub fn new(network: &'a RiskNetwork, threshold: f32) -> Result<Self> {
        Ok(Self {
            network,
            mover: classic_mover()?,
            threshold,
            searched: HashMap::default(),
            waiting: Vec::new(),
            questions: Default::default(),
        })
    }

    /// The log-odds after each move by the network alone, and ∞ for an illegal one.
    pub fn glance(&self, board: &Cells) -> [f32; 4] {
        let (moves, mut question) = (self.mover.moves(board), Question::default());
        self.network.ask(&moves, &Ranks::of(board), &mut question);
        self.network.answer(&question)
    }

    /// The risk after each move that may be the safest. The others get none.
    pub fn contenders(&mut self, board: &Cells) -> [Option<f32>; 4] {
        // What an earlier search left would make this one depend on the order of the calls.
        self.searched.clear();
        let (moves, log_odds) = (self.mover.moves(board), self.glance(board));
        let mut order = [0, 1, 2, 3];
        order.sort_by(|&a, &b| log_odds[a].total_cmp(&log_odds[b]));
        let [first, second, ..] = order;
        let is_close = |action: usize| log_odds[action] - log_odds[first] <= ROOT_MARGIN;
        let is_rival =
            |action: usize, least: f32| calibrated(risk(log_odds[action]) / RIVAL_RATIO) < least;
        let (mut risks, mut least) = ([None; 4], f32::INFINITY);
        // A clear favourite that leaves room needs only a check for a danger that was overlooked.
        let leaves_room = empty_cells(Size::default(), &moves.after[first]) > 2;
        if moves.legal[first] && !is_close(second) && leaves_room {
            let checked = self.root_risk(&moves.after[first], SHALLOW);
            if !is_rival(second, checked) {
                risks[first] = Some(checked);
                return risks;
            }
        }
        for action in order.into_iter().filter(|&action| moves.legal[action]) {
            if is_close(action) || is_rival(action, least) {
                let risk = self.root_risk(&moves.after[action], 1.0);
                (risks[action], least) = (Some(risk), least.min(risk));
            }
        }
        risks
    }

    /// The risk after a legal move that is no contender: the worse of the network's opinion and of a
    /// look one move further. Such a move is seldom played, so the network knows little of it.
    pub fn outsider_risk(&mut self, board: &Cells, action: usize) -> f32 {
        self.searched.clear();
        let guess = calibrated(risk(self.glance(board)[action]).min(DISCOUNT));
        guess.max(self.root_risk(&self.mover.moves(board).after[action], SHALLOW))
    }

    /// It is 1 for a certain loss, and for nothing else.
    fn root_risk(&mut self, after: &Cells, chance: f32) -> f32 {
        let at_once = chance_to_lose(&self.mover, Size::default(), after) as f32;
        at_once.max(calibrated(self.mean_risk(after, &Ranks::of(after), chance)))
    }

    fn mean_risk(&mut self, after: &Cells, ranks: &Ranks, chance: f32) -> f32 {
        if let Some(&(risk, searched_with)) = self.searched.get(after)
            && 2.0 * searched_with >= chance
        {
            return risk;
        }
        let (first, mut mean) = (self.waiting.len(), 0.0);
        self.add_new_tiles(after, ranks);
        while self.waiting.len() > first
            && let Some(position) = self.waiting.pop()
        {
            mean += position.share * self.least_risk(&position, ranks, chance * position.share);
        }
        let risk = risk_before(disorder(after), mean);
        self.searched.insert(*after, (risk, chance));
        risk
    }

    /// Puts the positions that follow `after` on the stack.
    fn add_new_tiles(&mut self, after: &Cells, ranks: &Ranks) {
        let (first, mut board) = (self.waiting.len(), [0; 16]);
        for ((cell, tile, share), question) in self.mover.outcomes(after).zip(&mut self.questions) {
            add_tile(after, cell, tile, &mut board);
            let moves = self.mover.moves(&board);
            self.network.ask(&moves, ranks, question);
            self.waiting.push(Position {
                moves,
                log_odds: [0.0; 4],
                share: share as f32,
            });
        }
        for (position, question) in self.waiting[first..].iter_mut().zip(&self.questions) {
            position.log_odds = self.network.answer(question);
        }
    }

    #[inline(always)]
    fn least_risk(&mut self, position: &Position, ranks: &Ranks, chance: f32) -> f32 {
        let (moves, mut log_odds) = (&position.moves, position.log_odds);
        let estimate = risk(log_odds[safest(&log_odds)]);
        if chance * estimate.min(RISK_CAP).sqrt() < self.threshold {
            return estimate;
        }
        let mut least = 1f32;
        loop {
            let action = safest(&log_odds);
            let next = std::mem::replace(&mut log_odds[action], f32::INFINITY);
            if next == f32::INFINITY || risk(next) >= least * RIVAL_RATIO {
                return least;
            }
            let ranks = ranks.after(moves, action);
            least = least.min(self.mean_risk(&moves.after[action], &ranks, chance));
        }
    }
}
