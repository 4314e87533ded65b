//! How episodes start and end, for one game and for many alike.

use std::sync::Arc;

use super::block::MAX_SAVED_SCORE;
use super::{Block, Game, IllegalMove, Limits, Progress, Real, StartBoards};
use crate::error::{Error, Result};
use crate::rng::{Purpose, Stream};
use crate::simd::{Mask, Simd};

/// The largest score to start from. Doubles, and so JSON readers, hold it exactly.
pub const MAX_START_SCORE: i64 = 1 << 53;

/// How to start an episode. The default is the last seed's next episode.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reset<'a, Board> {
    /// Starts the first episode of this seed.
    pub seed: Option<u64>,
    /// A position to start from, in place of a new deal.
    pub board: Option<&'a Board>,
    /// The score to start with.
    pub score: i64,
}

impl<Board> Default for Reset<'_, Board> {
    fn default() -> Self {
        Self {
            seed: None,
            board: None,
            score: 0,
        }
    }
}

impl<'a, Board> Reset<'a, Board> {
    /// The same, from a position if one is given.
    pub fn on(self, board: impl Into<Option<&'a Board>>) -> Self {
        Self {
            board: board.into(),
            ..self
        }
    }

    /// The first episode of `seed`.
    pub fn seeded(seed: u64) -> Self {
        Self {
            seed: Some(seed),
            ..Self::default()
        }
    }
}

/// What a step gave each lane.
pub struct Verdict<R, M, const L: usize> {
    pub rewards: [R; L],
    pub terminated: M,
    pub truncated: M,
}

#[derive(Clone)]
pub struct Referee<G: Game> {
    pub game: G,
    pub limits: Limits,
    pub curriculum: Option<Arc<StartBoards<G::Board>>>,
}

impl<G: Game> Referee<G> {
    pub fn new(game: G, limits: Limits) -> Result<Self> {
        limits.check()?;
        Ok(Self {
            game,
            limits,
            curriculum: None,
        })
    }

    /// Refuses the first of these boards that an episode may not start from, by its index.
    pub fn check_starts(&self, name: &str, boards: &[G::Board]) -> Result<()> {
        boards.iter().enumerate().try_for_each(|(index, board)| {
            let checked = self.game.check_start(board);
            checked.map_err(|error| error.within(format!("{name}[{index}]")))
        })
    }

    pub fn with_curriculum(&self, curriculum: Option<StartBoards<G::Board>>) -> Result<Self> {
        let curriculum = curriculum.map(|it| it.prepared(G::furthest)).transpose()?;
        self.check_starts("boards", curriculum.as_ref().map_or(&[], |it| &it.boards))?;
        Ok(Self {
            game: self.game.clone(),
            limits: self.limits,
            curriculum: curriculum.map(Arc::new),
        })
    }

    /// The referee of a game that was made with this task.
    pub fn with_task(&self, task: G::Task) -> Result<Self> {
        let game = self.game.with_task(task)?;
        if let Some(curriculum) = &self.curriculum {
            let index = curriculum.furthest;
            let checked = game.check_start(&curriculum.boards[index]);
            checked.map_err(|error| error.within(format!("start board {index}")))?;
        }
        Ok(Self {
            game,
            limits: self.limits,
            curriculum: self.curriculum.clone(),
        })
    }

    /// Has the referee of this task `check` something.
    #[inline]
    pub fn under(&self, task: G::Task, check: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        match task == self.game.task() {
            true => check(self),
            false => check(&self.with_task(task)?),
        }
    }

    pub fn check_reset(&self, reset: &Reset<G::Board>) -> Result<()> {
        if !(0..=MAX_START_SCORE).contains(&reset.score) {
            return Err(Error::must_be("score", "from 0 to 2**53", reset.score));
        }
        reset
            .board
            .map_or(Ok(()), |board| self.game.check_start(board))
    }

    /// Starts an episode in `lane`. Its legal moves are then stale.
    #[inline(always)]
    pub fn reset<const L: usize>(
        &self,
        block: &mut Block<G, L>,
        lane: usize,
        reset: &Reset<G::Board>,
    ) {
        let (seed, episode) = match reset.seed {
            Some(seed) => (seed, 0),
            None => (block.seeds[lane], block.episodes[lane].wrapping_add(1)),
        };
        let mut stream = Stream::new(seed, Purpose::Episode, episode);
        let picked = match (&self.curriculum, reset.board) {
            (Some(curriculum), None) => (curriculum.pick(seed, episode))
                .map(|index| (index, &curriculum.boards[index as usize])),
            _ => None,
        };
        let (start_board_index, start_board) = picked.unzip();
        match reset.board.or(start_board) {
            Some(board) => self.game.place(&mut block.boards, lane, board),
            None => self.game.deal(&mut block.boards, lane, &mut stream),
        }
        let progress = Progress {
            score: reset.score,
            moves: 0,
            illegal_run: 0,
            steps_left: self.limits.max_episode_steps.unwrap_or(0),
            done: false,
            illegal: false,
            from_start_board: start_board.is_some(),
            start_board_index,
            seed,
            episode,
            stream,
        };
        block.set_progress(lane, progress);
    }

    /// Refuses a saved game that play could not have left.
    pub fn check_saved(&self, board: &G::Board, progress: &Progress) -> Result<()> {
        if !(0..=MAX_SAVED_SCORE).contains(&progress.score) {
            return Err(Error::must_be("score", "from 0 to 2**62", progress.score));
        }
        self.game.check_fits(board)?;
        if !progress.done {
            self.game.check_playable(board)?;
            if let Some(limit) = self.limits.max_illegal
                && progress.illegal_run >= limit
            {
                let allowed = format!("below {limit} in a running game");
                return Err(Error::must_be("illegal_run", allowed, progress.illegal_run));
            }
            if let Some(limit) = self.limits.max_episode_steps
                && !(1..=limit).contains(&progress.steps_left)
            {
                let allowed = format!("from 1 to {limit} in a running game");
                return Err(Error::must_be("steps_left", allowed, progress.steps_left));
            }
            if let Some(limit) = self.limits.max_moves
                && progress.moves >= limit.into()
            {
                let allowed = format!("below {limit} in a running game");
                return Err(Error::must_be("moves", allowed, progress.moves));
            }
        }
        Ok(())
    }

    /// Puts a game into `lane`. Its legal moves are then stale.
    pub fn place<const L: usize>(
        &self,
        block: &mut Block<G, L>,
        lane: usize,
        board: &G::Board,
        progress: Progress,
    ) {
        self.game.place(&mut block.boards, lane, board);
        block.set_progress(lane, progress);
    }

    /// Refuses an action that the game does not have.
    #[inline(always)]
    pub fn check_actions(&self, actions: &[G::Action]) -> Result<()> {
        let count = self.game.shape().actions;
        // For an enum of actions, the compiler sees that none can be out of range.
        match actions.iter().find(|&&action| action.into() >= count) {
            Some(action) => Err(Error::must_be(
                "an action",
                format!("below {count}"),
                action,
            )),
            None => Ok(()),
        }
    }

    /// The lanes whose action must fail the step.
    #[inline(always)]
    pub fn refused<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        block: &Block<G, L>,
        actions: &[G::Action; L],
    ) -> u64 {
        if self.limits.illegal != IllegalMove::Raise {
            return 0;
        }
        (!self.game.allows(simd, &block.boards, actions)).bits() & !block.done
    }

    /// Steps the lanes in `playing`, and updates the legal moves of all.
    #[inline(always)]
    pub fn step<R: Real, S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        block: &mut Block<G, L>,
        actions: &[G::Action; L],
        playing: u64,
    ) -> Verdict<R, S::Mask, L> {
        let playing = simd.mask(playing);
        let moving = playing & self.game.allows(simd, &block.boards, actions);
        let illegal = playing & !moving;
        let (over, mut rewards) = self.game.play(simd, block, actions, moving);

        block.moves.increment(simd, moving);
        if self.limits.illegal_reward != 0.0 {
            let was_illegal = std::hint::black_box(illegal.flags());
            let penalty = R::nearest(self.limits.illegal_reward);
            for lane in 0..L {
                rewards[lane] = if was_illegal[lane] {
                    penalty
                } else {
                    rewards[lane]
                };
            }
        }

        let mut terminated = playing & over;
        if self.limits.illegal == IllegalMove::Terminate {
            terminated = terminated | illegal;
        }
        let truncated = playing & self.spend_limits(simd, block, playing, illegal);
        block.done |= (terminated | truncated).bits();
        block.illegal = illegal.bits();
        Verdict {
            rewards,
            terminated,
            truncated,
        }
    }

    /// Counts a step against the limits, and gives the lanes that reach one.
    #[inline(always)]
    fn spend_limits<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        block: &mut Block<G, L>,
        playing: S::Mask,
        illegal: S::Mask,
    ) -> S::Mask {
        let mut reached = 0;
        if let Some(limit) = self.limits.max_illegal {
            block.illegal_runs.keep(simd, illegal);
            block.illegal_runs.increment(simd, illegal);
            reached |= block.illegal_runs.at(simd, limit.into());
        }
        if self.limits.max_episode_steps.is_some() {
            block.steps.increment(simd, playing);
            reached |= block.steps.at(simd, 0);
        }
        if let Some(limit) = self.limits.max_moves {
            reached |= block.moves.at(simd, limit.into());
        }
        simd.mask(reached)
    }
}
