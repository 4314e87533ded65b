//! Saved games, as JSON. Pickles hold the same text.

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{Board, Dynamics, Game2048, Settings, VecGame2048};
use crate::batch::{Autoreset, Curriculum, Progress, VecSettings};
use crate::error::{Error, Result};
use crate::json::{check_format, parse, write};
use crate::rng::Stream;

const GAME_FORMAT: &str = "game2048/Game2048";
const BATCH_FORMAT: &str = "game2048/VecGame2048";
const VERSION: u64 = 1;

/// Read first, so that a later version is refused as such, and not for some field.
#[derive(Deserialize)]
#[serde(expecting = "a saved game, which is a JSON object")]
struct Header {
    format: Option<String>,
    version: Option<u64>,
    /// Marks a save of the original web game.
    grid: Option<IgnoredAny>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedGame {
    format: String,
    version: u64,
    settings: Settings,
    start_boards: Option<Curriculum<Board>>,
    board: Board,
    progress: Progress,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedBatch {
    format: String,
    version: u64,
    settings: Settings,
    start_boards: Option<Curriculum<Board>>,
    autoreset: Autoreset,
    threads: Option<usize>,
    games: Vec<(Board, Progress, Stream)>,
}

impl Header {
    fn check(&self, format: &str) -> Result<()> {
        check_format((self.format.as_deref(), self.version), (format, VERSION))
    }
}

impl Game2048 {
    /// The whole state, settings and random stream included.
    pub fn to_json(&self) -> String {
        write(&SavedGame {
            format: GAME_FORMAT.into(),
            version: VERSION,
            settings: self.settings().clone(),
            start_boards: self.referee.curriculum.clone(),
            board: self.board(),
            progress: self.block.progress(0),
        })
    }

    /// Reads what [`Self::to_json`] wrote, or the `gameState` of the original web game.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::read(text).map_err(|error| error.within("cannot load the saved game"))
    }

    fn read(text: &str) -> Result<Self> {
        if !text.contains('{') {
            let start: String = text.chars().take(40).collect();
            return Err(Error::must_be(
                "it",
                "the text of a JSON object",
                format!("{start:?}"),
            ));
        }
        let header: Header = parse(text)?;
        if header.format.is_none() && header.grid.is_some() {
            return parse::<super::original::Save>(text)?.into_game();
        }
        header.check(GAME_FORMAT)?;
        let saved: SavedGame = parse(text)?;
        let referee = Dynamics::referee(saved.settings)?.with_curriculum(saved.start_boards)?;
        Self::restored(Arc::new(referee), &saved.board, saved.progress)
    }
}

impl VecGame2048 {
    /// The whole state, settings and random streams included.
    pub fn to_json(&self) -> String {
        write(&SavedBatch {
            format: BATCH_FORMAT.into(),
            version: VERSION,
            settings: self.settings().clone(),
            start_boards: self.referee.curriculum.clone(),
            autoreset: self.vec_settings.autoreset,
            threads: self.vec_settings.threads,
            games: (0..self.num_envs()).map(|game| self.saved(game)).collect(),
        })
    }

    /// Reads what [`Self::to_json`] wrote. The batch runs on this machine's back end.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::read(text).map_err(|error| error.within("cannot load the saved batch"))
    }

    fn read(text: &str) -> Result<Self> {
        parse::<Header>(text)?.check(BATCH_FORMAT)?;
        let saved: SavedBatch = parse(text)?;
        let referee = Dynamics::referee(saved.settings)?.with_curriculum(saved.start_boards)?;
        let vec_settings = VecSettings {
            autoreset: saved.autoreset,
            threads: saved.threads,
            backend: None,
        };
        Self::restored(referee, &saved.games, vec_settings)
    }
}
