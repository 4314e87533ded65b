//! One game.

use std::sync::Arc;

use super::block::UNSEEDED;
use super::view::ViewWriter;
use super::{
    Block, Curriculum, Game, Observations, Outcome, Progress, Recording, Referee, Reset, Shape,
    StartBoards, View,
};
use crate::error::{Error, Result};
use crate::rng::{Purpose, Stream, entropy};
use crate::simd::{Backend, Scalar, bit};

/// One game and its episodes. A clone continues identically, random stream included.
#[derive(Clone)]
pub struct Env<G: Game> {
    pub(crate) referee: Arc<Referee<G>>,
    pub(crate) block: Box<Block<G, 1>>,
    pub(crate) recording: Option<Box<Recording<G>>>,
    pub(super) change: Change,
}

/// What has happened to a game since a batch gave it out, which tells the batch what to take back.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    None,
    Changed,
    /// It was also reset with this seed.
    Seeded(u64),
}

/// What a step gave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The move's reward.
    pub reward: f64,
    /// The game is over.
    pub terminated: bool,
    /// A limit ended the episode.
    pub truncated: bool,
    /// The move changed nothing.
    pub illegal: bool,
}

impl<G: Game> Env<G> {
    fn blank(referee: Arc<Referee<G>>) -> Self {
        Self {
            block: Box::new(Block::blank(&referee.game)),
            referee,
            recording: None,
            change: Change::Changed,
        }
    }

    /// A started game. The operating system seeds it, and again at its first reset.
    pub fn new(settings: G::Settings) -> Result<Self> {
        let mut env = Self::blank(Arc::new(G::referee(settings)?));
        env.reset(Reset::seeded(entropy()))?;
        env.block.episodes[0] = UNSEEDED;
        Ok(env)
    }

    pub(crate) fn restored(
        referee: Arc<Referee<G>>,
        board: &G::Board,
        progress: Progress,
    ) -> Result<Self> {
        referee.check_saved(board, &progress)?;
        Ok(Self::placed(referee, board, progress))
    }

    pub(super) fn placed(referee: Arc<Referee<G>>, board: &G::Board, progress: Progress) -> Self {
        let mut env = Self::blank(referee);
        env.referee.place(&mut env.block, 0, board, progress);
        env.referee
            .game
            .update_legal_moves(Scalar, &mut env.block.boards);
        env
    }

    /// The settings in force.
    pub fn settings(&self) -> &G::Settings {
        self.referee.game.settings()
    }

    /// How much there is to see of it.
    pub fn shape(&self) -> Shape {
        self.referee.game.shape()
    }

    /// Starts an episode.
    pub fn reset(&mut self, mut reset: Reset<G::Board>) -> Result<()> {
        self.referee.check_reset(&reset)?;
        if self.block.is_unseeded(0) {
            reset.seed.get_or_insert_with(entropy);
        }
        self.note_change(reset.seed);
        self.referee.reset(&mut self.block, 0, &reset);
        self.referee
            .game
            .update_legal_moves(Scalar, &mut self.block.boards);
        if self.recording.is_some() {
            self.start_recording();
        }
        Ok(())
    }

    /// Starts an episode, and plays as a game that was made with this task from then on.
    pub fn reset_to(&mut self, task: G::Task, reset: Reset<G::Board>) -> Result<()> {
        if task != self.referee.game.task() {
            let referee = self.referee.with_task(task)?;
            referee.check_reset(&reset)?;
            self.referee = Arc::new(referee);
        }
        self.reset(reset)
    }

    /// Plays one move. Fails once the episode has ended.
    pub fn step(&mut self, action: G::Action) -> Result<Step> {
        self.check_step(action)?;
        Ok(self.make_step(action, None))
    }

    #[inline]
    pub(super) fn check_step(&self, action: G::Action) -> Result<()> {
        if self.done() {
            return Err(Error::ResetNeeded { game: None });
        }
        self.referee.check_actions(&[action])?;
        if self.referee.refused(Scalar, &self.block, &[action]) != 0 {
            return Err(Error::IllegalMove {
                game: None,
                action: action.to_string(),
            });
        }
        Ok(())
    }

    pub(super) fn make_step(&mut self, action: G::Action, chosen: Option<Outcome>) -> Step {
        self.note_change(None);
        if self.recording.is_some() {
            self.record_step(action, chosen);
        }
        if let Some(outcome) = chosen {
            self.referee.game.choose(&mut self.block.boards, 0, outcome);
        }
        let verdict = self.referee.step(Scalar, &mut self.block, &[action], 1);
        Step {
            reward: verdict.rewards[0],
            terminated: verdict.terminated,
            truncated: verdict.truncated,
            illegal: bit(self.block.illegal, 0),
        }
    }

    /// The same position with a new random stream, so that a search cannot see what is coming.
    /// Its recording, if it has one, starts here.
    pub fn reseeded(&self, seed: u64) -> Self {
        let mut env = Self {
            referee: Arc::clone(&self.referee),
            block: self.block.clone(),
            recording: None,
            change: Change::Changed,
        };
        let stream = Stream::new(seed, Purpose::Clone, 0);
        env.block.set_progress(
            0,
            Progress {
                seed,
                episode: 0,
                stream,
                ..self.block.progress(0)
            },
        );
        if self.recording.is_some() {
            env.start_recording();
        }
        env
    }

    /// Sets or clears the positions that later episodes may start from.
    pub fn set_start_boards(&mut self, curriculum: Option<Curriculum<G::Board>>) -> Result<()> {
        self.set_curriculum(curriculum.map(Into::into))
    }

    pub(crate) fn set_curriculum(
        &mut self,
        curriculum: Option<StartBoards<G::Board>>,
    ) -> Result<()> {
        self.referee = Arc::new(self.referee.with_curriculum(curriculum)?);
        self.note_change(None);
        Ok(())
    }

    fn note_change(&mut self, seed: Option<u64>) {
        match seed {
            Some(seed) => self.change = Change::Seeded(seed),
            None if self.change == Change::None => self.change = Change::Changed,
            None => {}
        }
    }

    /// False for a copy from a batch that has not been stepped or reset since.
    pub(crate) fn has_changed(&self) -> bool {
        self.change != Change::None
    }

    /// Writes the game's state into `view`.
    ///
    /// # Panics
    /// If `view` is not sized for one game.
    #[inline]
    pub fn observe(&self, mut view: View<'_>) {
        let backend = match view.observations {
            Observations::Cells(_) => Backend::portable(),
            _ => Backend::selected().unwrap_or_else(|_| Backend::portable()),
        };
        let mut writer = ViewWriter::new(&self.referee.game, backend);
        assert!(writer.fits(&view, 1), "the view must hold one game");
        writer.write(Scalar, &self.block, &mut view, 0);
    }

    /// Writes 1 for each legal action, and 0 for the others.
    ///
    /// # Panics
    /// If `mask` is not as long as there are actions.
    pub fn action_mask(&self, mask: &mut [u8]) {
        assert_eq!(
            mask.len(),
            self.shape().actions,
            "the mask must hold every action"
        );
        self.referee
            .game
            .write_masks(Scalar, &self.block.boards, mask);
    }

    /// The position.
    pub fn board(&self) -> G::Board {
        self.referee.game.board(&self.block.boards, 0)
    }

    /// Whether `action` is legal.
    pub fn is_legal(&self, action: G::Action) -> bool {
        let allows = || {
            self.referee
                .game
                .allows(Scalar, &self.block.boards, &[action])
        };
        action.into() < self.shape().actions && allows()
    }

    /// The episode's score.
    pub fn score(&self) -> i64 {
        self.block.scores[0]
    }

    /// The legal moves made in this episode.
    pub fn moves(&self) -> u64 {
        self.block.moves.get(0)
    }

    /// Whether the episode has terminated or been truncated.
    pub fn done(&self) -> bool {
        bit(self.block.done, 0)
    }

    /// Whether the episode began from a position of the curriculum.
    pub fn is_from_start_board(&self) -> bool {
        bit(self.block.from_start_board, 0)
    }
}
