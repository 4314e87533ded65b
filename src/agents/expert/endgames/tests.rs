use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use super::*;
use crate::agents::{Expert, Level};
use crate::game2048::Action;

/// The small game by plain recursion, on real boards and with the engine's single moves.
struct Naive<'a> {
    formation: &'a Formation,
    aftermath: &'a Aftermath,
    known: HashMap<Cells, f64>,
}

const REAL_WALL: Cells = [17, 16, 12, 0, 9, 6, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0];

static MOVER: LazyLock<Mover<16>> = LazyLock::new(|| classic_mover().unwrap());

fn slid(board: &Cells, action: Action) -> Cells {
    let mut after = *board;
    MOVER.slide(&mut after, action as u8);
    after
}

impl Naive<'_> {
    fn is_within_limits(&self, board: &Cells) -> bool {
        let formation = self.formation;
        let free = || (0..16).filter(|&cell| formation.limits[cell] != WALL);
        let copies = |tile: u8| free().filter(|&cell| board[cell] == tile).count();
        let sum: usize = free().map(|cell| (1 << board[cell]) & !1).sum();
        free().all(|cell| board[cell] <= formation.limits[cell])
            && (1..=3).all(|tile| copies(tile) <= formation.copies[usize::from(tile) - 1].into())
            && sum <= formation.max_sum
    }

    fn move_risk(&mut self, board: &Cells, action: Action) -> f64 {
        let after = slid(board, action);
        if after == *board {
            f64::INFINITY
        } else if (0..16).any(|cell| REAL_WALL[cell] != 0 && after[cell] != REAL_WALL[cell]) {
            1.0
        } else if after.contains(&self.formation.target) {
            let landed = self.formation.with_stand_ins(&after);
            self.aftermath.final_risk(self.formation, &landed).into()
        } else if !self.is_within_limits(&after) {
            1.0
        } else {
            let empty: Vec<usize> = (0..16).filter(|&cell| after[cell] == 0).collect();
            let mut with = |cell: usize, tile: u8| {
                let mut board = after;
                board[cell] = tile;
                self.position_risk(board)
            };
            let risks = empty
                .iter()
                .map(|&cell| 0.9 * with(cell, 1) + 0.1 * with(cell, 2));
            risks.sum::<f64>() / empty.len() as f64
        }
    }

    fn position_risk(&mut self, board: Cells) -> f64 {
        if let Some(&risk) = self.known.get(&board) {
            return risk;
        }
        let mut risk = 1f64;
        if self.is_within_limits(&board) {
            for action in Action::ALL {
                risk = risk.min(self.move_risk(&board, action));
            }
        }
        self.known.insert(board, risk);
        risk
    }
}

fn tiny(folder: &Path) -> Expert {
    Expert::open(Level::Tiny, folder, &Control::default()).unwrap()
}

#[test]
fn a_tiny_table_has_the_risks_of_a_naive_solution() {
    let (folder, control) = (tempfile::tempdir().unwrap(), Control::default());
    let expert = tiny(folder.path());
    let aftermath = &expert.endgames.aftermath;
    let endgame = &expert.endgames.playing[0];
    let mut naive = Naive {
        formation: &endgame.formation,
        aftermath,
        known: HashMap::new(),
    };
    let mut start = REAL_WALL;
    start[15] = 1;
    let risk = naive.position_risk(start);
    assert!(
        0.01 < risk && risk < 0.99,
        "the small game is trivial: {risk}"
    );

    let reached = naive.known.keys().filter(|it| naive.is_within_limits(it));
    let reached: Vec<Cells> = reached.copied().collect();
    assert!(reached.len() > 10_000);
    for board in reached {
        let risks = (expert.endgames).move_risks(endgame, &board, (&expert.cache, &control));
        for (action, risk) in Action::ALL.into_iter().zip(risks.unwrap().unwrap()) {
            let (risk, exact) = (f64::from(risk), naive.move_risk(&board, action));
            assert!(
                risk == exact || (risk - exact).abs() < 1e-4,
                "{board:?} {action:?}"
            );
        }
    }
}

#[test]
fn a_landing_is_worse_if_its_merge_may_force_the_wall_to_move() {
    let folder = tempfile::tempdir().unwrap();
    let expert = tiny(folder.path());
    let aftermath = &expert.endgames.aftermath;
    let formation = &expert.endgames.playing[0].formation;
    let risk = |free: Cells| aftermath.final_risk(formation, &formation.with_stand_ins(&free));
    let staircase = risk([0, 0, 0, 1, 0, 0, 0, 4, 1, 2, 0, 0, 0, 0, 0, 0]);
    assert!(
        0.0 < staircase && staircase < formation.aftermath,
        "{staircase}"
    );
    assert_eq!(risk([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4]), 1.0);
}

#[test]
fn a_wall_is_served_only_if_the_target_can_merge_into_it() {
    let formation = &Level::Quick.recipe().formations[0];
    let serves = |[a, b, c, d, e, f]: [u8; 6]| {
        formation.serves(&[a, b, c, 0, d, e, f, 0, 0, 0, 0, 0, 0, 0, 0, 0])
    };
    assert!(serves([14, 13, 12, 11, 10, 9]) && serves([16, 15, 13, 12, 11, 10]));
    assert!(!serves([14, 13, 12, 9, 10, 11]) && !serves([14, 13, 12, 12, 10, 9]));
}
