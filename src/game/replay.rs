//! A recorded episode.

use super::{Action, Game2048};
use crate::error::{Error, Result};

/// An episode, or as much of it as had been played.
#[derive(Clone)]
pub struct Replay {
    /// The game at the end, with its recording.
    pub(super) end: Game2048,
}

impl Game2048 {
    /// The episode so far. It needs [`Self::record`].
    pub fn replay(&self) -> Result<Replay> {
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

impl Replay {
    /// The action of every step, illegal ones included.
    pub fn actions(&self) -> &[Action] {
        self.end.recorded_actions()
    }

    /// The game after the last step.
    pub fn end(&self) -> &Game2048 {
        &self.end
    }

    /// Shows `visit` the game at the start and after each step, with the number of steps made.
    pub fn visit(&self, mut visit: impl FnMut(usize, &Game2048)) -> Result<()> {
        let mut game = self.end.rewound(0)?;
        visit(0, &game);
        for (index, &action) in self.actions().iter().enumerate() {
            game.step(action)?;
            visit(index + 1, &game);
        }
        Ok(())
    }
}
