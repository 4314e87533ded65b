"""Copies, pickles and JSON. The samples in data/ must open in every later release."""

import copy
import json
import pickle

import numpy as np
import pytest
from helpers import (
    DATA,
    DEAD,
    board_of,
    play,
    play_batch,
)
from numpy.testing import assert_equal

import game2048
from game2048 import Game2048, Rules, VecGame2048

ARGUMENTS = {
    "size": (3, 4),
    "rules": Rules(3, 1 / 3),
    "obs": "onehot",
    "flatten": True,
    "dtype": "float32",
    "mask_in_obs": True,
    "reward": [0, 0, 0.1, 1 / 7],
    "illegal_reward": -0.7,
    "max_illegal": 3,
    "target": 256,
    "stop_at_target": True,
    "max_episode_steps": 40,
    "render_mode": "ansi",
}


def sample_game():
    env = Game2048(**ARGUMENTS)
    env.set_start_boards(board_of([64, 64])[:3], 0.5)
    env.reset(seed=2**64 - 1)
    for move in range(55):
        env.reset() if env.done else env.step(move % 4)
    return env


def sample_batch():
    envs = VecGame2048(3, **ARGUMENTS, autoreset_mode="same_step", threads=2)
    envs.set_start_boards(board_of([64, 64])[:3], 0.5)
    envs.reset(seed=7)
    for _ in range(55):
        envs.step(envs.sample_actions())
    return envs


def sample_combo():
    env = Game2048(rules=Rules(3, 0.25, chain_merges=True, combo=4, half_points=True), record=True)
    env.reset(seed=1, options={"board": board_of([2, 2, 4, 8], [16]), "streak": 1})
    env.step(3)
    return env


def test_a_version_1_save_keeps_its_rules_and_streak():
    saved = Game2048.from_json((DATA / "combo-v1.json").read_bytes())
    assert (saved.score, saved.step(0)[4]["streak"]) == (14, 3)
    env = sample_combo()
    env.step(0)
    assert_equal(play(saved, 300), play(env, 300))


def assert_same_game(twin, env):
    assert (twin.observation_space, twin.render()) == (env.observation_space, env.render())
    assert (twin.moves, twin.from_start_board) == (env.moves, env.from_start_board)
    assert_equal(play(twin, 300), play(env, 300))


def assert_same_batch(twin, envs):
    assert (twin.observation_space, twin.metadata) == (envs.observation_space, envs.metadata)
    assert_equal(twin.sample_actions(), envs.sample_actions())
    assert_equal(play_batch(twin, 100), play_batch(envs, 100))


COPIES = {
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda env: pickle.loads(pickle.dumps(env)),
    "pickle 0": lambda env: pickle.loads(pickle.dumps(env, 0)),
}


@pytest.mark.parametrize("how", COPIES)
def test_copies_continue_identically(how):
    env, envs = sample_game(), sample_batch()
    env.note = "mine"
    assert COPIES[how](env).note == "mine"
    assert_same_game(COPIES[how](env), env)
    assert_same_batch(COPIES[how](envs), envs)


@pytest.mark.parametrize("how", ["deepcopy", "pickle"])
def test_copies_keep_the_python_generators(how):
    env = sample_game()
    env.action_space.seed(0), env.np_random.random()
    draws = [
        ([each.action_space.sample() for _ in range(20)], each.np_random.random())
        for each in (COPIES[how](env), env)
    ]
    assert draws[0] == draws[1]


def test_every_state_of_a_game_can_be_saved():
    env = sample_game()
    for seed in range(200):
        play(env, 1, seed)
        twin = Game2048.from_json(env.to_json())
        assert (twin.to_json(), twin.done) == (env.to_json(), env.done)


def test_a_game_that_outgrew_the_limit_for_starts_can_be_saved():
    exponents = np.zeros((8, 8), int)
    exponents.flat[:47] = range(47, 0, -1)
    env = Game2048(8)
    env.reset(seed=0, options={"exponents": exponents, "score": 2**53})
    play(env, 10)
    assert env.board.sum() > 2**48
    assert env.score > 2**53
    assert Game2048.from_json(env.to_json()).to_json() == env.to_json()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_as_editors_save_it(encoding):
    text = json.dumps(json.loads(sample_game().to_json()), indent=2).replace("\n", "\r\n")
    assert_same_game(Game2048.from_json(text.encode(encoding)), sample_game())
    assert_same_game(Game2048.from_json("\ufeff" + text), sample_game())


def test_json_survives_tools_that_read_numbers_as_doubles():
    saved = json.loads(sample_game().to_json(), parse_int=lambda digits: int(float(digits)))
    assert_same_game(Game2048.from_json(json.dumps(saved)), sample_game())


@pytest.mark.parametrize("field", ["max_illegal", "max_episode_steps", "target"])
def test_a_missing_setting_is_refused(field):
    saved = json.loads(sample_game().to_json())
    del saved["settings"][field]
    with pytest.raises(ValueError, match=f"missing field `{field}`"):
        Game2048.from_json(json.dumps(saved))


def test_version_1_samples():
    assert_same_game(Game2048.from_json((DATA / "game-v1.json").read_text()), sample_game())
    assert_same_game(pickle.loads((DATA / "game-v1.pickle").read_bytes()), sample_game())
    assert_same_batch(pickle.loads((DATA / "batch-v1.pickle").read_bytes()), sample_batch())


def test_a_finished_game_of_the_original():
    cells = [[{"value": value} for value in column] for column in np.transpose(DEAD).tolist()]
    env = Game2048.from_json(json.dumps({"grid": {"size": 4, "cells": cells}, "score": 16}))
    assert (env.done, env.score, env.board.tolist()) == (True, 16, DEAD)


def edited(text, path, value):
    saved = parent = json.loads(text)
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        parent = parent[key]
    parent[last] = value
    return json.dumps(saved)


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("version", 2, "version 2.*upgrade"),
        ("version", None, "version"),
        ("format", "chess", "format.*chess"),
        ("surprise", 1, "surprise"),
        ("board.0.0", 3, "board.*got 3"),
        ("board.0.0", 2**14, "sum of the tiles"),
        ("board.0", [2], "board"),
        ("board", [[2, 0], [0, 0]], "3x4, got 2x2"),
        ("board", DEAD[:3], "no legal move"),
        ("progress.score", -1, "score"),
        ("progress.seed", str(2**64), "progress.seed"),
        ("progress.seed", 1e19, "progress.seed"),
        ("progress.steps_left", 0, "steps_left"),
        ("progress.illegal_run", 3, "illegal_run"),
        ("settings.size", [1, 99], "size"),
        ("settings.target", 0, "target"),
        ("settings.reward", {"table": []}, "reward"),
        ("settings.rules.four_probability", 2, "four_probability"),
        ("settings.presentation.render_mode", "hologram", "render_mode"),
        ("start_boards.boards", [], "boards"),
    ],
)
def test_a_damaged_save_is_refused_with_its_cause(path, value, cause):
    with pytest.raises(ValueError, match=cause):
        Game2048.from_json(edited(sample_game().to_json(), path, value))


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("grid.size", 5, "5 columns"),
        ("grid.size", 10**9, "size"),
        ("grid.cells.1.2.value", 6, r"\[2, 1\].*got 6"),
        ("grid.cells", [[None] * 4] * 4, "no tile"),
        ("score", "many", "score"),
    ],
)
def test_a_damaged_save_of_the_original_is_refused(path, value, cause):
    with pytest.raises(ValueError, match=cause):
        Game2048.from_json(edited((DATA / "original-save.json").read_text(), path, value))


def test_text_that_is_no_save_is_refused():
    text = sample_game().to_json()
    for bad in [
        "",
        "null",
        "{}",
        "[]",
        "[" * 10**5,
        text + "x",
        *(text[:n] for n in range(1, 500, 7)),
    ]:
        with pytest.raises(ValueError, match="cannot load the saved game"):
            Game2048.from_json(bad)
    with pytest.raises(TypeError, match="text"):
        Game2048.from_json(json.loads(text))


def test_a_pickle_from_a_later_release_is_refused():
    env = Game2048()
    with pytest.raises(ValueError, match="version 3"):
        env.__setstate__(env.__getstate__() | {"version": 3})


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("_arrays", "encode"),
        ("_parse", "parse_board"),
        ("_play", "play"),
        ("agents._evaluation", "evaluate"),
        ("agents._solver", "solve"),
    ],
)
def test_a_function_in_a_pickle_of_version_1_is_found(module, name):
    function = pickle.loads(f"cgame2048.{module}\n{name}\n.".encode())
    assert function is getattr(game2048, name)
    assert pickle.dumps(function, 0).startswith(f"cgame2048\n{name}\n".encode())


def test_the_methods_in_a_pickle_of_version_1_are_found():
    methods = pickle.loads((DATA / "methods-v1.pickle").read_bytes())
    assert {"Game2048.action_masks", "VecMatch3.cells_to_action", "NTuple.act"} < set(methods)
    for name, method in methods.items():
        owner, attribute = name.split(".")
        owner = getattr(game2048, owner, None) or getattr(game2048.agents, owner)
        assert method.__name__ == getattr(owner, attribute).__name__ == attribute
    env = Game2048()
    assert methods["Game2048.action_masks"](env).tolist() == env.action_masks().tolist()


def test_an_env_pickles_mid_game():
    env = Game2048()
    env.reset()
    play(env, 30)
    assert_equal(play(pickle.loads(pickle.dumps(env)), 400), play(env, 400))
