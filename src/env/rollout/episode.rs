//! One game of a rollout, while it is played and afterwards.

use super::Detail;
use crate::error::{Error, Result};
use crate::rng::{Chance, Purpose, Stream, choose};
use crate::{huge_pages, memory};

/// How a game went.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub seed: u64,
    pub score: i64,
    pub steps: u64,
    pub illegal_steps: u64,
    /// The largest number in a cell at the end.
    pub largest_cell: u8,
    /// A limit ended it before it was over.
    pub truncated: bool,
    pub seconds: f64,
}

/// Steps one after another, as NumPy will hold them.
#[derive(Default)]
pub struct Steps {
    pub cells: Vec<u8>,
    pub masks: Vec<u8>,
    pub action_values: Vec<f32>,
    pub actions: Vec<i64>,
    pub rewards: Vec<f32>,
}

impl Steps {
    pub(super) fn bytes(&self) -> u64 {
        let floats = self.action_values.len() + self.rewards.len();
        (self.cells.len() + self.masks.len() + 4 * floats + 8 * self.actions.len()) as u64
    }

    /// Makes room for as many steps again.
    #[cold]
    fn double(&mut self) -> Result<()> {
        let what = "going on with games that max_episode_steps does not limit";
        memory::double(what, &mut self.cells)?;
        memory::double(what, &mut self.masks)?;
        memory::double(what, &mut self.action_values)?;
        memory::double(what, &mut self.actions)?;
        memory::double(what, &mut self.rewards)
    }

    /// Moves `other`'s steps to the end. It keeps its memory, for another game.
    /// Room for all the `expected` steps is made at once, as some systems copy a vector that grows.
    pub(super) fn append(&mut self, other: &mut Self, expected: usize) -> Result<()> {
        let (before, after) = (self.bytes(), self.bytes() + other.bytes());
        if before / memory::SMALL != after / memory::SMALL {
            memory::check_room(
                "going on with this rollout",
                2 * memory::SMALL + other.bytes(),
            )?;
        }
        let games = expected.saturating_sub(self.actions.len()) / other.actions.len().max(1) + 1;
        move_items(&mut self.cells, &mut other.cells, games)?;
        move_items(&mut self.masks, &mut other.masks, games)?;
        move_items(&mut self.action_values, &mut other.action_values, games)?;
        move_items(&mut self.actions, &mut other.actions, games)?;
        move_items(&mut self.rewards, &mut other.rewards, games)?;
        Ok(())
    }
}

/// If `to` must grow, it makes room for so many `games` like the one in `from`.
fn move_items<T>(to: &mut Vec<T>, from: &mut Vec<T>, games: usize) -> Result<()> {
    let refused = |_| Error::Invalid("the system refuses the memory for this rollout".into());
    if to.capacity() - to.len() < from.len() {
        to.try_reserve(games * from.len()).map_err(refused)?;
        huge_pages::prefer(to);
    }
    to.append(from);
    Ok(())
}

pub struct Episode {
    pub number: u64,
    pub summary: Summary,
    pub(super) steps: Steps,
    pub(super) final_cells: Vec<u8>,
    detail: Detail,
    exploration: Option<(Chance, Stream)>,
}

impl Episode {
    pub(super) fn new(number: u64, seed: u64, epsilon: f64, detail: Detail, steps: Steps) -> Self {
        let exploration = || {
            (
                Chance::new(epsilon),
                Stream::new(seed, Purpose::Exploration, 0),
            )
        };
        Self {
            number,
            summary: Summary {
                seed,
                ..Summary::default()
            },
            steps,
            final_cells: Vec::new(),
            detail,
            exploration: (epsilon > 0.0).then(exploration),
        }
    }

    /// Notes a step from this position, and gives the action to play: the agent's, or a random one.
    #[inline(always)]
    pub fn choose(
        &mut self,
        cells: &[u8],
        mask: &[u8],
        mut action: usize,
        values: &[f32],
    ) -> usize {
        if let Some((chance, stream)) = &mut self.exploration
            && chance.happens(stream.draw())
        {
            action = uniform_legal(mask, stream.draw());
        }
        self.summary.steps += 1;
        self.summary.illegal_steps += u64::from(mask[action] == 0);
        if self.detail >= Detail::Steps {
            extend::<16>(&mut self.steps.cells, cells);
            extend::<4>(&mut self.steps.masks, mask);
            self.steps.actions.push(action as i64);
        }
        if self.detail == Detail::ActionValues {
            self.steps.action_values.extend_from_slice(values);
        }
        action
    }

    /// Notes the reward of the step.
    #[inline(always)]
    pub fn pay(&mut self, reward: f32) -> Result<()> {
        /// A game on a large board may never end. From here on, it grows only where that may fail.
        const SHORT: u64 = 64;
        if self.detail >= Detail::Steps {
            self.steps.rewards.push(reward);
            if self.summary.steps >= SHORT && self.summary.steps.is_power_of_two() {
                self.steps.double()?;
            }
        }
        Ok(())
    }

    pub fn end(&mut self, cells: &[u8], score: i64, truncated: bool, seconds: f64) {
        let largest_cell = cells.iter().copied().fold(0, u8::max);
        self.summary = Summary {
            score,
            largest_cell,
            truncated,
            seconds,
            ..self.summary
        };
        if self.detail >= Detail::Steps {
            self.final_cells = cells.into();
        }
    }
}

/// A copy of the `USUAL` length is one store, and not a call.
#[inline(always)]
pub(super) fn extend<const USUAL: usize>(bytes: &mut Vec<u8>, more: &[u8]) {
    match <&[u8; USUAL]>::try_from(more) {
        Ok(more) => bytes.extend_from_slice(more),
        Err(_) => bytes.extend_from_slice(more),
    }
}

/// The action that `draw` chooses among those with a 1 in `mask`, which has at least one.
#[inline(always)]
pub(super) fn uniform_legal(mask: &[u8], draw: u32) -> usize {
    // Without branches, which would guess wrong at every turn.
    #[inline(always)]
    fn among(mask: &[u8], draw: u32) -> usize {
        let (rank, _) = choose(draw, mask.iter().map(|&flag| u32::from(flag)).sum());
        let (mut seen, mut action) = (0, 0);
        for &flag in mask {
            seen += u32::from(flag);
            action += usize::from(seen <= rank);
        }
        action
    }
    match <&[u8; 4]>::try_from(mask) {
        Ok(mask) => among(mask, draw),
        Err(_) => among(mask, draw),
    }
}
