//! The list of the games, and what the binding must know of each.

macro_rules! add_functions {
    ($module:ident: $($function:ident),*) => {
        $($module.add_function(wrap_pyfunction!($function, $module)?)?;)*
    };
}

mod game2048;
mod match3;

use std::fmt::Display;

use pyo3::prelude::*;
use pyo3::types::PyDict;

pub use self::game2048::{PositionArray, reward, rules, size};
use super::arguments::wrong_value;
use super::envs::{AnyEnv, AnyReplay, AnyVecEnv, Batch, Single};
use crate::env::{Formats, Game};
use crate::{Control, Env, Replay, Size};

pub const GAMES: &[Entry] = &[
    Entry::of::<crate::game2048::Dynamics>(),
    Entry::of::<crate::match3::Dynamics>(),
];

pub type Retask<G> = Box<dyn Fn(usize, <G as Game>::Task) -> <G as Game>::Task>;

/// How a game's arguments are read, and its boards shown.
pub trait Binding: Game + 'static {
    /// As its Python classes have it in `_GAME`.
    const NAME: &str;

    /// The actions, in the words of an error.
    fn allowed_actions(&self) -> impl Display;
    /// The largest number in a cell given as `name`, which is `board` or `exponents`, and
    /// what is allowed there, in words.
    fn allowed_cells(&self, name: &str) -> (u64, String);
    fn read_board(name: &str, size: Size, cells: &[i64]) -> crate::Result<Self::Board>;
    fn cells(board: &Self::Board) -> &[u8];

    /// A cell as `board` shows it.
    fn value(cell: u8) -> i64 {
        cell.into()
    }

    /// The board with the option `streak`, which Python passes on only where it applies.
    fn with_streak(board: Self::Board, _streak: u8) -> Self::Board {
        board
    }

    /// What the options of `reset` make of a game's task, given the game's index. In a batch of so
    /// many `games`, each may hold one value for each.
    fn read_tasks(_: &Bound<'_, PyDict>, _games: Option<usize>) -> PyResult<Option<Retask<Self>>> {
        Ok(None)
    }

    /// What the last step did, as the JSON that the game's `board.js` animates.
    fn last_motion(_env: &Env<Self>) -> String {
        "null".into()
    }

    /// The same for every step of a replay, in any form that the script reads.
    fn motions(_replay: &Replay<Self>, _control: &Control) -> crate::Result<Vec<u8>> {
        Ok(Vec::new())
    }

    /// Adds the functions that only this game has to `game2048._core`. One makes its settings.
    fn add_functions(module: &Bound<'_, PyModule>) -> PyResult<()>;
}

/// The ways to make a game's objects, for callers that know it by name alone.
#[allow(clippy::type_complexity)]
pub struct Entry {
    name: &'static str,
    formats: Formats,
    pub load_env: fn(Python<'_>, &str) -> PyResult<Box<dyn AnyEnv>>,
    pub load_batch: fn(Python<'_>, (String, bool)) -> PyResult<Box<dyn AnyVecEnv>>,
    pub load_replay: fn(&str, &Control) -> crate::Result<Box<dyn AnyReplay>>,
    pub add_functions: fn(&Bound<'_, PyModule>) -> PyResult<()>,
}

impl Entry {
    const fn of<G: Binding>() -> Self {
        Self {
            name: G::NAME,
            formats: G::FORMATS,
            load_env: Single::<G>::load,
            load_batch: Batch::<G>::load,
            load_replay: |text, control| Ok(Box::new(Replay::<G>::load(text, control)?)),
            add_functions: G::add_functions,
        }
    }
}

pub fn named(name: &str) -> PyResult<&'static Entry> {
    let found = GAMES.iter().find(|game| game.name == name);
    found.ok_or_else(|| wrong_value("game", "in the binding's list of games", name))
}

/// The game whose files have this `format`, or else the first, whose reader then says what is wrong.
pub fn saving_as(format: Option<&str>) -> &'static Entry {
    let is_its = |entry: &&Entry| {
        let Formats {
            game,
            batch,
            replay,
        } = entry.formats;
        format.is_some_and(|format| [game, batch, replay].contains(&format))
    };
    GAMES.iter().find(is_its).unwrap_or(&GAMES[0])
}
