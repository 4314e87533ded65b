//! Where games are written for the caller.

use super::{Block, Form, Game, Observations, VecEnv, take_front};
use crate::simd::{Backend, Mask, Simd, write_front};
use crate::size::Size;

/// How much there is to see of one game.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Shape {
    /// The board's dimensions.
    pub size: Size,
    /// The number of actions.
    pub actions: usize,
    /// The names of the game's own numbers: `max_tile`, and `streak` under a combo, for 2048;
    /// `moves_left` for match-3.
    pub extras: &'static [&'static str],
}

/// A column for each of [`Shape::extras`]. Any others are empty.
pub type Extras<'a> = [&'a mut [i64]; 2];

/// The caller's arrays for what can be seen of some games, one game after another.
pub struct View<'a> {
    /// The boards.
    pub observations: Observations<'a>,
    /// For each action, 1 if it is legal and 0 if not.
    pub action_masks: &'a mut [u8],
    /// The episodes' scores.
    pub scores: &'a mut [i64],
    /// A column for each of [`Shape::extras`]. Any others are empty.
    pub extras: Extras<'a>,
    /// Whether the last step was an illegal move.
    pub illegal: &'a mut [bool],
}

/// Where a batch's step writes: one entry per game.
pub struct Outputs<'a> {
    /// The moves' rewards.
    pub rewards: &'a mut [f32],
    /// The games that are over.
    pub terminated: &'a mut [bool],
    /// The episodes that a limit ended.
    pub truncated: &'a mut [bool],
    /// The games after the step.
    pub view: View<'a>,
    /// The games after their moves, before [`SameStep`](super::Autoreset::SameStep) restarts any.
    pub final_view: Option<View<'a>>,
}

/// Cuts views to size, and fills them.
pub struct ViewWriter<'g, G> {
    game: &'g G,
    shape: Shape,
    form: Form,
    backend: Backend,
    /// A block's cells, on their way to another encoding.
    staging: Vec<u8>,
}

impl<'g, G: Game> ViewWriter<'g, G> {
    #[inline(always)]
    pub fn new(game: &'g G, backend: Backend) -> Self {
        Self {
            game,
            shape: game.shape(),
            form: game.presentation().obs,
            backend,
            staging: Vec::new(),
        }
    }

    /// Whether `view` has room for exactly this many games.
    #[inline(always)]
    pub fn fits(&self, view: &View, games: usize) -> bool {
        let wanted = |extra| {
            if extra < self.shape.extras.len() {
                games
            } else {
                0
            }
        };
        view.observations
            .fits(self.form, games * self.shape.size.cells())
            && view.action_masks.len() == games * self.shape.actions
            && [view.scores.len(), view.illegal.len()] == [games; 2]
            && (0..2).all(|extra| view.extras[extra].len() == wanted(extra))
    }

    /// Splits the first `games` off `view`.
    #[inline(always)]
    pub fn take<'a>(&self, view: &mut View<'a>, games: usize) -> View<'a> {
        let [first, second] = &mut view.extras;
        View {
            observations: view
                .observations
                .take(self.form, games * self.shape.size.cells()),
            action_masks: take_front(&mut view.action_masks, games * self.shape.actions),
            scores: take_front(&mut view.scores, games),
            extras: [take_up_to(first, games), take_up_to(second, games)],
            illegal: take_front(&mut view.illegal, games),
        }
    }

    #[inline(always)]
    pub fn take_outputs<'a>(&self, outputs: &mut Outputs<'a>, games: usize) -> Outputs<'a> {
        Outputs {
            rewards: take_front(&mut outputs.rewards, games),
            terminated: take_front(&mut outputs.terminated, games),
            truncated: take_front(&mut outputs.truncated, games),
            view: self.take(&mut outputs.view, games),
            final_view: outputs
                .final_view
                .as_mut()
                .map(|view| self.take(view, games)),
        }
    }

    /// Writes out the block's lanes as the games from `first` on, as many as `view` has room for.
    /// It may spoil the games that follow, so blocks are written in order.
    #[inline(always)]
    pub fn write<S: Simd<L>, const L: usize>(
        &mut self,
        simd: S,
        block: &Block<G, L>,
        view: &mut View,
        first: usize,
    ) {
        let Shape { size, actions, .. } = self.shape;
        let [one, other] = &mut view.extras;
        let extras = [one, other].map(|column| column.get_mut(first..).unwrap_or_default());
        self.game.write_extras(simd, block, extras);
        let cells = match &mut view.observations {
            Observations::Cells(cells) => &mut cells[first * size.cells()..],
            _ => {
                self.staging
                    .resize((view.scores.len() - first).min(L) * size.cells(), 0);
                &mut self.staging
            }
        };
        self.game.write_cells(simd, &block.boards, cells);
        if !matches!(view.observations, Observations::Cells(_)) {
            view.observations
                .encode(self.form, self.backend, size, &self.staging, first);
        }
        self.game.write_masks(
            simd,
            &block.boards,
            &mut view.action_masks[first * actions..],
        );
        write_front(&mut view.scores[first..], &block.scores);
        write_front(
            &mut view.illegal[first..],
            &simd.mask(block.illegal).flags(),
        );
    }

    /// [`Self::write`], as a function of its own.
    #[inline(always)]
    pub fn write_out_of_line<S: Simd<L>, const L: usize>(
        &mut self,
        simd: S,
        block: &Block<G, L>,
        view: &mut View,
        first: usize,
    ) {
        simd.out_of_line(
            #[inline(always)]
            || self.write(simd, block, view, first),
        );
    }
}

#[inline(always)]
fn take_up_to<'a, T>(items: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    take_front(items, count.min(items.len()))
}

/// Arrays for a batch's steps, for callers that have none of their own.
/// The fields are those of [`Outputs`] and [`View`].
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Buffers {
    pub rewards: Vec<f32>,
    pub terminated: Vec<bool>,
    pub truncated: Vec<bool>,
    /// As [`Observations::Cells`].
    pub cells: Vec<u8>,
    pub action_masks: Vec<u8>,
    pub scores: Vec<i64>,
    pub extras: [Vec<i64>; 2],
    pub illegal: Vec<bool>,
}

impl Buffers {
    /// Sized for `envs`, and showing its games.
    pub fn new<G: Game>(envs: &VecEnv<G>) -> Self {
        let (games, shape) = (envs.num_envs(), envs.shape());
        let mut buffers = Self {
            rewards: vec![0.0; games],
            terminated: vec![false; games],
            truncated: vec![false; games],
            cells: vec![0; games * shape.size.cells()],
            action_masks: vec![0; games * shape.actions],
            scores: vec![0; games],
            extras: [0, 1].map(|extra| vec![0; if extra < shape.extras.len() { games } else { 0 }]),
            illegal: vec![false; games],
        };
        envs.observe(buffers.outputs().view);
        buffers
    }

    /// These arrays as a step's outputs, with no final view.
    pub fn outputs(&mut self) -> Outputs<'_> {
        Outputs {
            rewards: &mut self.rewards,
            terminated: &mut self.terminated,
            truncated: &mut self.truncated,
            view: View {
                observations: Observations::Cells(&mut self.cells),
                action_masks: &mut self.action_masks,
                scores: &mut self.scores,
                extras: self.extras.each_mut().map(Vec::as_mut_slice),
                illegal: &mut self.illegal,
            },
            final_view: None,
        }
    }
}
