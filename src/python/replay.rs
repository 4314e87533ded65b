//! The native side of `Replay`.

use pyo3::prelude::*;

use super::Object;
use super::arrays::{Dtype, Output};
use super::games::{Binding, Either, either};
use super::single::{Game, loadable};
use super::supervise::supervise_if_long;
use crate::env::format_of;
use crate::{Replay, json, match3, memory};

/// A recorded episode.
#[pyclass(frozen, module = "game2048._core")]
pub struct Tape(Either<Replay<crate::game2048::Dynamics>, Replay<match3::Dynamics>>);

/// The cells and the score at each moment, and each step's action.
fn frames<'py, G: Binding>(py: Python<'py>, replay: &Replay<G>) -> PyResult<[Object<'py>; 3]> {
    let (steps, size) = (replay.actions().len(), replay.end().shape().size);
    // Python makes int64 boards of the cells.
    memory::check_room(
        "this replay",
        (steps as u64 + 1) * (18 * size.cells() as u64 + 24),
    )?;
    let mut cells = Output::zeros(py, &[steps + 1, size.rows(), size.columns()], Dtype::Uint8)?;
    let mut scores = Output::zeros(py, &[steps + 1], Dtype::Int64)?;
    let mut actions = Output::zeros(py, &[steps], Dtype::Int64)?;
    for (number, &action) in actions.items::<i64>().iter_mut().zip(replay.actions()) {
        *number = action.into() as i64;
    }
    let out = (cells.items::<u8>(), scores.items::<i64>());
    supervise_if_long(py, steps, |control| {
        replay.visit(control, |moment, env| {
            out.0[moment * size.cells()..][..size.cells()].copy_from_slice(G::cells(&env.board()));
            out.1[moment] = env.score();
        })
    })?;
    Ok([cells, scores, actions].map(Output::into_any))
}

/// For each step, the new tile's cell and exponent (0 for none), and then how far each tile went,
/// modulo 256. Distances repeat where destinations do not, so they compress far better.
fn slides(py: Python<'_>, replay: &Replay<crate::game2048::Dynamics>) -> PyResult<Vec<u8>> {
    let (mut cells, mut tiles, mut distances) = (Vec::new(), Vec::new(), Vec::new());
    supervise_if_long(py, replay.actions().len(), |control| {
        replay.visit(control, |_, env| {
            let Some(motion) = env.last_motion() else {
                return;
            };
            cells.push(motion.spawned.unwrap_or(0));
            tiles.push(
                motion
                    .spawned
                    .map_or(0, |cell| env.board().exponents()[usize::from(cell)]),
            );
            let moved = motion
                .destinations
                .iter()
                .enumerate()
                .filter(|&(cell, _)| motion.before[cell] != 0);
            distances.extend(moved.map(|(cell, to)| to.wrapping_sub(cell as u8)));
        })
    })?;
    Ok([cells, tiles, distances].concat())
}

/// For each step, a line of JSON: its motion, and the board that it leaves.
fn cascades(py: Python<'_>, replay: &Replay<match3::Dynamics>) -> PyResult<Vec<u8>> {
    let (mut lines, steps) = (Vec::new(), replay.actions().len());
    memory::check_room(
        "this replay",
        steps as u64 * 200 * replay.end().shape().size.cells() as u64,
    )?;
    supervise_if_long(py, steps, |control| {
        replay.visit(control, |_, env| {
            let Some(motion) = env.last_motion() else {
                return;
            };
            lines.extend(
                json::write(&(motion, env.board().cells()))
                    .bytes()
                    .chain([b'\n']),
            );
        })
    })?;
    Ok(lines)
}

#[pymethods]
impl Tape {
    #[new]
    fn new(py: Python<'_>, text: &str) -> PyResult<Self> {
        supervise_if_long(py, text.len(), |control| {
            let game = match format_of(text, control)? {
                Some(format) if format.contains("Match3") => Either::Match3(()),
                _ => Either::Game2048(()),
            };
            Ok(Self(either!(map game, () => Replay::load(text, control)?)))
        })
    }

    #[staticmethod]
    fn of(game: &Game) -> PyResult<Self> {
        game.read(|env| Ok(Self(either!(map env, env => env.replay()?))))?
    }

    fn game(&self) -> &'static str {
        match self.0 {
            Either::Game2048(_) => "2048",
            Either::Match3(_) => "match3",
        }
    }

    fn to_json(&self) -> PyResult<String> {
        loadable(either!(&self.0, replay => replay.to_json()))
    }

    /// The steps, the last score, and whether the episode had ended.
    fn totals(&self) -> (usize, i64, bool) {
        either!(&self.0, replay => (replay.actions().len(), replay.end().score(), replay.end().done()))
    }

    /// The cells and the score at each moment, and each step's action.
    fn frames<'py>(&self, py: Python<'py>) -> PyResult<[Object<'py>; 3]> {
        either!(&self.0, replay => frames(py, replay))
    }

    /// What moved in each step, as the game's script in `_views/web` reads it.
    fn motions(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        match &self.0 {
            Either::Game2048(replay) => slides(py, replay),
            Either::Match3(replay) => cascades(py, replay),
        }
    }
}
