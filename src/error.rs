//! What can go wrong. An operation that fails has changed nothing.

use std::fmt::{self, Display};

/// The result of an operation of this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an operation was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// An argument or a saved game is outside what is allowed; the text says how.
    Invalid(String),
    /// A move changes nothing, under [`IllegalMove::Raise`](crate::IllegalMove::Raise).
    IllegalMove {
        /// The game's index, in a batch.
        game: Option<usize>,
        /// The action, in words.
        action: String,
    },
    /// A game was stepped after the end of its episode.
    ResetNeeded {
        /// The game's index, in a batch.
        game: Option<usize>,
    },
    /// Files could not be kept; the text says why.
    Storage(String),
    /// A long call was told to stop.
    Stopped,
}

impl Error {
    pub(crate) fn must_be(name: impl Display, allowed: impl Display, got: impl Display) -> Self {
        Self::Invalid(format!("{name} must be {allowed}, got {got}"))
    }

    /// Says where the fault lies, as in `boards[3]: …`.
    pub(crate) fn within(self, place: impl Display) -> Self {
        match self {
            Self::Stopped | Self::Storage(_) => self,
            _ => Self::Invalid(format!("{place}: {self}")),
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(message) | Self::Storage(message) => f.write_str(message),
            Self::IllegalMove { game, action } => {
                write!(f, "action {action} is illegal")?;
                if let Some(game) = game {
                    write!(f, " in game {game}")?;
                }
                f.write_str(": it does not change the board; the action mask lists those that do")
            }
            Self::Stopped => f.write_str("the work was stopped"),
            Self::ResetNeeded { game: None } => {
                f.write_str("the episode has ended: call reset() before step()")
            }
            Self::ResetNeeded { game: Some(game) } => write!(
                f,
                "game {game} has ended and autoreset is disabled: before step(), call \
                 reset(options={{\"reset_mask\": terminated | truncated}})"
            ),
        }
    }
}

impl std::error::Error for Error {}

pub(crate) fn check_probability(name: &str, probability: f64) -> Result<()> {
    if (0.0..=1.0).contains(&probability) {
        Ok(())
    } else {
        Err(Error::must_be(name, "from 0 to 1", probability))
    }
}
