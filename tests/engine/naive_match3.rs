//! Match-3 as docs/match3.md tells it, with lists of cells.

use std::collections::BTreeSet;

use game2048::match3::Settings;
use game2048::{Size, Step};

use crate::naive::Stream;

/// Each action's cells.
pub fn actions(size: Size, gravity: bool) -> Vec<Vec<usize>> {
    let (cells, columns) = (size.cells(), size.columns());
    let down = (0..cells - columns).map(|cell| vec![cell, cell + columns]);
    let right = (0..cells)
        .filter(|cell| cell % columns != columns - 1)
        .map(|cell| vec![cell, cell + 1]);
    let taps = (0..cells).filter(|_| !gravity).map(|cell| vec![cell]);
    down.chain(right).chain(taps).collect()
}

/// The maximal runs of three or more that `cell` lies in.
fn lines_through(size: Size, board: &[u8], cell: usize) -> Vec<usize> {
    let (rows, columns) = size.into();
    let mut found = Vec::new();
    for (place, length, stride) in [
        (cell % columns, columns, 1),
        (cell / columns, rows, columns),
    ] {
        let same = |other: &usize| board[*other] == board[cell];
        let before = (0..=place).map(|far| cell - far * stride).take_while(same);
        let run = before.chain(
            (1..length - place)
                .map(|far| cell + far * stride)
                .take_while(same),
        );
        if run.clone().count() >= 3 {
            found.extend(run);
        }
    }
    found
}

/// The lines through `touched`, then every line through a cleared cell, until none is left.
fn cleared_from(
    size: Size,
    board: &[u8],
    touched: impl IntoIterator<Item = usize>,
) -> BTreeSet<usize> {
    let (mut waiting, mut cleared) = (Vec::from_iter(touched), BTreeSet::new());
    while let Some(cell) = waiting.pop() {
        waiting.extend(
            lines_through(size, board, cell)
                .into_iter()
                .filter(|&each| cleared.insert(each)),
        );
    }
    cleared
}

pub fn all_lines(size: Size, board: &[u8]) -> BTreeSet<usize> {
    (0..board.len())
        .filter(|&cell| !lines_through(size, board, cell).is_empty())
        .collect()
}

/// The board after the swap, and the cells that clear at once; none if the action is illegal.
pub fn first_round(size: Size, board: &[u8], cells: &[usize]) -> (Vec<u8>, BTreeSet<usize>) {
    let mut after = board.to_vec();
    if let &[one, other] = cells {
        if board[one] == board[other] {
            return (after, BTreeSet::new());
        }
        after.swap(one, other);
    }
    let cleared = cleared_from(size, &after, cells.iter().copied());
    (after, cleared)
}

pub struct Game {
    pub board: Vec<u8>,
    pub score: i64,
    pub moves: u32,
    pub done: bool,
    /// How often a board had no legal swap, and was dealt afresh.
    pub redeals: u32,
    settings: Settings,
    actions: Vec<Vec<usize>>,
    seed: u64,
    episode: u64,
    stream: Stream,
}

impl Game {
    pub fn new(settings: &Settings, seed: u64, episode: u64, start: Option<&[u8]>) -> Self {
        let mut game = Self {
            board: start.unwrap_or_default().into(),
            score: 0,
            moves: 0,
            done: false,
            redeals: 0,
            settings: settings.clone(),
            actions: actions(settings.size, settings.gravity),
            seed,
            episode,
            stream: Stream::new(seed, 0, episode),
        };
        if start.is_none() {
            game.deal();
        }
        game
    }

    pub fn next_episode(&mut self) {
        *self = Self::new(&self.settings, self.seed, self.episode + 1, None);
    }

    pub fn mask(&self) -> Vec<u8> {
        let is_legal = |cells: &Vec<usize>| {
            !first_round(self.settings.size, &self.board, cells)
                .1
                .is_empty()
        };
        self.actions
            .iter()
            .map(|cells| is_legal(cells).into())
            .collect()
    }

    fn deal(&mut self) {
        let Settings {
            size,
            kinds,
            gravity,
            ..
        } = self.settings;
        let columns = size.columns();
        loop {
            self.board.clear();
            for cell in 0..size.cells() {
                let board = &self.board;
                let is_third = |kind: u8| {
                    (cell % columns >= 2 && [board[cell - 1], board[cell - 2]] == [kind; 2])
                        || (cell / columns >= 2
                            && [board[cell - columns], board[cell - 2 * columns]] == [kind; 2])
                };
                let allowed: Vec<u8> = (0..kinds)
                    .filter(|&kind| !(gravity && is_third(kind)))
                    .collect();
                self.board.push(self.stream.choose(&allowed));
            }
            if self.mask().contains(&1) {
                return;
            }
        }
    }

    fn replace(&mut self, cleared: &BTreeSet<usize>) {
        let Settings {
            size,
            kinds,
            gravity,
            ..
        } = self.settings;
        let mut cells: Vec<Option<u8>> = (0..size.cells())
            .map(|cell| (!cleared.contains(&cell)).then_some(self.board[cell]))
            .collect();
        while let Some(gap) = (size.columns()..size.cells()).find(|&cell| {
            gravity && cells[cell].is_none() && cells[cell - size.columns()].is_some()
        }) {
            cells.swap(gap, gap - size.columns());
        }
        let kinds: Vec<u8> = (0..kinds).collect();
        self.board = cells
            .iter()
            .map(|cell| cell.unwrap_or_else(|| self.stream.choose(&kinds)))
            .collect();
    }

    pub fn step(&mut self, action: u16) -> Step {
        let Settings {
            size,
            gravity,
            max_moves,
            ..
        } = self.settings;
        let (swapped, mut cleared) =
            first_round(size, &self.board, &self.actions[usize::from(action)]);
        let (illegal, mut points) = (cleared.is_empty(), 0);
        if !illegal {
            self.board = swapped;
            self.moves += 1;
        }
        while !cleared.is_empty() {
            points += cleared.len() as i64;
            self.replace(&cleared);
            cleared = if gravity {
                all_lines(size, &self.board)
            } else {
                BTreeSet::new()
            };
        }
        let mut terminated = !self.mask().contains(&1);
        if terminated && gravity {
            self.deal();
            (terminated, self.redeals) = (false, self.redeals + 1);
        }
        let truncated = Some(self.moves) == max_moves;
        self.score += points;
        self.done = terminated || truncated;
        Step {
            reward: points as f64,
            terminated,
            truncated,
            illegal,
        }
    }
}
