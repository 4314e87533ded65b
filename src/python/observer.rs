//! Observations and action masks as Python objects, for one game or a batch.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{Dtype, Output, Recycler};
use crate::{Encoding, Presentation, Settings, Size};

pub const INFO_KEYS: [&str; 4] = ["action_mask", "score", "max_tile", "illegal"];

pub fn own_dtype(encoding: Encoding) -> Dtype {
    match encoding {
        Encoding::Exponents | Encoding::OneHot => Dtype::Uint8,
        Encoding::Values => Dtype::Int64,
    }
}

/// The axes and the type of the observations of `leading` boards.
pub fn layout(leading: &[usize], size: Size, presentation: &Presentation) -> (Vec<usize>, Dtype) {
    let Presentation {
        obs,
        flatten,
        float32,
        ..
    } = *presentation;
    let axes = if flatten {
        vec![obs.length(size)]
    } else {
        obs.shape(size)
    };
    (
        [leading, &axes].concat(),
        if float32 {
            Dtype::Float32
        } else {
            own_dtype(obs)
        },
    )
}

/// What Python builds the observation space from: shape, dtype, bound and `mask_in_obs`.
pub type Space<'py> = (Vec<usize>, Bound<'py, PyAny>, i64, bool);

pub fn space<'py>(py: Python<'py>, settings: &Settings) -> Space<'py> {
    let presentation = &settings.presentation;
    let (shape, dtype) = layout(&[], settings.size, presentation);
    (
        shape,
        dtype.descriptor(py).into_any(),
        presentation.obs.high(settings.size),
        presentation.mask_in_obs,
    )
}

/// An observation array's items.
pub enum Numbers<'a> {
    Uint8(&'a mut [u8]),
    Int64(&'a mut [i64]),
    Float32(&'a mut [f32]),
}

impl<'a> Numbers<'a> {
    pub fn of(observations: &'a mut Output) -> Self {
        match observations.dtype() {
            Dtype::Float32 => Self::Float32(observations.items()),
            Dtype::Int64 => Self::Int64(observations.items()),
            _ => Self::Uint8(observations.items()),
        }
    }
}

/// Runs `$body` with `$out` bound to the items of `$numbers`, whatever their type.
macro_rules! with_numbers {
    ($numbers:expr, $out:ident => $body:expr) => {
        match $numbers {
            $crate::python::observer::Numbers::Uint8($out) => $body,
            $crate::python::observer::Numbers::Int64($out) => $body,
            $crate::python::observer::Numbers::Float32($out) => $body,
        }
    };
}
pub(super) use with_numbers;

pub struct Observer {
    observations: Recycler,
    masks: Recycler,
    /// Under `mask_in_obs`.
    bool_masks: Option<Recycler>,
    /// Where the engine writes, unless the observations are the exponents themselves.
    staging: Option<Vec<u8>>,
}

/// The arrays of one observation.
pub struct Frame<'a, 'py> {
    observations: Output<'py>,
    masks: Output<'py>,
    bool_masks: Option<Output<'py>>,
    staging: Option<&'a mut [u8]>,
}

/// Where a [`Frame`] is filled: the engine writes the first two, and then the exponents are
/// encoded into the third, if there is one.
pub struct Targets<'a> {
    pub exponents: &'a mut [u8],
    pub masks: &'a mut [[u8; 4]],
    pub encoded: Option<Numbers<'a>>,
}

impl Observer {
    /// With `overwrite`, each frame reuses the last one's observation.
    pub fn new(leading: &[usize], settings: &Settings, overwrite: bool) -> Self {
        let presentation = &settings.presentation;
        let (shape, dtype) = layout(leading, settings.size, presentation);
        let masks = |dtype| Recycler::new([leading, &[4]].concat(), dtype);
        let is_direct = presentation.obs == Encoding::Exponents && !presentation.float32;
        let cells = leading.iter().product::<usize>() * settings.size.cells();
        Self {
            observations: Recycler::new(shape, dtype).overwriting(overwrite),
            masks: masks(Dtype::Int8),
            bool_masks: presentation
                .mask_in_obs
                .then(|| masks(Dtype::Bool).overwriting(overwrite)),
            staging: (!is_direct).then(|| vec![0; cells]),
        }
    }

    #[inline(always)]
    pub fn frame<'py>(&mut self, py: Python<'py>) -> PyResult<Frame<'_, 'py>> {
        Ok(Frame {
            observations: self.observations.next(py)?,
            masks: self.masks.next(py)?,
            bool_masks: self
                .bool_masks
                .as_mut()
                .map(|masks| masks.next(py))
                .transpose()?,
            staging: self.staging.as_deref_mut(),
        })
    }
}

impl<'py> Frame<'_, 'py> {
    #[inline(always)]
    pub fn targets(&mut self) -> Targets<'_> {
        let (exponents, encoded) = match &mut self.staging {
            Some(staging) => (&mut **staging, Some(Numbers::of(&mut self.observations))),
            None => (self.observations.items(), None),
        };
        Targets {
            exponents,
            masks: self.masks.masks(),
            encoded,
        }
    }

    /// The observation, and the int8 mask for `info`.
    #[inline(always)]
    pub fn finish(mut self) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        let mut observation = self.observations.into_any();
        if let Some(mut bool_masks) = self.bool_masks {
            let py = observation.py();
            bool_masks.masks().copy_from_slice(self.masks.masks());
            let dict = PyDict::new(py);
            dict.set_item(intern!(py, "action_mask"), bool_masks.into_any())?;
            dict.set_item(intern!(py, "observations"), observation)?;
            observation = dict.into_any();
        }
        Ok((observation, self.masks.into_any()))
    }
}
