//! Storage for planes.

use super::Plane;

/// A run of planes, aligned so that none straddles two cache lines.
pub struct Planes<const L: usize> {
    // The alignment depends on `L`, which `repr(align)` cannot say, so the slack is explicit.
    bytes: Box<[u8]>,
}

impl<const L: usize> Planes<L> {
    pub fn zeroed(count: usize) -> Self {
        Self {
            bytes: vec![0; Self::heap_bytes(count)].into(),
        }
    }

    pub fn heap_bytes(count: usize) -> usize {
        count * L + L - 1
    }

    #[inline(always)]
    fn start(&self) -> usize {
        self.bytes.as_ptr().addr().wrapping_neg() % L
    }

    #[inline(always)]
    pub fn get(&self) -> &[Plane<L>] {
        self.bytes[self.start()..].as_chunks().0
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut [Plane<L>] {
        let start = self.start();
        self.bytes[start..].as_chunks_mut().0
    }
}

impl<const L: usize> Clone for Planes<L> {
    fn clone(&self) -> Self {
        let mut copy = Self {
            bytes: self.bytes.clone(),
        };
        if copy.start() != self.start() {
            copy.get_mut().copy_from_slice(self.get());
        }
        copy
    }
}
