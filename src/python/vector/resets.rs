//! The arguments of a batch's `reset`.

use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::batch::MAX_START_SCORE;
use crate::python::arguments::{self, sequence, shown_shape, wrong_value};
use crate::python::arrays::Input;
use crate::python::integers::Integers;
use crate::python::positions::Boards;
use crate::python::single::SCORES;
use crate::{Board, Reset, Size, game_seeds};

/// The games to restart, and how. The other fields are by the position in `games`, and hold
/// one item for all, or none.
pub struct Resets {
    games: Vec<usize>,
    seeds: Vec<Option<u64>>,
    boards: Vec<Board>,
    scores: Vec<i64>,
}

pub struct Arguments<'a, 'py> {
    pub seed: Option<&'a Bound<'py, PyAny>>,
    pub reset_mask: Option<&'a Bound<'py, PyAny>>,
    pub board: Option<&'a Bound<'py, PyAny>>,
    pub exponents: Option<&'a Bound<'py, PyAny>>,
    pub score: Option<&'a Bound<'py, PyAny>>,
}

impl Resets {
    pub fn new(count: usize, size: Size, arguments: Arguments) -> PyResult<Self> {
        let Arguments {
            seed,
            reset_mask,
            board,
            exponents,
            score,
        } = arguments;
        let games =
            reset_mask.map_or_else(|| Ok((0..count).collect()), |mask| chosen(mask, count))?;
        let seeds = seed.map_or(Ok(Vec::new()), |seed| seeds(seed, count))?;
        let boards = match Boards::from_options(board, exponents, size)? {
            None => Vec::new(),
            Some(boards) if boards.is_single() => vec![boards.get(0)?],
            // Only the chosen games' boards are read, so `envs.boards` can fill in the others.
            Some(boards) if boards.stacked() == Some(count) => games
                .iter()
                .map(|&game| boards.get(game))
                .collect::<PyResult<_>>()?,
            Some(boards) => return Err(boards.wrong_shape(Some(&count.to_string()))),
        };
        let scores = score.map_or(Ok(Vec::new()), |score| scores(score, count))?;
        Ok(Self {
            seeds: of_games(seeds, &games),
            scores: of_games(scores, &games),
            boards,
            games,
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Reset<'_, Board>)> + Clone {
        fn item<T>(items: &[T], index: usize) -> Option<&T> {
            items.get(index).or(items.first())
        }
        self.games.iter().enumerate().map(|(index, &game)| {
            let reset = Reset {
                seed: item(&self.seeds, index).copied().flatten(),
                board: item(&self.boards, index),
                score: item(&self.scores, index).copied().unwrap_or(0),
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

fn chosen(mask: &Bound<'_, PyAny>, count: usize) -> PyResult<Vec<usize>> {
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

fn seeds(seed: &Bound<'_, PyAny>, count: usize) -> PyResult<Vec<Option<u64>>> {
    let Some(seeds) = sequence(seed)? else {
        return Ok(game_seeds(arguments::seed("seed", seed)?)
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
    let one = |(game, seed): (usize, &Bound<'_, PyAny>)| {
        (!seed.is_none())
            .then(|| arguments::seed(format_args!("seed[{game}]"), seed))
            .transpose()
    };
    seeds.iter().enumerate().map(one).collect()
}

fn scores(score: &Bound<'_, PyAny>, count: usize) -> PyResult<Vec<i64>> {
    let scores = Integers::new("score", score)?;
    if !scores.shape().is_empty() && scores.shape() != [count] {
        return Err(scores.wrong_shape(format!("() or ({count},)")));
    }
    scores.to_vec(MAX_START_SCORE as u64, SCORES, |score| score as i64)
}
