//! Perfect play on small boards.
//!
//! A move keeps the tiles' sum, and a new tile raises it. So positions fall into layers by their
//! sum, and each layer needs only the next two: one pass up finds them, and one down values them.

mod key_map;
mod keys;

use super::{Agent, Player, move_values, position, position_value};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::game2048::board::value_of;
use crate::game2048::{Mover, Rules, Size};
use crate::simd::{Backend, dispatch_narrow};
use key_map::KeyMap;
use keys::{Cells, Keys, MAX_CELLS};

/// The moves of so many states are listed at a time, which keeps the list in the cache.
const CHUNK: usize = 256;

/// The value of every position that play can reach.
pub struct Solution {
    size: Size,
    rules: Rules,
    mover: Mover<16>,
    keys: Keys,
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

/// The legal moves of several states. Look-ups that follow each other in a plain list overlap,
/// where a branch on each move's legality would often be guessed wrong.
struct Moves([Move; 4 * CHUNK]);

#[derive(Clone, Copy, Default)]
struct Move {
    /// Its state's index.
    state: u16,
    after: u32,
    points: f32,
}

impl Moves {
    fn new() -> Self {
        Self([Move::default(); 4 * CHUNK])
    }

    #[inline(always)]
    fn list(&mut self, keys: &Keys, states: &[u32]) -> &[Move] {
        let mut count = 0;
        for (index, &state) in states.iter().enumerate() {
            for slid in keys.moves(state) {
                self.0[count] = Move {
                    state: index as u16,
                    after: slid.code,
                    points: slid.points,
                };
                count += usize::from(slid.code != state);
            }
        }
        for each in &mut self.0[..count] {
            each.after = keys.key(each.after);
        }
        &self.0[..count]
    }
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
        let mut solution = Self {
            size,
            rules,
            mover: Mover::new(size, rules)?,
            keys: Keys::new(size, rules)?,
            layers: Vec::new(),
            states: 0,
            expected_score: 0.0,
        };
        let starts = solution.starts();
        // For its instructions that count bits, and that find the least of eight images.
        dispatch_narrow!(Backend::selected()?, _ => {
            let states = solution.enumerate(&starts, control)?;
            solution.value(states, control)
        })?;
        let worth = |&(key, probability)| {
            probability * position_value(&solution.look_up(&keys::board(key, 0..MAX_CELLS)))
        };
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

    /// The first boards with their probabilities, in order, so that sums over them repeat.
    fn starts(&self) -> Vec<(u32, f64)> {
        let mut starts = vec![(0, 1.0)];
        for _ in 0..self.rules.start_tiles {
            let mut next = std::collections::BTreeMap::new();
            for (start, probability) in starts {
                for (key, _, share) in self.keys.spawns(start) {
                    *next.entry(key).or_insert(0.0) += probability * share;
                }
            }
            starts = next.into_iter().collect();
        }
        starts
    }

    /// Finds the afterstates, and gives each layer's states.
    #[inline(always)]
    fn enumerate(&mut self, starts: &[(u32, f64)], control: &Control) -> Result<Vec<Box<[u32]>>> {
        let mut layers = Vec::new();
        // The states found so far in this layer and in the next two, with repeats.
        let mut found: [Vec<u32>; 3] = Default::default();
        let (mut map, mut moves) = (KeyMap::new(self.size), Moves::new());
        let mut afterstates = Vec::new();
        for layer in 0..2 << self.size.cells() {
            control.check()?;
            let first = starts.iter().map(|&(start, _)| start);
            found[0]
                .extend(first.filter(|&key| layer_of(&keys::board(key, 0..MAX_CELLS)) == layer));
            let states = map.distinct(&mut found[0]);
            for chunk in states.chunks(CHUNK) {
                afterstates.extend(moves.list(&self.keys, chunk).iter().map(|each| each.after));
            }
            let mut keys = map.distinct(&mut afterstates);
            keys.sort_unstable();
            for &after in &keys {
                for (state, climb, _) in self.keys.spawns(after) {
                    found[climb].push(state);
                }
            }
            found.rotate_left(1);
            self.states += states.len() as u64;
            self.layers.push(Layer {
                keys,
                ..Layer::default()
            });
            layers.push(states);
            control.advance();
        }
        Ok(layers)
    }

    #[inline(always)]
    fn value(&mut self, states: Vec<Box<[u32]>>, control: &Control) -> Result<()> {
        // The values of the states one and two layers up.
        let mut known = [KeyMap::new(self.size), KeyMap::new(self.size)];
        let mut moves = Moves::new();
        for (layer, states) in self.layers.iter_mut().zip(states).rev() {
            control.check()?;
            layer.values = vec![0.0; layer.keys.len()].into();
            for (&after, value) in layer.keys.iter().zip(&mut layer.values) {
                for (state, climb, probability) in self.keys.spawns(after) {
                    *value += probability * known[climb - 1].value(state);
                }
            }

            // The map of two layers up is free now. It takes the afterstates, and then the states.
            known.swap(0, 1);
            let map = &mut known[0];
            map.fill(&layer.keys, &layer.values);
            // No move is worth less than the 0 of a game that is over.
            let mut values = vec![0.0; states.len()];
            for (chunk, values) in states.chunks(CHUNK).zip(values.chunks_mut(CHUNK)) {
                for each in moves.list(&self.keys, chunk) {
                    let best = &mut values[usize::from(each.state)];
                    *best = f64::max(*best, f64::from(each.points) + map.value(each.after));
                }
            }
            map.fill(&states, &values);
            control.advance();
        }
        Ok(())
    }

    /// The moves' values, with NaN for a move to an afterstate that no game reaches.
    fn look_up(&self, board: &Cells) -> [f64; 4] {
        let (moves, layer) = (self.mover.moves(board), self.layers.get(layer_of(board)));
        move_values(&moves, |action| {
            let value = layer.and_then(|layer| {
                let index = layer
                    .keys
                    .binary_search(&self.keys.key(keys::code(&moves.after[action])));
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
