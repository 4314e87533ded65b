//! Observations: a board's bytes as the numbers that a learner is given.

use fearless_simd::{prelude::*, u8x16, u8x32};
use serde::{Deserialize, Serialize};

use super::take_front;
use crate::simd::{Backend, InstructionSet, dispatch_narrow, prefetch};
use crate::size::{Size, specialise};

/// The form of a front end's observations and pictures. `E` is the game's encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Presentation<E> {
    /// The observation's encoding.
    pub obs: E,
    /// The observation has one axis.
    pub flatten: bool,
    /// The observation is `f32`, in place of its encoding's own type.
    pub float32: bool,
    /// The observation comes with the action mask.
    pub mask_in_obs: bool,
    /// The kind of picture.
    pub render_mode: Option<RenderMode>,
}

impl<E> Presentation<E> {
    pub(crate) fn with<F>(&self, obs: F) -> Presentation<F> {
        Presentation {
            obs,
            flatten: self.flatten,
            float32: self.float32,
            mask_in_obs: self.mask_in_obs,
            render_mode: self.render_mode,
        }
    }
}

/// A kind of picture, by Gymnasium's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RenderMode {
    /// Text.
    Ansi,
    /// Pixels.
    RgbArray,
    /// Shown after each step.
    Human,
}

/// What an encoding does with each cell's byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bytes {
        largest: u8,
    },
    /// A plane of 0 and 1 for each byte. The last plane also takes the higher ones.
    OneHot {
        planes: usize,
    },
    /// By [`value_of`].
    Powers {
        largest: u8,
    },
}

/// Two to this power, or 0 for 0: the tile of 2048 with this exponent.
#[inline(always)]
pub fn value_of(exponent: u8) -> i64 {
    (1 << (exponent % 64)) & !1
}

/// The element of an observation: `u8`, `i64` or `f32`.
pub trait Number: Copy + Send {
    /// A cell or a flag.
    fn from_byte(byte: u8) -> Self;
    /// The tile with this exponent.
    fn from_tile(exponent: u8) -> Self;
}

impl Number for u8 {
    #[inline(always)]
    fn from_byte(byte: u8) -> Self {
        byte
    }

    fn from_tile(_: u8) -> Self {
        panic!("tile values do not fit u8")
    }
}

impl Number for i64 {
    #[inline(always)]
    fn from_byte(byte: u8) -> Self {
        byte.into()
    }

    #[inline(always)]
    fn from_tile(exponent: u8) -> Self {
        value_of(exponent)
    }
}

impl Number for f32 {
    #[inline(always)]
    fn from_byte(byte: u8) -> Self {
        byte.into()
    }

    #[inline(always)]
    fn from_tile(exponent: u8) -> Self {
        // Written into the float's own exponent, since few CPUs convert 64-bit lanes.
        if exponent == 0 {
            0.0
        } else {
            Self::from_bits((127 + u32::from(exponent)) << 23)
        }
    }
}

impl Form {
    /// The axes of one observation.
    pub fn shape(self, size: Size) -> Vec<usize> {
        match self {
            Self::OneHot { planes } => vec![planes, size.rows(), size.columns()],
            Self::Bytes { .. } | Self::Powers { .. } => vec![size.rows(), size.columns()],
        }
    }

    /// The numbers for each cell.
    #[inline(always)]
    pub fn planes(self) -> usize {
        match self {
            Self::OneHot { planes } => planes,
            Self::Bytes { .. } | Self::Powers { .. } => 1,
        }
    }

    /// The largest number in an observation.
    pub fn high(self) -> i64 {
        match self {
            Self::Bytes { largest } => largest.into(),
            Self::OneHot { .. } => 1,
            Self::Powers { largest } => value_of(largest),
        }
    }

    /// Writes the observations of the boards in `cells`, one after another.
    #[inline(never)]
    pub fn encode<T: Number>(self, backend: Backend, size: Size, cells: &[u8], out: &mut [T]) {
        assert_eq!(
            out.len(),
            cells.len() * self.planes(),
            "the output must hold every board"
        );
        dispatch_narrow!(backend, simd => match self {
            Self::Bytes { .. } => {
                for (out, &cell) in out.iter_mut().zip(cells) {
                    *out = T::from_byte(cell);
                }
            }
            Self::Powers { .. } => {
                for (out, &cell) in out.iter_mut().zip(cells) {
                    *out = T::from_tile(cell);
                }
            }
            Self::OneHot { planes } => specialise!(size => write_one_hot(simd.0, size.cells(), planes, cells, out)),
        });
    }
}

const PREFETCH_BYTES: usize = 2048;

#[inline(always)]
fn write_one_hot<T: Number>(
    isa: impl InstructionSet,
    cells: usize,
    planes: usize,
    boards: &[u8],
    out: &mut [T],
) {
    let last = planes as u8 - 1;
    let is_bytes = size_of::<T>() == 1;
    if is_bytes && (cells, planes) == (16, 18) {
        // The usual case, two planes to a store.
        for (board, out) in boards
            .as_chunks()
            .0
            .iter()
            .zip(out.chunks_exact_mut(18 * 16))
        {
            // The output outgrows the nearer caches, and stores alone fetch its lines too late.
            for line in 0..5 {
                prefetch(out, PREFETCH_BYTES + 64 * line);
            }
            let twice = u8x32::block_splat(u8x16::load_array_ref(isa, board).min(last));
            let mut wanted = u8x16::splat(isa, 0).combine(u8x16::splat(isa, 1));
            for out in out.as_chunks_mut::<32>().0 {
                write_flags(
                    twice
                        .simd_eq(wanted)
                        .to_vector()
                        .bitcast::<u8x32<_>>()
                        .as_slice(),
                    out,
                );
                wanted += 2;
            }
        }
    } else if is_bytes && planes <= 8 && cells >= 16 {
        for (board, out) in boards
            .chunks_exact(cells)
            .zip(out.chunks_exact_mut(planes * cells))
        {
            for first in (0..cells).step_by(16).map(|first| first.min(cells - 16)) {
                let window = u8x16::from_slice(isa, &board[first..][..16]).min(last);
                for (plane, out) in (0..).zip(out.chunks_exact_mut(cells)) {
                    let flags = window.simd_eq(plane).to_vector().bitcast::<u8x16<_>>();
                    write_flags(flags.as_slice(), &mut out[first..][..16]);
                }
            }
        }
    } else {
        // A few boards at a time, so that their zeros are still in the nearest cache.
        const GROUP: usize = 16;
        for (boards, out) in boards
            .chunks(GROUP * cells)
            .zip(out.chunks_mut(GROUP * planes * cells))
        {
            out.fill(T::from_byte(0));
            for (board, out) in boards
                .chunks_exact(cells)
                .zip(out.chunks_exact_mut(planes * cells))
            {
                for cell in 0..cells {
                    out[usize::from(board[cell].min(last)) * cells + cell] = T::from_byte(1);
                }
            }
        }
    }
}

#[inline(always)]
fn write_flags<T: Number>(mask: &[u8], out: &mut [T]) {
    for (out, &lane) in out.iter_mut().zip(mask) {
        *out = T::from_byte(lane & 1);
    }
}

/// Where boards are written, one after another and row by row.
pub enum Observations<'a> {
    /// A byte for each cell, whatever the settings' encoding.
    Cells(&'a mut [u8]),
    /// In the settings' encoding, whose numbers must fit a byte.
    Uint8(&'a mut [u8]),
    /// In the settings' encoding.
    Int64(&'a mut [i64]),
    /// In the settings' encoding.
    Float32(&'a mut [f32]),
}

impl Observations<'_> {
    /// Whether there is room for exactly this many `cells`.
    pub(super) fn fits(&self, form: Form, cells: usize) -> bool {
        match self {
            Self::Cells(out) => out.len() == cells,
            Self::Uint8(out) => out.len() == cells * form.planes(),
            Self::Int64(out) => out.len() == cells * form.planes(),
            Self::Float32(out) => out.len() == cells * form.planes(),
        }
    }

    /// Splits off the room for this many `cells`.
    #[inline(always)]
    pub(super) fn take(&mut self, form: Form, cells: usize) -> Self {
        match self {
            Self::Cells(out) => Self::Cells(take_front(out, cells)),
            Self::Uint8(out) => Self::Uint8(take_front(out, cells * form.planes())),
            Self::Int64(out) => Self::Int64(take_front(out, cells * form.planes())),
            Self::Float32(out) => Self::Float32(take_front(out, cells * form.planes())),
        }
    }

    /// Writes the boards in `cells` as the games from `first` on.
    pub(crate) fn encode(
        &mut self,
        form: Form,
        backend: Backend,
        size: Size,
        cells: &[u8],
        first: usize,
    ) {
        let start = first * size.cells() * form.planes();
        let numbers = start..start + cells.len() * form.planes();
        match self {
            Self::Cells(out) => out[first * size.cells()..][..cells.len()].copy_from_slice(cells),
            Self::Uint8(out) => form.encode(backend, size, cells, &mut out[numbers]),
            Self::Int64(out) => form.encode(backend, size, cells, &mut out[numbers]),
            Self::Float32(out) => form.encode(backend, size, cells, &mut out[numbers]),
        }
    }
}
