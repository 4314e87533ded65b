//! The weights in other hands than the learner's, for a learning rule of the user's own.

use std::sync::atomic::Ordering::Relaxed;

use super::NTuple;
use crate::agents::network::{IMAGES, Lookup};
use crate::agents::position;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::game2048::{Size, with_capacity};

/// So many afterstates are looked up before the first one's weights are needed.
const LOOKAHEAD: usize = 4;

impl NTuple {
    /// Calls `visit` with each afterstate's index and its entries.
    fn look_up_each(
        &self,
        size: Size,
        afterstates: &[u8],
        control: &Control,
        mut visit: impl FnMut(usize, &Lookup),
    ) -> Result<()> {
        let network = self.network_for(size)?;
        let mut lookups = network.lookups::<LOOKAHEAD>();
        for (index, group) in afterstates.chunks(LOOKAHEAD * size.cells()).enumerate() {
            control.check()?;
            for (after, lookup) in group.chunks(size.cells()).zip(&mut lookups) {
                with_capacity!(size, N => network.look_up(&position::<N>(size, after), lookup));
            }
            for member in 0..group.len() / size.cells() {
                visit(index * LOOKAHEAD + member, &lookups[member]);
            }
        }
        Ok(())
    }

    /// Fills in each afterstate's value.
    pub(crate) fn values(
        &self,
        size: Size,
        afterstates: &[u8],
        values: &mut [f64],
        control: &Control,
    ) -> Result<()> {
        self.look_up_each(size, afterstates, control, |index, lookup| {
            values[index] = self.network.value(lookup).into();
        })
    }

    /// Shares each error equally among the weights that make its afterstate's value.
    pub(crate) fn update(&self, size: Size, afterstates: &[u8], errors: &[f64]) -> Result<()> {
        if let Some(index) = errors.iter().position(|&error| !(error as f32).is_finite()) {
            return Err(Error::must_be(
                format!("errors[{index}]"),
                "finite as a float32",
                errors[index],
            ));
        }
        let (network, count) = (&self.network, IMAGES * self.network.tuples.len());
        let (bound, mut is_bounded) = (self.design.value_bound(), true);
        // Nothing stops it halfway, which would leave some errors applied and some not.
        self.look_up_each(size, afterstates, &Control::default(), |index, lookup| {
            let share = (errors[index] / count as f64) as f32;
            for &entry in lookup.entries.as_flattened() {
                let place = lookup.stage + entry as usize;
                let weight = network.weight(place) + share;
                network.weights.entries()[place].set(weight);
                is_bounded &= weight.abs() < bound;
            }
        })?;
        if !is_bounded {
            self.diverged.store(true, Relaxed);
            return Err(Error::Invalid(
                "the updates diverged, and the weights in memory are spoilt: start again from a \
                 saved or a new agent, with smaller errors or fewer afterstates in each update"
                    .into(),
            ));
        }
        Ok(())
    }

    /// A tuple's weights, by the stage and then by each cell's exponent. A later stage's include
    /// those that it inherits.
    pub(crate) fn weights(&self, tuple: usize) -> impl Iterator<Item = f32> {
        let network = &self.network;
        let stages = (0..network.weights.entries().len()).step_by(network.stage_length);
        stages.flat_map(move |stage| {
            network.tuples[tuple]
                .places()
                .map(move |place| network.weight(stage + place))
        })
    }
}
