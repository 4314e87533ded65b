//! Where games are written for the caller.

use super::{Size, VecGame2048};
use crate::batch::{Outputs, take_front};

/// The caller's arrays for what can be seen of some games: one entry, or board, per game.
pub struct View<'a> {
    /// The boards' exponents, one board after another and row by row.
    pub exponents: &'a mut [u8],
    /// For each action, 1 if it changes the board and 0 if not.
    pub action_masks: &'a mut [[u8; 4]],
    /// The episodes' scores.
    pub scores: &'a mut [i64],
    /// The values of the largest tiles.
    pub max_tiles: &'a mut [i64],
    /// Whether the last step was an illegal move.
    pub illegal: &'a mut [bool],
}

impl View<'_> {
    pub(crate) fn fits(&self, size: Size, games: usize) -> bool {
        let lengths = [
            self.action_masks.len(),
            self.scores.len(),
            self.max_tiles.len(),
            self.illegal.len(),
        ];
        lengths == [games; 4] && self.exponents.len() == games * size.cells()
    }

    #[inline(always)]
    pub(crate) fn take(&mut self, size: Size, games: usize) -> Self {
        Self {
            exponents: take_front(&mut self.exponents, games * size.cells()),
            action_masks: take_front(&mut self.action_masks, games),
            scores: take_front(&mut self.scores, games),
            max_tiles: take_front(&mut self.max_tiles, games),
            illegal: take_front(&mut self.illegal, games),
        }
    }
}

/// Arrays for a batch's steps, for callers that have none of their own.
/// The fields are those of [`Outputs`] and [`View`].
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Buffers {
    pub rewards: Vec<f32>,
    pub terminated: Vec<bool>,
    pub truncated: Vec<bool>,
    pub exponents: Vec<u8>,
    pub action_masks: Vec<[u8; 4]>,
    pub scores: Vec<i64>,
    pub max_tiles: Vec<i64>,
    pub illegal: Vec<bool>,
}

impl Buffers {
    /// Sized for `envs`, and showing its games.
    pub fn new(envs: &VecGame2048) -> Self {
        let games = envs.num_envs();
        let mut buffers = Self {
            rewards: vec![0.0; games],
            terminated: vec![false; games],
            truncated: vec![false; games],
            exponents: vec![0; games * envs.settings().size.cells()],
            action_masks: vec![[0; 4]; games],
            scores: vec![0; games],
            max_tiles: vec![0; games],
            illegal: vec![false; games],
        };
        envs.observe(buffers.outputs().view);
        buffers
    }

    /// These arrays as a step's outputs, with no final view.
    pub fn outputs(&mut self) -> Outputs<'_, View<'_>> {
        Outputs {
            rewards: &mut self.rewards,
            terminated: &mut self.terminated,
            truncated: &mut self.truncated,
            view: View {
                exponents: &mut self.exponents,
                action_masks: &mut self.action_masks,
                scores: &mut self.scores,
                max_tiles: &mut self.max_tiles,
                illegal: &mut self.illegal,
            },
            final_view: None,
        }
    }
}
