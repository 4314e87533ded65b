//! A batch's observations and infos.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::python::arrays::{Dtype, Output, Recycler};
use crate::python::observer::{Frame, INFO_KEYS, Numbers, Observer, Targets, with_numbers};
use crate::{Settings, VecGame2048, View};

pub struct Reporter {
    observer: Observer,
    scores: Recycler,
    max_tiles: Recycler,
    illegal: Recycler,
}

/// The arrays of one observation and its info.
pub struct Report<'a, 'py> {
    frame: Frame<'a, 'py>,
    scores: Output<'py>,
    max_tiles: Output<'py>,
    illegal: Output<'py>,
}

/// A [`Report`]'s memory, which can be filled without the GIL.
pub struct Sheet<'a> {
    view: View<'a>,
    encoded: Option<Numbers<'a>>,
}

impl Reporter {
    pub fn new(games: usize, settings: &Settings, overwrite: bool) -> Self {
        let column = |dtype| Recycler::new(vec![games], dtype);
        Self {
            observer: Observer::new(&[games], settings, overwrite),
            scores: column(Dtype::Int64),
            max_tiles: column(Dtype::Int64),
            illegal: column(Dtype::Bool),
        }
    }

    pub fn report<'py>(&mut self, py: Python<'py>) -> PyResult<Report<'_, 'py>> {
        Ok(Report {
            frame: self.observer.frame(py)?,
            scores: self.scores.next(py)?,
            max_tiles: self.max_tiles.next(py)?,
            illegal: self.illegal.next(py)?,
        })
    }
}

impl<'py> Report<'_, 'py> {
    pub fn sheet(&mut self) -> Sheet<'_> {
        let Targets {
            exponents,
            masks,
            encoded,
        } = self.frame.targets();
        let view = View {
            exponents,
            action_masks: masks,
            scores: self.scores.items(),
            max_tiles: self.max_tiles.items(),
            illegal: self.illegal.items(),
        };
        Sheet { view, encoded }
    }

    /// Puts its entries into `info`, and gives the observation.
    pub fn finish(self, info: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyAny>> {
        let py = info.py();
        let (observation, masks) = self.frame.finish()?;
        info.set_item(intern!(py, "action_mask"), masks)?;
        info.set_item(intern!(py, "score"), self.scores.into_any())?;
        info.set_item(intern!(py, "max_tile"), self.max_tiles.into_any())?;
        info.set_item(intern!(py, "illegal"), self.illegal.into_any())?;
        Ok(observation)
    }
}

impl Sheet<'_> {
    pub fn view(&mut self) -> View<'_> {
        let View {
            exponents,
            action_masks,
            scores,
            max_tiles,
            illegal,
        } = &mut self.view;
        View {
            exponents,
            action_masks,
            scores,
            max_tiles,
            illegal,
        }
    }

    /// Turns the exponents that the view was given into observations.
    pub fn encode(self, envs: &mut VecGame2048) {
        let encoding = envs.settings().presentation.obs;
        if let Some(encoded) = self.encoded {
            with_numbers!(encoded, out => envs.encode(encoding, self.view.exponents, out));
        }
    }
}

/// An info with its keys in place and `mask` as each entry's mask. Copying one is faster than
/// growing a dict.
pub fn blank_info<'py>(mask: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    let py = mask.py();
    let info = PyDict::new(py);
    for key in INFO_KEYS {
        info.set_item(PyString::intern(py, key), py.None())?;
    }
    set_masks(&info, mask)?;
    Ok(info)
}

/// Sets Gymnasium's masks, which say which games have each entry of `info`.
pub fn set_masks(info: &Bound<'_, PyDict>, mask: &Bound<'_, PyAny>) -> PyResult<()> {
    let py = info.py();
    info.set_item(intern!(py, "_action_mask"), mask)?;
    info.set_item(intern!(py, "_score"), mask)?;
    info.set_item(intern!(py, "_max_tile"), mask)?;
    info.set_item(intern!(py, "_illegal"), mask)
}
