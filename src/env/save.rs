//! Saved games, batches and replays, as JSON. Pickles hold the same text.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Autoreset, Env, Game, Outcome, Progress, Recording, Replay, StartBoards, VecEnv, VecSettings,
};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::json::{check_format, parse_under, write, write_under};
use crate::memory;
use crate::rng::Stream;

const VERSION: u64 = 1;
/// The longest text of one game or replay that is read.
pub const MAX_SAVE_BYTES: usize = 1 << 28;

fn too_long(what: &str, text: &str) -> Error {
    let allowed = format!("at most {} MiB", MAX_SAVE_BYTES >> 20);
    Error::must_be(what, allowed, text.len())
}

/// A save, unless it is too long to be read again.
pub fn check_save_length(saved: String) -> Result<String> {
    if saved.len() > MAX_SAVE_BYTES {
        return Err(too_long(
            "the length of a save, with its recording and start boards,",
            &saved,
        ));
    }
    Ok(saved)
}

/// The names that a game's files carry.
pub struct Formats {
    pub game: &'static str,
    pub batch: &'static str,
    pub replay: &'static str,
}

/// Read first, so that a later version is refused as such, and not for some field.
#[derive(Deserialize)]
#[serde(expecting = "a saved game, which is a JSON object")]
struct Header {
    format: Option<String>,
    version: Option<u64>,
}

impl Header {
    fn read(text: &str, control: &Control) -> Result<Self> {
        if text.len() > MAX_SAVE_BYTES {
            return Err(too_long("its length", text));
        }
        if !text.contains('{') {
            let start: String = text.chars().take(40).collect();
            return Err(Error::must_be(
                "it",
                "the text of a JSON object",
                format!("{start:?}"),
            ));
        }
        parse_under(text, control)
    }

    fn is(&self, format: &str) -> bool {
        self.format.as_deref() == Some(format)
    }

    fn check(&self, format: &str) -> Result<()> {
        check_format((self.format.as_deref(), self.version), (format, VERSION))
    }
}

/// The format that a save claims.
pub fn format_of(text: &str, control: &Control) -> Result<Option<String>> {
    Ok(Header::read(text, control)?.format)
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound = "")]
struct SavedGame<G: Game> {
    format: String,
    version: u64,
    settings: G::Settings,
    start_boards: Option<StartBoards<G::Board>>,
    board: G::Board,
    progress: Progress,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    recording: Option<SavedRecording<G>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound = "")]
struct SavedRecording<G: Game> {
    board: G::Board,
    progress: Progress,
    /// Each step's number, in as many digits as the game's last action has.
    actions: String,
    /// Those that were chosen, with null for the other steps before the last of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    outcomes: Vec<Option<Outcome>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, bound = "")]
struct SavedBatch<G: Game> {
    format: String,
    version: u64,
    settings: G::Settings,
    start_boards: Option<StartBoards<G::Board>>,
    autoreset: Autoreset,
    threads: Option<usize>,
    games: Vec<(G::Board, Progress, Stream)>,
    /// Each game's, if any differs from that of the settings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tasks: Option<Vec<G::Task>>,
}

fn digits(actions: usize) -> u32 {
    (actions - 1).ilog10() + 1
}

impl<G: Game> SavedRecording<G> {
    fn of(recording: &Recording<G>, actions: usize) -> Self {
        let text = recording.actions.iter().flat_map(|&action| {
            let places = (0..digits(actions)).rev().map(|place| 10usize.pow(place));
            places.map(move |place| char::from(b'0' + (action.into() / place % 10) as u8))
        });
        Self {
            board: recording.board.clone(),
            progress: recording.progress,
            actions: text.collect(),
            outcomes: recording.chosen.clone(),
        }
    }

    /// `game` with this recording, which must lead to it.
    fn attach(self, mut game: Env<G>, control: &Control) -> Result<Env<G>> {
        let count = game.shape().actions;
        let width = digits(count) as usize;
        let action = |(step, text): (usize, &[u8])| {
            let is_number = text.len() == width && text.iter().all(u8::is_ascii_digit);
            let number = || {
                text.iter()
                    .fold(0, |sum, digit| 10 * sum + usize::from(digit - b'0'))
            };
            if is_number && number() < count {
                return Ok(G::action(number()));
            }
            let allowed = format!("from {:0width$} to {}", 0, count - 1);
            let got = format!("{:?}", String::from_utf8_lossy(text));
            Err(Error::must_be(format!("action {}", step + 1), allowed, got))
        };
        let actions = self
            .actions
            .as_bytes()
            .chunks(width)
            .enumerate()
            .map(action);
        let actions = actions.collect::<Result<Vec<_>>>()?;
        let steps = actions.len();
        if self.outcomes.len() > steps {
            let got = self.outcomes.len();
            return Err(Error::must_be("outcomes", "no more than the actions", got));
        }
        game.recording = Some(Box::new(Recording {
            board: self.board,
            progress: self.progress,
            actions,
            chosen: self.outcomes,
            previous: None,
            checkpoints: Vec::new(),
        }));
        let played = game.rewound(steps, control)?;
        if played.board() != game.board() || played.block.progress(0) != game.block.progress(0) {
            return Err(Error::Invalid(
                "its actions do not lead to the saved board and score".into(),
            ));
        }
        if let (Some(recording), Some(played)) = (&mut game.recording, played.recording) {
            recording.checkpoints = played.checkpoints;
        }
        Ok(game)
    }
}

impl<G: Game> SavedGame<G> {
    fn into_game(self, control: &Control) -> Result<Env<G>> {
        let referee = G::referee(self.settings)?.with_curriculum(self.start_boards)?;
        let game = Env::restored(Arc::new(referee), &self.board, self.progress)?;
        match self.recording {
            Some(recording) => recording
                .attach(game, control)
                .map_err(|error| error.within("the recording is damaged")),
            None => Ok(game),
        }
    }
}

impl<G: Game> Env<G> {
    /// The whole state, settings and random stream included.
    pub fn to_json(&self) -> String {
        self.save_as(G::FORMATS.game)
    }

    fn save_as(&self, format: &str) -> String {
        let recording = self.recording.as_deref();
        write(&SavedGame {
            format: format.into(),
            version: VERSION,
            settings: self.settings().clone(),
            start_boards: self.referee.curriculum.as_deref().cloned(),
            board: self.board(),
            progress: self.block.progress(0),
            recording: recording.map(|each| SavedRecording::of(each, self.shape().actions)),
        })
    }

    /// Reads what [`Self::to_json`] wrote; for 2048, also the original web game's `gameState`.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::load(text, &Control::default())
    }

    /// As [`Self::from_json`]. Checking a long recording takes time, which `control` can cut short.
    pub(crate) fn load(text: &str, control: &Control) -> Result<Self> {
        let read = || {
            let header = Header::read(text, control)?;
            if header.format.is_none()
                && let Some(imported) = G::import(text)
            {
                return imported;
            }
            if header.is(G::FORMATS.replay) {
                return Err(Error::Invalid(
                    "it is a replay: use Replay.load, or game2048 watch".into(),
                ));
            }
            header.check(G::FORMATS.game)?;
            parse_under::<SavedGame<G>>(text, control)?.into_game(control)
        };
        read().map_err(|error| error.within("cannot load the saved game"))
    }
}

impl<G: Game> Replay<G> {
    /// The start, the actions, and the end, which they are checked against on loading.
    pub fn to_json(&self) -> String {
        self.end.save_as(G::FORMATS.replay)
    }

    /// Reads what [`Self::to_json`] wrote, or a saved game that was being recorded.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::load(text, &Control::default())
    }

    pub(crate) fn load(text: &str, control: &Control) -> Result<Self> {
        let (header, Formats { game, replay, .. }) = (Header::read(text, control)?, G::FORMATS);
        header.check(if header.is(game) { game } else { replay })?;
        parse_under::<SavedGame<G>>(text, control)?
            .into_game(control)?
            .replay()
    }
}

impl<G: Game> VecEnv<G> {
    /// The whole state, settings and random streams included.
    pub fn to_json(&self) -> String {
        self.save(&Control::default()).expect("nobody can stop it")
    }

    pub(crate) fn save(&self, control: &Control) -> Result<String> {
        let game = |game| control.check().map(|()| self.saved(game));
        let saved = SavedBatch::<G> {
            format: G::FORMATS.batch.into(),
            version: VERSION,
            settings: self.settings().clone(),
            start_boards: self.referee.curriculum.as_deref().cloned(),
            autoreset: self.vec_settings.autoreset,
            threads: self.vec_settings.threads,
            games: (0..self.num_envs()).map(game).collect::<Result<_>>()?,
            tasks: (self.tasks().any(|task| task != self.referee.game.task()))
                .then(|| self.tasks().collect()),
        };
        write_under(&saved, control)
    }

    /// Reads what [`Self::to_json`] wrote. The batch runs on this machine's back end.
    pub fn from_json(text: &str) -> Result<Self> {
        Self::load(text, &Control::default())
    }

    pub(crate) fn load(text: &str, control: &Control) -> Result<Self> {
        memory::check_room("loading this batch", 2 * text.len() as u64)?;
        let read = || {
            parse_under::<Header>(text, control)?.check(G::FORMATS.batch)?;
            let saved: SavedBatch<G> = parse_under(text, control)?;
            let referee = G::referee(saved.settings)?.with_curriculum(saved.start_boards)?;
            let vec_settings = VecSettings {
                autoreset: saved.autoreset,
                threads: saved.threads,
                backend: None,
            };
            let tasks = saved.tasks.as_deref();
            Self::restored(referee, &saved.games, tasks, vec_settings, control)
        };
        read().map_err(|error| error.within("cannot load the saved batch"))
    }
}
