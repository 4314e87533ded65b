//! Whole episodes, in single games and in batches, under random settings.

use game2048::{
    Action, Autoreset, Backend, Board, Buffers, Game2048, IllegalMove, Outputs, Reset, Reward,
    Settings, Size, Step, VecGame2048, VecSettings, game_seeds,
};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::{all_sizes, naive, random_board, random_rules};

/// Every size once, and those with kernels of their own many times.
fn sizes() -> impl Iterator<Item = Size> {
    all_sizes().chain((0..240).map(|n| Size::new(2 + n % 4, 2 + n % 4).unwrap()))
}

fn random_settings(rng: &mut StdRng, size: Size) -> Settings {
    // The table's sums are exact, in whatever order they are taken.
    let table = Reward::Table(vec![9.0, 9.0, 0.25, -1.5, 3.0, 7.0]);
    let start_tiles = [2, 2, 1, size.cells() - 1, rng.random_range(1..size.cells())];
    let mut settings = Settings::default();
    settings.size = size;
    settings.rules = random_rules(rng);
    settings.rules.start_tiles = start_tiles[rng.random_range(0..5)];
    settings.reward =
        [Reward::Score, Reward::Log2, Reward::Survival, table][rng.random_range(0..4)].clone();
    if rng.random_bool(0.2) {
        settings.illegal = IllegalMove::Terminate;
    }
    settings.illegal_reward = if rng.random_bool(0.5) { -0.5 } else { 0.0 };
    settings.max_illegal = rng.random_bool(0.5).then(|| rng.random_range(1..4));
    settings.max_episode_steps = rng.random_bool(0.3).then(|| rng.random_range(1..20));
    settings.target = 1 << rng.random_range(3..7);
    settings.stop_at_target = rng.random_bool(0.2);
    settings
}

/// A start position with large tiles, where the settings allow the one that is drawn.
fn random_start(rng: &mut StdRng, settings: &Settings) -> Option<Board> {
    let exponents = random_board(rng, settings.size, settings.size.max_exponent().min(38));
    let board = Board::from_exponents(settings.size, &exponents).ok()?;
    (board.has_legal_move() && !settings.stop_at_target).then_some(board)
}

fn assert_shows(buffers: &Buffers, index: usize, game: &naive::Game, size: Size) {
    assert_eq!(
        &buffers.cells[index * size.cells()..][..size.cells()],
        game.board,
        "{size}"
    );
    assert_eq!(
        buffers.action_masks[4 * index..][..4],
        naive::mask(size, &game.board)
    );
    assert_eq!(
        (buffers.scores[index], buffers.extras[0][index]),
        (game.score, game.max_tile())
    );
    assert_eq!(
        buffers.extras[1].get(index).copied().unwrap_or(0),
        i64::from(game.streak)
    );
}

#[test]
fn single_games_play_as_the_naive_one() {
    let mut rng = StdRng::seed_from_u64(2);
    for size in sizes() {
        let (settings, seed) = (random_settings(&mut rng, size), rng.random());
        let start = random_start(&mut rng, &settings);
        let mut expected =
            naive::Game::new(&settings, seed, 0, start.as_ref().map(Board::exponents));
        let mut game = Game2048::new(settings).unwrap();
        game.reset(Reset::seeded(seed).on(start.as_ref())).unwrap();
        for _ in 0..200 {
            let action = Action::ALL[rng.random_range(0..4)];
            assert_eq!(
                game.step(action).unwrap(),
                expected.step(action),
                "{:?}",
                game.settings()
            );
            assert_eq!(
                (game.board().exponents(), game.score()),
                (&expected.board[..], expected.score)
            );
            assert_eq!(
                Action::ALL.map(|action| u8::from(game.is_legal(action))),
                naive::mask(size, &expected.board)
            );
            if expected.done {
                assert!(game.step(action).is_err());
                game.reset(Reset::default()).unwrap();
                expected.next_episode();
            }
        }
    }
}

#[test]
fn batches_play_as_the_naive_game_on_every_backend() {
    for backend in Backend::available() {
        let mut rng = StdRng::seed_from_u64(3);
        for size in sizes() {
            let vec_settings = VecSettings {
                autoreset: [
                    Autoreset::NextStep,
                    Autoreset::SameStep,
                    Autoreset::Disabled,
                ][rng.random_range(0..3)],
                threads: Some(rng.random_range(1..=3)),
                backend: Some(backend),
            };
            let count = [1, 31, 32, 33, 63, 64, 65, 141][rng.random_range(0..8)];
            let settings = random_settings(&mut rng, size);
            check_batch(&mut rng, count, settings, vec_settings);
        }
    }
}

fn check_batch(rng: &mut StdRng, count: usize, settings: Settings, vec_settings: VecSettings) {
    let (size, autoreset) = (settings.size, vec_settings.autoreset);
    let starts: Vec<_> = game_seeds(rng.random())
        .take(count)
        .map(|seed| (seed, random_start(rng, &settings)))
        .collect();
    let mut games: Vec<_> = (starts.iter())
        .map(|(seed, board)| {
            naive::Game::new(&settings, *seed, 0, board.as_ref().map(Board::exponents))
        })
        .collect();
    let mut envs = VecGame2048::new(count, settings, vec_settings).unwrap();
    let resets = starts
        .iter()
        .map(|(seed, board)| Reset::seeded(*seed).on(board.as_ref()));
    envs.reset(resets.enumerate()).unwrap();

    let (mut buffers, mut finals) = (Buffers::new(&envs), Buffers::new(&envs));
    for _ in 0..(1600 / size.cells()).min(80) {
        let actions: Vec<_> = (0..count)
            .map(|_| Action::ALL[rng.random_range(0..4)])
            .collect();
        envs.step(
            &actions,
            Outputs {
                final_view: Some(finals.outputs().view),
                ..buffers.outputs()
            },
        )
        .unwrap();
        for (index, game) in games.iter_mut().enumerate() {
            let mut step = Step {
                reward: 0.0,
                terminated: false,
                truncated: false,
                illegal: false,
            };
            match game.done {
                true => game.next_episode(),
                false => step = game.step(actions[index]),
            }
            let got = (
                buffers.rewards[index],
                buffers.terminated[index],
                buffers.truncated[index],
                finals.illegal[index],
            );
            assert_eq!(
                got,
                (
                    step.reward as f32,
                    step.terminated,
                    step.truncated,
                    step.illegal
                ),
                "{:?}",
                envs.settings()
            );
            assert_shows(&finals, index, game, size);
            if game.done && autoreset == Autoreset::SameStep {
                game.next_episode();
                step.illegal = false;
            }
            assert_shows(&buffers, index, game, size);
            assert_eq!(buffers.illegal[index], step.illegal);
            if game.done && autoreset == Autoreset::Disabled {
                envs.reset([(index, Reset::default())].into_iter()).unwrap();
                game.next_episode();
            }
        }
    }
}

#[test]
fn a_classic_game_takes_at_most_96_bytes() {
    let envs = VecGame2048::new(4096, Settings::default(), VecSettings::default()).unwrap();
    assert!(
        envs.state_bytes() <= 96 * 4096,
        "{} bytes",
        envs.state_bytes()
    );
}
