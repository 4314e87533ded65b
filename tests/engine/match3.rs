//! Match-3, with and without gravity, on every size.

use game2048::match3::{Board, Match3, Settings, VecMatch3, moves, points};
use game2048::{Backend, Buffers, Reset, Size, Step, VecSettings, game_seeds};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::naive_match3 as naive;

fn sizes() -> impl Iterator<Item = Size> {
    crate::all_sizes().filter(|size| size.rows().min(size.columns()) >= 3)
}

fn settings(size: Size, kinds: u8, gravity: bool) -> Settings {
    let mut settings = Settings::default();
    (settings.size, settings.kinds, settings.gravity) = (size, kinds, gravity);
    settings.max_illegal = None;
    settings
}

/// Mostly a legal one.
fn random_action(rng: &mut StdRng, mask: &[u8]) -> u16 {
    let any = rng.random_bool(0.2) || !mask.contains(&1);
    let choices: Vec<_> = (0..mask.len())
        .filter(|&action| any || mask[action] == 1)
        .collect();
    choices[rng.random_range(0..choices.len())] as u16
}

/// Plays a batch, a single game and the naive one side by side. Gives the games that terminated
/// and the boards that were dealt afresh.
fn check_play(rng: &mut StdRng, settings: &Settings, count: usize, steps: usize) -> (u32, u32) {
    let seed = rng.random();
    let mut batches: Vec<_> = (Backend::available().into_iter())
        .map(|backend| {
            let vec_settings = VecSettings {
                backend: Some(backend),
                ..VecSettings::default()
            };
            let mut envs = VecMatch3::new(count, settings.clone(), vec_settings).unwrap();
            envs.seed(seed);
            (Buffers::new(&envs), envs)
        })
        .collect();
    let mut single = batches[0].1.game(0);
    let mut games: Vec<_> = game_seeds(seed)
        .take(count)
        .map(|seed| naive::Game::new(settings, seed, 0, None))
        .collect();
    let (mut ends, mut redeals, mut masks) =
        (0, 0, Vec::from_iter(games.iter().map(naive::Game::mask)));
    for _ in 0..steps {
        let actions: Vec<_> = masks.iter().map(|mask| random_action(rng, mask)).collect();
        let expected: Vec<_> = (games.iter_mut().zip(&actions))
            .map(|(game, &action)| match game.done {
                true => {
                    game.next_episode();
                    Step {
                        reward: 0.0,
                        terminated: false,
                        truncated: false,
                        illegal: false,
                    }
                }
                false => game.step(action),
            })
            .collect();
        masks = games.iter().map(naive::Game::mask).collect();
        match single.done() {
            true => single.reset(Reset::default()).unwrap(),
            false => assert_eq!(
                single.step(actions[0]).unwrap(),
                expected[0],
                "{settings:?}"
            ),
        }
        assert_eq!(single.board().cells(), games[0].board, "{settings:?}");

        for (out, envs) in &mut batches {
            envs.step(&actions, out.outputs()).unwrap();
            assert_eq!(out.action_masks, masks.concat(), "{settings:?}");
            let sampled = envs.sample_actions();
            for (index, game) in games.iter().enumerate() {
                let step = Step {
                    reward: out.rewards[index].into(),
                    terminated: out.terminated[index],
                    truncated: out.truncated[index],
                    illegal: out.illegal[index],
                };
                assert_eq!(step, expected[index], "{settings:?}");
                assert_eq!(
                    out.cells[index * game.board.len()..][..game.board.len()],
                    game.board
                );
                let left = settings
                    .max_moves
                    .map_or(-1, |limit| (limit - game.moves).into());
                assert_eq!(
                    (out.scores[index], out.extras[0][index]),
                    (game.score, left)
                );
                assert_eq!(
                    masks[index][usize::from(sampled[index])] == 1,
                    masks[index].contains(&1)
                );
            }
        }
        ends += expected.iter().filter(|step| step.terminated).count() as u32;
        redeals += games
            .iter_mut()
            .map(|game| std::mem::take(&mut game.redeals))
            .sum::<u32>();
    }
    (ends, redeals)
}

#[test]
fn every_size_plays_as_the_naive_game() {
    let mut rng = StdRng::seed_from_u64(0);
    for size in sizes() {
        for gravity in [false, true] {
            // The naive cascades of three kinds are slow, and have a test of their own.
            let fewest = if gravity && size.cells() > 40 { 4 } else { 3 };
            let mut settings = settings(size, rng.random_range(fewest..=8), gravity);
            settings.max_moves = rng.random_bool(0.7).then(|| rng.random_range(1..8));
            // A batch of up to 32 games is narrow on every back end.
            let (count, steps) = if rng.random_bool(0.1) {
                (33, 3)
            } else {
                (2, 12)
            };
            check_play(&mut rng, &settings, count, steps);
        }
    }
}

#[test]
fn the_extremes_play_as_the_naive_game() {
    let mut rng = StdRng::seed_from_u64(1);
    let (least, most) = (Size::new(3, 3).unwrap(), Size::new(16, 16).unwrap());
    let (ends, _) = check_play(&mut rng, &settings(least, 8, false), 70, 100);
    assert!(ends > 500, "{ends} dead boards");
    let (ends, redeals) = check_play(&mut rng, &settings(least, 8, true), 70, 100);
    assert!(ends == 0 && redeals > 500, "{redeals} boards dealt afresh");
    check_play(&mut rng, &settings(most, 3, false), 33, 10);
    check_play(&mut rng, &settings(most, 3, true), 1, 3);
}

#[test]
fn crowded_boards_clear_what_the_naive_game_does() {
    let mut rng = StdRng::seed_from_u64(2);
    for size in sizes() {
        let cells_of = naive::actions(size, false);
        let numbered = |(row, column)| row * size.columns() + column;
        let ours = moves(size, false).map(|each| {
            Vec::from_iter(
                std::iter::once(each.cell())
                    .chain(each.partner())
                    .map(numbered),
            )
        });
        assert_eq!(ours.collect::<Vec<_>>(), cells_of);
        // With one kind in most cells, lines cross in long chains, and lie side by side.
        for share in [0.3, 0.55] {
            let common = rng.random_range(0..8);
            let cells: Vec<u8> = (0..size.cells())
                .map(|_| {
                    if rng.random_bool(share) {
                        common
                    } else {
                        rng.random_range(0..8)
                    }
                })
                .collect();
            let expected = cells_of
                .iter()
                .map(|touched| naive::first_round(size, &cells, touched).1.len() as u32);
            assert!(
                points(&Board::new(size, &cells).unwrap(), false).eq(expected),
                "{size}: {cells:?}"
            );
        }
    }
}

#[test]
fn a_motion_leads_from_board_to_board() {
    let mut rng = StdRng::seed_from_u64(3);
    for gravity in [false, true] {
        let size = Size::new(7, 9).unwrap();
        let mut game = Match3::new(settings(size, 4, gravity)).unwrap();
        game.record();
        game.reset(Reset::seeded(5)).unwrap();
        while !game.done() {
            let mut mask = vec![0; game.shape().actions];
            game.action_mask(&mut mask);
            let step = game.step(random_action(&mut rng, &mask)).unwrap();
            let motion = game.last_motion().unwrap();
            let mut board = motion.before;
            if let (&[one, other], false) = (&motion.touched[..], step.illegal) {
                board.swap(one.into(), other.into());
            }
            for round in &motion.rounds {
                let mut kept: Vec<usize> = (0..size.cells())
                    .filter(|&cell| !round.cleared.contains(&(cell as u8)))
                    .collect();
                for cell in 0..size.cells() {
                    let fall = round
                        .falls
                        .as_ref()
                        .map_or(0, |falls| usize::from(falls[cell]));
                    let source = cell.checked_sub(fall * size.columns());
                    if let Some(source) = source.filter(|source| gravity || kept.contains(source)) {
                        assert_eq!(round.after[cell], board[source]);
                        kept.remove(kept.binary_search(&source).unwrap());
                    }
                }
                assert_eq!(kept, [0; 0]);
                board = round.after.clone();
            }
            let cleared: usize = motion.rounds.iter().map(|round| round.cleared.len()).sum();
            assert_eq!(
                (&board[..], cleared as f64),
                (game.board().cells(), step.reward)
            );
        }
    }
}

#[test]
fn an_action_out_of_range_is_an_error() {
    let mut game = Match3::new(Settings::default()).unwrap();
    assert!(!game.is_legal(280) && game.step(280).is_err());
    let mut envs = VecMatch3::new(2, Settings::default(), VecSettings::default()).unwrap();
    let mut buffers = Buffers::new(&envs);
    assert!(envs.step(&[0, 280], buffers.outputs()).is_err());
}
