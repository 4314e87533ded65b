//! Any bytes, to each of the engine's readers. What one of them takes must then work.
#![no_main]

use game2048::agents::{NTuple, Plan, evaluate};
use game2048::match3::{Match3, VecMatch3};
use game2048::{Action, Buffers, Control, Game2048, Replay, Reset, Settings, VecGame2048};

/// Plays on from a loaded game and batch, and saves and loads them again.
macro_rules! check_saves {
    ($text:expr, $single:ty, $batch:ty, $actions:expr) => {
        let replayed = Replay::from_json($text).map(|replay| <$single>::clone(replay.end()));
        for mut game in [<$single>::from_json($text), replayed]
            .into_iter()
            .flatten()
        {
            assert_eq!(
                <$single>::from_json(&game.to_json()).unwrap().to_json(),
                game.to_json()
            );
            game.undo().unwrap();
            game.record();
            for action in $actions.into_iter().cycle().take(24) {
                if game.done() {
                    game.reset(Reset::default()).unwrap();
                }
                if game.step(action).is_ok() {
                    game.last_motion().unwrap();
                }
            }
        }
        if let Ok(mut envs) = <$batch>::from_json($text) {
            assert_eq!(
                <$batch>::from_json(&envs.to_json()).unwrap().to_json(),
                envs.to_json()
            );
            let mut buffers = Buffers::new(&envs);
            for _ in 0..8 {
                let actions = envs.sample_actions();
                let _refused_if_done = envs.step(&actions, buffers.outputs());
            }
        }
    };
}

fn check_weights(bytes: &[u8]) {
    let Ok(agent) = NTuple::read_from(bytes, bytes.len() as u64) else {
        return;
    };
    let (control, mut settings, mut plan) =
        (Control::default(), Settings::default(), Plan::default());
    (settings.size, settings.rules) = (agent.design().size, agent.design().rules);
    settings.max_episode_steps = Some(20);
    evaluate(&agent, &settings, &[0], Some(1), &control).unwrap();
    (plan.seconds, plan.threads) = (Some(1e-4), Some(1));
    let _may_diverge = agent.train(plan, &control);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_weights(bytes);
    if let Ok(text) = str::from_utf8(bytes) {
        check_saves!(text, Game2048, VecGame2048, Action::ALL);
        check_saves!(text, Match3, VecMatch3, 0..12);
    }
});
