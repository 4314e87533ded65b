//! An episode kept as its start and its actions. The random stream gives the rest.

use std::sync::Arc;

use super::{Env, Game, Progress};
use crate::control::Control;
use crate::error::Result;
use crate::rng::Stream;

#[derive(Clone)]
pub struct Recording<G: Game> {
    pub board: G::Board,
    pub progress: Progress,
    /// Of every step, illegal ones included.
    pub actions: Vec<G::Action>,
    /// The board and the stream before the last step, for views that animate it.
    pub previous: Option<(G::Board, Stream)>,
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
            previous: None,
        }));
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
        for (index, &action) in recording.actions[..steps].iter().enumerate() {
            control.check()?;
            env.step(action)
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
        self.undo_under(&Control::default())
    }

    /// It plays the episode again, which takes time in a long one.
    pub(crate) fn undo_under(&mut self, control: &Control) -> Result<()> {
        if !self.can_undo() {
            return Ok(());
        }
        let mut env = self.rewound(0, control)?;
        for &action in self.recorded_actions() {
            if env.moves().wrapping_add(1) == self.moves() {
                break;
            }
            control.check()?;
            env.step(action)?;
        }
        if let Some(recording) = &mut env.recording {
            recording.previous = None;
        }
        *self = env;
        Ok(())
    }
}
