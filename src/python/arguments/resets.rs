//! The arguments of `reset`.

use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::boards::Boards;
use super::{Integers, integer, sequence, shown_shape, wrong_value};
use crate::env::MAX_START_SCORE;
use crate::python::Object;
use crate::python::arrays::Input;
use crate::python::games::Binding;
use crate::{Reset, game_seeds};

/// An option that is one number for each game: its name, its largest value, and that in words.
type Count = (&'static str, u64, &'static str);
const SCORE: Count = (
    "score",
    MAX_START_SCORE as u64,
    "an integer from 0 to 2**53",
);
const STREAK: Count = (
    "streak",
    254,
    "an integer from 0, and below the rules' combo",
);

/// The option `board` or `exponents`. Python lets one through at most.
fn given_boards<'py, G: Binding>(
    game: &G,
    options: &Bound<'py, PyDict>,
) -> PyResult<Option<Boards<'py>>> {
    for name in ["board", "exponents"] {
        if let Some(value) = options.get_item(name)? {
            return Boards::new(game, name, name, &value).map(Some);
        }
    }
    Ok(None)
}

/// The position and the score that a single game's options give, if any.
pub fn start<G: Binding>(
    game: &G,
    options: &Bound<'_, PyDict>,
) -> PyResult<(Option<G::Board>, i64)> {
    let count = |(name, max, allowed): Count| {
        let value = options.get_item(name)?;
        value.map_or(Ok(0), |value| integer(name, &value, 0..=max, allowed))
    };
    let board = match given_boards(game, options)? {
        Some(boards) if !boards.is_single() => return Err(boards.wrong_shape(None)),
        Some(boards) => Some(G::with_streak(boards.get::<G>(0)?, count(STREAK)? as u8)),
        None => None,
    };
    Ok((board, count(SCORE)? as i64))
}

/// The games of a batch to restart, and how. The other fields are by the position in `games`, and
/// hold one item for all, or none.
pub struct Resets<Board> {
    games: Vec<usize>,
    seeds: Vec<Option<u64>>,
    boards: Vec<Board>,
    scores: Vec<u64>,
}

fn item<T>(items: &[T], index: usize) -> Option<&T> {
    items.get(index).or(items.first())
}

impl<Board: Clone> Resets<Board> {
    pub fn new<G: Binding<Board = Board>>(
        game: &G,
        count: usize,
        seed: Option<&Object<'_>>,
        options: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let games = match options.get_item("reset_mask")? {
            Some(mask) => chosen(&mask, count)?,
            None => (0..count).collect(),
        };
        let seeds = seed.map_or(Ok(Vec::new()), |seed| seeds(seed, count))?;
        let mut boards = match given_boards(game, options)? {
            None => Vec::new(),
            Some(boards) if boards.is_single() => vec![boards.get::<G>(0)?],
            // Only the chosen games' boards are read, so `envs.boards` can fill in the others.
            Some(boards) if boards.stacked() == Some(count) => games
                .iter()
                .map(|&game| boards.get::<G>(game))
                .collect::<PyResult<_>>()?,
            Some(boards) => return Err(boards.wrong_shape(Some(&count.to_string()))),
        };
        let streaks = of_games(counts(options, STREAK, count)?, &games);
        if !streaks.is_empty() {
            let pairs = (0..streaks.len().max(boards.len()))
                .filter_map(|index| item(&boards, index).zip(item(&streaks, index)));
            boards = pairs
                .map(|(board, &streak)| G::with_streak(board.clone(), streak as u8))
                .collect();
        }
        Ok(Self {
            seeds: of_games(seeds, &games),
            scores: of_games(counts(options, SCORE, count)?, &games),
            boards,
            games,
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Reset<'_, Board>)> + Clone {
        self.games.iter().enumerate().map(|(index, &game)| {
            let reset = Reset {
                seed: item(&self.seeds, index).copied().flatten(),
                board: item(&self.boards, index),
                score: item(&self.scores, index).map_or(0, |&score| score as i64),
            };
            (game, reset)
        })
    }

    /// The first seed that a restarted game is given.
    pub fn first_seed(&self) -> Option<u64> {
        self.iter().find_map(|(_, reset)| reset.seed)
    }
}

fn of_games<T: Copy>(items: Vec<T>, games: &[usize]) -> Vec<T> {
    if items.len() > 1 && items.len() > games.len() {
        games.iter().map(|&game| items[game]).collect()
    } else {
        items
    }
}

fn chosen(mask: &Object<'_>, count: usize) -> PyResult<Vec<usize>> {
    let mask = Input::new(mask)?;
    let mask = mask.array();
    if mask.dtype().kind() != b'b' {
        return Err(PyTypeError::new_err(format!(
            "reset_mask must hold bools, got dtype {}",
            mask.dtype()
        )));
    }
    if mask.shape() != [count] {
        return Err(wrong_value(
            "the shape of reset_mask",
            shown_shape(&[count]),
            shown_shape(mask.shape()),
        ));
    }
    let flags = Input::new(&mask.call_method1("view", ("u1",))?)?;
    let games = flags.read(|flags: &[u8]| {
        (0..count)
            .zip(flags)
            .filter(|(_, flag)| **flag != 0)
            .map(|(game, _)| game)
            .collect()
    });
    Ok(games.unwrap_or_default())
}

fn seeds(seed: &Object<'_>, count: usize) -> PyResult<Vec<Option<u64>>> {
    let Some(seeds) = sequence(seed)? else {
        return Ok(game_seeds(super::seed("seed", seed)?)
            .take(count)
            .map(Some)
            .collect());
    };
    if seeds.len() != count {
        return Err(wrong_value(
            "seed",
            format!("one integer, or one for each of the {count} games"),
            format!("{} seeds", seeds.len()),
        ));
    }
    let one = |(game, seed): (usize, &Object<'_>)| {
        (!seed.is_none())
            .then(|| super::seed(format_args!("seed[{game}]"), seed))
            .transpose()
    };
    seeds.iter().enumerate().map(one).collect()
}

fn counts(
    options: &Bound<'_, PyDict>,
    (name, max, allowed): Count,
    games: usize,
) -> PyResult<Vec<u64>> {
    let Some(value) = options.get_item(name)? else {
        return Ok(Vec::new());
    };
    let counts = Integers::new(name, &value)?;
    if !counts.shape().is_empty() && counts.shape() != [games] {
        return Err(counts.wrong_shape(format!("() or ({games},)")));
    }
    counts.to_vec(max, allowed, |count| count)
}
