//! XLA's foreign function interface, after `xla/ffi/api/c_api.h` in jaxlib.
//!
//! Each struct ends with the last field that we use. XLA only ever appends to them.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};
use std::slice;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::{Error, Result};

/// The versions of the interface whose header has the structs below. XLA refuses a handler that
/// names a newer version than its own, and may drop one that is a year old.
const OLDEST_VERSION: (c_int, c_int) = (0, 1);
const NEWEST_VERSION: (c_int, c_int) = (0, 6);
const METADATA_EXTENSION: c_int = 1;
const INVALID_ARGUMENT: c_int = 3;
const BUFFER: c_int = 1;
const STRING: c_int = 4;
const PRED: c_int = 1;

#[repr(C)]
struct Header {
    struct_size: usize,
    extension: *mut Extension,
}

#[repr(C)]
struct Extension {
    struct_size: usize,
    kind: c_int,
    next: *mut Extension,
}

#[repr(C)]
struct MetadataExtension {
    base: Extension,
    metadata: *mut Metadata,
}

#[repr(C)]
struct Metadata {
    struct_size: usize,
    version: Version,
    traits: u32,
}

#[repr(C)]
struct Version {
    header: Header,
    major: c_int,
    minor: c_int,
}

#[repr(C)]
struct Api {
    header: Header,
    version: Version,
    internal: *const c_void,
    create_error: unsafe extern "C" fn(*mut ErrorArguments) -> *mut c_void,
}

#[repr(C)]
struct ErrorArguments {
    header: Header,
    message: *const c_char,
    code: c_int,
}

#[repr(C)]
struct CallFrame {
    header: Header,
    api: *const Api,
    context: *mut c_void,
    stage: c_int,
    arguments: Buffers,
    results: Buffers,
    attributes: Attributes,
}

#[repr(C)]
struct Buffers {
    header: Header,
    count: i64,
    kinds: *const c_int,
    items: *const *const Buffer,
}

#[repr(C)]
struct Attributes {
    header: Header,
    count: i64,
    kinds: *const c_int,
    names: *const *const ByteSpan,
    items: *const *const c_void,
}

#[repr(C)]
struct Buffer {
    header: Header,
    dtype: c_int,
    data: *mut c_void,
    rank: i64,
    dimensions: *const i64,
}

#[repr(C)]
struct ByteSpan {
    start: *const u8,
    length: usize,
}

/// A number of which any bits are a value, with XLA's code for it.
pub trait Element: Copy {
    const DTYPE: c_int;
}

impl Element for i32 {
    const DTYPE: c_int = 4;
}

impl Element for u8 {
    const DTYPE: c_int = 6;
}

impl Element for u32 {
    const DTYPE: c_int = 8;
}

impl Element for f32 {
    const DTYPE: c_int = 11;
}

pub trait Handler {
    fn run(call: Call<'_>) -> Result<()>;
}

/// What `jax.ffi.register_ffi_target` takes.
pub fn capsule<H: Handler>(py: Python<'_>) -> PyResult<Bound<'_, PyCapsule>> {
    let handler = NonNull::new(handle::<H> as *mut c_void).expect("a function is not null");
    // SAFETY: the function lives as long as the process, since Python never unloads an extension.
    unsafe { PyCapsule::new_with_pointer(py, handler, c"xla._CUSTOM_CALL_TARGET") }
}

/// Gives null, or an error that XLA raises in Python.
unsafe extern "C" fn handle<H: Handler>(frame: *const CallFrame) -> *mut c_void {
    // SAFETY: XLA passes a frame that is valid during the call. An extension of this kind is the
    // start of a `MetadataExtension`, whose metadata is ours to write. The oldest XLA passes no API
    // with it.
    let frame = unsafe {
        let extension = (*frame).header.extension;
        if !extension.is_null() && (*extension).kind == METADATA_EXTENSION {
            let metadata = (*extension.cast::<MetadataExtension>()).metadata;
            let (major, minor) = (*frame).api.as_ref().map_or(OLDEST_VERSION, |api| {
                NEWEST_VERSION.min((api.version.major, api.version.minor))
            });
            (*metadata).version = Version {
                header: Header::of::<Version>(),
                major,
                minor,
            };
            (*metadata).traits = 0;
            return ptr::null_mut();
        }
        &*frame
    };
    let message = match catch_unwind(AssertUnwindSafe(|| H::run(Call { frame, taken: 0 }))) {
        Ok(Ok(())) => return ptr::null_mut(),
        Ok(Err(error)) => format!("game2048: {error}"),
        Err(_) => "game2048 panicked, which is a bug: please report it".into(),
    };
    let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
    let mut arguments = ErrorArguments {
        header: Header::of::<ErrorArguments>(),
        message: message.as_ptr(),
        code: INVALID_ARGUMENT,
    };
    // SAFETY: a frame without that extension has an API, and this function copies the message.
    unsafe { ((*frame.api).create_error)(&mut arguments) }
}

impl Header {
    fn of<T>() -> Self {
        Self {
            struct_size: size_of::<T>(),
            extension: ptr::null_mut(),
        }
    }
}

/// A call that updates its first arguments: result `n` is the new value of argument `n`.
pub struct Call<'a> {
    frame: &'a CallFrame,
    /// The results that have been handed out, so that none is handed out twice.
    taken: usize,
}

impl<'a> Call<'a> {
    /// Its one attribute, which is a string.
    pub fn attribute(&self) -> Result<&'a [u8]> {
        let attributes = &self.frame.attributes;
        // SAFETY: there are `count` kinds and items, and an item of this kind is a span of bytes.
        unsafe {
            if attributes.count != 1 || *attributes.kinds != STRING {
                return Err(Error::Invalid("the call must have one string".into()));
            }
            let span = &*(*attributes.items).cast::<ByteSpan>();
            Ok(items(span.start, span.length))
        }
    }

    /// Its last argument, which no result updates.
    pub fn input<T: Element>(&self) -> Result<&'a [T]> {
        let (arguments, results) = (&self.frame.arguments, &self.frame.results);
        if arguments.count != results.count + 1 {
            return Err(Error::Invalid(
                "the call must have one more argument than results".into(),
            ));
        }
        let (data, length) = arguments.get(results.count as usize, T::DTYPE)?;
        // SAFETY: the buffer holds so many numbers of this type, and no result shares its memory.
        Ok(unsafe { items(data.cast(), length) })
    }

    /// The next result, holding its argument's numbers.
    pub fn next<T: Element>(&mut self, length: usize) -> Result<&'a mut [T]> {
        let old = self.frame.arguments.sized(self.taken, T::DTYPE, length)?;
        let new = self.take::<T>(T::DTYPE, length)?;
        // SAFETY: both buffers hold so many numbers of this type. Each result has memory of its
        // own, apart from its argument's, and `take` gives it only once.
        unsafe {
            if length > 0 && new != old.cast() {
                ptr::copy(old.cast(), new, length);
            }
            Ok(slice::from_raw_parts_mut(new, length))
        }
    }

    /// The next result, whose elements are XLA's booleans, as `bool` or `u8`. All are false.
    pub fn next_flags<T: Flag>(&mut self, length: usize) -> Result<&'a mut [T]> {
        let new = self.take::<T>(PRED, length)?;
        // SAFETY: as in `next`. The old bytes could be anything, and 0 is a value of either type.
        unsafe {
            new.write_bytes(0, length);
            Ok(slice::from_raw_parts_mut(new, length))
        }
    }

    fn take<T>(&mut self, dtype: c_int, length: usize) -> Result<*mut T> {
        let data = self.frame.results.sized(self.taken, dtype, length)?;
        self.taken += 1;
        Ok(if length == 0 {
            ptr::dangling_mut()
        } else {
            data.cast()
        })
    }
}

/// A type of one byte.
pub trait Flag {}
impl Flag for bool {}
impl Flag for u8 {}

impl Buffers {
    /// A buffer's address and its number of elements.
    fn get(&self, index: usize, dtype: c_int) -> Result<(*mut c_void, usize)> {
        // SAFETY: there are `count` kinds and items, and a buffer has `rank` dimensions.
        unsafe {
            if items(self.kinds, self.count as usize).get(index) != Some(&BUFFER) {
                return Err(Error::Invalid(format!("the call has no array {index}")));
            }
            let buffer = &**self.items.add(index);
            if buffer.dtype != dtype {
                return Err(Error::Invalid(format!("array {index} has the wrong dtype")));
            }
            let dimensions = items(buffer.dimensions, buffer.rank as usize);
            Ok((buffer.data, dimensions.iter().product::<i64>() as usize))
        }
    }

    fn sized(&self, index: usize, dtype: c_int, length: usize) -> Result<*mut c_void> {
        match self.get(index, dtype)? {
            (_, found) if found != length => Err(Error::must_be(
                format!("the size of array {index}"),
                length,
                found,
            )),
            (data, _) => Ok(data),
        }
    }
}

/// # Safety
/// As [`slice::from_raw_parts`], except that `start` may be null if there are no items.
unsafe fn items<'a, T>(start: *const T, count: usize) -> &'a [T] {
    match count {
        0 => &[],
        // SAFETY: the caller's promise.
        _ => unsafe { slice::from_raw_parts(start, count) },
    }
}
