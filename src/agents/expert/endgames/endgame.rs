//! A formation's table: built into the cache layer by layer, and then read from there.

use std::sync::OnceLock;

use super::formation::Formation;
use super::induction::Induction;
use super::layer::Layer;
use super::numbering::Numbering;
use crate::agents::expert::board::Cells;
use crate::agents::expert::cache::{Cache, Entry, Stored, Writer};
use crate::control::Control;
use crate::error::Result;

pub struct Endgame {
    pub formation: Formation,
    numbering: Numbering,
    /// The layers that have passed their checksums. To read them all would make every start slow,
    /// so each is loaded when play first reaches it.
    loaded: Vec<OnceLock<Stored>>,
}

impl Endgame {
    pub fn new(formation: Formation) -> Self {
        Self {
            formation,
            numbering: Numbering::new(&formation),
            loaded: (0..formation.layers().end)
                .map(|_| OnceLock::new())
                .collect(),
        }
    }

    fn entry(&self, layer: usize) -> Entry {
        let (cells, target) = (
            self.formation.free_cells().count(),
            1 << self.formation.target,
        );
        Entry {
            name: format!("table-{cells}-{target}-{layer}"),
            recipe: format!("{:?}", self.formation),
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

    /// Whether all the layers are intact.
    pub fn load(&self, cache: &Cache) -> bool {
        self.formation
            .layers()
            .all(|layer| self.load_layer(layer, cache))
    }

    /// Whether this layer is intact.
    pub fn load_layer(&self, layer: usize, cache: &Cache) -> bool {
        let slot = &self.loaded[layer];
        let open = || cache.open_intact(&self.entry(layer));
        slot.get()
            .or_else(|| open().map(|stored| slot.get_or_init(|| stored)))
            .is_some()
    }

    /// The risk in an afterstate of a loaded layer, unless it is outside the formation's limits.
    pub fn loaded_risk(&self, layer: usize, after: &Cells) -> Option<f32> {
        let stored = self.loaded[layer].get().expect("the layer was loaded");
        let code = self.numbering.code(&self.formation.with_stand_ins(after));
        let rounded = self
            .view(layer, stored)
            .risk(self.numbering.place(code).number)?;
        Some(rounded.risk())
    }

    fn view<'a>(&self, index: usize, stored: &'a Stored) -> Layer<'a> {
        Layer::new(stored.contents(), self.numbering.positions(index))
    }
}
