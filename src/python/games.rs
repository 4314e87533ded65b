//! What lets one pair of classes serve both games.

use std::fmt::Display;

use pyo3::prelude::*;

use super::Object;
use super::arguments::choice;
use crate::env::Game;
use crate::{Size, match3};

/// One thing of 2048's, or its like of match-3's.
#[derive(Clone)]
pub enum Either<A, B> {
    Game2048(A),
    Match3(B),
}

pub type AnyEnv = Either<crate::game2048::Game2048, match3::Match3>;

/// Runs `$body` on whichever of the two `$value` holds. `map` wraps the result as `$value` was.
macro_rules! either {
    (map $value:expr, $held:pat => $body:expr) => {
        match $value {
            Either::Game2048($held) => Either::Game2048($body),
            Either::Match3($held) => Either::Match3($body),
        }
    };
    ($value:expr, $held:pat => $body:expr) => {
        match $value {
            Either::Game2048($held) => $body,
            Either::Match3($held) => $body,
        }
    };
}
pub(super) use either;

/// A game as a value, for [`either!`] to choose a type by.
pub fn named(name: &Object<'_>) -> PyResult<Either<(), ()>> {
    let games = [
        ("2048", Either::Game2048(())),
        ("match3", Either::Match3(())),
    ];
    choice("game", name, &games, "")
}

/// How a game's arguments are read, and its boards shown.
pub trait Binding: Game {
    /// From a dict of the constructor's arguments.
    fn read_settings(arguments: &Object<'_>) -> PyResult<Self::Settings>;
    /// The actions, in the words of an error.
    fn allowed_actions(&self) -> impl Display;
    /// The largest number in a cell of the argument `name`, and what is allowed there, in words.
    fn allowed_cells(&self, name: &str) -> (u64, String);
    fn read_board(name: &str, size: Size, cells: &[i64]) -> crate::Result<Self::Board>;
    /// The board with the option `streak`, which Python passes on only where it applies.
    fn with_streak(board: Self::Board, _streak: u8) -> Self::Board {
        board
    }
    fn cells(board: &Self::Board) -> &[u8];
    /// A cell as `board` shows it.
    fn value(cell: u8) -> i64;
}
