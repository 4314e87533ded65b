//! A single game's observations and infos.

use std::slice;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::Object;
use super::games::Binding;
use super::keys::Keys;
use super::reports::{Frame, Observer};
use crate::{Env, View};

pub type Observed<'py> = (Object<'py>, Bound<'py, PyDict>);

pub struct Outlet {
    observer: Observer,
    keys: &'static Keys,
}

impl Outlet {
    #[cold]
    fn new<G: Binding>(py: Python<'_>, env: &Env<G>) -> PyResult<Box<Self>> {
        Ok(Box::new(Self {
            observer: Observer::new(&env.referee.game, &[], false),
            keys: Keys::of(py, env.shape())?,
        }))
    }

    /// Makes a `change`, and gives its result with the observation and the info. The arrays come
    /// first, so that a lack of memory leaves the game as it was.
    #[inline(always)]
    pub fn after<'py, G: Binding, T>(
        lazy: &mut Option<Box<Self>>,
        py: Python<'py>,
        env: &mut Env<G>,
        change: impl FnOnce(&mut Env<G>) -> crate::Result<T>,
    ) -> PyResult<(T, Observed<'py>)> {
        let outlet = match lazy {
            Some(outlet) => outlet,
            None => lazy.insert(Self::new(py, env)?),
        };
        let frame = outlet.observer.frame(py)?;
        let changed = change(env)?;
        Ok((changed, outlet.observe(py, env, frame)?))
    }

    #[inline(always)]
    fn observe<'py, G: Binding>(
        &self,
        py: Python<'py>,
        env: &Env<G>,
        mut frame: Frame<'py>,
    ) -> PyResult<Observed<'py>> {
        let (mut score, mut extras, mut illegal) = (0, [0; 2], false);
        let (observations, action_masks) = frame.targets();
        let (first, second) = extras[..self.keys.extras.len()].split_at_mut(1);
        env.observe(View {
            observations,
            action_masks,
            scores: slice::from_mut(&mut score),
            extras: [first, second],
            illegal: slice::from_mut(&mut illegal),
        });
        let info = self.keys.blank.bind(py).copy()?;
        let observation = frame.finish(&info)?;
        info.set_item(intern!(py, "score"), score)?;
        for (key, extra) in self.keys.extras.iter().zip(extras) {
            info.set_item(key, extra)?;
        }
        if illegal {
            info.set_item(intern!(py, "illegal"), true)?;
        }
        Ok((observation, info))
    }
}
