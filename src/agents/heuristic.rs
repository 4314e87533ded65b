//! The evaluation that needs no training: a cost for each run of four cells in a row or column.
//!
//! It is a [`Network`] whose tables come from a formula.

use std::collections::BTreeMap;

use super::network::{IMAGES, KINDS, Network, add_distinct};
use crate::error::Result;
use crate::game2048::Size;

const RUN: usize = 4;

/// What each fault of a run costs. A tile's *mass* is a power of its exponent.
struct Prices {
    /// Each tile.
    tile: f32,
    /// The tiles' mass, which merging lowers.
    mass: f32,
    /// The mass that is missing between two larger tiles, and keeps them apart.
    hollow: f32,
    /// How far the largest tile outweighs both ends.
    inland: f32,
    /// The differences in mass between neighbours.
    steps: f32,
    /// Each pair of neighbours that cannot merge.
    mismatch: f32,
}

// Fitted by the cross-entropy method, to the mean score at depth 2 on 4×4.
const MASS_POWER: f32 = 2.42;
const BORDER: Prices = Prices {
    tile: 125.0,
    mass: 2.4,
    hollow: 44.0,
    inland: 42.0,
    steps: 0.37,
    mismatch: 110.0,
};
const INNER: Prices = Prices {
    tile: 47.0,
    mass: 4.5,
    hollow: 22.0,
    inland: 45.0,
    steps: 2.2,
    mismatch: 300.0,
};

pub fn network(size: Size) -> Result<Network> {
    let (rows, columns) = size.into();
    let mut runs = Vec::new();
    for (row, column) in (0..size.cells()).map(|cell| (cell / columns, cell % columns)) {
        for (position, side, stride) in [(column, columns, 1), (row, rows, columns)] {
            if position + RUN.min(side) <= side {
                let cells = (0..RUN.min(side)).map(|i| row * columns + column + i * stride);
                add_distinct(size, &mut runs, cells.collect());
            }
        }
    }
    let mut network = Network::new(size, &runs, Vec::new(), 0.0)?;
    let masses: [f32; KINDS] = std::array::from_fn(|exponent| (exponent as f32).powf(MASS_POWER));
    // A large board has dozens of runs, and only a few different tables.
    let mut tables = BTreeMap::new();
    for (cells, tuple) in runs.iter().zip(&network.tuples) {
        // The first run of its kind lies nearest the top left.
        let on_border = cells.iter().all(|cell| cell / columns == 0)
            || cells.iter().all(|cell| cell % columns == 0);
        let prices = if on_border { &BORDER } else { &INNER };
        let cost_at = |index: usize| {
            let run: [f32; RUN] = std::array::from_fn(|i| masses[(index >> (4 * i)) % KINDS]);
            prices.cost(&run[..cells.len()])
        };
        let costs: &Vec<f32> = tables
            .entry((on_border, cells.len()))
            .or_insert_with(|| (0..tuple.length()).map(cost_at).collect());
        let mut worst = 0f32;
        for (place, &cost) in tuple.places().zip(costs) {
            network.weights.entries()[place].set(-cost);
            worst = worst.max(cost);
        }
        // A lost game is worth 0, and any other position must be worth more.
        network.bias += worst * IMAGES as f32;
    }
    Ok(network)
}

impl Prices {
    fn cost(&self, run: &[f32]) -> f32 {
        let heaviest = |cells: &[f32]| cells.iter().copied().fold(0.0, f32::max);
        let mut cost = self.inland * (heaviest(run) - run[0].max(run[run.len() - 1]));
        let mut previous = None;
        for (i, &mass) in run.iter().enumerate() {
            cost += self.hollow * (heaviest(&run[..=i]).min(heaviest(&run[i..])) - mass);
            if mass > 0.0 {
                cost += self.tile + self.mass * mass;
                if let Some(neighbour) = previous.replace(mass)
                    && neighbour != mass
                {
                    cost += self.mismatch + self.steps * (neighbour - mass).abs();
                }
            }
        }
        cost
    }
}
