//! A formation's table: built into the cache layer by layer, and then read from there.

use std::ops::Range;
use std::sync::OnceLock;

use super::formation::Formation;
use super::induction::Induction;
use super::layer::Layer;
use super::numbering::Numbering;
use crate::agents::expert::board::Cells;
use crate::agents::expert::cache::{Cache, Entry, Stored, Writer};
use crate::control::Control;
use crate::error::Result;

/// The games of later tables end in the first layers.
const OPENING_LAYERS: usize = 52;

pub struct Endgame {
    pub formation: Formation,
    /// How many tables are built before it.
    pub index: usize,
    /// Its formation and theirs, on which its risks depend.
    recipe: String,
    numbering: Numbering,
    /// The layers that have passed their checksums. To read them all would make every start slow,
    /// so each is loaded when play first reaches it.
    loaded: Vec<OnceLock<Stored>>,
}

impl Endgame {
    /// The table of the last of these formations.
    pub fn new(formations: &[Formation]) -> Self {
        let index = formations.len() - 1;
        let formation = formations[index];
        Self {
            formation,
            index,
            recipe: format!("{formations:?}"),
            numbering: Numbering::new(&formation),
            loaded: (0..formation.layers().end)
                .map(|_| OnceLock::new())
                .collect(),
        }
    }

    fn entry(&self, layer: usize) -> Entry {
        Entry {
            name: format!("table-{}-{layer}", self.index),
            recipe: self.recipe.clone(),
        }
    }

    pub fn positions(&self) -> u64 {
        self.positions_in(self.formation.layers())
    }

    /// Those of the layers whose files are missing or short, counting at least one for each.
    pub fn missing_positions(&self, cache: &Cache) -> u64 {
        let layers = self.formation.layers();
        self.positions_in(layers.filter(|&layer| cache.open(&self.entry(layer)).is_none()))
    }

    fn positions_in(&self, layers: impl Iterator<Item = usize>) -> u64 {
        layers
            .map(|layer| self.numbering.positions(layer).max(1) as u64)
            .sum()
    }

    /// Solves the layers that are missing or damaged, and tells `done` the positions of each.
    /// `final_risk` values an afterstate with stand-ins that has left the small game.
    pub fn build(
        &self,
        writer: &Writer,
        final_risk: impl Fn(&Cells) -> f32 + Sync,
        control: &Control,
        done: impl Fn(u64),
    ) -> Result<()> {
        let mut induction = Induction::new(&self.formation, &self.numbering, final_risk)?;
        // The intact layers just above, which the induction has not taken.
        let mut passed: Vec<(usize, Stored)> = Vec::new();
        for index in self.formation.layers().rev() {
            control.check()?;
            passed.retain(|(above, _)| *above <= index + 2);
            if let Some(stored) = writer.cache.open_intact(&self.entry(index)) {
                passed.push((index, stored));
                continue;
            }
            for (above, stored) in passed.drain(..) {
                induction.take_solved(above, self.view(above, &stored));
            }
            writer.write(&self.entry(index), induction.solve(index))?;
            done(self.numbering.positions(index) as u64);
        }
        Ok(())
    }

    /// It stops short of the target, where a table looks too few moves ahead to be of use.
    fn opening(&self) -> Range<usize> {
        0..OPENING_LAYERS.min(1 << (self.formation.target - 1))
    }

    /// Whether the opening is intact.
    pub fn load_opening(&self, cache: &Cache) -> bool {
        self.opening().all(|layer| self.load_layer(layer, cache))
    }

    /// What an afterstate adds to the risk from a good start, if the opening has a layer for it.
    pub fn opening_risk(&self, after: &Cells) -> Option<f32> {
        let layer = (self.formation.layer_of(after)).filter(|it| self.opening().contains(it))?;
        let start = self.formation.start_risk;
        Some((self.loaded_risk(layer, after) - start).max(0.0) / (1.0 - start))
    }

    /// Whether this layer is intact.
    pub fn load_layer(&self, layer: usize, cache: &Cache) -> bool {
        let slot = &self.loaded[layer];
        let open = || cache.open_intact(&self.entry(layer));
        slot.get()
            .or_else(|| open().map(|stored| slot.get_or_init(|| stored)))
            .is_some()
    }

    /// The risk in an afterstate of a loaded layer. It is 1 outside the formation's limits.
    pub fn loaded_risk(&self, layer: usize, after: &Cells) -> f32 {
        let stored = self.loaded[layer].get().expect("the layer was loaded");
        let code = self.numbering.code(&self.formation.with_stand_ins(after));
        let rounded = self
            .view(layer, stored)
            .risk(self.numbering.place(code).number);
        rounded.map_or(1.0, |it| it.risk())
    }

    fn view<'a>(&self, index: usize, stored: &'a Stored) -> Layer<'a> {
        Layer::new(stored.contents(), self.numbering.positions(index))
    }
}
