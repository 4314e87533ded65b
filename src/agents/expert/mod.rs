//! The strongest agent: exact tables for the crowded part of a game, and search for the rest.
//!
//! Both speak of *risk*, the chance of not getting safely through what lies just ahead. Both keep
//! the large tiles in the top left corner, so a board is first turned to suit them.

mod aftermath;
mod cache;
mod endgame;
mod features;
mod formation;
mod induction;
mod layer;
mod learning;
mod level;
mod numbering;
mod order;
mod risk;
mod search;
mod tables;
#[cfg(test)]
mod tests;

use std::panic::resume_unwind;
use std::path::Path;

use self::cache::Cache;
pub use self::level::Level;
use self::level::Recipe;
use self::order::disorder;
use self::risk::{RiskNetwork, risk};
use self::search::Search;
use self::tables::Tables;
use super::certainties::equalise_mirrors;
use super::{Agent, Control, Player, best, position};
use crate::error::{Error, Result};
use crate::game2048::{Action, Mover, Rules, Size, Symmetry};
use crate::memory;

/// A board's exponents, row by row.
type Cells = [u8; 16];

/// Among moves that a table rates nearly alike, the network decides.
const NETWORK_SHARE: f32 = 0.003;

/// Plays classic 4×4, from tables and a network that it computes once and keeps in a folder.
///
/// A move's value is the chance, in percent, of getting safely through the next part of the game.
pub struct Expert {
    cache: Cache,
    tables: Tables,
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
        let tables = Tables::new(recipe)?;
        memory::check_room("the expert", recipe.bytes(tables.positions(), 1))?;
        let network = match recipe.schedule.load(&cache)? {
            Some(network) if tables.load(&cache) => network,
            _ => build(recipe, &tables, &cache, control)?,
        };
        Ok(Self {
            cache,
            tables,
            network,
            threshold: recipe.threshold,
        })
    }
}

/// Trains the network beside the threads that solve the tables.
fn build(
    recipe: &Recipe,
    tables: &Tables,
    cache: &Cache,
    control: &Control,
) -> Result<RiskNetwork> {
    /// A move of training takes about as long as this many positions of a table.
    const POSITIONS_PER_MOVE: u64 = 20;
    let (writer, schedule) = (cache.writer(control)?, recipe.schedule);
    let positions = tables.missing_positions(cache);
    let moves = (schedule.rounds - schedule.rounds_done(cache)) * schedule.moves_per_round;
    // One round's network stays until the next is written.
    writer.check_room(recipe.bytes(positions, if moves > 0 { 2 } else { 0 }))?;
    let step = Expert::STEPS / (1 + positions + moves * POSITIONS_PER_MOVE);
    let done = |positions: u64| control.advance_by(positions.saturating_mul(step));
    std::thread::scope(|scope| {
        // If one of the two fails, the other must not hold back the error for minutes.
        let stop = |_: &Error| control.stop();
        let trained = move |moves| done(moves * POSITIONS_PER_MOVE);
        let writer = &writer;
        let training =
            scope.spawn(move || schedule.train(writer, control, trained).inspect_err(stop));
        let built = tables.build(writer, control, done).inspect_err(stop);
        let network = training.join().unwrap_or_else(|panic| resume_unwind(panic));
        match built {
            Err(Error::Stopped) => network.and(Err(Error::Stopped)),
            _ => built.and(network),
        }
    })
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
        let turn = |symmetry: Symmetry| {
            let mut sources = [0; 16];
            (sources.iter_mut().zip(symmetry.sources(size))).for_each(|(it, cell)| *it = cell);
            Turn {
                sources,
                actions: Action::ALL.map(|action| symmetry.action(action) as usize),
            }
        };
        Ok(Box::new(ExpertPlayer {
            expert: self,
            search: Search::new(&self.network, self.threshold)?,
            mover: classic_mover()?,
            turns: Symmetry::all(size).map(turn).collect(),
            control,
        }))
    }
}

/// A [`Symmetry`], worked out.
#[derive(Clone, Copy)]
struct Turn {
    sources: [usize; 16],
    actions: [usize; 4],
}

struct ExpertPlayer<'a> {
    expert: &'a Expert,
    search: Search<'a>,
    mover: Mover<16>,
    turns: Vec<Turn>,
    control: &'a Control,
}

impl Player for ExpertPlayer<'_> {
    fn action_values(&mut self, exponents: &[u8]) -> Result<[f64; 4]> {
        self.values(exponents, Search::outsider_risk)
    }

    /// An outsider is never the best move, so its risk need not be worked out.
    fn act(&mut self, exponents: &[u8]) -> Result<Action> {
        Ok(Action::ALL[best(&self.values(exponents, |_, _, _| 1.0)?)])
    }
}

/// A turned board, and the move on it that stands for each move on the original.
type Image = (Cells, [usize; 4]);

/// What a table or the search says of the moves on one image.
struct Verdict {
    image: Image,
    /// A legal move that has none is an *outsider*: it is not in the running for the best.
    risks: [Option<f32>; 4],
    /// The risk that an outsider runs besides its own.
    ahead: f32,
}

impl<'a> ExpertPlayer<'a> {
    fn values(
        &mut self,
        exponents: &[u8],
        outsider_risk: impl Fn(&mut Search<'a>, &Cells, usize) -> f32,
    ) -> Result<[f64; 4]> {
        let images = self.images(&position(Size::default(), exponents));
        let verdict = match self.look_up(&images)? {
            Some(verdict) => verdict,
            None => self.searched(&images),
        };
        let (board, actions) = verdict.image;
        let moves = self.mover.moves(&board);
        let safety = |risk: f32| 1.0 - f64::from(risk);
        let mut values = std::array::from_fn(|action| match verdict.risks[action] {
            _ if !moves.legal[action] => f64::NEG_INFINITY,
            Some(risk) => safety(risk),
            None => safety(verdict.ahead) * safety(outsider_risk(&mut self.search, &board, action)),
        });
        // The next position is turned anew, so a result is as good as its best image.
        equalise_mirrors(Size::default(), &moves, &mut values, f64::max);
        Ok(actions.map(|action| 100.0 * values[action]))
    }

    /// Those with a largest tile at the top left, if any has. Their order does not depend on how
    /// `board` is turned, so neither do its values.
    fn images(&self, board: &Cells) -> Vec<Image> {
        let image = |turn: &Turn| (turn.sources.map(|cell| board[cell]), turn.actions);
        let mut images: Vec<Image> = self.turns.iter().map(image).collect();
        let largest = board.iter().max();
        if images.iter().any(|(image, _)| image.first() == largest) {
            images.retain(|(image, _)| image.first() == largest);
        }
        images.sort_unstable();
        images
    }

    /// The verdict of the first table that covers the board and sees a fair chance.
    ///
    /// A move that gives up the table's small game, as by shifting the wall, need not lose the real
    /// one. It is an outsider, and still has the table's tile to build.
    fn look_up(&self, images: &[Image]) -> Result<Option<Verdict>> {
        let Expert { tables, cache, .. } = self.expert;
        for endgame in &tables.endgames {
            for &image in images {
                if let Some(exact) = tables.move_risks(endgame, &image.0, (cache, self.control))?
                    && exact[safest(&exact)] < level::hopeless_risk(&endgame.formation)
                {
                    let log_odds = self.search.glance(&image.0);
                    let risks = std::array::from_fn(|action| {
                        let (exact, share) =
                            (exact[action], NETWORK_SHARE * risk(log_odds[action]));
                        (exact < 1.0).then_some(exact + (1.0 - exact) * share)
                    });
                    let ahead = risks.into_iter().flatten().fold(1.0, f32::min);
                    return Ok(Some(Verdict {
                        image,
                        risks,
                        ahead,
                    }));
                }
            }
        }
        Ok(None)
    }

    /// The verdict of a search of the most orderly image. The network breaks a tie.
    fn searched(&mut self, images: &[Image]) -> Verdict {
        let least = images.iter().map(|it| disorder(&it.0)).fold(1.0, f32::min);
        let orderly = images.iter().filter(|it| disorder(&it.0) == least);
        let rated = orderly.map(|image| {
            let log_odds = self.search.glance(&image.0);
            (log_odds[safest(&log_odds)], image)
        });
        let chosen = rated.min_by(|a, b| a.0.total_cmp(&b.0));
        let image = *chosen.map_or(&images[0], |it| it.1);
        Verdict {
            image,
            risks: self.search.contenders(&image.0),
            ahead: 0.0,
        }
    }
}

/// The index of the first of the least risks.
#[inline(always)]
fn safest(risks: &[f32; 4]) -> usize {
    best(&risks.map(|risk| -risk))
}

fn classic_mover() -> Result<Mover<16>> {
    Mover::new(Size::default(), Rules::CLASSIC)
}
