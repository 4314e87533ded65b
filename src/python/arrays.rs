//! The memory of NumPy arrays.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::slice;

use numpy::npyffi::{PY_ARRAY_API, PyArrayObject_fields, npy_intp};
use numpy::{
    Element, PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods, dtype,
};
use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use super::statics::{intern, numpy_module};

#[derive(Clone, Copy, PartialEq, Eq)]
// A whole word, so that copying an `Output` does not wait for a store of one byte.
#[repr(usize)]
pub enum Dtype {
    Bool,
    Int8,
    Uint8,
    Int64,
    Uint64,
    Float32,
    Float64,
}

impl Dtype {
    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::Int8 | Self::Uint8 => 1,
            Self::Float32 => 4,
            Self::Int64 | Self::Uint64 | Self::Float64 => 8,
        }
    }

    pub fn descriptor(self, py: Python<'_>) -> Bound<'_, PyArrayDescr> {
        match self {
            Self::Bool => dtype::<bool>(py),
            Self::Int8 => dtype::<i8>(py),
            Self::Uint8 => dtype::<u8>(py),
            Self::Int64 => dtype::<i64>(py),
            Self::Uint64 => dtype::<u64>(py),
            Self::Float32 => dtype::<f32>(py),
            Self::Float64 => dtype::<f64>(py),
        }
    }
}

/// A Rust type with the size and alignment of these dtypes' elements. The first is its own.
pub trait Item {
    const DTYPES: &[Dtype];
}

macro_rules! items {
    ($($item:ty: $($dtype:ident)|+;)*) => {
        $(impl Item for $item {
            const DTYPES: &[Dtype] = &[$(Dtype::$dtype),+];
        })*
    };
}

items! {
    bool: Bool;
    u8: Uint8 | Int8 | Bool;
    i64: Int64;
    u64: Uint64;
    f32: Float32;
    f64: Float64;
}

fn fields<'a>(array: &'a Bound<'_, PyUntypedArray>) -> &'a PyArrayObject_fields {
    // SAFETY: the object is a live array, and callers run no Python code while they look.
    unsafe { &(*array.as_array_ptr()).fields }
}

/// A C-contiguous array that we are about to fill, and then to return.
pub struct Output<'py> {
    array: Bound<'py, PyUntypedArray>,
    dtype: Dtype,
}

impl<'py> Output<'py> {
    pub fn zeros(py: Python<'py>, shape: &[usize], dtype: Dtype) -> PyResult<Self> {
        let (axes, sides) = (
            shape.len() as c_int,
            shape.as_ptr().cast::<npy_intp>().cast_mut(),
        );
        let descriptor = dtype.descriptor(py).into_dtype_ptr();
        // SAFETY: NumPy only reads `axes` sides, which it checks, and takes over the reference to
        // the descriptor. It returns a new array, or null with an exception set.
        let array = unsafe {
            let array = PY_ARRAY_API.PyArray_Zeros(py, axes, sides, descriptor, 0);
            Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked()
        };
        Ok(Self { array, dtype })
    }

    /// A new array of these items, in row-major order.
    pub fn collect<T: Item>(
        py: Python<'py>,
        shape: &[usize],
        items: impl IntoIterator<Item = T>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut array = Self::zeros(py, shape, T::DTYPES[0])?;
        for (out, item) in array.items().iter_mut().zip(items) {
            *out = item;
        }
        Ok(array.into_any())
    }

    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    #[inline]
    pub fn items<T: Item>(&mut self) -> &mut [T] {
        assert!(T::DTYPES.contains(&self.dtype));
        // SAFETY: the array is contiguous, aligned, initialised and of `T`'s layout, as `zeros`
        // made it and `Recycler` checks. It outlives the slice, and no other `Output` holds it.
        // Python can reach it meanwhile only under `copy=False`, whose users are told so.
        unsafe { slice::from_raw_parts_mut(fields(&self.array).data.cast(), self.array.len()) }
    }

    /// The items, four at a time.
    #[inline]
    pub fn masks(&mut self) -> &mut [[u8; 4]] {
        self.items().as_chunks_mut().0
    }

    pub fn into_any(self) -> Bound<'py, PyAny> {
        self.array.into_any()
    }
}

/// A source of like outputs that takes back those which nobody holds any more, as CPython's
/// `zip` does with its tuples. Making and freeing an array costs more than a game's step, and
/// a large one has its pages faulted in again.
pub struct Recycler {
    shape: Vec<usize>,
    dtype: Dtype,
    /// Reuse an array even while the caller holds it: `copy=False`.
    overwrite: bool,
    /// Two, since a loop holds one step's outputs during the next.
    kept: [Option<Kept>; 2],
}

/// Smaller arrays gain nothing, and larger ones all come at one offset into a page.
const ALIGNABLE: std::ops::Range<usize> = 1 << 11..1 << 17;

struct Kept {
    array: Py<PyUntypedArray>,
    /// As they were when it was new. A holder may have changed them in place.
    flags: c_int,
    descriptor: Py<PyArrayDescr>,
}

impl Recycler {
    pub fn new(shape: Vec<usize>, dtype: Dtype) -> Self {
        Self {
            shape,
            dtype,
            overwrite: false,
            kept: [None, None],
        }
    }

    pub fn overwriting(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// An array with any contents.
    #[inline(always)]
    pub fn next<'py>(&mut self, py: Python<'py>) -> PyResult<Output<'py>> {
        for kept in &self.kept {
            if let Some(kept) = kept
                && self.is_free(py, kept)
            {
                return Ok(Output {
                    array: kept.array.bind(py).clone(),
                    dtype: self.dtype,
                });
            }
        }
        self.allocate(py)
    }

    fn allocate<'py>(&mut self, py: Python<'py>) -> PyResult<Output<'py>> {
        let mut output = Output::zeros(py, &self.shape, self.dtype)?;
        // NumPy aligns to 16 bytes, and vector stores that straddle cache lines cost a batch's step
        // a twentieth of its time. The first arrays mostly stay in use, so they get some more tries.
        let is_worth_it = self.kept[1].is_none()
            && ALIGNABLE.contains(&(output.array.len() * self.dtype.bytes()));
        let mut askew = Vec::new();
        while is_worth_it
            && askew.len() < 16
            && !fields(&output.array).data.addr().is_multiple_of(64)
        {
            askew.push(std::mem::replace(
                &mut output,
                Output::zeros(py, &self.shape, self.dtype)?,
            ));
        }
        let array = &output.array;
        self.kept.swap(0, 1);
        self.kept[0] = Some(Kept {
            array: array.clone().unbind(),
            flags: fields(array).flags,
            descriptor: array.dtype().unbind(),
        });
        Ok(output)
    }

    #[inline(always)]
    fn is_free(&self, py: Python<'_>, kept: &Kept) -> bool {
        let array = kept.array.bind(py);
        // Views, buffers and tensors on the array all hold a reference to it.
        if !self.overwrite && !is_only_reference(array) {
            return false;
        }
        let fields = fields(array);
        (self.overwrite || fields.weakreflist.is_null())
            && fields.flags == kept.flags
            && fields.descr.cast() == kept.descriptor.as_ptr()
            && array.shape().iter().eq(&self.shape)
    }
}

#[cfg(not(Py_GIL_DISABLED))]
#[inline(always)]
fn is_only_reference(object: &Bound<'_, PyAny>) -> bool {
    // SAFETY: the object is alive, and the GIL keeps its count still.
    unsafe { ffi::Py_REFCNT(object.as_ptr()) == 1 }
}

/// Without a GIL a count of 1 proves nothing, as another thread may be taking a reference. This
/// also asks that the object is this thread's own, and that no other could still reach it.
#[cfg(Py_GIL_DISABLED)]
#[inline(always)]
fn is_only_reference(object: &Bound<'_, PyAny>) -> bool {
    // SAFETY: the object is alive, and this thread is attached to the interpreter.
    unsafe { ffi::PyUnstable_Object_IsUniquelyReferenced(object.as_ptr()) != 0 }
}

/// A caller's array, contiguous, aligned and in this machine's byte order.
pub struct Input<'py>(Bound<'py, PyUntypedArray>);

impl<'py> Input<'py> {
    /// Copies `object` only if it is not laid out so already.
    #[inline]
    pub fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let py = object.py();
        let array = match object.cast::<PyUntypedArray>() {
            Ok(array) => array.clone(),
            Err(_) => numpy_module(py)?
                .call_method1(intern!(py, "asarray"), (object,))?
                .cast_into()?,
        };
        if array.is_c_contiguous()
            && array.is_aligned()
            && array.dtype().is_native_byteorder() != Some(false)
        {
            return Ok(Self(array));
        }
        let native = array
            .dtype()
            .call_method1(intern!(py, "newbyteorder"), ("=",))?;
        let order = [(intern!(py, "order"), intern!(py, "C"))].into_py_dict(py)?;
        Ok(Self(
            numpy_module(py)?
                .call_method(intern!(py, "array"), (array, native), Some(&order))?
                .cast_into()?,
        ))
    }

    pub fn array(&self) -> &Bound<'py, PyUntypedArray> {
        &self.0
    }

    /// Gives `read` the items in row-major order, if they are `T`s. It must not call Python.
    #[inline]
    pub fn read<T: Element + Default + Copy, R>(&self, read: impl FnOnce(&[T]) -> R) -> Option<R> {
        let array = &self.0;
        let (actual, wanted) = (array.dtype(), dtype::<T>(array.py()));
        let laid_out = array.is_c_contiguous() && array.is_aligned();
        if !laid_out || actual.kind() != wanted.kind() || actual.itemsize() != size_of::<T>() {
            return None;
        }
        if array.is_empty() {
            return Some(read(&[]));
        }
        // SAFETY: the layout and the type were just checked, any bits are a valid number, and NumPy
        // does not resize an array that we refer to. As in NumPy's own functions, it is for the
        // caller to keep other threads from changing the array meanwhile.
        Some(read(unsafe {
            slice::from_raw_parts(fields(array).data.cast(), array.len())
        }))
    }
}

/// Copies out a float64 array that is as long as `out`. Python has made it so.
pub fn read_floats(array: &Bound<'_, PyAny>, out: &mut [f64]) -> PyResult<()> {
    let copy = |items: &[f64]| (items.len() == out.len()).then(|| out.copy_from_slice(items));
    let copied = Input::new(array)?.read(copy).flatten();
    copied.ok_or_else(|| PyTypeError::new_err(format!("expected {} float64 numbers", out.len())))
}
