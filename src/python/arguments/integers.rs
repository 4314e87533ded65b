//! Array arguments: integers of any type and layout, range-checked before they are narrowed.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};

use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyTuple};

use super::{integer, shown_shape, wrong_type, wrong_value};
use crate::Size;
use crate::env::Workers;
use crate::python::arrays::Input;
use crate::python::statics::{intern, numpy_module};
use crate::simd::{Backend, dispatch, prefetch};

pub struct Integers<'py> {
    name: &'static str,
    input: Input<'py>,
}

impl<'py> Integers<'py> {
    #[inline]
    pub fn new(name: &'static str, value: &Bound<'py, PyAny>) -> PyResult<Self> {
        let py = value.py();
        if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            // As objects: NumPy would make 1 of True among ints, and a float of a huge int.
            let objects =
                numpy_module(py)?.call_method1(intern!(py, "array"), (value, intern!(py, "O")));
            let objects = objects
                .map_err(|_| wrong_value(name, "rectangular", "rows of differing shapes"))?;
            return Ok(Self {
                name,
                input: Input::new(&objects)?,
            });
        }
        let input = Input::new(value)?;
        match input.array().dtype().kind() {
            b'i' | b'u' => Ok(Self { name, input }),
            // NumPy wraps whatever it does not know; of that, only a huge int is a number.
            b'O' if input.array().ndim() > 0 || value.is_instance_of::<PyInt>() => {
                Ok(Self { name, input })
            }
            _ if value.is_instance_of::<PyUntypedArray>() || input.array().ndim() > 0 => {
                let dtype = input.array().dtype();
                Err(PyTypeError::new_err(format!(
                    "{name} must hold integers, got dtype {dtype}"
                )))
            }
            _ => Err(wrong_type(name, "an array of integers", value)),
        }
    }

    pub fn shape(&self) -> &[usize] {
        self.input.array().shape()
    }

    /// The leading axes and the last two, which are a board's with sides from `least` up.
    pub fn split_board(&self, least: usize) -> PyResult<(Vec<usize>, Size)> {
        let split = self
            .shape()
            .split_last_chunk()
            .and_then(|(leading, &[rows, columns])| {
                let size = Size::new(rows, columns)
                    .ok()
                    .filter(|_| rows.min(columns) >= least)?;
                Some((leading.to_vec(), size))
            });
        split.ok_or_else(|| {
            self.wrong_shape(format!(
                "(..., rows, columns) with sides from {least} to 16"
            ))
        })
    }

    #[cold]
    pub fn wrong_shape(&self, allowed: impl Display) -> PyErr {
        wrong_value(
            format!("the shape of {}", self.name),
            allowed,
            shown_shape(self.shape()),
        )
    }

    /// The items in row-major order, each from 0 to `max` before `narrow` has it.
    pub fn to_vec<T: Copy + Default>(
        &self,
        max: u64,
        allowed: impl Display + Copy,
        narrow: impl Fn(u64) -> T + Copy,
    ) -> PyResult<Vec<T>> {
        let mut items = crate::memory::filled(self.name, self.input.array().len())?;
        self.write(&mut items, max, allowed, narrow)?;
        Ok(items)
    }

    /// As [`Self::write`]. A batch's step waits for this, so NumPy's usual integers take its back
    /// end and its threads.
    #[inline]
    pub fn write_in_parallel<T: Send>(
        &self,
        out: &mut [T],
        max: u64,
        allowed: impl Display + Copy,
        narrow: impl Fn(u64) -> T + Copy + Sync,
        workers: &mut Workers,
    ) -> PyResult<()> {
        /// Enough to hide the cost of fetching a job.
        const ITEMS_PER_JOB: usize = 8192;
        let backend = Backend::selected()?.for_games(out.len());
        let in_range = self.input.read(|items: &[i64]| {
            let in_range = AtomicBool::new(true);
            let jobs = items
                .chunks(ITEMS_PER_JOB)
                .zip(out.chunks_mut(ITEMS_PER_JOB));
            let work = |(items, out)| {
                if !dispatch!(backend, _ => narrow_ahead(items, out, max, narrow)) {
                    in_range.store(false, Ordering::Relaxed);
                }
            };
            match items.len() {
                ..=ITEMS_PER_JOB => jobs.for_each(work),
                _ => workers.run(jobs, work),
            }
            in_range.into_inner()
        });
        match in_range {
            Some(true) => Ok(()),
            _ => self.write(out, max, allowed, narrow),
        }
    }

    /// As [`Self::to_vec`], into `out`, which is as long as the array.
    pub fn write<T>(
        &self,
        out: &mut [T],
        max: u64,
        allowed: impl Display + Copy,
        narrow: impl Fn(u64) -> T + Copy,
    ) -> PyResult<()> {
        macro_rules! try_as {
            ($($source:ty),*) => {$(
                let fault = self.input.read(|items: &[$source]| match narrow_all(items, out, max, narrow) {
                    true => None,
                    false => first_fault(items, max),
                });
                match fault {
                    Some(Some((index, value))) => return Err(wrong_value(self.item(index), allowed, value)),
                    Some(None) => return Ok(()),
                    None => {}
                }
            )*};
        }
        try_as!(i64, u8, i32, i8, i16, u16, u32, u64);

        // Not `flat`, which serves at most 32 axes.
        let items = self
            .input
            .array()
            .call_method0(intern!(self.input.array().py(), "ravel"))?;
        for (index, (out, item)) in out.iter_mut().zip(items.try_iter()?).enumerate() {
            let item = item?;
            item.py().check_signals()?;
            if item.is_instance_of::<PyList>() || item.is_instance_of::<PyTuple>() {
                return Err(wrong_value(
                    self.name,
                    "rectangular",
                    "rows of differing lengths",
                ));
            }
            *out = narrow(integer(self.item(index), &item, 0..=max, allowed)?);
        }
        Ok(())
    }

    /// An item's name, as in `board[1, 2]`. It is only spelled out in an error.
    fn item(&self, index: usize) -> impl Display {
        ItemName {
            integers: self,
            index,
        }
    }
}

struct ItemName<'a, 'py> {
    integers: &'a Integers<'py>,
    index: usize,
}

impl Display for ItemName<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (mut rest, mut position) = (self.index, Vec::new());
        for &side in self.integers.shape().iter().rev() {
            position.insert(0, rest % side.max(1));
            rest /= side.max(1);
        }
        f.write_str(self.integers.name)?;
        if position.is_empty() {
            Ok(())
        } else {
            write!(f, "{position:?}")
        }
    }
}

/// Gives whether all the items were in range. `max` is at most `i64::MAX`.
#[inline(always)]
fn narrow_all<Source: Copy + Default + Ord + Into<i128>, T>(
    items: &[Source],
    out: &mut [T],
    max: u64,
    narrow: impl Fn(u64) -> T,
) -> bool {
    // No early exit, so that the loop is vectorised. Short items are compared in their own width.
    // SSE2 cannot compare 64 bits: there, either term of `signs` is negative for a bad item.
    let (mut least, mut most, mut signs) = (Source::default(), Source::default(), 0);
    for (out, &item) in out.iter_mut().zip(items) {
        let wide = item.into() as u64;
        if size_of::<Source>() < size_of::<u64>() {
            (least, most) = (least.min(item), most.max(item));
        } else {
            signs |= wide | max.wrapping_sub(wide);
        }
        *out = narrow(wide);
    }
    signs as i64 >= 0 && least.into() >= 0 && most.into() <= max.into()
}

/// As [`narrow_all`]. The caller's array is seldom in the nearest caches, so this loads ahead.
#[inline(always)]
fn narrow_ahead<T>(
    items: &[i64],
    out: &mut [T],
    max: u64,
    narrow: impl Fn(u64) -> T + Copy,
) -> bool {
    const STRETCH: usize = 128;
    const PER_CACHE_LINE: usize = 8;
    let mut in_range = true;
    for (stretch, out) in items.chunks(STRETCH).zip(out.chunks_mut(STRETCH)) {
        for line in 0..STRETCH / PER_CACHE_LINE {
            prefetch(stretch, 2 * STRETCH + line * PER_CACHE_LINE);
        }
        in_range &= narrow_all(stretch, out, max, narrow);
    }
    in_range
}

/// The first item out of range, with its index.
#[cold]
fn first_fault<Source: Copy + Into<i128>>(items: &[Source], max: u64) -> Option<(usize, i128)> {
    let mut items = items.iter().map(|&item| item.into()).enumerate();
    items.find(|(_, item)| !(0..=i128::from(max)).contains(item))
}
