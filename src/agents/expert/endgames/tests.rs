use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use super::*;
use crate::agents::{Expert, Level};
use crate::game2048::Action;

/// The small game by plain recursion, on real boards and with the engine's single moves.
struct Naive<'a> {
    endgames: &'a Endgames,
    endgame: &'a Endgame,
    known: HashMap<Cells, f64>,
}

const REAL_WALL: Cells = [17, 16, 6, 0, 12, 9, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0];

static MOVER: LazyLock<Mover<16>> = LazyLock::new(|| classic_mover().unwrap());

fn slid(board: &Cells, action: Action) -> Cells {
    let mut after = *board;
    MOVER.slide(&mut after, action as u8);
    after
}

impl Naive<'_> {
    fn is_within_limits(&self, board: &Cells) -> bool {
        let formation = &self.endgame.formation;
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
        } else if after.contains(&self.endgame.formation.target) {
            let landed = self.endgame.formation.with_stand_ins(&after);
            self.endgames.final_risk(self.endgame, &landed).into()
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
    let endgame = expert.endgames.playing().next().unwrap();
    let mut naive = Naive {
        endgames: &expert.endgames,
        endgame,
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

/// Two tiny tables, of which the second ends where the first begins.
fn chained(folder: &Path, start_risk: f32) -> Endgames {
    let tiny = Level::Tiny.recipe();
    let first = tiny.formations[0];
    let next = Formation {
        target: 5,
        limits: first.limits.map(|it| if it == 3 { 4 } else { it }),
        copies: [6, 4, 3, 2, 0, 0],
        max_sum: 60,
        start_risk,
        ..first
    };
    let merges = &[1];
    let endgames = Endgames::new(tiny.holds, &[next, Formation { merges, ..first }]).unwrap();
    let (cache, control) = (Cache::new(folder), Control::default());
    (endgames.build(&cache.writer(&control).unwrap(), &control, drop)).unwrap();
    endgames
}

#[test]
fn a_landing_has_the_risk_of_the_small_game_that_follows() {
    let folder = tempfile::tempdir().unwrap();
    let landed = [17, 16, 6, 1, 12, 9, 4, 4, 1, 2, 1, 0, 2, 1, 0, 0];
    let risk = |start_risk: f32| {
        let endgames = chained(folder.path(), start_risk);
        let endgame = endgames.playing().next().unwrap();
        endgames.final_risk(endgame, &endgame.formation.with_stand_ins(&landed))
    };
    let endgames = chained(folder.path(), 0.0);
    let next = endgames.playing().last().unwrap();
    let merged = |(cell, tile, share): (usize, u8, f64)| {
        let mut board = landed;
        board[cell] = tile;
        share as f32 * next.opening_risk(&slid(&board, Action::Left)).unwrap()
    };
    let expected: f32 = MOVER.outcomes(&landed).map(merged).sum();
    assert!(0.01 < expected && expected < 0.99, "{expected}");
    assert!((risk(0.0) - expected).abs() < 1e-6);
    assert!(risk(0.01) < expected);
}

#[test]
fn a_landing_is_worse_if_its_merges_may_force_the_wall_to_move() {
    let folder = tempfile::tempdir().unwrap();
    let endgames = tiny(folder.path()).endgames;
    let formation = &Formation {
        merges: &[2],
        ..endgames.playing().next().unwrap().formation
    };
    let risk = |holds: &[Endgame]| {
        let aftermath = Aftermath {
            formation,
            earlier: &[],
            holds,
            mover: &MOVER,
        };
        // With so few tiles beside the wall, a move to the right is often the only one.
        let landed = [0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0, 0];
        aftermath.final_risk(&formation.with_stand_ins(&landed))
    };
    let (unknown, held) = (risk(&[]), risk(&endgames.tables[..1]));
    assert!(
        0.0 < unknown && unknown < held && held < 0.75,
        "{unknown} {held}"
    );
}

#[test]
fn a_table_is_built_anew_if_one_before_it_changes() {
    let folder = tempfile::tempdir().unwrap();
    chained(folder.path(), 0.0);
    let file = folder.path().join("expert-v2/table-2-8");
    let before = std::fs::read(&file).unwrap();
    chained(folder.path(), 0.01);
    assert_ne!(std::fs::read(&file).unwrap()[24..], before[24..]);
}

#[test]
fn a_target_away_from_its_landings_loses_the_small_game() {
    let folder = tempfile::tempdir().unwrap();
    let endgames = tiny(folder.path()).endgames;
    let endgame = endgames.playing().next().unwrap();
    let mut after = endgame.formation.with_stand_ins(&[0; 16]);
    after[15] = endgame.formation.target;
    assert_eq!(endgames.final_risk(endgame, &after), 1.0);
}

#[test]
fn a_wall_is_served_by_the_table_that_expects_its_merges() {
    let best = Level::Best.recipe().endgames().unwrap();
    let served = |[a, b, c, d, e, f]: [u8; 6]| {
        let board = [a, b, e, 0, c, d, f, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        let mut formations = best.playing().map(|it| it.formation);
        let found = formations.find(|it| it.layer_of(&board).is_some() && it.serves(&board))?;
        Some((1 << found.target, found.merges))
    };
    assert_eq!(served([14, 13, 12, 11, 10, 9]), Some((512, &[0, 1, 2][..])));
    assert_eq!(served([15, 14, 13, 12, 11, 10]), Some((1024, &[1, 2][..])));
    assert_eq!(served([14, 13, 12, 11, 10, 8]), Some((256, &[1][..])));
    assert_eq!(served([14, 13, 12, 11, 9, 8]), Some((256, &[2][..])));
    assert_eq!(served([14, 13, 12, 11, 9, 0]), Some((256, &[0][..])));
    assert_eq!(served([14, 13, 12, 11, 8, 0]), Some((256, &[1][..])));
    assert_eq!(served([14, 13, 12, 11, 7, 0]), Some((128, &[1][..])));
    assert_eq!(served([14, 13, 12, 9, 10, 11]), None);
    assert_eq!(served([14, 13, 12, 12, 10, 9]), None);
}
