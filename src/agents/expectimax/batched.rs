//! Search over a value function that wants large batches, such as a neural network.
//!
//! The walk does not wait for values. It gathers the distinct afterstates at its leaves, and notes
//! its arithmetic as [`Operation`]s. When a batch is full the function is called, and the
//! operations so far are carried out. So a search of any size runs in bounded memory.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::tree::{Choice, Evaluator, Tree};
use super::{Objective, Search};
use crate::agents::position_value;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::game2048::{Moves, Rules, Size, with_capacity};
use crate::memory;

/// The afterstates' values are forgotten once they would fill this much, or half the free memory.
const KNOWN_BYTES: u64 = 1 << 31;
/// With so many operations waiting for each place in a batch, it is valued though it is not full.
const OPERATIONS_PER_LEAF: usize = 16;
const MOST_OPERATIONS: std::ops::RangeInclusive<usize> = 1 << 16..=1 << 22;

/// Fills in a value for each afterstate, given as exponents row by row. It is also called with
/// none, so that it can end a long search by failing.
pub type ValueFunction<'a> = dyn FnMut(&[u8], &mut [f64]) -> Result<()> + 'a;

/// Expectimax over a [`ValueFunction`], which is called on the caller's thread.
pub struct BatchedSearch {
    search: Search,
    objective: Objective,
    batch_size: usize,
    known_bytes: u64,
}

impl BatchedSearch {
    pub fn new(mut search: Search, objective: Objective, batch_size: usize) -> Result<Self> {
        search.check()?;
        if search.seconds.is_none() {
            search.depth = search.depth.or(Some(2));
        }
        Ok(Self {
            search,
            objective,
            batch_size,
            known_bytes: KNOWN_BYTES,
        })
    }

    /// Fills in each position's action values. `control` counts the positions, and is stopped if
    /// `value` fails.
    pub fn run(
        &self,
        (size, rules): (Size, Rules),
        exponents: &[u8],
        answers: &mut [[f64; 4]],
        value: &mut ValueFunction<'_>,
        control: &Control,
    ) -> Result<()> {
        rules.check_no_combo("Expectimax")?;
        with_capacity!(size, N => {
            let deferred = Deferred::<N>::new(self, size, answers, value, control);
            let mut tree = Tree::new(deferred, (size, rules), (self.search, &self.objective), control)?;
            for (index, position) in exponents.chunks(size.cells()).enumerate() {
                tree.evaluator.position = index;
                if tree.search(position).is_err() {
                    break;
                }
                control.advance();
            }
            tree.evaluator.catch_up();
            tree.evaluator.failure.map_or_else(|| control.check(), Err)
        })
    }
}

/// Where a number will stand. The highest bit tells a sum from a leaf's value.
#[derive(Clone, Copy, Default)]
struct Place(u32);

impl Place {
    const LEAF: u32 = 1 << 31;
    /// The sums begin with one that stays 0, and the running ones. The table's entries follow.
    const FIRST_KEPT: usize = 4 * Search::MAX_DEPTH as usize;
}

enum Operation {
    Clear(Place),
    Add(Place, f64, Choice<Place>),
    Copy { from: Place, to: Place },
    Answer(usize, Choice<Place>),
}

struct Deferred<'a, 'f, const N: usize> {
    value: &'a mut ValueFunction<'f>,
    failure: Option<Error>,
    control: &'a Control,
    answers: &'a mut [[f64; 4]],
    /// The index of the position that is being searched.
    position: usize,
    cells: usize,
    batch_size: usize,
    /// The afterstates that wait for their values, which will follow those in `leaves`.
    batch: Vec<u8>,
    known: HashMap<[u8; N], Place>,
    most_known: usize,
    known_bytes: u64,
    leaves: Vec<f64>,
    sums: Vec<f64>,
    operations: Vec<Operation>,
    most_operations: usize,
}

impl<'a, 'f, const N: usize> Deferred<'a, 'f, N> {
    fn new(
        settings: &BatchedSearch,
        size: Size,
        answers: &'a mut [[f64; 4]],
        value: &'a mut ValueFunction<'f>,
        control: &'a Control,
    ) -> Self {
        let BatchedSearch {
            batch_size,
            known_bytes,
            ..
        } = *settings;
        Self {
            value,
            failure: None,
            control,
            position: 0,
            cells: size.cells(),
            batch_size,
            batch: Vec::new(),
            // About what a search two moves deep needs.
            known: HashMap::with_capacity_and_hasher(
                (64 * answers.len()).min(1 << 16),
                Default::default(),
            ),
            most_known: Self::capacity_of(known_bytes.min(memory::SMALL)),
            known_bytes,
            leaves: Vec::new(),
            sums: vec![0.0; Place::FIRST_KEPT],
            operations: Vec::new(),
            most_operations: (OPERATIONS_PER_LEAF * batch_size)
                .clamp(*MOST_OPERATIONS.start(), *MOST_OPERATIONS.end()),
            answers,
        }
    }

    /// The afterstates that fit these bytes. A hash table takes three times its entries as it grows.
    fn capacity_of(bytes: u64) -> usize {
        bytes as usize / (3 * (N + size_of::<Place>()) + size_of::<f64>())
    }

    /// Asks the system only once the table has grown large, since that takes time.
    #[cold]
    fn make_room(&mut self) {
        let bytes = self
            .known_bytes
            .min(memory::available().unwrap_or(u64::MAX) / 2);
        self.most_known = self.most_known.max(Self::capacity_of(bytes));
        if self.known.len() >= self.most_known {
            self.catch_up();
            self.known.clear();
            self.leaves.clear();
        }
    }

    #[inline(always)]
    fn note(&mut self, operation: Operation) {
        self.operations.push(operation);
        if self.operations.len() >= self.most_operations {
            self.catch_up();
        }
    }

    /// Values the batch, and carries out the operations.
    #[inline(never)]
    fn catch_up(&mut self) {
        let first = self.leaves.len();
        self.leaves
            .resize(first + self.batch.len() / self.cells, 0.0);
        if self.failure.is_none()
            && let Err(error) = (self.value)(&self.batch, &mut self.leaves[first..])
        {
            self.failure = Some(error);
            self.control.stop();
        }
        self.batch.clear();
        for operation in self.operations.drain(..) {
            let number = |Place(place)| match place & Place::LEAF {
                0 => self.sums[place as usize],
                _ => self.leaves[(place ^ Place::LEAF) as usize],
            };
            let (Place(sum), result) = match operation {
                Operation::Clear(sum) => (sum, 0.0),
                Operation::Add(sum, share, choice) => {
                    let worth = position_value(&choice.worths(number));
                    (sum, number(sum) + share * worth)
                }
                Operation::Copy { from, to } => (to, number(from)),
                Operation::Answer(position, choice) => {
                    self.answers[position] = choice.worths(number);
                    continue;
                }
            };
            self.sums[sum as usize] = result;
        }
    }
}

impl<const N: usize> Evaluator<N> for Deferred<'_, '_, N> {
    type Value = Place;

    #[inline(always)]
    fn leaves(&mut self, moves: &Moves<N>) -> [Place; 4] {
        if self.known.len() >= self.most_known {
            self.make_room();
        }
        let mut places = [Place::default(); 4];
        for action in (0..4).filter(|&action| moves.legal[action]) {
            let (after, next) = (
                &moves.after[action],
                Place(Place::LEAF | self.known.len() as u32),
            );
            places[action] = match self.known.entry(*after) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(unknown) => {
                    unknown.insert(next);
                    self.batch.extend_from_slice(after);
                    self.batch.truncate(self.batch.len() - (N - self.cells));
                    if self.batch.len() == self.batch_size * self.cells {
                        self.catch_up();
                    }
                    next
                }
            };
        }
        places
    }

    fn new_sum(&mut self, slot: usize) -> Place {
        let sum = Place(slot as u32);
        self.note(Operation::Clear(sum));
        sum
    }

    #[inline(always)]
    fn add(&mut self, sum: &mut Place, share: f64, choice: Choice<Place>) {
        self.note(Operation::Add(*sum, share, choice));
    }

    fn keep(&mut self, from: Place, index: usize) -> Place {
        let place = Place::FIRST_KEPT + index;
        self.sums.resize(self.sums.len().max(place + 1), 0.0);
        let to = Place(place as u32);
        self.note(Operation::Copy { from, to });
        to
    }

    fn answer(&mut self, choice: Choice<Place>) {
        self.note(Operation::Answer(self.position, choice));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_in_parts_asks_again_and_gives_the_same_values() {
        let run = |known_bytes| {
            let search = Search {
                depth: Some(3),
                ..Search::default()
            };
            let search = BatchedSearch {
                known_bytes,
                ..BatchedSearch::new(search, Objective::SCORE, 50).unwrap()
            };
            let (mut answers, mut asked) = ([[0.0; 4]], 0);
            let mut value = |afterstates: &[u8], values: &mut [f64]| {
                asked += values.len();
                for (value, after) in values.iter_mut().zip(afterstates.chunks(9)) {
                    *value = after
                        .iter()
                        .fold(0.0, |sum, &cell| 1.5 * sum + f64::from(cell));
                }
                Ok(())
            };
            let (game, position) = (
                (Size::square(3), Rules::CLASSIC),
                [1, 1, 0, 2, 0, 0, 3, 0, 0],
            );
            search
                .run(
                    game,
                    &position,
                    &mut answers,
                    &mut value,
                    &Control::default(),
                )
                .unwrap();
            (answers, asked)
        };
        let (whole, in_parts) = (run(KNOWN_BYTES), run(2000));
        assert_eq!(whole.0, in_parts.0);
        assert!(whole.1 < in_parts.1);
    }
}
