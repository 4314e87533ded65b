//! What an n-tuple agent is made of.

use serde::{Deserialize, Serialize};

use crate::agents::network::{KINDS, add_distinct};
use crate::error::{Error, Result};
use crate::game2048::board::exponent_of;
use crate::game2048::{Rules, Size};
use crate::memory;

const MAX_TUPLES: usize = 1024;

/// Tuples on a 4×4 board, whose cells are numbered row by row.
const NAMED: [(&str, &[&[usize]]); 3] = [
    (
        "small",
        &[
            &[0, 1, 2, 3],
            &[4, 5, 6, 7],
            &[0, 1, 4, 5],
            &[1, 2, 5, 6],
            &[5, 6, 9, 10],
        ],
    ),
    // Yeh et al.
    (
        "4x6",
        &[
            &[0, 1, 2, 3, 4, 5],
            &[4, 5, 6, 7, 8, 9],
            &[0, 1, 2, 4, 5, 6],
            &[4, 5, 6, 8, 9, 10],
        ],
    ),
    // Matsuzaki.
    (
        "8x6",
        &[
            &[0, 1, 2, 4, 5, 6],
            &[4, 5, 6, 7, 8, 9],
            &[0, 1, 2, 3, 4, 5],
            &[2, 3, 4, 5, 6, 9],
            &[0, 1, 2, 5, 9, 10],
            &[3, 4, 5, 6, 7, 8],
            &[1, 3, 4, 5, 6, 7],
            &[0, 1, 4, 8, 9, 10],
        ],
    ),
];

/// Tuples so short that each of their entries is met all the time.
const SHORT: &[&[usize]] = &[&[0, 1, 2], &[4, 5, 6], &[1, 5, 6], &[5, 6]];

/// What is fixed when an agent is made. Start from [`Design::named`], and set its fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Design {
    /// The board's dimensions.
    pub size: Size,
    /// The rules that it trains under.
    pub rules: Rules,
    /// Each tuple's cells, numbered row by row. All its symmetric images share its table.
    pub tuples: Vec<Vec<usize>>,
    /// The tiles that each begin a stage with tables of its own, in rising order.
    pub stages: Vec<i64>,
    /// Every afterstate's value before training. A high one makes the agent explore.
    pub initial_value: f32,
    /// Each weight finds its own learning rate, by temporal coherence. It triples the memory.
    pub coherence: bool,
}

impl Design {
    /// The networks that have a name.
    pub fn names() -> [&'static str; 3] {
        NAMED.map(|(name, _)| name)
    }

    /// The network `"small"`, `"4x6"` or `"8x6"`, under the classic rules.
    ///
    /// On another board than 4×4 its tuples are laid at the top left, cut to fit, and repeated
    /// every three cells until they and their images cover the board.
    pub fn named(name: &str, size: Size) -> Result<Self> {
        let Some((_, shapes)) = NAMED.iter().find(|(each, _)| *each == name) else {
            return Err(Error::must_be(
                "network",
                format!("one of {:?}", Self::names()),
                format!("{name:?}"),
            ));
        };
        let mut design = Self {
            size,
            rules: Rules::CLASSIC,
            tuples: Vec::new(),
            stages: Vec::new(),
            initial_value: 0.0,
            coherence: true,
        };
        design.lay(shapes);
        Ok(design)
    }

    /// Adds four short tuples. They carry what was learned over to positions that the long ones
    /// have not met, which makes learning several times as fast.
    pub fn add_short_tuples(&mut self) {
        self.lay(SHORT);
    }

    fn lay(&mut self, shapes: &[&[usize]]) {
        let (rows, columns) = self.size.into();
        let starts = |side: usize| (0..side.div_ceil(2)).step_by(3);
        let size = self.size;
        for (top, left) in starts(rows).flat_map(|top| starts(columns).map(move |left| (top, left)))
        {
            for (transposed, shape) in [false, true]
                .into_iter()
                .flat_map(|each| shapes.iter().map(move |shape| (each, shape)))
            {
                let place = |cell: &usize| {
                    let (down, across) = if transposed {
                        (cell % 4, cell / 4)
                    } else {
                        (cell / 4, cell % 4)
                    };
                    (top + down < rows && left + across < columns)
                        .then_some((top + down) * columns + left + across)
                };
                add_distinct(
                    size,
                    &mut self.tuples,
                    shape.iter().filter_map(place).collect(),
                );
            }
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        self.rules.check_on(self.size)?;
        self.rules.check_no_combo("NTuple")?;
        if !(1..=MAX_TUPLES).contains(&self.tuples.len()) {
            return Err(Error::must_be(
                "network",
                format!("from 1 to {MAX_TUPLES} tuples"),
                self.tuples.len(),
            ));
        }
        for (index, cells) in self.tuples.iter().enumerate() {
            let is_new = |(i, cell): (usize, &usize)| {
                *cell < self.size.cells() && !cells[..i].contains(cell)
            };
            if cells.is_empty() || !cells.iter().enumerate().all(is_new) {
                let allowed = format!(
                    "one or more distinct cells from 0 to {}",
                    self.size.cells() - 1
                );
                return Err(Error::must_be(
                    format!("network[{index}]"),
                    allowed,
                    format!("{:?}", &cells[..cells.len().min(20)]),
                ));
            }
        }
        if !self.stages.is_sorted_by(|a, b| a < b) || self.thresholds().len() < self.stages.len() {
            let got = format!("{:?}", &self.stages[..self.stages.len().min(20)]);
            return Err(Error::must_be(
                "stages",
                "tiles in rising order, such as [16384, 32768]",
                got,
            ));
        }
        if !(0.0..=1e12).contains(&self.initial_value) {
            return Err(Error::must_be(
                "initial_value",
                "from 0 to 1e12",
                self.initial_value,
            ));
        }
        Ok(())
    }

    /// Refuses a checked design that is too large.
    pub(super) fn check_room(&self) -> Result<()> {
        let entries: f64 = self
            .tuples
            .iter()
            .map(|cells| (KINDS as f64).powi(cells.len() as i32))
            .sum();
        let bytes =
            entries * (self.stages.len() + 1) as f64 * if self.coherence { 12.0 } else { 4.0 };
        if entries > u32::MAX.into() {
            return Err(Error::Invalid(format!(
                "the network would take {:.3e} bytes of memory, and a stage is limited to 2**32 - 1 weights: \
                 a tuple of n cells has 16**n",
                bytes
            )));
        }
        memory::check_room("the network", bytes as u64)
    }

    /// The axes of a tuple's weights: the stage, and then each cell's exponent.
    pub(crate) fn table_shape(&self, tuple: usize) -> Vec<usize> {
        [
            vec![self.stages.len() + 1],
            vec![KINDS; self.tuples[tuple].len()],
        ]
        .concat()
    }

    /// A hundred times what any game on this board could score. Only diverging values reach it.
    pub(super) fn value_bound(&self) -> f32 {
        let exponent = self.size.max_exponent();
        let best_score = f32::from(exponent) * 2f32.powi(i32::from(exponent) + 1);
        100.0 * (best_score + self.initial_value)
    }

    /// The exponents of those `stages` that are tiles.
    pub(super) fn thresholds(&self) -> Vec<u8> {
        self.stages
            .iter()
            .filter_map(|&tile| exponent_of(tile))
            .filter(|&exponent| exponent > 0)
            .collect()
    }
}
