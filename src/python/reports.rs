//! Observations and infos as Python objects, for one game or a batch.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::Object;
use super::arrays::{Dtype, Output, Recycler};
use super::keys::Keys;
use crate::env::{Form, Game};
use crate::{Observations, Presentation, Shape, Size, View};

pub fn own_dtype(form: Form) -> Dtype {
    match form {
        Form::Bytes { .. } | Form::OneHot { .. } => Dtype::Uint8,
        Form::Powers { .. } => Dtype::Int64,
    }
}

/// The axes and the type of one observation.
pub fn layout(size: Size, presentation: &Presentation<Form>) -> (Vec<usize>, Dtype) {
    let Presentation {
        obs,
        flatten,
        float32,
        ..
    } = *presentation;
    (
        if flatten {
            vec![obs.planes() * size.cells()]
        } else {
            obs.shape(size)
        },
        if float32 {
            Dtype::Float32
        } else {
            own_dtype(obs)
        },
    )
}

/// What Python builds the spaces from: the observation's shape, dtype and bound, `mask_in_obs`,
/// and the number of actions.
pub type Spaces<'py> = (Vec<usize>, Object<'py>, i64, bool, usize);

pub fn spaces<'py>(py: Python<'py>, game: &impl Game) -> Spaces<'py> {
    let (Shape { size, actions, .. }, presentation) = (game.shape(), game.presentation());
    let (axes, dtype) = layout(size, &presentation);
    (
        axes,
        dtype.descriptor(py).into_any(),
        presentation.obs.high(),
        presentation.mask_in_obs,
        actions,
    )
}

/// An array's items, for observations in the settings' encoding.
#[inline(always)]
pub fn encoded<'a>(observations: &'a mut Output) -> Observations<'a> {
    match observations.dtype() {
        Dtype::Float32 => Observations::Float32(observations.items()),
        Dtype::Int64 => Observations::Int64(observations.items()),
        _ => Observations::Uint8(observations.items()),
    }
}

/// The source of an environment's observations and masks.
pub struct Observer {
    observations: Recycler,
    masks: Recycler,
    /// Under `mask_in_obs`.
    bool_masks: Option<Recycler>,
    /// The observations are the cells themselves.
    is_direct: bool,
}

/// The arrays of one observation.
pub struct Frame<'py> {
    observations: Output<'py>,
    masks: Output<'py>,
    bool_masks: Option<Output<'py>>,
    is_direct: bool,
}

impl Observer {
    /// With `overwrite`, each frame reuses the last one's observation.
    pub fn new(game: &impl Game, leading: &[usize], overwrite: bool) -> Self {
        let (shape, presentation) = (game.shape(), game.presentation());
        let (axes, dtype) = layout(shape.size, &presentation);
        let masks = |dtype| Recycler::new([leading, &[shape.actions]].concat(), dtype);
        Self {
            observations: Recycler::new([leading, &axes].concat(), dtype).overwriting(overwrite),
            masks: masks(Dtype::Int8),
            bool_masks: presentation
                .mask_in_obs
                .then(|| masks(Dtype::Bool).overwriting(overwrite)),
            is_direct: matches!(presentation.obs, Form::Bytes { .. }) && !presentation.float32,
        }
    }

    #[inline(always)]
    pub fn frame<'py>(&mut self, py: Python<'py>) -> PyResult<Frame<'py>> {
        Ok(Frame {
            observations: self.observations.next(py)?,
            masks: self.masks.next(py)?,
            bool_masks: self
                .bool_masks
                .as_mut()
                .map(|masks| masks.next(py))
                .transpose()?,
            is_direct: self.is_direct,
        })
    }
}

impl<'py> Frame<'py> {
    /// Where the engine writes the observations and the masks.
    #[inline(always)]
    pub fn targets(&mut self) -> (Observations<'_>, &mut [u8]) {
        let observations = match self.is_direct {
            true => Observations::Cells(self.observations.items()),
            false => encoded(&mut self.observations),
        };
        (observations, self.masks.items())
    }

    /// Puts the int8 mask into `info`, and gives the observation.
    #[inline(always)]
    pub fn finish(mut self, info: &Bound<'py, PyDict>) -> PyResult<Object<'py>> {
        let (py, mut observation) = (info.py(), self.observations.into_any());
        if let Some(mut bool_masks) = self.bool_masks {
            bool_masks.items::<u8>().copy_from_slice(self.masks.items());
            let dict = PyDict::new(py);
            dict.set_item(intern!(py, "action_mask"), bool_masks.into_any())?;
            dict.set_item(intern!(py, "observations"), observation)?;
            observation = dict.into_any();
        }
        info.set_item(intern!(py, "action_mask"), self.masks.into_any())?;
        Ok(observation)
    }
}

/// The source of a batch's observations and infos.
pub struct Reporter {
    observer: Observer,
    scores: Recycler,
    extras: [Option<Recycler>; 2],
    illegal: Recycler,
    keys: &'static Keys,
    /// The blank info, with masks that say that every game has every entry.
    blank: Py<PyDict>,
}

/// The arrays of one batch of observations and its info.
pub struct Report<'a, 'py> {
    reporter: &'a Reporter,
    frame: Frame<'py>,
    scores: Output<'py>,
    extras: [Option<Output<'py>>; 2],
    illegal: Output<'py>,
}

impl Reporter {
    pub fn new(py: Python<'_>, game: &impl Game, games: usize, overwrite: bool) -> PyResult<Self> {
        let (shape, column) = (game.shape(), |dtype| Recycler::new(vec![games], dtype));
        let mut everyone = Output::zeros(py, &[games], Dtype::Bool)?;
        everyone.items().fill(true);
        let everyone = everyone.into_any();
        everyone.call_method1("setflags", (false,))?;
        let keys = Keys::of(py, shape)?;
        let blank = keys.blank.bind(py).copy()?;
        let reporter = Self {
            observer: Observer::new(game, &[games], overwrite),
            scores: column(Dtype::Int64),
            extras: [0, 1].map(|extra| shape.extras.get(extra).map(|_| column(Dtype::Int64))),
            illegal: column(Dtype::Bool),
            keys,
            blank: blank.clone().unbind(),
        };
        reporter.set_masks(&blank, &everyone)?;
        Ok(reporter)
    }

    fn set_masks(&self, info: &Bound<'_, PyDict>, mask: &Object<'_>) -> PyResult<()> {
        self.keys
            .masks
            .iter()
            .try_for_each(|key| info.set_item(key, mask))
    }

    #[inline(always)]
    pub fn report<'py>(&mut self, py: Python<'py>) -> PyResult<Report<'_, 'py>> {
        let mut extra = |index: usize| {
            self.extras[index]
                .as_mut()
                .map(|each| each.next(py))
                .transpose()
        };
        Ok(Report {
            extras: [extra(0)?, extra(1)?],
            frame: self.observer.frame(py)?,
            scores: self.scores.next(py)?,
            illegal: self.illegal.next(py)?,
            reporter: self,
        })
    }
}

impl<'py> Report<'_, 'py> {
    /// Its memory, which can be filled without the GIL.
    #[inline(always)]
    pub fn view(&mut self) -> View<'_> {
        let (observations, action_masks) = self.frame.targets();
        let extras = self.extras.each_mut();
        View {
            observations,
            action_masks,
            scores: self.scores.items(),
            extras: extras.map(|extra| extra.as_mut().map(Output::items).unwrap_or_default()),
            illegal: self.illegal.items(),
        }
    }

    /// The observations and the info, which is about the games in `mask`, or else about all.
    #[inline(always)]
    pub fn finish(
        self,
        py: Python<'py>,
        mask: Option<&Object<'py>>,
    ) -> PyResult<(Object<'py>, Bound<'py, PyDict>)> {
        let info = self.reporter.blank.bind(py).copy()?;
        let observations = self.frame.finish(&info)?;
        info.set_item(intern!(py, "score"), self.scores.into_any())?;
        for (key, extra) in self
            .reporter
            .keys
            .extras
            .iter()
            .zip(self.extras.into_iter().flatten())
        {
            info.set_item(key, extra.into_any())?;
        }
        info.set_item(intern!(py, "illegal"), self.illegal.into_any())?;
        if let Some(mask) = mask {
            self.reporter.set_masks(&info, mask)?;
        }
        Ok((observations, info))
    }
}
