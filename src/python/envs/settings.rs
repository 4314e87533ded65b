//! A game's settings on their way from its constructor to an environment.

use pyo3::prelude::*;

use super::{AnyEnv, AnyVecEnv, Batch, Single};
use crate::VecSettings;
use crate::python::games::Binding;

/// What `settings_of_2048` and its like give.
#[pyclass(frozen, module = "game2048._core")]
pub struct GameSettings(pub(super) Box<dyn AnySettings>);

impl GameSettings {
    pub fn of<G: Binding>(settings: G::Settings) -> Self {
        Self(Box::new(SettingsOf::<G>(settings)))
    }
}

pub(super) trait AnySettings: Send + Sync {
    fn single(&self) -> PyResult<Box<dyn AnyEnv>>;
    fn batch(
        &self,
        py: Python<'_>,
        games: usize,
        vec_settings: VecSettings,
        copy: bool,
    ) -> PyResult<Box<dyn AnyVecEnv>>;
}

struct SettingsOf<G: Binding>(G::Settings);

impl<G: Binding> AnySettings for SettingsOf<G> {
    fn single(&self) -> PyResult<Box<dyn AnyEnv>> {
        Ok(Single::<G>::of(crate::Env::new(self.0.clone())?))
    }

    fn batch(
        &self,
        py: Python<'_>,
        games: usize,
        vec_settings: VecSettings,
        copy: bool,
    ) -> PyResult<Box<dyn AnyVecEnv>> {
        Batch::<G>::start(py, self.0.clone(), games, vec_settings, copy)
    }
}
