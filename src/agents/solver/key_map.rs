//! Sets and maps of one layer's keys, which need neither a hash nor a branch.
//!
//! The tiles' sum is the same throughout a layer, so a key's other digits give away its lowest.
//! That leaves few enough numbers to have a bit for each.

use super::keys::BASE;
use crate::game2048::Size;

pub struct KeyMap {
    /// The bits of 32 numbers, and where the values of those that are set begin.
    words: Vec<[u32; 2]>,
    /// Those that have a value.
    keys: Vec<u32>,
    values: Vec<f64>,
}

/// A key's word, and its bit there.
#[inline(always)]
fn locate(key: u32) -> (usize, u32) {
    let number = key / BASE;
    (number as usize / 32, 1 << (number % 32))
}

impl KeyMap {
    pub fn new(size: Size) -> Self {
        let words = vec![[0; 2]; locate(BASE.pow(size.cells() as u32)).0 + 1];
        crate::huge_pages::prefer(&words);
        Self {
            words,
            keys: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Takes the repeated keys out of a list, and gives the others. The map must be empty.
    #[inline(always)]
    pub fn distinct(&mut self, list: &mut Vec<u32>) -> Box<[u32]> {
        let mut count = 0;
        for index in 0..list.len() {
            let (word, bit) = locate(list[index]);
            list[count] = list[index];
            count += usize::from(self.words[word][0] & bit == 0);
            self.words[word][0] |= bit;
        }
        let distinct: Box<[u32]> = list[..count].into();
        for &key in &distinct {
            self.words[locate(key).0] = [0; 2];
        }
        list.clear();
        distinct
    }

    /// Replaces its contents.
    #[inline(always)]
    pub fn fill(&mut self, keys: &[u32], values: &[f64]) {
        for key in self.keys.drain(..) {
            self.words[locate(key).0] = [0; 2];
        }
        self.keys.extend(keys);
        for &key in keys {
            let (word, bit) = locate(key);
            self.words[word][0] |= bit;
        }
        // Place 0 stays unused, and marks a word that has no places yet.
        self.values.resize(keys.len() + 1, 0.0);
        let mut next = 1;
        for (&key, &value) in keys.iter().zip(values) {
            let [bits, first] = &mut self.words[locate(key).0];
            let is_new = u32::from(*first == 0);
            *first += is_new * next;
            next += is_new * bits.count_ones();
            let place = self.place(key);
            self.values[place] = value;
        }
    }

    #[inline(always)]
    fn place(&self, key: u32) -> usize {
        let (word, bit) = locate(key);
        let [bits, first] = self.words[word];
        debug_assert!(bits & bit != 0);
        (first + (bits & (bit - 1)).count_ones()) as usize
    }

    /// Of a key that it holds.
    #[inline(always)]
    pub fn value(&self, key: u32) -> f64 {
        self.values[self.place(key)]
    }
}
