//! The agents' own way of moving, and their use from Rust.

use std::sync::Arc;

use game2048::agents::{
    Agent, Design, Expectimax, Greedy, NTuple, Plan, Search, Solution, evaluate,
};
use game2048::{Action, Control, Error, Rules, Settings, Size};
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::{all_sizes, naive, random_board, random_rules};

#[test]
fn greedy_values_are_the_naive_points_on_every_size() {
    let (mut rng, control) = (StdRng::seed_from_u64(0), Control::default());
    for size in all_sizes() {
        for _ in 0..if size.cells() <= 16 { 2000 } else { 40 } {
            let rules = random_rules(&mut rng);
            let mut player = Greedy.player(size, rules, &control).unwrap();
            let board = random_board(&mut rng, size, 48);
            let expected =
                Action::ALL.map(|action| match naive::slide(size, rules, &board, action) {
                    (after, _) if after == board => f64::NEG_INFINITY,
                    (_, made) => naive::points(rules, &made) as f64,
                });
            assert_eq!(player.action_values(&board).unwrap(), expected, "{board:?}");
        }
    }
}

#[test]
fn a_trained_agent_survives_its_file_and_plays_better_with_search() {
    let control = Control::default();
    let mut settings = Settings::default();
    settings.size = Size::new(3, 3).unwrap();
    let agent = NTuple::new(Design::named("small", settings.size).unwrap()).unwrap();
    let mut plan = Plan::default();
    (plan.episodes, plan.threads) = (Some(300), Some(1));
    agent.train(plan, &control).unwrap();
    assert_eq!(control.done(), 300);

    let mut file = Vec::new();
    agent.write_to(&mut file, false).unwrap();
    let loaded = Arc::new(NTuple::read_from(&file[..], file.len() as u64).unwrap());
    let seeds: Vec<u64> = (0..100).collect();
    let total = |agent: &dyn Agent| -> i64 {
        let games = evaluate(agent, &settings, &seeds, None, &control).unwrap();
        games.iter().map(|game| game.score).sum()
    };
    assert_eq!(total(&*loaded), total(&agent));
    let mut search = Search::default();
    search.depth = Some(3);
    assert!(total(&Expectimax::new(search, Some(loaded)).unwrap()) > total(&agent));
}

#[test]
fn a_stop_ends_long_calls() {
    let control = Control::default();
    control.stop();
    let solved = Solution::solve(Size::new(3, 3).unwrap(), Rules::CLASSIC, &control);
    assert_eq!(solved.err(), Some(Error::Stopped));
    let played = evaluate(&Greedy, &Settings::default(), &[0], None, &control);
    assert_eq!(played.err(), Some(Error::Stopped));
}
