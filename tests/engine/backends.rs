//! Every back end gives the same bytes and the same saves, whatever its number of lanes.

use game2048::match3::{self, VecMatch3};
use game2048::{Backend, Buffers, Rules, Settings, Size, VecGame2048, VecSettings};

fn on(backend: Backend) -> VecSettings {
    VecSettings {
        backend: Some(backend),
        ..VecSettings::default()
    }
}

/// The outputs of each step under sampled actions, and then the save.
macro_rules! play {
    ($envs:expr) => {{
        let mut envs = $envs;
        envs.seed(7);
        let mut buffers = Buffers::new(&envs);
        let steps = Vec::from_iter((0..150).map(|_| {
            let actions = envs.sample_actions();
            envs.step(&actions, buffers.outputs()).unwrap();
            buffers.clone()
        }));
        (steps, envs.to_json())
    }};
}

#[test]
#[cfg(debug_assertions)]
fn wide_lanes_are_tested_on_every_cpu() {
    let mut names = Backend::available().into_iter().map(Backend::name);
    assert!(names.any(|name| name == "portable64"));
}

#[test]
fn batches_of_2048_agree() {
    for (side, rules) in [(4, Rules::CLASSIC), (3, Rules::COMBO), (5, Rules::CHAIN)] {
        let mut settings = Settings::default();
        (settings.size, settings.rules) = (Size::new(side, side).unwrap(), rules);
        let play = |backend| play!(VecGame2048::new(150, settings.clone(), on(backend)).unwrap());
        let expected = play(Backend::portable());
        for backend in Backend::available() {
            assert!(
                play(backend) == expected,
                "{} on {side}x{side}",
                backend.name()
            );
        }
    }
}

#[test]
fn batches_of_match3_agree() {
    for (rows, columns, gravity) in [
        (10, 10, false),
        (10, 10, true),
        (5, 16, false),
        (15, 3, true),
    ] {
        let mut settings = match3::Settings::default();
        (settings.size, settings.gravity) = (Size::new(rows, columns).unwrap(), gravity);
        let play = |backend| play!(VecMatch3::new(150, settings.clone(), on(backend)).unwrap());
        let expected = play(Backend::portable());
        for backend in Backend::available() {
            assert!(
                play(backend) == expected,
                "{} on {rows}x{columns}",
                backend.name()
            );
        }
    }
}
