//! The module `game2048._core`: conversions and error mapping, with no rules of its own.

mod agents;
mod arguments;
mod arrays;
mod envs;
mod files;
mod games;
mod outputs;
mod statics;
mod supervise;
mod xla;

use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::env::MAX_GAMES;
use crate::{Backend, Error, memory};

type Object<'py> = Bound<'py, PyAny>;

pyo3::import_exception!(gymnasium.error, ResetNeeded);
pyo3::create_exception!(
    game2048,
    IllegalMoveError,
    PyValueError,
    "A move that changes nothing was made under `illegal=\"raise\"`. No game has moved."
);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Invalid(_) => PyValueError::new_err(message),
            Error::IllegalMove { .. } => IllegalMoveError::new_err(message),
            Error::ResetNeeded { .. } => ResetNeeded::new_err(message),
            Error::Storage(_) => PyOSError::new_err(message),
            Error::Stopped => PyKeyboardInterrupt::new_err(message),
        }
    }
}

/// The seeds that a batch's `reset(seed=seed)` gives its games, as a list of ints.
///
/// Each is a hash of `seed` and the game's index, so runs 0 and 1 share no game.
#[pyfunction]
fn game_seeds(seed: &Object<'_>, num_envs: &Object<'_>) -> PyResult<Vec<u64>> {
    let allowed = format_args!("an integer from 0 to {MAX_GAMES}");
    let count = arguments::integer("num_envs", num_envs, 0..=MAX_GAMES as u64, allowed)?;
    /// A Python int, its place in the list, and the number that it is made from.
    const SEED_BYTES: u64 = 56;
    memory::check_room(format_args!("{count} seeds"), count * SEED_BYTES)?;
    Ok(crate::game_seeds(arguments::seed("seed", seed)?)
        .take(count as usize)
        .collect())
}

/// The back end in use: `"avx512"`, `"avx2"`, or `"portable"` (SSE2 on x86-64, NEON on Arm).
///
/// To force one, set the variable `GAME2048_SIMD` to its name before the import.
#[pyfunction]
fn simd_backend() -> PyResult<&'static str> {
    Ok(Backend::selected()?.name())
}

#[pymodule(gil_used = false)]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::agents::rollout::{Games, PlayRequest, discounted_returns, play_policy};
    #[pymodule_export]
    use super::agents::{Agent, Expectimax, Mcts, NTuple, Question, Solution};
    #[pymodule_export]
    use super::envs::{Env, GameSettings, Replay, VecEnv};
    #[pymodule_export]
    use super::files::{read_tensor_header, tensor_header};
    #[pymodule_export]
    use super::xla::xla_step_handler;
    #[pymodule_export]
    use super::{IllegalMoveError, game_seeds, simd_backend};

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const MAX_SAVE_BYTES: usize = crate::env::MAX_SAVE_BYTES;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        // A bad `GAME2048_SIMD` fails the import, and so never a step that is half done.
        crate::Backend::selected()?;
        crate::fork::install_handlers();
        super::statics::fill(module.py())?;
        (super::games::GAMES.iter()).try_for_each(|game| (game.add_functions)(module))
    }
}
