//! Perfect play on small boards.
//!
//! A move keeps the tiles' sum, and a new tile raises it. So positions fall into layers by their
//! sum, and each layer needs only the next two: one pass up finds them, and one down values them.

use foldhash::{HashMap, HashSet};

use super::{Agent, Control, Player, move_values, position, position_value};
use crate::error::{Error, Result};
use crate::game2048::board::value_of;
use crate::game2048::{Mover, Rules, Size, Symmetry};

const MAX_CELLS: usize = 9;
/// Nine cells hold exponents up to 10, and nine digits of base 11 fit 32 bits.
const BASE: usize = MAX_CELLS + 2;

type Cells = [u8; 16];
/// A position's digits in each symmetry. The least is its key.
type Images = [u32; 8];

/// The value of every position that play can reach.
pub struct Solution {
    size: Size,
    rules: Rules,
    mover: Mover<16>,
    /// What each exponent in each cell adds to the images.
    digits: [[Images; BASE]; MAX_CELLS],
    /// The afterstates, by half their tiles' sum.
    layers: Vec<Layer>,
    states: u64,
    expected_score: f64,
}

#[derive(Default)]
struct Layer {
    keys: Box<[u32]>,
    values: Box<[f64]>,
}

fn add(mut images: Images, other: &Images) -> Images {
    for (image, other) in images.iter_mut().zip(other) {
        *image += other;
    }
    images
}

fn key(images: Images) -> u32 {
    images.into_iter().fold(u32::MAX, u32::min)
}

fn cells(mut key: u32) -> Cells {
    let mut board = [0; 16];
    for exponent in &mut board[..MAX_CELLS] {
        (*exponent, key) = ((key % BASE as u32) as u8, key / BASE as u32);
    }
    board
}

fn layer_of(board: &Cells) -> usize {
    board
        .iter()
        .map(|&exponent| value_of(exponent) as usize / 2)
        .sum()
}

impl Solution {
    /// What `control` counts up to in [`Self::solve`].
    pub fn steps(size: Size) -> u64 {
        4 << size.cells().min(MAX_CELLS)
    }

    /// Solves a board of up to nine cells.
    pub fn solve(size: Size, rules: Rules, control: &Control) -> Result<Self> {
        if size.cells() > MAX_CELLS {
            return Err(Error::Invalid(format!(
                "a {size} board cannot be solved: the limit is {MAX_CELLS} cells, which have 49 million \
                 states, and each further cell brings over ten times as many"
            )));
        }
        rules.check_on(size)?;
        rules.check_no_combo("the solver")?;
        let mut digits = [[[0; 8]; BASE]; MAX_CELLS];
        let symmetries: Vec<_> = Symmetry::all(size).collect();
        for (image, symmetry) in symmetries.iter().cycle().take(8).enumerate() {
            for (place, cell) in symmetry.sources(size).enumerate() {
                for exponent in 0..BASE {
                    digits[cell][exponent][image] =
                        exponent as u32 * (BASE as u32).pow(place as u32);
                }
            }
        }
        let mut solution = Self {
            size,
            rules,
            mover: Mover::new(size, rules)?,
            digits,
            layers: Vec::new(),
            states: 0,
            expected_score: 0.0,
        };
        let starts = solution.starts();
        solution.enumerate(&starts, control)?;
        solution.value(control)?;
        let worth = |&(key, probability)| probability * solution.state_value(key);
        solution.expected_score = starts.iter().map(worth).sum();
        Ok(solution)
    }

    /// The positions with the player to move, first and final ones included, each symmetry
    /// class counted once.
    pub fn num_states(&self) -> u64 {
        self.states
    }

    /// The positions after a move and before its new tile, counted likewise.
    pub fn num_afterstates(&self) -> u64 {
        self.layers
            .iter()
            .map(|layer| layer.keys.len() as u64)
            .sum()
    }

    /// The mean score of perfect play.
    pub fn expected_score(&self) -> f64 {
        self.expected_score
    }

    fn images(&self, board: &Cells) -> Images {
        let digits = self.digits.iter().zip(board);
        digits.fold([0; 8], |images, (digits, &exponent)| {
            add(images, &digits[usize::from(exponent)])
        })
    }

    /// The key after each new tile, the layers that it climbs, and its probability.
    fn spawns(&self, after: &Cells) -> impl Iterator<Item = (u32, usize, f64)> {
        let images = self.images(after);
        self.mover
            .outcomes(after)
            .map(move |(cell, tile, probability)| {
                let tile = usize::from(tile);
                (
                    key(add(images, &self.digits[cell][tile])),
                    tile,
                    probability,
                )
            })
    }

    /// The first boards with their probabilities, in order, so that sums over them repeat.
    fn starts(&self) -> Vec<(u32, f64)> {
        let mut starts = vec![(0, 1.0)];
        for _ in 0..self.rules.start_tiles {
            let mut next = std::collections::BTreeMap::new();
            for (start, probability) in starts {
                for (key, _, share) in self.spawns(&cells(start)) {
                    *next.entry(key).or_insert(0.0) += probability * share;
                }
            }
            starts = next.into_iter().collect();
        }
        starts
    }

    fn enumerate(&mut self, starts: &[(u32, f64)], control: &Control) -> Result<()> {
        let count = 2 << self.size.cells();
        let mut states = vec![HashSet::default(); count + 2];
        for &(start, _) in starts {
            states[layer_of(&cells(start))].insert(start);
        }
        for layer in 0..count {
            control.check()?;
            let mut keys = Vec::new();
            for state in std::mem::take(&mut states[layer]) {
                self.states += 1;
                let moves = self.mover.moves(&cells(state));
                let legal = (0..4).filter(|&action| moves.legal[action]);
                keys.extend(legal.map(|action| key(self.images(&moves.after[action]))));
            }
            keys.sort_unstable();
            keys.dedup();
            for &after in &keys {
                self.spawns(&cells(after)).for_each(|(state, climb, _)| {
                    states[layer + climb].insert(state);
                });
            }
            self.layers.push(Layer {
                keys: keys[..].into(),
                ..Layer::default()
            });
            control.advance();
        }
        Ok(())
    }

    fn value(&mut self, control: &Control) -> Result<()> {
        // The values of the states one and two layers up, as far as they were needed.
        let mut known = [HashMap::default(), HashMap::default()];
        for layer in (0..self.layers.len()).rev() {
            control.check()?;
            let values = self.layers[layer].keys.iter().map(|&after| {
                let board = cells(after);
                let worths = self.spawns(&board).map(|(state, climb, probability)| {
                    probability
                        * *known[climb - 1]
                            .entry(state)
                            .or_insert_with(|| self.state_value(state))
                });
                worths.sum()
            });
            self.layers[layer].values = values.collect();
            known.swap(0, 1);
            known[0].clear();
            control.advance();
        }
        Ok(())
    }

    fn state_value(&self, state: u32) -> f64 {
        position_value(&self.look_up(&cells(state)))
    }

    /// The moves' values, with NaN for a move to an afterstate that no game reaches.
    fn look_up(&self, board: &Cells) -> [f64; 4] {
        let (moves, layer) = (self.mover.moves(board), self.layers.get(layer_of(board)));
        move_values(&moves, |action| {
            let value = layer.and_then(|layer| {
                let index = layer
                    .keys
                    .binary_search(&key(self.images(&moves.after[action])));
                Some(layer.values[index.ok()?])
            });
            value.unwrap_or(f64::NAN)
        })
    }
}

impl Agent for Solution {
    fn player<'a>(&'a self, size: Size, rules: Rules, _: &Control) -> Result<Box<dyn Player + 'a>> {
        if size != self.size {
            return Err(Error::must_be(
                "the board",
                format!("{}, as was solved", self.size),
                size,
            ));
        }
        if rules != self.rules {
            return Err(Error::must_be(
                "rules",
                format!("{}, as were solved", self.rules),
                rules,
            ));
        }
        Ok(Box::new(self))
    }
}

impl Player for &Solution {
    fn action_values(&mut self, exponents: &[u8]) -> Result<[f64; 4]> {
        let values = self.look_up(&position(self.size, exponents));
        if values.iter().any(|value| value.is_nan()) {
            let rows: Vec<_> = exponents.chunks(self.size.columns()).collect();
            return Err(Error::Invalid(format!(
                "no game reaches the exponents {rows:?}, so they were not solved"
            )));
        }
        Ok(values)
    }
}
