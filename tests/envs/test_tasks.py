"""Settings for each game. The samples in data/ must open in every later release."""

import copy
import json
import pickle

import numpy as np
import pytest
from helpers import DATA, board_of, first_free_cell, play, play_batch
from numpy.testing import assert_equal

import game2048
from game2048 import Game2048, Match3, Rules, VecGame2048, agents
from game2048._play.controller import Controller

GAMES = 70
FOURS = np.concatenate([[0, 1, 0.1], np.random.default_rng(0).uniform(0, 1, GAMES - 3)])
TARGETS = 2 ** np.random.default_rng(1).integers(3, 8, GAMES)
OPTIONS = {"four_probability": FOURS, "target": TARGETS}


def built_with(four_probability, target, size=3, rules="classic", **arguments):
    rules = vars(Rules.preset(rules)) | {"four_probability": four_probability}
    return Game2048(size, rules=rules, target=int(target), stop_at_target=True, **arguments)


def assert_games_equal_single_ones(size, rules, mode, steps=120, **arguments):
    envs = VecGame2048(
        GAMES, size, rules=rules, stop_at_target=True, autoreset_mode=mode, **arguments
    )
    games = [
        built_with(*task, size, rules, **arguments) for task in zip(FOURS, TARGETS, strict=True)
    ]
    obs, _ = envs.reset(seed=range(GAMES), options=OPTIONS)
    assert_equal(obs, [game.reset(seed=seed)[0] for seed, game in enumerate(games)])
    episodes = 0
    for step, actions in enumerate(np.random.default_rng(0).integers(4, size=(steps, GAMES))):
        if step == steps // 2:
            envs = pickle.loads(pickle.dumps(envs))
        obs, rewards, terminated, truncated, _ = envs.step(actions)
        if mode == "disabled" and (terminated | truncated).any():
            obs, _ = envs.reset(options={"reset_mask": terminated | truncated})
        expected = []
        for game, action in zip(games, actions, strict=True):
            reward, ended = (0, False) if game.done else game.step(action)[1:3]
            if game.done and (mode != "next_step" or not ended):
                game.reset()
            expected.append((game.observation().tolist(), reward, ended))
        assert list(zip(obs.tolist(), rewards, terminated, strict=True)) == expected
        episodes += terminated.sum()
    assert episodes > GAMES / 2
    assert_equal((envs.four_probabilities, envs.targets), (FOURS, TARGETS))


def check_this_back_end():
    assert_games_equal_single_ones(4, "classic", "same_step")
    assert_games_equal_single_ones(3, "chain", "next_step", spawn=first_free_cell)


@pytest.mark.parametrize("mode", ["next_step", "same_step", "disabled"])
@pytest.mark.parametrize(
    ("size", "rules"), [(4, "classic"), (3, "combo"), ((2, 5), "chain"), (7, "classic")], ids=str
)
def test_a_game_of_a_batch_equals_one_that_was_built_with_its_settings(size, rules, mode):
    assert_games_equal_single_ones(size, rules, mode)


def test_a_single_game_keeps_its_settings_in_later_episodes_copies_and_saves():
    env, built = Game2048(3, stop_at_target=True, record=True), built_with(0.7, 32, record=True)
    assert_equal(
        env.reset(seed=5, options={"four_probability": 0.7, "target": 32}), built.reset(seed=5)
    )
    assert (env.four_probability, env.target, env.rules) == (0.7, 32, built.rules)
    assert_equal(play(env, 100), play(built, 100))
    assert env.to_json() == built.to_json()
    twins = [copy.copy(env), pickle.loads(pickle.dumps(env)), Game2048.from_json(env.to_json())]
    expected = play(built, 100)
    for twin in twins:
        assert_equal(play(twin, 100), expected)


def test_a_setting_holds_until_it_is_given_again_and_only_restarted_games_take_it():
    envs = VecGame2048(3)
    envs.reset(seed=0, options={"four_probability": [0, 0.5, 1], "target": 64})
    envs.reset(options={"target": [8, 16, 32], "reset_mask": np.array([False, True, False])})
    envs.reset(seed=1)
    assert_equal((envs.four_probabilities, envs.targets), ([0, 0.5, 1], [64, 16, 64]))
    assert envs.get_attr("target") == (64, 16, 64)
    envs.call("reset", options={"four_probability": 1})
    assert_equal((envs.four_probabilities, envs.targets), ([1, 1, 1], [64, 16, 64]))
    assert_equal(np.unique(envs.reset()[0]), [0, 2])


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"four_probability": 1.5}, ValueError, "four_probability.*1.5"),
        ({"four_probability": np.nan}, ValueError, "four_probability"),
        ({"four_probability": "0.5"}, TypeError, "four_probability"),
        ({"four_probability": [0.5] * 3}, (TypeError, ValueError), "four_probability"),
        ({"four_probability": 0.5, "target": 100}, ValueError, "target.*100"),
        ({"target": 4}, ValueError, "target"),
        ({"target": 64.0}, TypeError, "target"),
        ({"target": 64, "board": board_of([64])}, ValueError, "target"),
        ({"four_prob": 0.5, "targets": 64}, ValueError, "did you mean"),
    ],
)
def test_bad_settings_change_nothing(options, error, cause):
    for env in (Game2048(stop_at_target=True), VecGame2048(2, stop_at_target=True)):
        env.reset(seed=0)
        before = pickle.dumps(env)
        with pytest.raises(error, match=cause):
            env.reset(seed=1, options=options)
        assert pickle.dumps(env) == before


def test_a_target_and_the_start_boards_must_go_together():
    for env in (Game2048(stop_at_target=True), VecGame2048(2, stop_at_target=True)):
        env.set_start_boards([board_of([64])])
        with pytest.raises(ValueError, match="target"):
            env.reset(options={"target": 64})
        env.set_start_boards(None)
        env.reset(options={"target": 64})
        with pytest.raises(ValueError, match="target"):
            env.set_start_boards([board_of([64])])


@pytest.mark.parametrize("option", ["four_probability", "target"])
def test_match3_refuses_them(option):
    with pytest.raises(ValueError, match=f"{option}' does not apply"):
        Match3().reset(options={option: 1})


def test_a_replay_holds_the_settings_of_its_episode(tmp_path):
    env = Game2048(3, record=True)
    env.reset(seed=0, options={"four_probability": 0.9})
    while not env.done:
        env.step(env.legal_actions()[0])
    env.replay().save(path := tmp_path / "replay.json")
    assert_equal(game2048.Replay.load(path).boards[-1], env.board)
    assert json.loads(path.read_text())["settings"]["rules"]["four_probability"] == 0.9


def sample_batch():
    envs = VecGame2048(3, 3, stop_at_target=True)
    envs.reset(seed=1, options={"four_probability": [0, 0.25, 1], "target": [8, 16, 32]})
    play_batch(envs, 10)
    return envs


def test_a_stored_batch_with_settings_for_each_game_opens():
    envs = pickle.loads((DATA / "batch-tasks-v1.pickle").read_bytes())
    assert_equal((envs.four_probabilities, envs.targets), ([0, 0.25, 1], [8, 16, 32]))
    assert_equal(play_batch(envs, 50), play_batch(sample_batch(), 50))


def test_hints_follow_the_settings_in_force():
    hands = Controller(Game2048(3), agents.Expectimax(2))
    obs, _ = hands.env.reset(seed=0, options={"four_probability": 0.9})
    values = agents.Expectimax(2, rules={"four_probability": 0.9}).action_values(obs)
    assert_equal(hands.hint().values, values - values.max())


@pytest.mark.parametrize("name", ["autoreset_mode", "threads", "copy", "num_envs"])
def test_a_batchs_own_settings_cannot_be_assigned(name):
    with pytest.raises(AttributeError, match=f"give {name}="):
        setattr(VecGame2048(2), name, 1)
