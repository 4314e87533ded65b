//! Gumbel AlphaZero's search (Danihelka et al., 2022), with chance nodes for the new tiles.
//!
//! Many trees grow side by side, each by one simulation for each call of the network.

mod chance;
mod decision;
mod halving;
mod tree;

use self::decision::Prediction;
use self::tree::Tree;
use super::{Objective, position};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::game2048::{Mover, Rules, Size, with_capacity};
use crate::memory;
use crate::rng::game_seed;

/// The trees of one part take no more than this, or half the free memory.
const PART_BYTES: u64 = 1 << 31;
/// The trees outgrow the caches. So many descend in turns, and their waits for memory overlap.
const GROUP: usize = 8;

/// Fills in the logits and the value of each position, given as exponents row by row. It is also
/// called with none, so that it can end a long search by failing.
pub type PolicyNetwork<'a> = dyn FnMut(&[u8], &mut [[f64; 4]], &mut [f64]) -> Result<()> + 'a;

/// Tree search over a [`PolicyNetwork`], which is called on the caller's thread.
pub struct Mcts {
    simulations: u32,
    value_scale: f64,
    objective: Objective,
    batch_size: usize,
}

/// The result for one position. The default is that of a finished game.
#[derive(Clone, Copy)]
pub struct Found {
    pub action: usize,
    pub policy: [f64; 4],
    pub value: f64,
    pub action_values: [f64; 4],
    pub visits: [u32; 4],
}

impl Default for Found {
    fn default() -> Self {
        Self {
            action: 0,
            policy: [0.0; 4],
            value: 0.0,
            action_values: [f64::NEG_INFINITY; 4],
            visits: [0; 4],
        }
    }
}

/// What all the trees of a search share.
struct Problem<'a, const N: usize> {
    size: Size,
    mover: Mover<N>,
    four_probability: f64,
    objective: &'a Objective,
    value_scale: f64,
    /// For one to four safe moves.
    schedules: [Vec<u32>; 4],
}

impl Mcts {
    pub const MAX_SIMULATIONS: u32 = 1 << 24;

    /// `simulations` is from 1 to [`Self::MAX_SIMULATIONS`], and `batch_size` at least 1.
    pub fn new(
        simulations: u32,
        value_scale: f64,
        objective: Objective,
        batch_size: usize,
    ) -> Result<Self> {
        if !(value_scale > 0.0 && value_scale <= 1e6) {
            return Err(Error::must_be(
                "value_scale",
                "above 0 and at most 1e6",
                value_scale,
            ));
        }
        Ok(Self {
            simulations,
            value_scale,
            objective,
            batch_size,
        })
    }

    /// Fills in each position's result. A `seed` gives each its own noise. `control` counts the
    /// positions.
    pub fn run(
        &self,
        (size, rules, exponents): (Size, Rules, &[u8]),
        seed: Option<u64>,
        results: &mut [Found],
        network: &mut PolicyNetwork<'_>,
        control: &Control,
    ) -> Result<()> {
        rules.check_no_combo("MCTS")?;
        if results.is_empty() {
            return Ok(());
        }
        with_capacity!(size, N => {
            let mut trees = self.plant::<N>(results.len())?;
            let problem = Problem {
                size,
                mover: Mover::new(size, rules)?,
                four_probability: rules.four_probability,
                objective: &self.objective,
                value_scale: self.value_scale,
                schedules: [1, 2, 3, 4].map(|moves| halving::schedule(moves, self.simulations)),
            };
            let mut positions = exponents.chunks(size.cells()).zip(results).enumerate();
            while positions.len() > 0 {
                let (left, mut part) = (positions.len(), Vec::new());
                while part.len() < trees.len() && let Some((index, (cells, result))) = positions.next() {
                    let board = position(size, cells);
                    if problem.mover.moves(&board).legal != [false; 4] {
                        let seed = seed.map(|seed| game_seed(seed, index as u64));
                        trees[part.len()].start(board, seed, self.simulations);
                        part.push(result);
                    }
                }
                let taken = (left - positions.len()) as u64;
                self.grow(&mut trees[..part.len()], &problem, network, (control, taken))?;
                for (result, tree) in part.into_iter().zip(&trees) {
                    *result = tree.found(&problem);
                }
            }
            Ok(())
        })
    }

    /// As many trees as one part of so many positions has.
    fn plant<const N: usize>(&self, positions: usize) -> Result<Vec<Tree<N>>> {
        let (each, wanted) = (
            Tree::<N>::bytes(self.simulations),
            positions.min(self.batch_size),
        );
        memory::check_room(format_args!("simulations={}", self.simulations), each)?;
        let mut room = each * wanted as u64;
        if room >= memory::SMALL {
            room = room
                .min(PART_BYTES)
                .min(memory::available().unwrap_or(u64::MAX) / 2);
            while room > each && memory::check_room("", room).is_err() {
                room /= 2;
            }
        }
        Ok(Vec::from_iter(
            (0..(room / each).max(1)).map(|_| Tree::default()),
        ))
    }

    /// Makes all the simulations of trees that have just been started. They stand for so many
    /// `positions` in `control`.
    fn grow<const N: usize>(
        &self,
        trees: &mut [Tree<N>],
        problem: &Problem<N>,
        network: &mut PolicyNetwork<'_>,
        (control, positions): (&Control, u64),
    ) -> Result<()> {
        let (mut logits, mut values) = (vec![[0.0; 4]; trees.len()], vec![0.0; trees.len()]);
        let (mut leaves, cells) = (Vec::new(), problem.size.cells());
        let rounds = self.simulations + 1;
        let done_after = |round: u32| positions * u64::from(round) / u64::from(rounds + 1);
        // The first round asks about the roots, and the last only takes in the answers.
        for round in 0..=rounds {
            let (mut answers, mut asked) = (logits.iter().zip(&values), 0);
            leaves.clear();
            for first in (0..trees.len()).step_by(GROUP) {
                let group = first..trees.len().min(first + GROUP);
                for index in group.clone().filter(|_| round > 0) {
                    if let Some([near, _, far]) = trees.get(index + 2..index + 5) {
                        near.prefetch();
                        far.prefetch_path();
                    }
                    let tree = &mut trees[index];
                    if let Some((&logits, &value)) = tree.leaf().and_then(|_| answers.next()) {
                        tree.predict(Prediction { logits, value }, problem);
                    }
                    if round < rounds {
                        tree.begin(round - 1, problem);
                    }
                }
                let group = &mut trees[group];
                while group
                    .iter_mut()
                    .fold(false, |any, tree| any | tree.advance(problem))
                {}
                for leaf in group.iter().filter_map(Tree::leaf) {
                    asked += 1;
                    leaves.extend_from_slice(leaf);
                    leaves.truncate(asked * cells);
                }
            }
            network(&leaves, &mut logits[..asked], &mut values[..asked])?;
            control.advance_by(done_after(round + 1) - done_after(round));
        }
        Ok(())
    }
}
