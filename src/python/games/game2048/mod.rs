//! The arguments of 2048.

mod functions;
mod positions;
mod tasks;

use std::fmt::Display;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

pub use self::positions::PositionArray;
use super::{Binding, Retask};
use crate::game2048::Dynamics;
use crate::game2048::board::{MAX_INPUT_EXPONENT, value_of};
use crate::python::Object;
use crate::python::arguments::{
    choice, flag, integer, number, optional_integer, sequence, settings, shown, wrong_value,
};
use crate::python::envs::{self, Env};
use crate::python::statics::intern;
use crate::{
    Board, Control, Encoding, Game2048, Presentation, Replay, Reward, Rules, Settings, Size, json,
};

pub const ACTIONS: &str = "0 (up), 1 (right), 2 (down) or 3 (left)";
pub const EXPONENTS: &str = "from 0 to 48 (a tile's log2, not its value)";
const TARGETS: &str = "a power of two from 2 to 2**62";

impl Binding for Dynamics {
    const NAME: &str = "2048";

    fn allowed_actions(&self) -> impl Display {
        ACTIONS
    }

    fn allowed_cells(&self, name: &str) -> (u64, String) {
        match name {
            "exponents" => (MAX_INPUT_EXPONENT.into(), EXPONENTS.into()),
            _ => (i64::MAX as u64, "0 or a power of two from 2 up".into()),
        }
    }

    fn read_board(name: &str, size: Size, cells: &[i64]) -> crate::Result<Board> {
        match name {
            "exponents" => {
                Board::from_exponents(size, &Vec::from_iter(cells.iter().map(|&cell| cell as u8)))
            }
            _ => Board::from_values(size, cells),
        }
    }

    fn with_streak(board: Board, streak: u8) -> Board {
        board.with_streak(streak)
    }

    fn cells(board: &Board) -> &[u8] {
        board.exponents()
    }

    fn value(cell: u8) -> i64 {
        value_of(cell)
    }

    fn read_tasks(
        options: &Bound<'_, PyDict>,
        games: Option<usize>,
    ) -> PyResult<Option<Retask<Self>>> {
        tasks::read(options, games)
    }

    fn last_motion(env: &Game2048) -> String {
        json::write(&env.last_motion())
    }

    fn motions(replay: &Replay<Self>, control: &Control) -> crate::Result<Vec<u8>> {
        replay.motions(control)
    }

    fn add_functions(module: &Bound<'_, PyModule>) -> PyResult<()> {
        use functions::*;
        use tasks::{four_probabilities, targets};
        add_functions!(module: settings_of_2048, check_size, check_rules, presets, max_tile, won);
        add_functions!(module: slide, afterstates, legal_moves, spawn_outcomes, spawn);
        add_functions!(module: place, orient, symmetries, encode, decode, targets, four_probabilities);
        Ok(())
    }
}

#[pyfunction(signature = (*, size, rules, target, stop_at_target, obs, flatten, dtype, mask_in_obs, reward, illegal, illegal_reward, max_illegal, max_episode_steps, render_mode))]
#[allow(clippy::too_many_arguments)]
fn settings_of_2048(
    size: &Object<'_>,
    rules: &Object<'_>,
    target: &Object<'_>,
    stop_at_target: &Object<'_>,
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
    let (size, obs) = (self::size(size)?, encoding(obs)?);
    Ok(envs::GameSettings::of::<Dynamics>(Settings {
        size,
        rules: self::rules(rules)?,
        target: integer("target", target, 2..=1 << 62, TARGETS)? as i64,
        stop_at_target: flag("stop_at_target", stop_at_target)?,
        reward: self::reward(reward)?,
        illegal: settings::illegal(illegal)?,
        illegal_reward: number("illegal_reward", illegal_reward)?,
        max_illegal: settings::count("max_illegal", max_illegal)?,
        max_episode_steps: settings::max_episode_steps(max_episode_steps)?,
        presentation: Presentation {
            obs,
            flatten: flag("flatten", flatten)?,
            float32: settings::is_float32(dtype, obs.form(size))?,
            mask_in_obs: flag("mask_in_obs", mask_in_obs)?,
            render_mode: settings::render_mode(render_mode)?,
        },
    }))
}

pub fn size(value: &Object<'_>) -> PyResult<Size> {
    settings::size(value, 2)
}

/// From a preset's name, or a dict of some fields; Python turns a `Rules` into one.
pub fn rules(value: &Object<'_>) -> PyResult<Rules> {
    let Ok(fields) = value.cast::<PyDict>() else {
        return choice(
            "rules",
            value,
            Rules::PRESETS,
            ", a Rules object or a dict of its fields",
        );
    };
    // By key, which takes no lock: threads share the fields of a `Rules`.
    let (py, mut rules, mut known) = (value.py(), Rules::CLASSIC, 0);
    let mut field = |name| {
        fields
            .get_item(name)
            .inspect(|it| known += usize::from(it.is_some()))
    };
    if let Some(value) = field(intern!(py, "start_tiles"))? {
        rules.start_tiles =
            integer("start_tiles", &value, 1..=255, "an integer from 1 to 255")? as usize;
    }
    if let Some(value) = field(intern!(py, "four_probability"))? {
        rules.four_probability = number("four_probability", &value)?;
    }
    if let Some(value) = field(intern!(py, "chain_merges"))? {
        rules.chain_merges = flag("chain_merges", &value)?;
    }
    if let Some(value) = field(intern!(py, "combo"))? {
        rules.combo = optional_integer("combo", &value, 255)?.map(|length| length as u8);
    }
    if let Some(value) = field(intern!(py, "half_points"))? {
        rules.half_points = flag("half_points", &value)?;
    }
    if known < fields.len() {
        let all = rules_fields(py, rules)?;
        let unknown = fields
            .keys()
            .iter()
            .find(|key| !all.contains(key).unwrap_or(false));
        return Err(wrong_value(
            "a field of rules",
            "'start_tiles', 'four_probability', 'chain_merges', 'combo' or 'half_points'",
            shown(unknown.as_ref().unwrap_or(value)),
        ));
    }
    rules.check()?;
    Ok(rules)
}

/// The inverse of [`rules`].
fn rules_fields(py: Python<'_>, rules: Rules) -> PyResult<Bound<'_, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("start_tiles", rules.start_tiles)?;
    fields.set_item("four_probability", rules.four_probability)?;
    fields.set_item("chain_merges", rules.chain_merges)?;
    fields.set_item("combo", rules.combo)?;
    fields.set_item("half_points", rules.half_points)?;
    Ok(fields)
}

pub fn encoding(value: &Object<'_>) -> PyResult<Encoding> {
    let choices = [
        ("exponents", Encoding::Exponents),
        ("onehot", Encoding::OneHot),
        ("values", Encoding::Values),
    ];
    choice("obs", value, &choices, "")
}

pub fn reward(value: &Object<'_>) -> PyResult<Reward> {
    if !value.is_instance_of::<PyString>()
        && let Some(entries) = sequence(value)?
    {
        let entry = |(index, entry)| number(format_args!("reward[{index}]"), entry);
        return entries
            .iter()
            .enumerate()
            .map(entry)
            .collect::<PyResult<_>>()
            .map(Reward::Table);
    }
    let choices = [
        ("score", Reward::Score),
        ("log2", Reward::Log2),
        ("survival", Reward::Survival),
    ];
    choice("reward", value, &choices, " or a sequence of numbers")
}

/// A size as `(rows, columns)`, checked.
#[pyfunction]
pub fn check_size(size: &Object<'_>) -> PyResult<(usize, usize)> {
    Ok(self::size(size)?.into())
}

/// The fields of a rule set, checked.
#[pyfunction]
pub fn check_rules<'py>(rules: &Object<'py>) -> PyResult<Bound<'py, PyDict>> {
    rules_fields(rules.py(), self::rules(rules)?)
}

/// The names of the rule sets that have one.
#[pyfunction]
pub fn presets() -> Vec<&'static str> {
    Rules::PRESETS.iter().map(|&(name, _)| name).collect()
}

#[pyfunction]
fn max_tile(env: &Env) -> PyResult<i64> {
    env.read_as(|game: &Game2048| game.board().max_tile())
}

#[pyfunction]
fn won(env: &Env) -> PyResult<bool> {
    env.read_as(Game2048::won)
}
