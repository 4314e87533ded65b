//! An afterstate's value as a sum of table entries: one for each tuple of cells, in each symmetry.

mod table;
mod tuple;

use std::sync::Arc;

pub use table::{Shared, Table};
pub use tuple::{Entries, IMAGES, KINDS, Tuple};

use crate::error::Result;
use crate::game2048::{Moves, Size};
use crate::simd::{Backend, dispatch_narrow, prefetch, prefetch_to_write};
use tuple::Digits;

pub struct Network {
    pub size: Size,
    pub tuples: Vec<Tuple>,
    /// Added to every value, so that optimistic tables can stay zero, and unallocated.
    pub bias: f32,
    /// The entries in each stage's tables.
    pub stage_length: usize,
    /// The exponents whose first tile begins each later stage.
    thresholds: Vec<u8>,
    /// Stage after stage. In a later one, 0 stands for the entry of the stage before.
    pub weights: Arc<Table>,
    backend: Backend,
}

/// An afterstate as the network sees it.
#[derive(Clone)]
pub struct Lookup {
    /// Where its stage begins.
    pub stage: usize,
    /// For each tuple.
    pub entries: Box<[Entries]>,
}

impl Network {
    /// With all weights 0. A stage's tables must have fewer than 2^32 entries.
    pub fn new(size: Size, cells: &[Vec<usize>], thresholds: Vec<u8>, bias: f32) -> Result<Self> {
        let (mut tuples, mut stage_length) = (Vec::new(), 0);
        for cells in cells {
            let tuple = Tuple::new(size, cells, stage_length as u32);
            stage_length += tuple.length();
            tuples.push(tuple);
        }
        let weights = Arc::new(Table::zeroed(stage_length * (thresholds.len() + 1))?);
        let backend = Backend::selected()?;
        Ok(Self {
            size,
            tuples,
            bias,
            stage_length,
            thresholds,
            weights,
            backend,
        })
    }

    /// A network of the tuples with these indices, over the same weights.
    pub fn only(&self, indices: &[usize]) -> Self {
        Self {
            tuples: indices.iter().map(|&i| self.tuples[i].clone()).collect(),
            thresholds: self.thresholds.clone(),
            weights: Arc::clone(&self.weights),
            ..*self
        }
    }

    /// Room for [`Self::look_up`].
    pub fn lookups<const COUNT: usize>(&self) -> [Lookup; COUNT] {
        std::array::from_fn(|_| Lookup {
            stage: 0,
            entries: vec![[0; IMAGES]; self.tuples.len()].into(),
        })
    }

    /// Finds an afterstate's entries, and starts loading their weights.
    #[inline]
    pub fn look_up<const N: usize>(&self, after: &[u8; N], lookup: &mut Lookup) {
        if !self.thresholds.is_empty() {
            let largest = after.iter().copied().fold(0, u8::max);
            lookup.stage = self.stage_length
                * self
                    .thresholds
                    .iter()
                    .filter(|&&each| largest >= each)
                    .count();
        }
        let outputs = lookup.entries.iter_mut().zip(&self.tuples);
        if let Ok(after) = after[..].try_into() {
            dispatch_narrow!(self.backend, simd => {
                let digits = Digits::new(simd, after);
                for (entries, tuple) in outputs {
                    *entries = tuple.shuffled_entries(simd, &digits);
                }
            });
        } else {
            outputs.for_each(|(entries, tuple)| *entries = tuple.entries(after));
        }
        if self.stage_length > CACHED_ENTRIES {
            lookup.prefetch(self.weights.entries());
        }
    }

    /// The weight at this place, or else the one that it inherits.
    #[inline(always)]
    pub fn weight(&self, mut place: usize) -> f32 {
        let weights = self.weights.entries();
        while place >= self.stage_length && weights[place].get() == 0.0 {
            place -= self.stage_length;
        }
        weights[place].get()
    }

    #[inline]
    pub fn value(&self, lookup: &Lookup) -> f32 {
        let weights = self.weights.entries();
        self.bias
            + match lookup.stage {
                0 => lookup.sum(|entry| weights[entry].get()),
                stage => lookup.sum(|entry| self.weight(stage + entry)),
            }
    }

    /// The value of each legal move's afterstate, and 0 for the others.
    #[inline]
    pub fn afterstate_values<const N: usize>(
        &self,
        moves: &Moves<N>,
        lookups: &mut [Lookup; 4],
    ) -> [f64; 4] {
        // All the loads start before the first is awaited.
        for action in (0..4).filter(|&action| moves.legal[action]) {
            self.look_up(&moves.after[action], &mut lookups[action]);
        }
        let mut values = [0.0; 4];
        for action in (0..4).filter(|&action| moves.legal[action]) {
            values[action] = self.value(&lookups[action]).into();
        }
        values
    }
}

/// Tables this small stay in the cache, where a prefetch is only more work.
const CACHED_ENTRIES: usize = 1 << 19;

impl Lookup {
    /// Starts loading its entries of `table`, which is laid out as the weights are.
    #[inline(always)]
    pub fn prefetch<T>(&self, table: &[T]) {
        let stage = &table[self.stage..];
        for entries in &self.entries {
            for &entry in entries {
                prefetch(stage, entry as usize);
            }
        }
    }

    /// The same, for entries that are about to change while other cores hold them.
    #[inline(always)]
    pub fn prefetch_to_write<T>(&self, table: &[T]) {
        for &entry in self.entries.as_flattened() {
            prefetch_to_write(table, self.stage + entry as usize);
        }
    }

    #[inline(always)]
    fn sum(&self, weight: impl Fn(usize) -> f32) -> f32 {
        let mut sums = [0.0; IMAGES];
        for entries in &self.entries {
            for image in 0..IMAGES {
                sums[image] += weight(entries[image] as usize);
            }
        }
        let [a, b, c, d, e, f, g, h] = sums;
        ((a + b) + (c + d)) + ((e + f) + (g + h))
    }
}

/// Adds `cells` to `tuples`, unless a symmetry of the board maps them onto one that is there.
pub fn add_distinct(size: Size, tuples: &mut Vec<Vec<usize>>, cells: Vec<usize>) {
    let is_known = crate::game2048::Symmetry::all(size).any(|symmetry| {
        let sources: Vec<_> = symmetry.sources(size).collect();
        let covers = |tuple: &Vec<usize>| cells.iter().all(|&cell| tuple.contains(&sources[cell]));
        tuples
            .iter()
            .any(|tuple| tuple.len() == cells.len() && covers(tuple))
    });
    if !is_known {
        tuples.push(cells);
    }
}
