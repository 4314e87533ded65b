//! The strongest agent: exact tables for the crowded part of a game, and search for the rest.
//!
//! Both speak of *risk*, the chance of not getting safely through what lies just ahead. Both keep
//! the large tiles in the top left corner, so a board is first turned to suit them.

mod board;
mod cache;
mod endgames;
mod level;
mod player;
mod risk;
#[cfg(test)]
mod tests;

use std::panic::resume_unwind;
use std::path::Path;

use self::cache::Cache;
use self::endgames::Endgames;
pub use self::level::Level;
use self::level::Recipe;
use self::player::ExpertPlayer;
use self::risk::{RiskNetwork, RiskSearch};
use super::{Agent, Player};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::game2048::{Rules, Size};
use crate::memory;

/// Plays classic 4×4, from tables and a network that it computes once and keeps in a folder.
///
/// A move's value is the chance, in percent, that the game lasts until the next 512 is built.
pub struct Expert {
    cache: Cache,
    endgames: Endgames,
    network: RiskNetwork,
    threshold: f32,
}

impl Expert {
    /// Where the count of [`Self::open`]'s `control` ends, if it has anything to compute.
    pub const STEPS: u64 = 1 << 48;

    /// Computes what the folder `cache` lacks, on every core. If another process is doing so, it
    /// waits for that one. Too little memory or disk is refused at the start, and a later failure
    /// stops `control`.
    pub fn open(level: Level, cache: &Path, control: &Control) -> Result<Self> {
        let (recipe, cache) = (level.recipe(), Cache::new(cache));
        let endgames = recipe.endgames()?;
        memory::check_room("the expert", recipe.bytes(endgames.positions(), 1))?;
        let network = match recipe.schedule.load(&cache)? {
            Some(network) if endgames.load(&cache) => network,
            _ => build(recipe, &endgames, &cache, control)?,
        };
        Ok(Self {
            cache,
            endgames,
            network,
            threshold: recipe.threshold,
        })
    }
}

/// Trains the network beside the threads that solve the tables.
fn build(
    recipe: &Recipe,
    endgames: &Endgames,
    cache: &Cache,
    control: &Control,
) -> Result<RiskNetwork> {
    /// A move of training takes about as long as this many positions of a table.
    const POSITIONS_PER_MOVE: u64 = 20;
    let (writer, schedule) = (cache.writer(control)?, recipe.schedule);
    let positions = endgames.missing_positions(cache);
    let moves = (schedule.rounds - schedule.rounds_done(cache)) * schedule.moves_per_round;
    // One round's network stays until the next is written.
    writer.check_room(recipe.bytes(positions, if moves > 0 { 2 } else { 0 }))?;
    let step = Expert::STEPS / (1 + positions + moves * POSITIONS_PER_MOVE);
    let done = |positions: u64| control.advance_by(positions.saturating_mul(step));
    let network = std::thread::scope(|scope| {
        // If one of the two fails, the other must not hold back the error for minutes.
        let stop = |_: &Error| control.stop();
        let trained = move |moves| done(moves * POSITIONS_PER_MOVE);
        let writer = &writer;
        let training =
            scope.spawn(move || schedule.train(writer, control, trained).inspect_err(stop));
        let built = endgames.build(writer, control, done).inspect_err(stop);
        let network = training.join().unwrap_or_else(|panic| resume_unwind(panic));
        match built {
            Err(Error::Stopped) => network.and(Err(Error::Stopped)),
            _ => built.and(network),
        }
    })?;
    writer.remove_older_versions();
    Ok(network)
}

impl Agent for Expert {
    fn player<'a>(
        &'a self,
        size: Size,
        rules: Rules,
        control: &'a Control,
    ) -> Result<Box<dyn Player + 'a>> {
        if size != Size::default() {
            return Err(Error::must_be("the expert's board", Size::default(), size));
        }
        if rules != Rules::CLASSIC {
            return Err(Error::must_be("the expert's rules", Rules::CLASSIC, rules));
        }
        let search = RiskSearch::new(&self.network, self.threshold)?;
        let player = ExpertPlayer::new(&self.endgames, &self.cache, search, control)?;
        Ok(Box::new(player))
    }
}
