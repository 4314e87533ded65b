//! The stateless functions, and a single game's moves.

use game2048::{
    Action, Backend, Board, Encoding, Game2048, Positions, Reset, Rules, Settings, Size, Symmetry,
};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::{all_sizes, naive, random_board};

fn on_each_backend(size: Size, rules: Rules, boards: &[u8], check: impl Fn(Positions)) {
    for backend in Backend::available() {
        check(Positions::new(size, boards, rules).unwrap().on(backend));
    }
}

fn check_moves(size: Size, boards: &[u8]) {
    for rules in [Rules::CLASSIC, Rules::CHAIN, Rules::COMBO] {
        check_moves_under(size, rules, boards);
    }
}

fn check_moves_under(size: Size, rules: Rules, boards: &[u8]) {
    let (mut after, mut points, mut legal) = (Vec::new(), Vec::new(), Vec::new());
    for board in boards.chunks(size.cells()) {
        for action in Action::ALL {
            let (slid, made) = naive::slide(size, rules, board, action);
            after.extend(slid);
            points.push(naive::points(rules, &made));
        }
        legal.push(naive::mask(size, board));
    }
    on_each_backend(size, rules, boards, |positions| {
        let count = positions.count();
        let mut got = (
            vec![9; after.len()],
            vec![9; 4 * count],
            vec![[9; 4]; count],
        );
        positions.afterstates(&mut got.0, &mut got.1, &mut got.2);
        assert!(
            got.0 == after && got.1 == points && got.2 == legal,
            "afterstates on {size}"
        );

        let actions: Vec<_> = (0..count)
            .map(|index| Action::ALL[index * 7 / 3 % 4])
            .collect();
        let mut got = (vec![9; boards.len()], vec![9; count]);
        positions.slide(&actions, &mut got.0, &mut got.1);
        for (index, slid) in got.0.chunks(size.cells()).enumerate() {
            let chosen = 4 * index + actions[index] as usize;
            assert_eq!(
                slid,
                &after[chosen * size.cells()..][..size.cells()],
                "slide on {size}"
            );
            assert_eq!(got.1[index], points[chosen]);
        }
    });
}

fn every_row() -> impl Iterator<Item = [u8; 4]> {
    (0..18u32.pow(4)).map(|n| [0, 1, 2, 3].map(|digit| (n / 18u32.pow(digit) % 18) as u8))
}

#[test]
fn every_row_up_to_131072_as_a_row_and_as_a_column() {
    let mut boards = Vec::new();
    for (index, row) in every_row().enumerate() {
        let (mut across, mut down) = ([0; 16], [0; 16]);
        for (i, &tile) in row.iter().enumerate() {
            across[index % 4 * 4 + i] = tile;
            down[i * 4 + index % 4] = tile;
        }
        boards.extend(across.into_iter().chain(down));
    }
    check_moves(Size::default(), &boards);
}

#[test]
fn every_row_up_to_131072_in_a_single_game() {
    // Five rows, since a 4×4 game refuses the largest sums.
    let mut settings = Settings::default();
    settings.size = Size::new(5, 4).unwrap();
    let mut game = Game2048::new(settings.clone()).unwrap();
    for row in every_row().skip(1) {
        let start = [&row[..], &[0; 16]].concat();
        let board = Board::from_exponents(settings.size, &start).unwrap();
        for action in [Action::Left, Action::Right] {
            game.reset(Reset::seeded(1).on(Some(&board))).unwrap();
            let mut expected = naive::Game::new(&settings, 1, 0, Some(&start));
            assert_eq!(game.step(action).unwrap(), expected.step(action));
            assert_eq!(game.board().exponents(), expected.board);
        }
    }
}

#[test]
fn random_boards_of_every_size() {
    let mut rng = StdRng::seed_from_u64(0);
    for size in all_sizes() {
        let count = rng.random_range(33..100);
        let boards: Vec<u8> = (0..count)
            .flat_map(|_| random_board(&mut rng, size, 48))
            .collect();
        check_moves(size, &boards);

        let (mut spawned, mut stream) = (boards.clone(), naive::Stream::new(7, 5, 0));
        spawned
            .chunks_mut(size.cells())
            .for_each(|board| stream.spawn(board, 0.1));
        let image = |board: &[u8], symmetry: Symmetry| {
            symmetry
                .sources(size)
                .map(|cell| board[cell])
                .collect::<Vec<_>>()
        };
        let images: Vec<u8> = (boards.chunks(size.cells()))
            .flat_map(|board| Symmetry::all(size).flat_map(move |symmetry| image(board, symmetry)))
            .collect();
        on_each_backend(size, Rules::CLASSIC, &boards, |positions| {
            let mut got = vec![9; boards.len()];
            positions.spawn(7, &mut got).unwrap();
            assert_eq!(got, spawned, "spawn on {size}");
            let mut got = vec![9; images.len()];
            positions.symmetries(&mut got);
            assert_eq!(got, images, "symmetries on {size}");
        });
    }
}

#[test]
fn the_most_points_that_a_move_can_make() {
    for size in all_sizes() {
        let boards: Vec<u8> = [1, 5, 6, 10, 11, 48]
            .iter()
            .flat_map(|&tile| vec![tile; size.cells()])
            .collect();
        check_moves(size, &boards);
        // A chain that runs the whole row: 2 2 4 8 and so on.
        let ladder = |lowest: u8| {
            (0..size.cells())
                .map(move |cell| lowest + (cell % size.columns()).saturating_sub(1) as u8)
        };
        check_moves(
            size,
            &Vec::from_iter([1, 3, 8, 30].into_iter().flat_map(ladder)),
        );
    }
}

#[test]
fn encodings_decode_to_the_board() {
    let mut rng = StdRng::seed_from_u64(1);
    for size in all_sizes().step_by(3) {
        let boards: Vec<u8> = (0..5)
            .flat_map(|_| random_board(&mut rng, size, size.max_exponent().min(31)))
            .collect();
        for encoding in [Encoding::Exponents, Encoding::OneHot, Encoding::Values] {
            on_each_backend(size, Rules::CLASSIC, &boards, |positions| {
                let (mut encoded, mut decoded) =
                    (vec![9f32; 5 * encoding.length(size)], vec![9; boards.len()]);
                positions.encode(encoding, &mut encoded);
                encoding
                    .decode(size, &encoded, f64::from, &mut decoded)
                    .unwrap();
                assert_eq!(decoded, boards);
            });
        }
    }
}
