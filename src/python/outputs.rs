//! Observations and infos as Python objects, for one game and for a batch alike.
//!
//! An [`Observer`] hands out the arrays of an [`Observation`]. The engine fills them through a
//! [`View`], which needs no GIL, and [`Observation::finish`] makes them `(observation, info)`.

use std::slice;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyString};

use super::Object;
use super::arrays::{Dtype, Output, Recycler};
use super::statics::intern;
use crate::env::{Form, Game};
use crate::{Backend, Observations, Presentation, Shape, Size, View};

/// What `reset` returns: the observation and the info.
pub type Observed<'py> = (Object<'py>, Bound<'py, PyDict>);

/// What Python builds the spaces from: the observation's shape, dtype and bound, `mask_in_obs`,
/// and the number of actions.
pub type Spaces<'py> = (Vec<usize>, Object<'py>, i64, bool, usize);

pub fn own_dtype(form: Form) -> Dtype {
    match form {
        Form::Bytes { .. } | Form::OneHot { .. } => Dtype::Uint8,
        Form::Powers { .. } => Dtype::Int64,
    }
}

/// The axes and the type of one observation.
pub fn layout(size: Size, presentation: &Presentation<Form>) -> (Vec<usize>, Dtype) {
    let axes = match presentation.flatten {
        true => vec![presentation.obs.planes() * size.cells()],
        false => presentation.obs.shape(size),
    };
    match presentation.float32 {
        true => (axes, Dtype::Float32),
        false => (axes, own_dtype(presentation.obs)),
    }
}

pub fn spaces<'py>(py: Python<'py>, game: &impl Game) -> Spaces<'py> {
    let (Shape { size, actions, .. }, presentation) = (game.shape(), game.presentation());
    let (axes, dtype) = layout(size, &presentation);
    let (dtype, high) = (dtype.descriptor(py).into_any(), presentation.obs.high());
    (axes, dtype, high, presentation.mask_in_obs, actions)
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

/// The observations and the bool masks of some games, from their cells and their masks' bytes.
pub fn observe_cells<'py>(
    py: Python<'py>,
    game: &impl Game,
    cells: &[u8],
    masks: &[u8],
) -> PyResult<(Object<'py>, Object<'py>)> {
    let (Shape { size, actions, .. }, presentation) = (game.shape(), game.presentation());
    let (games, (axes, dtype)) = (cells.len() / size.cells(), layout(size, &presentation));
    let mut observations = Output::zeros(py, &[&[games], &axes[..]].concat(), dtype)?;
    encoded(&mut observations).encode(presentation.obs, Backend::selected()?, size, cells, 0);
    let masks = || Output::collect(py, &[games, actions], masks.iter().map(|&flag| flag != 0));
    match presentation.mask_in_obs {
        true => Ok((with_mask(observations.into_any(), masks()?)?, masks()?)),
        false => Ok((observations.into_any(), masks()?)),
    }
}

/// The observation under `mask_in_obs`.
fn with_mask<'py>(observation: Object<'py>, mask: Object<'py>) -> PyResult<Object<'py>> {
    let (py, dict) = (mask.py(), PyDict::new(mask.py()));
    dict.set_item(intern!(py, "action_mask"), mask)?;
    dict.set_item(intern!(py, "observations"), observation)?;
    Ok(dict.into_any())
}

/// The source of an environment's observations and infos.
pub struct Observer {
    observations: Recycler,
    masks: Recycler,
    /// Under `mask_in_obs`.
    bool_masks: Option<Recycler>,
    /// The observations are the cells themselves.
    is_direct: bool,
    /// A batch has arrays in its info, where a single game has numbers.
    columns: Option<Box<Columns<Recycler>>>,
    keys: &'static InfoKeys,
    /// An info with every key in place. Copying one is faster than growing a dict.
    blank_info: Py<PyDict>,
}

struct Columns<T> {
    scores: T,
    extras: [Option<T>; 2],
    illegal: T,
}

/// The arrays of one observation and its info, to be filled.
pub struct Observation<'a, 'py> {
    observer: &'a Observer,
    observations: Output<'py>,
    masks: Output<'py>,
    bool_masks: Option<Output<'py>>,
    info: Info<'py>,
}

enum Info<'py> {
    Single {
        score: i64,
        extras: [i64; 2],
        illegal: bool,
    },
    Batch(Columns<Output<'py>>),
}

impl Observer {
    #[cold]
    pub fn single(py: Python<'_>, game: &impl Game) -> PyResult<Self> {
        Self::new(py, game, &[], false)
    }

    /// With `overwrite`, each observation reuses the last one's array.
    pub fn batch(
        py: Python<'_>,
        game: &impl Game,
        games: usize,
        overwrite: bool,
    ) -> PyResult<Self> {
        let (mut observer, column) = (Self::new(py, game, &[games], overwrite)?, |dtype| {
            Recycler::new(vec![games], dtype)
        });
        let extra = |index| (index < game.shape().extras.len()).then(|| column(Dtype::Int64));
        observer.columns = Some(Box::new(Columns {
            scores: column(Dtype::Int64),
            extras: [extra(0), extra(1)],
            illegal: column(Dtype::Bool),
        }));
        let everyone = Output::collect(py, &[games], std::iter::repeat(true))?;
        everyone.call_method1("setflags", (false,))?;
        let blank_info = observer.blank_info.bind(py).copy()?;
        observer.restrict(&blank_info, &everyone)?;
        observer.blank_info = blank_info.unbind();
        Ok(observer)
    }

    fn new(py: Python<'_>, game: &impl Game, leading: &[usize], overwrite: bool) -> PyResult<Self> {
        let (shape, presentation) = (game.shape(), game.presentation());
        let (axes, dtype) = layout(shape.size, &presentation);
        let masks = |dtype| Recycler::new([leading, &[shape.actions]].concat(), dtype);
        let keys = InfoKeys::of(py, shape)?;
        Ok(Self {
            observations: Recycler::new([leading, &axes].concat(), dtype).overwriting(overwrite),
            masks: masks(Dtype::Int8),
            bool_masks: (presentation.mask_in_obs)
                .then(|| masks(Dtype::Bool).overwriting(overwrite)),
            is_direct: matches!(presentation.obs, Form::Bytes { .. }) && !presentation.float32,
            columns: None,
            keys,
            // Without a GIL, copying a dict locks it. Threads would queue for a shared one, and a
            // forked child might find it locked for ever.
            blank_info: match cfg!(Py_GIL_DISABLED) {
                true => blank_info(py, shape)?,
                false => keys.blank_info.clone_ref(py),
            },
        })
    }

    /// Says in a batch's `info` that it is about the games in `mask`.
    pub fn restrict(&self, info: &Bound<'_, PyDict>, mask: &Object<'_>) -> PyResult<()> {
        (self.keys.masks.iter()).try_for_each(|key| info.set_item(key, mask))
    }

    #[inline(always)]
    pub fn next<'py>(&mut self, py: Python<'py>) -> PyResult<Observation<'_, 'py>> {
        let optional =
            |source: &mut Option<Recycler>| source.as_mut().map(|it| it.next(py)).transpose();
        let info = match self.columns.as_deref_mut() {
            None => Info::Single {
                score: 0,
                extras: [0; 2],
                illegal: false,
            },
            Some(Columns {
                scores,
                extras: [first, second],
                illegal,
            }) => Info::Batch(Columns {
                scores: scores.next(py)?,
                extras: [optional(first)?, optional(second)?],
                illegal: illegal.next(py)?,
            }),
        };
        Ok(Observation {
            observations: self.observations.next(py)?,
            masks: self.masks.next(py)?,
            bool_masks: optional(&mut self.bool_masks)?,
            info,
            observer: self,
        })
    }
}

impl<'py> Observation<'_, 'py> {
    #[inline(always)]
    pub fn view(&mut self) -> View<'_> {
        let (scores, extras, illegal) = match &mut self.info {
            Info::Single {
                score,
                extras,
                illegal,
            } => {
                let extras = &mut extras[..self.observer.keys.extras.len()];
                let extras = extras.split_at_mut(extras.len().min(1)).into();
                (slice::from_mut(score), extras, slice::from_mut(illegal))
            }
            Info::Batch(Columns {
                scores,
                extras,
                illegal,
            }) => {
                let extras = (extras.each_mut())
                    .map(|it| it.as_mut().map(Output::items).unwrap_or_default());
                (scores.items(), extras, illegal.items())
            }
        };
        let observations = match self.observer.is_direct {
            true => Observations::Cells(self.observations.items()),
            false => encoded(&mut self.observations),
        };
        View {
            observations,
            action_masks: self.masks.items(),
            scores,
            extras,
            illegal,
        }
    }

    #[inline(always)]
    pub fn finish(mut self, py: Python<'py>) -> PyResult<Observed<'py>> {
        let mut observation = self.observations.into_any();
        if let Some(mut bool_masks) = self.bool_masks {
            bool_masks.items::<u8>().copy_from_slice(self.masks.items());
            observation = with_mask(observation, bool_masks.into_any())?;
        }
        let (info, extra_keys) = (
            self.observer.blank_info.bind(py).copy()?,
            &self.observer.keys.extras,
        );
        info.set_item(intern!(py, "action_mask"), self.masks.into_any())?;
        match self.info {
            Info::Single {
                score,
                extras,
                illegal,
            } => {
                info.set_item(intern!(py, "score"), score)?;
                for (key, extra) in extra_keys.iter().zip(extras) {
                    info.set_item(key, extra)?;
                }
                if illegal {
                    info.set_item(intern!(py, "illegal"), true)?;
                }
            }
            Info::Batch(Columns {
                scores,
                extras,
                illegal,
            }) => {
                info.set_item(intern!(py, "score"), scores.into_any())?;
                for (key, extra) in extra_keys.iter().zip(extras.into_iter().flatten()) {
                    info.set_item(key, extra.into_any())?;
                }
                info.set_item(intern!(py, "illegal"), illegal.into_any())?;
            }
        }
        Ok((observation, info))
    }
}

/// Made once for each set of a game's own numbers: that takes longer than a clone and its step.
struct InfoKeys {
    names: &'static [&'static str],
    /// Those of the game's own numbers.
    extras: Vec<Py<PyString>>,
    /// Gymnasium's `_key` for each key, which says which games of a batch have that entry.
    masks: Vec<Py<PyString>>,
    blank_info: Py<PyDict>,
}

fn info_names(shape: Shape) -> Vec<&'static str> {
    [&["action_mask", "score"], shape.extras, &["illegal"]].concat()
}

/// Each key, set to `False`.
fn blank_info(py: Python<'_>, shape: Shape) -> PyResult<Py<PyDict>> {
    let entries = info_names(shape)
        .into_iter()
        .map(|name| (PyString::intern(py, name), false));
    Ok(entries.into_py_dict(py)?.unbind())
}

impl InfoKeys {
    fn of(py: Python<'_>, shape: Shape) -> PyResult<&'static Self> {
        static MADE: Mutex<Vec<&InfoKeys>> = Mutex::new(Vec::new());
        let made = || MADE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(keys) = made().iter().find(|keys| keys.names == shape.extras) {
            return Ok(keys);
        }
        let interned = |name: &str| PyString::intern(py, name).unbind();
        let keys = Box::leak(Box::new(Self {
            names: shape.extras,
            extras: shape.extras.iter().map(|name| interned(name)).collect(),
            masks: info_names(shape)
                .iter()
                .map(|name| interned(&format!("_{name}")))
                .collect(),
            blank_info: blank_info(py, shape)?,
        }));
        made().push(keys);
        Ok(keys)
    }
}
