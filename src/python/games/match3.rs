//! The arguments of match-3, and its stateless functions.

use std::fmt::{self, Display};

use pyo3::prelude::*;

use super::Binding;
use crate::env::rollout::play_uniformly;
use crate::env::{Form, Game};
use crate::match3::{self, Board, Dynamics, Encoding, Match3, Reward, Settings};
use crate::python::Object;
use crate::python::agents::rollout::{Games, PlayRequest};
use crate::python::arguments::{Integers, choice, flag, integer, number, settings};
use crate::python::arrays::{Dtype, Output};
use crate::python::envs;
use crate::python::supervise::supervise_if_long;
use crate::rng::Purpose;
use crate::{Control, Presentation, Replay, Size, json};

type Cell = (usize, usize);

/// The numbers below this one.
struct Below(usize);

impl Display for Below {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an integer from 0 to {}", self.0 - 1)
    }
}

impl Binding for Dynamics {
    const NAME: &str = "match3";

    fn allowed_actions(&self) -> impl Display {
        Below(self.shape().actions)
    }

    fn allowed_cells(&self, _: &str) -> (u64, String) {
        let last = self.settings().kinds - 1;
        (last.into(), format!("a kind from 0 to {last}"))
    }

    fn read_board(_: &str, size: Size, cells: &[i64]) -> crate::Result<Board> {
        Board::new(size, cells)
    }

    fn cells(board: &Board) -> &[u8] {
        board.cells()
    }

    fn last_motion(env: &Match3) -> String {
        json::write(&env.last_motion())
    }

    fn motions(replay: &Replay<Self>, control: &Control) -> crate::Result<Vec<u8>> {
        replay.motions(control)
    }

    fn add_functions(module: &Bound<'_, PyModule>) -> PyResult<()> {
        add_functions!(module: settings_of_match3, match3_random_games, match3_moves, match3_points);
        Ok(())
    }
}

#[pyfunction(signature = (*, size, kinds, gravity, max_moves, obs, flatten, dtype, mask_in_obs, reward, illegal, illegal_reward, max_illegal, max_episode_steps, render_mode))]
#[allow(clippy::too_many_arguments)]
fn settings_of_match3(
    size: &Object<'_>,
    kinds: &Object<'_>,
    gravity: &Object<'_>,
    max_moves: &Object<'_>,
    obs: &Object<'_>,
    flatten: &Object<'_>,
    dtype: &Object<'_>,
    mask_in_obs: &Object<'_>,
    reward: &Object<'_>,
    illegal: &Object<'_>,
    illegal_reward: &Object<'_>,
    max_illegal: &Object<'_>,
    max_episode_steps: &Object<'_>,
    render_mode: &Object<'_>,
) -> PyResult<envs::GameSettings> {
    let encodings = [("kinds", Encoding::Kinds), ("onehot", Encoding::OneHot)];
    let rewards = [("score", Reward::Score), ("survival", Reward::Survival)];
    let obs = choice("obs", obs, &encodings, "")?;
    Ok(envs::GameSettings::of::<Dynamics>(Settings {
        size: settings::size(size, 3)?,
        kinds: integer("kinds", kinds, 3..=8, "an integer from 3 to 8")? as u8,
        gravity: flag("gravity", gravity)?,
        max_moves: settings::count("max_moves", max_moves)?,
        reward: choice("reward", reward, &rewards, "")?,
        illegal: settings::illegal(illegal)?,
        illegal_reward: number("illegal_reward", illegal_reward)?,
        max_illegal: settings::count("max_illegal", max_illegal)?,
        max_episode_steps: settings::max_episode_steps(max_episode_steps)?,
        presentation: Presentation {
            obs,
            flatten: flag("flatten", flatten)?,
            float32: settings::is_float32(dtype, Form::Bytes { largest: 7 })?,
            mask_in_obs: flag("mask_in_obs", mask_in_obs)?,
            render_mode: settings::render_mode(render_mode)?,
        },
    }))
}

/// Whole games of uniformly random legal moves, under `like`'s settings.
#[pyfunction]
fn match3_random_games(py: Python<'_>, like: &envs::Env, request: &PlayRequest) -> PyResult<Games> {
    request.play(py, &like.read_as(Match3::clone)?, |collector, threads| {
        play_uniformly(collector, threads, Purpose::SampledActions)
    })
}

/// For each action, the cell that it taps or the two that it swaps.
#[pyfunction]
pub fn match3_moves(size: &Object<'_>, gravity: bool) -> PyResult<Vec<Vec<Cell>>> {
    let moves = match3::moves(settings::size(size, 3)?, gravity);
    Ok(moves
        .map(|each| std::iter::once(each.cell()).chain(each.partner()).collect())
        .collect())
}

/// For each board and action, the cells that it clears at once; 0 if it is illegal.
#[pyfunction]
pub fn match3_points<'py>(boards: &Object<'py>, gravity: &Object<'py>) -> PyResult<Object<'py>> {
    let (py, given, gravity) = (
        boards.py(),
        Integers::new("boards", boards)?,
        flag("gravity", gravity)?,
    );
    let (leading, size) = given.split_board(3)?;
    let cells = given.to_vec(7, "a kind from 0 to 7", |kind| kind as u8)?;
    let actions = match3::moves(size, gravity).count();
    let mut points = Output::zeros(py, &[&leading[..], &[actions]].concat(), Dtype::Int64)?;
    let jobs = cells
        .chunks(size.cells())
        .zip(points.items::<i64>().chunks_mut(actions));
    supervise_if_long(py, cells.len() / 10, |control| {
        for (cells, points) in jobs {
            control.check()?;
            let board = Board::new(size, cells)?;
            for (out, points) in points.iter_mut().zip(match3::points(&board, gravity)) {
                *out = points.into();
            }
        }
        Ok(())
    })?;
    Ok(points.into_any())
}
