//! One layer of an endgame table, in the bytes that the cache keeps.
//!
//! Most positions are no afterstate, or a lost one, and take one bit. For every 64 positions there
//! are eight bytes that mark the others, and four that count those marked before. Then come the
//! marked positions' risks.

use crate::simd::lanes_of;

const GROUP: usize = 64;
const GROUP_BYTES: usize = 12;

/// The square root of a risk, in 16 bits. The root keeps small risks apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rounded(u16);

impl Rounded {
    pub const LOST: Self = Self(u16::MAX);

    #[inline(always)]
    pub fn new(risk: f32) -> Self {
        Self((risk.sqrt() * f32::from(u16::MAX) + 0.5) as u16)
    }

    #[inline(always)]
    pub fn risk(self) -> f32 {
        (f32::from(self.0) * (1.0 / f32::from(u16::MAX))).powi(2)
    }
}

pub fn pack(risks: &[Rounded], bytes: &mut Vec<u8>) {
    let mut next = risks.len().div_ceil(GROUP) * GROUP_BYTES;
    bytes.resize(next + 2 * risks.len(), 0);
    let first = next;
    for (index, group) in risks.chunks(GROUP).enumerate() {
        let before = ((next - first) / 2) as u32;
        let mut marks = 0u64;
        for (bit, &risk) in group.iter().enumerate() {
            // An unmarked risk is overwritten by the next, which costs less than a branch.
            bytes[next..next + 2].copy_from_slice(&risk.0.to_le_bytes());
            next += 2 * usize::from(risk != Rounded::LOST);
            marks |= u64::from(risk != Rounded::LOST) << bit;
        }
        bytes[index * GROUP_BYTES..][..8].copy_from_slice(&marks.to_le_bytes());
        bytes[index * GROUP_BYTES + 8..][..4].copy_from_slice(&before.to_le_bytes());
    }
    bytes.truncate(next);
}

#[derive(Clone, Copy)]
pub struct Layer<'a> {
    positions: usize,
    groups: &'a [[u8; GROUP_BYTES]],
    risks: &'a [[u8; 2]],
}

impl<'a> Layer<'a> {
    pub fn new(bytes: &'a [u8], positions: usize) -> Self {
        let (groups, risks) = bytes.split_at(positions.div_ceil(GROUP) * GROUP_BYTES);
        Self {
            positions,
            groups: groups.as_chunks().0,
            risks: risks.as_chunks().0,
        }
    }

    /// None for a number past the end.
    pub fn risk(&self, number: usize) -> Option<Rounded> {
        (number < self.positions).then(|| {
            let (marks, before) = self.group(number / GROUP);
            let up_to_here = marks << (GROUP - 1 - number % GROUP);
            match up_to_here.leading_zeros() {
                0 => self.marked(before + up_to_here.count_ones() as usize - 1),
                _ => Rounded::LOST,
            }
        })
    }

    pub fn unpack(&self, risks: &mut Vec<Rounded>) {
        risks.clear();
        risks.resize(self.positions, Rounded::LOST);
        for (index, group) in risks.chunks_mut(GROUP).enumerate() {
            let (marks, before) = self.group(index);
            for (place, bit) in (before..).zip(lanes_of(marks)) {
                group[bit] = self.marked(place);
            }
        }
    }

    fn group(&self, index: usize) -> (u64, usize) {
        let [marks @ .., a, b, c, d] = self.groups[index];
        let before = u32::from_le_bytes([a, b, c, d]);
        (u64::from_le_bytes(marks), before as usize)
    }

    fn marked(&self, place: usize) -> Rounded {
        Rounded(u16::from_le_bytes(self.risks[place]))
    }
}
