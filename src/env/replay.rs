//! A recorded episode.

use super::{Env, Game};
use crate::control::Control;
use crate::error::{Error, Result};

/// An episode, or as much of it as had been played.
#[derive(Clone)]
pub struct Replay<G: Game> {
    /// The game at the end, with its recording.
    pub(super) end: Env<G>,
}

impl<G: Game> Env<G> {
    /// The episode so far. It needs [`Self::record`].
    pub fn replay(&self) -> Result<Replay<G>> {
        if self.recording.is_none() {
            return Err(Error::Invalid(
                "the game was not recorded: make it with record=True".into(),
            ));
        }
        let mut end = self.clone();
        end.set_start_boards(None)?;
        Ok(Replay { end })
    }
}

impl<G: Game> Replay<G> {
    /// The action of every step, illegal ones included.
    pub fn actions(&self) -> &[G::Action] {
        self.end.recorded_actions()
    }

    /// The game after the last step.
    pub fn end(&self) -> &Env<G> {
        &self.end
    }

    /// Shows `visit` the game at the start and after each step, with the number of steps made.
    pub fn visit(&self, control: &Control, mut visit: impl FnMut(usize, &Env<G>)) -> Result<()> {
        let mut game = self.end.rewound(0, control)?;
        visit(0, &game);
        let steps = self.end.recording.iter().flat_map(|it| it.steps());
        for (index, (action, chosen)) in steps.enumerate() {
            control.check()?;
            game.repeat(action, chosen)?;
            visit(index + 1, &game);
        }
        Ok(())
    }
}
