//! Saved games and replays, as JSON. Pickles hold the same text.

use std::sync::Arc;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{Action, Board, Dynamics, Game2048, Replay, Settings, VecGame2048};
use crate::batch::{Autoreset, Curriculum, Progress, Recording, VecSettings};
use crate::error::{Error, Result};
use crate::json::{check_format, parse, write};
use crate::rng::Stream;

const GAME_FORMAT: &str = "game2048/Game2048";
const REPLAY_FORMAT: &str = "game2048/Replay";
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    recording: Option<SavedRecording>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedRecording {
    board: Board,
    progress: Progress,
    /// A digit for each step.
    actions: String,
}

impl SavedRecording {
    fn of(recording: &Recording<Dynamics>) -> Self {
        let digits = recording
            .actions
            .iter()
            .map(|&action| char::from(b'0' + action as u8));
        Self {
            board: recording.board.clone(),
            progress: recording.progress,
            actions: digits.collect(),
        }
    }

    /// `game` with this recording, which must lead to it.
    fn attach(self, mut game: Game2048) -> Result<Game2048> {
        let action = |(step, digit): (usize, char)| match digit.to_digit(4) {
            Some(number) => Ok(Action::wrapping(number as u8)),
            None => Err(Error::must_be(
                format!("action {}", step + 1),
                "a digit from 0 to 3",
                format!("{digit:?}"),
            )),
        };
        let actions = self
            .actions
            .chars()
            .enumerate()
            .map(action)
            .collect::<Result<Vec<_>>>()?;
        let steps = actions.len();
        game.recording = Some(Box::new(Recording {
            board: self.board,
            progress: self.progress,
            actions,
            previous: None,
        }));
        let played = game.rewound(steps)?;
        if played.board() != game.board() || played.block.progress(0) != game.block.progress(0) {
            return Err(Error::Invalid(
                "its actions do not lead to the saved board and score".into(),
            ));
        }
        Ok(game)
    }
}

impl SavedGame {
    fn into_game(self) -> Result<Game2048> {
        let referee = Dynamics::referee(self.settings)?.with_curriculum(self.start_boards)?;
        let game = Game2048::restored(Arc::new(referee), &self.board, self.progress)?;
        match self.recording {
            Some(recording) => recording
                .attach(game)
                .map_err(|error| error.within("the recording is damaged")),
            None => Ok(game),
        }
    }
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
    fn read(text: &str) -> Result<Self> {
        if !text.contains('{') {
            let start: String = text.chars().take(40).collect();
            return Err(Error::must_be(
                "it",
                "the text of a JSON object",
                format!("{start:?}"),
            ));
        }
        parse(text)
    }

    fn check(&self, format: &str) -> Result<()> {
        check_format((self.format.as_deref(), self.version), (format, VERSION))
    }
}

impl Game2048 {
    /// The whole state, settings and random stream included.
    pub fn to_json(&self) -> String {
        self.save_as(GAME_FORMAT)
    }

    fn save_as(&self, format: &str) -> String {
        write(&SavedGame {
            format: format.into(),
            version: VERSION,
            settings: self.settings().clone(),
            start_boards: self.referee.curriculum.clone(),
            board: self.board(),
            progress: self.block.progress(0),
            recording: self.recording.as_deref().map(SavedRecording::of),
        })
    }

    /// Reads what [`Self::to_json`] wrote, or the `gameState` of the original web game.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::read(text).map_err(|error| error.within("cannot load the saved game"))
    }

    fn read(text: &str) -> Result<Self> {
        let header = Header::read(text)?;
        if header.format.is_none() && header.grid.is_some() {
            return parse::<super::original::Save>(text)?.into_game();
        }
        if header.format.as_deref() == Some(REPLAY_FORMAT) {
            return Err(Error::Invalid(
                "it is a replay: use Replay.load, or game2048 watch".into(),
            ));
        }
        header.check(GAME_FORMAT)?;
        parse::<SavedGame>(text)?.into_game()
    }
}

impl Replay {
    /// The start, the actions, and the end, which they are checked against on loading.
    pub fn to_json(&self) -> String {
        self.end.save_as(REPLAY_FORMAT)
    }

    /// Reads what [`Self::to_json`] wrote, or a saved game that was being recorded.
    pub fn from_json(text: &str) -> Result<Self> {
        let header = Header::read(text)?;
        let is_game = header.format.as_deref() == Some(GAME_FORMAT);
        header.check(if is_game { GAME_FORMAT } else { REPLAY_FORMAT })?;
        parse::<SavedGame>(text)?.into_game()?.replay()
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
