//! Stateless functions of many positions, for learners and searches.

use super::board::MAX_INPUT_EXPONENT;
use super::kernel::{self, Scratch, Spawn, Tally};
use super::orientation::Orienter;
use super::{Action, Encoding, Reward, Rules, Size, Symmetry};
use crate::control::Control;
use crate::env::{Number, Outcome};
use crate::error::{Error, Result};
use crate::rng::{Chance, Purpose, Stream};
use crate::simd::{
    Backend, Lanes, NARROW, Plane, Planes, Simd, WIDE, WINDOW, dispatch, dispatch_narrow, padded,
    unpack, write_front,
};
use crate::size::specialise;

/// Boards of one size as exponents, one after another and row by row.
///
/// Its methods fill the caller's arrays, and panic if one has the wrong length.
#[derive(Clone, Copy, Debug)]
pub struct Positions<'a> {
    size: Size,
    exponents: &'a [u8],
    rules: Rules,
    backend: Backend,
    control: Option<&'a Control>,
}

impl<'a> Positions<'a> {
    /// Fails unless `exponents` holds whole boards, with no exponent above 48.
    pub fn new(size: Size, exponents: &'a [u8], rules: Rules) -> Result<Self> {
        rules.check()?;
        if !exponents.len().is_multiple_of(size.cells()) {
            let got = format!("{} cells", exponents.len());
            return Err(Error::must_be(
                "exponents",
                format!("whole {size} boards"),
                got,
            ));
        }
        let largest = exponents.iter().copied().fold(0, u8::max);
        if largest > MAX_INPUT_EXPONENT {
            return Err(Error::must_be(
                "exponents",
                format!("at most {MAX_INPUT_EXPONENT}"),
                largest,
            ));
        }
        Self::of_games(size, exponents, rules)
    }

    /// Of whole boards that games hold or that have been checked, under checked rules.
    pub(crate) fn of_games(size: Size, exponents: &'a [u8], rules: Rules) -> Result<Self> {
        Ok(Self {
            size,
            exponents,
            rules,
            backend: Backend::selected()?.for_games(exponents.len() / size.cells()),
            control: None,
        })
    }

    /// The same positions, to be worked on by `backend`.
    pub fn on(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// The same positions. Once `control` is stopped, their methods leave the rest unwritten.
    pub fn under(self, control: &'a Control) -> Self {
        Self {
            control: Some(control),
            ..self
        }
    }

    /// The number of positions.
    pub fn count(&self) -> usize {
        self.exponents.len() / self.size.cells()
    }

    fn check_room(&self, lengths: &[(usize, usize)]) {
        for &(length, each) in lengths {
            assert_eq!(length, self.count() * each, "an array has the wrong length");
        }
    }

    /// The boards, this many at a time, with the index of the first.
    #[inline(always)]
    fn blocks(&self, lanes: usize) -> impl Iterator<Item = (usize, &'a [u8])> {
        let goes_on = |control: &Control| control.check().is_ok();
        ((0..)
            .step_by(lanes)
            .zip(self.exponents.chunks(lanes * self.size.cells())))
        .take_while(move |_| self.control.is_none_or(goes_on))
    }

    /// Each position after its move, before a tile appears, and the move's points.
    pub fn slide(&self, actions: &[Action], after: &mut [u8], points: &mut [i64]) {
        let size = self.size;
        self.check_room(&[
            (actions.len(), 1),
            (after.len(), size.cells()),
            (points.len(), 1),
        ]);
        dispatch!(self.backend, simd => self.slide_on(simd, actions, after, points));
    }

    #[inline(always)]
    fn slide_on<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        actions: &[Action],
        after: &mut [u8],
        points: &mut [i64],
    ) {
        let (size, mut planes) = (self.size, Planes::zeroed(self.size.cells()));
        let planes = planes.get_mut();
        for (first, boards) in self.blocks(L) {
            kernel::load_boards(simd, size, boards, planes);
            let actions = kernel::load_actions(simd, &padded(&actions[first..]));
            write_front(
                &mut points[first..],
                &slide_and_score(simd, size, &self.rules, planes, actions),
            );
            kernel::store_boards(simd, size, planes, &mut after[first * size.cells()..]);
        }
    }

    /// Each position after each of the four moves, with their points and whether they are legal.
    pub fn afterstates(&self, after: &mut [u8], points: &mut [i64], legal: &mut [[u8; 4]]) {
        let size = self.size;
        self.check_room(&[
            (after.len(), 4 * size.cells()),
            (points.len(), 4),
            (legal.len(), 1),
        ]);
        dispatch!(self.backend, simd => self.afterstates_on(simd, after, points, legal));
    }

    /// Each position takes four lanes, one for each move: that is the outputs' own order.
    #[inline(always)]
    fn afterstates_on<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        after: &mut [u8],
        points: &mut [i64],
        legal: &mut [[u8; 4]],
    ) {
        let (size, mut both) = (self.size, Planes::zeroed(2 * self.size.cells()));
        let (sources, planes) = both.get_mut().split_at_mut(size.cells());
        let actions = simd.load(&std::array::from_fn(|lane| lane as u8 % 4));
        let owners = std::array::from_fn(|lane| lane as u8 / 4);
        let mut outputs = after.chunks_mut(L * size.cells()).zip(points.chunks_mut(L));
        for (first, boards) in self.blocks(L) {
            kernel::load_boards(simd, size, boards, sources);
            let sets = kernel::find_legal_moves(simd, size, sources);
            kernel::write_masks(simd, sets, &mut legal[first..]);
            for (quarter, (after, points)) in (0..4).zip(&mut outputs) {
                let first = quarter * (L / 4);
                let owners = simd.load(&owners) + simd.splat((first % WINDOW) as u8);
                for (plane, source) in planes.iter_mut().zip(sources.iter()) {
                    *plane = owners
                        .look_up(&source.as_chunks().0[first / WINDOW])
                        .plane();
                }
                write_front(
                    points,
                    &slide_and_score(simd, size, &self.rules, planes, actions),
                );
                kernel::store_boards(simd, size, planes, after);
            }
        }
    }

    /// The points of [`Self::afterstates`] alone, in a row for each move.
    pub(crate) fn points(&self, points: [&mut [i64]; 4]) {
        dispatch!(self.backend, simd => self.points_on(simd, points));
    }

    #[inline(always)]
    fn points_on<S: Simd<L>, const L: usize>(&self, simd: S, mut points: [&mut [i64]; 4]) {
        let size = self.size;
        let (mut sources, mut planes) =
            (Planes::zeroed(size.cells()), Planes::zeroed(size.cells()));
        let (sources, planes) = (sources.get_mut(), planes.get_mut());
        for (first, boards) in self.blocks(L) {
            kernel::load_boards(simd, size, boards, sources);
            for (action, points) in (0..).zip(&mut points) {
                planes.copy_from_slice(sources);
                write_front(
                    &mut points[first..],
                    &slide_and_score(simd, size, &self.rules, planes, simd.splat(action)),
                );
            }
        }
    }

    /// For each position and action, 1 if it changes the board and 0 if not.
    pub fn legal_moves(&self, legal: &mut [[u8; 4]]) {
        self.check_room(&[(legal.len(), 1)]);
        dispatch!(self.backend, simd => self.legal_moves_on(simd, legal));
    }

    #[inline(always)]
    fn legal_moves_on<S: Simd<L>, const L: usize>(&self, simd: S, legal: &mut [[u8; 4]]) {
        let (size, mut planes) = (self.size, Planes::zeroed(self.size.cells()));
        let planes = planes.get_mut();
        for (first, boards) in self.blocks(L) {
            kernel::load_boards(simd, size, boards, planes);
            kernel::write_masks(
                simd,
                kernel::find_legal_moves(simd, size, planes),
                &mut legal[first..],
            );
        }
    }

    /// Each position with one sampled new tile; a full board stays as it is.
    /// The draw depends on `seed` and the position's index alone. It fails under a combo.
    pub fn spawn(&self, seed: u64, spawned: &mut [u8]) -> Result<()> {
        self.rules.check_no_combo("spawn")?;
        self.check_room(&[(spawned.len(), self.size.cells())]);
        dispatch!(self.backend, simd => self.spawn_on(simd, seed, spawned));
        Ok(())
    }

    #[inline(always)]
    fn spawn_on<S: Simd<L>, const L: usize>(&self, simd: S, seed: u64, spawned: &mut [u8]) {
        let (size, mut planes) = (self.size, Planes::zeroed(self.size.cells()));
        let (planes, four) = (planes.get_mut(), Chance::new(self.rules.four_probability));
        let mut stream = Stream::new(seed, Purpose::Spawn, 0);
        for (first, boards) in self.blocks(L) {
            let mut draws = [0; L];
            for draw in &mut draws {
                *draw = stream.draw();
            }
            kernel::load_boards(simd, size, boards, planes);
            let spawn = Spawn::choose(
                simd,
                planes,
                simd.load_words(&draws),
                simd.splat_words(four.0),
            );
            spawn.place(simd, planes, simd.mask(u64::MAX), simd.mask(0));
            kernel::store_boards(simd, size, planes, &mut spawned[first * size.cells()..]);
        }
    }

    /// For each position and cell, the position with a 2 there and then with a 4, and their
    /// probabilities. A taken cell gives the position itself, with probability 0. It fails
    /// under a combo.
    pub fn spawn_outcomes(&self, outcomes: &mut [u8], probabilities: &mut [f64]) -> Result<()> {
        self.rules.check_no_combo("spawn_outcomes")?;
        let (size, four) = (self.size, self.rules.four_probability);
        let count = 2 * size.cells();
        self.check_room(&[
            (outcomes.len(), count * size.cells()),
            (probabilities.len(), count),
        ]);
        specialise!(size => {
            let mut outputs = outcomes.chunks_exact_mut(size.cells()).zip(probabilities);
            for board in self.blocks(WIDE).flat_map(|(_, boards)| boards.chunks_exact(size.cells())) {
                let empty = board.iter().filter(|&&exponent| exponent == 0).count() as f64;
                let shares = [(1.0 - four) / empty, four / empty];
                for (index, (outcome, probability)) in (0..count).zip(&mut outputs) {
                    let (cell, tile) = (index / 2, index % 2);
                    outcome.copy_from_slice(board);
                    (outcome[cell], *probability) = match board[cell] {
                        0 => (tile as u8 + 1, shares[tile]),
                        taken => (taken, 0.0),
                    };
                }
            }
        });
        Ok(())
    }

    /// Each position with the new tile that has this index in [`Self::spawn_outcomes`]. It fails if
    /// that cell is taken.
    pub fn place(&self, outcomes: &[Outcome], placed: &mut [u8]) -> Result<()> {
        self.check_room(&[(outcomes.len(), 1), (placed.len(), self.size.cells())]);
        placed.copy_from_slice(self.exponents);
        let boards = placed.chunks_exact_mut(self.size.cells());
        for (index, (board, &outcome)) in boards.zip(outcomes).enumerate() {
            let checked = check_outcome(self.size, board, outcome);
            checked.map_err(|error| error.within(format!("outcomes, for position {index}")))?;
            let (cell, tile) = kernel::cell_and_tile(outcome);
            board[cell] = tile;
        }
        Ok(())
    }

    /// One image of each position: that of its index into [`Symmetry::all`], or with `None` the
    /// canonical one. On the image, the position's move `a` is the one numbered `actions[a]`.
    pub fn orient(&self, symmetries: Option<&[u8]>, images: &mut [u8], actions: &mut [[i64; 4]]) {
        let given = symmetries.map_or(self.count(), <[u8]>::len);
        self.check_room(&[
            (given, 1),
            (images.len(), self.size.cells()),
            (actions.len(), 1),
        ]);
        dispatch!(self.backend, simd => self.orient_on(simd, symmetries, images, actions));
    }

    #[inline(always)]
    fn orient_on<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        symmetries: Option<&[u8]>,
        images: &mut [u8],
        actions: &mut [[i64; 4]],
    ) {
        let (size, orienter) = (self.size, Orienter::new(self.size));
        let [mut sources, mut planes] = [(); 2].map(|()| Planes::zeroed(size.cells()));
        let (sources, planes) = (sources.get_mut(), planes.get_mut());
        for (first, boards) in self.blocks(L) {
            kernel::load_boards(simd, size, boards, sources);
            let chosen = match symmetries {
                Some(given) => orienter.apply(simd, padded(&given[first..]), sources, planes),
                None => orienter.canonical(simd, sources, planes),
            };
            kernel::store_boards(simd, size, planes, &mut images[first * size.cells()..]);
            for (actions, &symmetry) in actions[first..].iter_mut().zip(&chosen) {
                *actions = orienter.actions[usize::from(symmetry)];
            }
        }
    }

    /// Each position's images, in the order of [`Symmetry::all`].
    pub fn symmetries(&self, images: &mut [u8]) {
        let size = self.size;
        let sources: Vec<usize> = Symmetry::all(size)
            .flat_map(|symmetry| symmetry.sources(size))
            .collect();
        self.check_room(&[(images.len(), sources.len())]);
        if size.cells() == WINDOW {
            return dispatch_narrow!(self.backend, simd => self.shuffle_on(simd, &sources, images));
        }
        dispatch!(self.backend, simd => self.symmetries_on(simd, &sources, images));
    }

    /// A board of 16 cells is the table of a byte shuffle, which gives two images at once.
    #[inline(always)]
    fn shuffle_on<S: Simd<NARROW>>(&self, simd: S, sources: &[usize], images: &mut [u8]) {
        let sources = Vec::from_iter(sources.iter().map(|&cell| cell as u8));
        let mut outputs = images.chunks_exact_mut(sources.len());
        for (_, boards) in self.blocks(WIDE) {
            for (board, images) in boards.as_chunks().0.iter().zip(&mut outputs) {
                for (pair, cells) in images
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(sources.as_chunks().0)
                {
                    *pair = simd.load(cells).look_up(board).plane();
                }
            }
        }
    }

    /// A position's images lie end to end, like the cells of one large board.
    #[inline(always)]
    fn symmetries_on<S: Simd<L>, const L: usize>(
        &self,
        simd: S,
        sources: &[usize],
        images: &mut [u8],
    ) {
        let (mut planes, mut permuted) = (
            Planes::zeroed(self.size.cells()),
            Planes::zeroed(sources.len()),
        );
        let (planes, permuted) = (planes.get_mut(), permuted.get_mut());
        for (first, boards) in self.blocks(L) {
            kernel::load_boards(simd, self.size, boards, planes);
            for (plane, &source) in permuted.iter_mut().zip(sources) {
                *plane = planes[source];
            }
            unpack(simd, permuted, &mut images[first * sources.len()..]);
        }
    }

    /// Each position's observation. It panics if [`Encoding::Values`] is asked for as `u8`.
    pub fn encode<T: Number>(&self, encoding: Encoding, observations: &mut [T]) {
        let (form, length) = (encoding.form(self.size), encoding.length(self.size));
        self.check_room(&[(observations.len(), length)]);
        for ((_, boards), out) in self
            .blocks(WIDE)
            .zip(observations.chunks_mut(WIDE * length))
        {
            form.encode(self.backend, self.size, boards, out);
        }
    }
}

/// Refuses a new tile that is not on an empty cell of this board.
#[inline]
pub(super) fn check_outcome(size: Size, board: &[u8], outcome: Outcome) -> Result<()> {
    #[cold]
    fn refusal(size: Size, cell: usize, outcome: Outcome) -> Error {
        let (row, column) = (cell / size.columns(), cell % size.columns());
        Error::Invalid(match cell < size.cells() {
            true => format!("outcome {outcome} is on the occupied cell [{row}, {column}]"),
            false => format!("outcome {outcome} is not on a {size} board"),
        })
    }
    match kernel::cell_and_tile(outcome) {
        (cell, _) if board.get(cell) == Some(&0) => Ok(()),
        (cell, _) => Err(refusal(size, cell, outcome)),
    }
}

#[inline(always)]
fn slide_and_score<S: Simd<L>, const L: usize>(
    simd: S,
    size: Size,
    rules: &Rules,
    planes: &mut [Plane<L>],
    actions: S::Lanes,
) -> [i64; L] {
    specialise!(simd, size, [4, 3, 5] => {
        let (all, mut scratch, mut points) = (simd.mask(u64::MAX), Scratch::new(), [0; L]);
        let mut tally = Tally::new(simd, &Reward::Score, rules.half_points, &mut scratch);
        let planes = &mut planes[..size.cells()];
        kernel::slide(simd, size, planes, actions, all, rules.chain_merges, &mut tally);
        tally.finish::<f32>(all, &mut points);
        points
    })
}
