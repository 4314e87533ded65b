//! An episode kept as its start and its actions. The random stream gives the rest, apart
//! from outcomes that were chosen.

use std::sync::Arc;

use super::{Env, Game, Outcome, Progress};
use crate::control::Control;
use crate::error::Result;
use crate::rng::Stream;

/// Undo plays the episode again from a checkpoint, and there is one after this many legal moves.
const MOVES_PER_CHECKPOINT: u64 = 256;

#[derive(Clone)]
pub struct Recording<G: Game> {
    pub board: G::Board,
    pub progress: Progress,
    /// Of every step, illegal ones included.
    pub actions: Vec<G::Action>,
    /// Of the steps up to the last whose outcome was chosen.
    pub chosen: Vec<Option<Outcome>>,
    /// The board and the stream before the last step, for views that animate it.
    pub previous: Option<(G::Board, Stream)>,
    /// The game right after some of its legal moves, with the number of steps that led there.
    pub checkpoints: Vec<(usize, G::Board, Progress)>,
}

impl<G: Game> Recording<G> {
    /// Each step's action, with its outcome if that was chosen.
    pub fn steps(&self) -> impl Iterator<Item = (G::Action, Option<Outcome>)> {
        let chosen = self.chosen.iter().copied().chain(std::iter::repeat(None));
        self.actions.iter().copied().zip(chosen)
    }
}

impl<G: Game> Env<G> {
    /// Records this episode from here on, if it does not yet, and later ones from their start.
    pub fn record(&mut self) {
        if self.recording.is_none() {
            self.start_recording();
        }
    }

    pub(super) fn start_recording(&mut self) {
        self.recording = Some(Box::new(Recording {
            board: self.board(),
            progress: self.block.progress(0),
            actions: Vec::new(),
            chosen: Vec::new(),
            previous: None,
            checkpoints: Vec::new(),
        }));
    }

    /// Notes a step that is about to be made.
    pub(super) fn record_step(&mut self, action: G::Action, chosen: Option<Outcome>) {
        let (board, progress) = (self.board(), self.block.progress(0));
        let Some(recording) = &mut self.recording else {
            return;
        };
        if progress.moves.is_multiple_of(MOVES_PER_CHECKPOINT) && !progress.illegal {
            (recording.checkpoints).push((recording.actions.len(), board.clone(), progress));
        }
        if chosen.is_some() {
            recording.chosen.resize(recording.actions.len(), None);
            recording.chosen.push(chosen);
        }
        recording.actions.push(action);
        recording.previous = Some((board, progress.stream));
    }

    /// The actions recorded in this episode, illegal ones included.
    pub fn recorded_actions(&self) -> &[G::Action] {
        self.recording
            .as_ref()
            .map_or(&[], |recording| &recording.actions)
    }

    /// The game as it was after this many of the recorded steps.
    pub(super) fn rewound(&self, steps: usize, control: &Control) -> Result<Self> {
        let Some(recording) = &self.recording else {
            return Ok(self.clone());
        };
        let mut env = Self::restored(
            Arc::clone(&self.referee),
            &recording.board,
            recording.progress,
        )?;
        env.record();
        for (index, (action, chosen)) in recording.steps().take(steps).enumerate() {
            control.check()?;
            env.repeat(action, chosen)
                .map_err(|error| error.within(format!("step {}", index + 1)))?;
        }
        Ok(env)
    }

    /// The last step's action, with the board and the stream before it, if it was recorded and
    /// nothing has happened since.
    pub(crate) fn last_step(&self) -> Option<(G::Action, G::Board, Stream)> {
        let recording = self.recording.as_ref()?;
        let (board, stream) = recording.previous.clone()?;
        Some((*recording.actions.last()?, board, stream))
    }

    /// Whether a legal move has been recorded in this episode.
    pub fn can_undo(&self) -> bool {
        self.recording
            .as_ref()
            .is_some_and(|recording| recording.progress.moves != self.moves())
    }

    /// Takes back the last legal move that was recorded, if there is one. The random stream goes
    /// back too, so the same move brings the same tile.
    pub fn undo(&mut self) -> Result<()> {
        let (moves, can_undo) = (self.moves(), self.can_undo());
        let Some(recording) = self.recording.as_mut().filter(|_| can_undo) else {
            return Ok(());
        };
        let checkpoints = &mut recording.checkpoints;
        checkpoints.pop_if(|(_, _, progress)| progress.moves == moves);
        // The first step from it makes this checkpoint again.
        let (steps, board, progress) =
            (checkpoints.pop()).unwrap_or_else(|| (0, recording.board.clone(), recording.progress));
        let actions = recording.actions.split_off(steps);
        let mut chosen = (recording
            .chosen
            .split_off(steps.min(recording.chosen.len())))
        .into_iter();
        self.block = Self::placed(Arc::clone(&self.referee), &board, progress).block;
        for action in actions {
            if self.moves().wrapping_add(1) == moves {
                break;
            }
            self.repeat(action, chosen.next().flatten())?;
        }
        if let Some(recording) = &mut self.recording {
            recording.previous = None;
        }
        Ok(())
    }
}
