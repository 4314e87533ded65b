//! Many games, stepped a block at a time.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::blocks::AnyBlocks;
use super::single::Change;
use super::step::BatchStep;
use super::view::ViewWriter;
use super::workers::Workers;
use super::{
    Curriculum, Env, Form, Game, IllegalMove, Outputs, Progress, Referee, Reset, Shape,
    StartBoards, View,
};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::memory;
use crate::rng::{Purpose, Stream, entropy, game_seed, game_seeds};
use crate::simd::{Backend, Simd, dispatch, first_lanes, lanes_of, padded};

pub const MAX_GAMES: usize = 1 << 24;
/// The cells in one job of a thread: enough to hide the cost of fetching it.
const CELLS_PER_JOB: usize = 32_768;

/// When a batch restarts a game whose episode has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Autoreset {
    /// In the next step, which ignores the game's action and pays nothing.
    #[default]
    NextStep,
    /// In the step that ends it.
    SameStep,
    /// Never: stepping it is an error.
    Disabled,
}

/// How a batch runs. Only `autoreset` changes the results.
#[derive(Clone, Copy, Debug, Default)]
pub struct VecSettings {
    /// When finished games restart.
    pub autoreset: Autoreset,
    /// From 1 to 1024. `None` uses threads only where they pay.
    pub threads: Option<usize>,
    /// `None` is [`Backend::selected`].
    pub backend: Option<Backend>,
}

/// A batch of games. Each plays as an [`Env`] with its seed would.
#[derive(Clone)]
pub struct VecEnv<G: Game> {
    pub(crate) referee: Arc<Referee<G>>,
    pub(crate) vec_settings: VecSettings,
    pub(crate) backend: Backend,
    pub(crate) workers: Workers,
    pub(crate) blocks: AnyBlocks<G>,
    games: usize,
}

impl<G: Game> VecEnv<G> {
    pub(super) fn blank(
        referee: Referee<G>,
        games: usize,
        vec_settings: VecSettings,
    ) -> Result<Self> {
        if !(1..=MAX_GAMES).contains(&games) {
            return Err(Error::must_be(
                "num_envs",
                format!("from 1 to {MAX_GAMES}"),
                games,
            ));
        }
        Workers::check(vec_settings.threads)?;
        let backend = vec_settings
            .backend
            .map_or_else(Backend::selected, Ok)?
            .for_games(games);
        let count = games.div_ceil(backend.lanes());
        let threads = vec_settings.threads.map(|threads| threads.min(count));
        Ok(Self {
            backend,
            workers: Workers::new(
                threads,
                games.saturating_mul(referee.game.shape().size.cells()),
            ),
            blocks: AnyBlocks::blank(&referee.game, games, backend.lanes()),
            referee: Arc::new(referee),
            vec_settings,
            games,
        })
    }

    /// From 1 to 2^24 started games, which the operating system seeds as [`Env::new`] says.
    pub fn new(num_envs: usize, settings: G::Settings, vec_settings: VecSettings) -> Result<Self> {
        let mut envs = Self::blank(G::referee(settings)?, num_envs, vec_settings)?;
        envs.seed(entropy());
        envs.blocks.forget_seeds();
        Ok(envs)
    }

    /// The inverse of [`Self::saved`]. Without `tasks`, the games have that of the settings.
    pub(crate) fn restored(
        referee: Referee<G>,
        saved: &[(G::Board, Progress, Stream)],
        tasks: Option<&[G::Task]>,
        vec_settings: VecSettings,
        control: &Control,
    ) -> Result<Self> {
        let mut envs = Self::blank(referee, saved.len(), vec_settings)?;
        if let Some(tasks) = tasks.filter(|tasks| tasks.len() != saved.len()) {
            return Err(Error::must_be("tasks", "one for each game", tasks.len()));
        }
        for (game, (board, progress, sampler)) in saved.iter().enumerate() {
            control.check()?;
            let task = tasks.map_or(envs.referee.game.task(), |tasks| tasks[game]);
            let checked = (envs.referee).under(task, |it| it.check_saved(board, progress));
            checked.map_err(|error| error.within(format!("game {game}")))?;
            envs.blocks.set_task(&envs.referee.game, game, task);
            envs.blocks.place(&envs.referee, game, board, *progress);
            envs.blocks.set_sampler(game, *sampler);
        }
        envs.update_legal_moves(0..envs.block_count());
        Ok(envs)
    }

    /// A game's board, progress and sampling stream.
    pub(crate) fn saved(&self, game: usize) -> (G::Board, Progress, Stream) {
        assert!(game < self.games, "no such game");
        self.blocks.get(&self.referee.game, game)
    }

    fn block_count(&self) -> usize {
        self.games.div_ceil(self.backend.lanes())
    }

    /// The settings it was made with.
    pub fn settings(&self) -> &G::Settings {
        self.referee.game.settings()
    }

    /// Each game's task.
    pub fn tasks(&self) -> impl Iterator<Item = G::Task> + Clone {
        (0..self.games).map(|game| self.task(game))
    }

    pub(crate) fn task(&self, game: usize) -> G::Task {
        self.blocks.task(&self.referee.game, game)
    }

    /// How much there is to see of each game.
    pub fn shape(&self) -> Shape {
        self.referee.game.shape()
    }

    /// The number of games.
    pub fn num_envs(&self) -> usize {
        self.games
    }

    /// The memory that the games' state takes, in bytes.
    pub fn state_bytes(&self) -> u64 {
        self.blocks.bytes(&self.referee.game)
    }

    /// A copy of one game.
    ///
    /// # Panics
    /// If the batch has no such game.
    pub fn game(&self, game: usize) -> Env<G> {
        let (board, progress, _) = self.saved(game);
        let referee = match self.task(game) {
            task if task == self.referee.game.task() => Arc::clone(&self.referee),
            task => Arc::new(self.referee.with_task(task).expect("it was checked")),
        };
        Env {
            change: Change::None,
            ..Env::placed(referee, &board, progress)
        }
    }

    /// Takes back games that [`Self::game`] gave out, each with its index.
    pub(crate) fn set_games(&mut self, envs: &[(usize, Env<G>)]) -> Result<()> {
        let curriculum = |referee: &Referee<G>| referee.curriculum.as_ref().map(Arc::as_ptr);
        let is_ours = |env: &Env<G>| {
            let under_our_task = env.referee.game.with_task(self.referee.game.task());
            under_our_task.is_ok_and(|game| game.settings() == self.settings())
                && curriculum(&env.referee) == curriculum(&self.referee)
        };
        if !envs.iter().all(|(_, env)| is_ours(env)) {
            return Err(Error::Invalid(
                "a game in a batch cannot have settings of its own, beyond those of reset".into(),
            ));
        }
        for (game, env) in envs {
            (self.blocks).set_task(&self.referee.game, *game, env.referee.game.task());
            self.blocks
                .place(&self.referee, *game, &env.board(), env.block.progress(0));
            if let Change::Seeded(seed) = env.change {
                self.blocks
                    .set_sampler(*game, Stream::new(seed, Purpose::SampledActions, 0));
            }
        }
        self.update_legal_moves(0..self.block_count());
        Ok(())
    }

    /// Refuses a batch like this one of so many `games`, unless memory holds them and the outputs
    /// of two steps: a loop keeps one step's during the next.
    pub(crate) fn check_room_for(&self, games: usize) -> Result<()> {
        /// A reward, a score, the game's own numbers and the flags.
        const NUMBER_BYTES: usize = 32;
        let (shape, presentation) = (self.shape(), self.referee.game.presentation());
        let item_bytes = match presentation.obs {
            _ if presentation.float32 => size_of::<f32>(),
            Form::Powers { .. } => size_of::<i64>(),
            Form::Bytes { .. } | Form::OneHot { .. } => size_of::<u8>(),
        };
        let view_bytes = presentation.obs.planes() * shape.size.cells() * item_bytes
            + shape.actions * (1 + usize::from(presentation.mask_in_obs))
            + NUMBER_BYTES;
        let views = 2 * (1 + usize::from(self.vec_settings.autoreset == Autoreset::SameStep));
        let state_bytes = self.state_bytes() / (self.block_count() * self.backend.lanes()) as u64;
        let bytes = games as u64 * (state_bytes + (views * view_bytes) as u64);
        memory::check_room(format_args!("num_envs={games} with these settings"), bytes)
    }

    /// The episodes' scores.
    pub fn scores(&self) -> impl Iterator<Item = i64> {
        (0..self.games).map(|game| self.blocks.score(game))
    }

    /// For each game, whether its episode began from a position of the curriculum.
    pub fn is_from_start_board(&self) -> impl Iterator<Item = bool> {
        (0..self.games).map(|game| self.blocks.is_from_start_board(game))
    }

    /// For each game, the index of the curriculum's position that its episode began from.
    pub(crate) fn start_board_indices(&self) -> impl Iterator<Item = Option<u32>> {
        (0..self.games).map(|game| self.blocks.start_board_index(game))
    }

    /// Sets or clears the positions that later episodes may start from.
    pub fn set_start_boards(&mut self, curriculum: Option<Curriculum<G::Board>>) -> Result<()> {
        self.set_curriculum(curriculum.map(Into::into))
    }

    pub(crate) fn set_curriculum(
        &mut self,
        curriculum: Option<StartBoards<G::Board>>,
    ) -> Result<()> {
        let referee = self.referee.with_curriculum(curriculum)?;
        for (game, task) in self.tasks().enumerate() {
            let checked = referee.under(task, |_| Ok(()));
            checked.map_err(|error| error.within(format!("game {game}")))?;
        }
        self.referee = Arc::new(referee);
        Ok(())
    }

    /// Restarts every game, with the seeds of [`game_seeds`].
    pub fn seed(&mut self, seed: u64) {
        self.reset_unchecked((0..self.games).zip(game_seeds(seed).map(Reset::seeded)));
    }

    /// Restarts the games with these indices, each in its own way; or, on an error, none.
    pub fn reset<'a>(
        &mut self,
        resets: impl Iterator<Item = (usize, Reset<'a, G::Board>)> + Clone,
    ) -> Result<()>
    where
        G::Board: 'a,
    {
        self.reset_to(resets.map(|(game, reset)| (game, None, reset)))
    }

    /// As [`Self::reset`]. A game that is given a task plays as one that was made with it from then
    /// on, and the others keep theirs.
    pub fn reset_to<'a>(
        &mut self,
        resets: impl Iterator<Item = (usize, Option<G::Task>, Reset<'a, G::Board>)> + Clone,
    ) -> Result<()>
    where
        G::Board: 'a,
    {
        for (game, task, reset) in resets.clone() {
            if game >= self.games {
                return Err(Error::must_be(
                    "a game's index",
                    format!("below {}", self.games),
                    game,
                ));
            }
            let task = task.unwrap_or_else(|| self.task(game));
            let checked = self.referee.under(task, |it| it.check_reset(&reset));
            checked.map_err(|error| error.within(format!("game {game}")))?;
        }
        for (game, task, _) in resets.clone() {
            if let Some(task) = task {
                self.blocks.set_task(&self.referee.game, game, task);
            }
        }
        self.reset_unchecked(resets.map(|(game, _, reset)| (game, reset)));
        Ok(())
    }

    fn reset_unchecked<'a>(&mut self, resets: impl Iterator<Item = (usize, Reset<'a, G::Board>)>)
    where
        G::Board: 'a,
    {
        // One seed from the operating system serves all the games that have none yet.
        let (mut touched, mut drawn) = (Vec::new(), None);
        for (game, mut reset) in resets {
            if reset.seed.is_none() && self.blocks.is_unseeded(game) {
                reset.seed = Some(game_seed(*drawn.get_or_insert_with(entropy), game as u64));
            }
            let index = self.blocks.reset(&self.referee, game, &reset);
            if touched.last() != Some(&index) {
                touched.push(index);
            }
        }
        self.update_legal_moves(touched);
    }

    fn update_legal_moves(&mut self, indices: impl IntoIterator<Item = usize>) {
        for index in indices {
            self.update_block(index);
        }
    }

    fn update_block(&mut self, index: usize) {
        dispatch!(self.backend, simd => {
            let boards = &mut self.blocks.on_mut(simd).games[index].boards;
            self.referee.game.update_legal_moves(simd, boards);
        });
    }

    /// Writes the games' state into `view`.
    ///
    /// # Panics
    /// If `view` is not sized for this batch.
    pub fn observe(&self, mut view: View<'_>) {
        let mut writer = ViewWriter::new(&self.referee.game, self.backend);
        assert!(
            writer.fits(&view, self.games),
            "the view must hold every game"
        );
        dispatch!(self.backend, simd => {
            for (index, block) in self.blocks.on(simd).games.iter().enumerate() {
                writer.write_out_of_line(simd, block, &mut view, index * self.backend.lanes());
            }
        });
    }

    /// Each game's cells, one game after another.
    pub(crate) fn cells(&self) -> Vec<u8> {
        let each = self.shape().size.cells();
        let mut cells = vec![0; self.games * each];
        dispatch!(self.backend, simd => {
            for (index, block) in self.blocks.on(simd).games.iter().enumerate() {
                let first = index * self.backend.lanes() * each;
                self.referee.game.write_cells(simd, &block.boards, &mut cells[first..]);
            }
        });
        cells
    }

    /// Writes, for each game and action, 1 if it is legal and 0 if not.
    ///
    /// # Panics
    /// If `masks` is not sized for this batch.
    pub fn action_masks(&self, masks: &mut [u8]) {
        let actions = self.shape().actions;
        assert_eq!(
            masks.len(),
            self.games * actions,
            "the masks must hold every game"
        );
        dispatch!(self.backend, simd => {
            let chunks = masks.chunks_mut(self.backend.lanes() * actions);
            for (block, masks) in self.blocks.on(simd).games.iter().zip(chunks) {
                self.referee.game.write_masks(simd, &block.boards, masks);
            }
        });
    }

    /// A uniformly random legal action for each game, or the default one where none is legal.
    /// The draws leave the games' own streams alone.
    pub fn sample_actions(&mut self) -> Vec<G::Action> {
        let mut actions = Vec::with_capacity(self.block_count() * self.backend.lanes());
        dispatch!(self.backend, simd => {
            let blocks = self.blocks.on_mut(simd);
            for (block, sampler) in blocks.games.iter().zip(&mut blocks.samplers) {
                let draws = sampler.draw(simd);
                actions.extend_from_slice(&self.referee.game.sample(simd, &block.boards, draws));
            }
        });
        actions.truncate(self.games);
        actions
    }

    /// Plays one move in each game; or, on an error, in none.
    ///
    /// # Panics
    /// If `outputs` is not sized for this batch.
    pub fn step(&mut self, actions: &[G::Action], outputs: Outputs<'_>) -> Result<()> {
        self.check_step(actions)?;
        let writer = ViewWriter::new(&self.referee.game, self.backend);
        let lengths = [
            outputs.rewards.len(),
            outputs.terminated.len(),
            outputs.truncated.len(),
        ];
        let mut views = std::iter::once(&outputs.view).chain(&outputs.final_view);
        assert!(
            lengths == [self.games; 3] && views.all(|view| writer.fits(view, self.games)),
            "the outputs must hold every game"
        );
        dispatch!(self.backend, simd => self.step_on(simd, actions, outputs));
        Ok(())
    }

    /// Shares the blocks among the threads.
    #[inline(always)]
    fn step_on<S: Simd<L>, const L: usize>(
        &mut self,
        simd: S,
        actions: &[G::Action],
        mut outputs: Outputs<'_>,
    ) {
        let (referee, backend) = (&*self.referee, self.backend);
        let (autoreset, blocks) = (
            self.vec_settings.autoreset,
            &mut self.blocks.on_mut(simd).games,
        );
        let work = |(blocks, actions, outputs)| {
            let writer = ViewWriter::new(&referee.game, backend);
            let step = BatchStep {
                referee,
                autoreset,
                writer,
            };
            simd.out_of_line(
                #[inline(always)]
                || step.run(simd, blocks, actions, outputs),
            );
        };
        if self.workers.threads() == 1 {
            return work((blocks, actions, outputs));
        }
        let blocks_per_job = (blocks.len() / self.workers.threads())
            .min(CELLS_PER_JOB.div_ceil(L * referee.game.shape().size.cells()));
        let writer = ViewWriter::new(&referee.game, backend);
        let jobs = (blocks
            .chunks_mut(blocks_per_job)
            .zip(actions.chunks(blocks_per_job * L)))
        .map(|(blocks, actions)| {
            (
                blocks,
                actions,
                writer.take_outputs(&mut outputs, actions.len()),
            )
        });
        self.workers.run(jobs, work);
    }

    pub(super) fn check_step(&self, actions: &[G::Action]) -> Result<()> {
        if actions.len() != self.games {
            let allowed = format!("one for each of the {} games", self.games);
            return Err(Error::must_be("actions", allowed, actions.len()));
        }
        self.referee.check_actions(actions)?;
        let disabled = self.vec_settings.autoreset == Autoreset::Disabled;
        if !disabled && self.referee.limits.illegal != IllegalMove::Raise {
            return Ok(());
        }
        dispatch!(self.backend, simd => {
            let (blocks, lanes) = (&self.blocks.on(simd).games, self.backend.lanes());
            for (index, (block, actions)) in blocks.iter().zip(actions.chunks(lanes)).enumerate() {
                let game = |lane| Some(index * lanes + lane);
                if disabled && let Some(lane) = lanes_of(block.done & first_lanes(actions.len())).next() {
                    return Err(Error::ResetNeeded { game: game(lane) });
                }
                if let Some(lane) = lanes_of(self.referee.refused(simd, block, &padded(actions))).next() {
                    return Err(Error::IllegalMove { game: game(lane), action: actions[lane].to_string() });
                }
            }
            Ok(())
        })
    }
}
