"""Each error names its cause, and leaves every game as it was."""

import contextlib
import pickle
import sys

import numpy as np
import pytest
from helpers import (
    DEAD,
    board_of,
    play,
    play_batch,
    run_python,
    started,
    values_of,
)
from numpy.testing import assert_equal

import game2048
from game2048 import Game2048, Rules, VecGame2048

BOARD = board_of([2, 4])


@contextlib.contextmanager
def refused(env, error, cause):
    before = pickle.dumps(env)
    with pytest.raises(error, match=cause):
        yield
    assert pickle.dumps(env) == before


@pytest.fixture
def env():
    env = Game2048()
    env.reset(seed=0)
    play(env, 10)
    return env


@pytest.fixture
def envs():
    envs = VecGame2048(40)
    envs.reset(seed=0)
    play_batch(envs, 10)
    return envs


@pytest.mark.parametrize(
    ("name", "error", "values"),
    [
        ("size", ValueError, [1, 17, -4, 2**70, (4, 1), (4,), (4, 4, 4)]),
        ("size", TypeError, [4.0, "4", None, True, (4, 4.0)]),
        ("rules", ValueError, ["fancy", {"start": 1}]),
        ("rules", TypeError, [None, 3]),
        ("obs", ValueError, ["one-hot"]),
        ("flatten", TypeError, ["no", None]),
        ("dtype", ValueError, ["float64", "nonsense", float]),
        ("reward", ValueError, ["points", [], [1, np.nan], [1e39]]),
        ("reward", TypeError, [1.0, ["a"], {2: 1.0}, len]),
        ("illegal", ValueError, ["ignore"]),
        ("illegal_reward", ValueError, [np.inf]),
        ("illegal_reward", TypeError, ["-1", None, True]),
        ("max_illegal", ValueError, [0, -1, 2**32]),
        ("target", ValueError, [0, 1, 2047, 2**63]),
        ("max_episode_steps", ValueError, [0]),
        ("max_episode_steps", TypeError, [1e3]),
        ("render_mode", ValueError, ["hologram"]),
    ],
)
def test_arguments(name, error, values):
    for value in values:
        with pytest.raises(error, match=f"{name}.* must be .*, got "):
            Game2048(**{name: value})
        with pytest.raises(error, match=f"{name}.* must be .*, got "):
            VecGame2048(2, **{name: value})


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: Rules(start_tiles=0), ValueError, "start_tiles"),
        (lambda: Rules(four_probability=1.5), ValueError, "four_probability.*1.5"),
        (lambda: Rules(four_probability=np.nan), ValueError, "four_probability"),
        (lambda: Game2048(2, rules=Rules(4)), ValueError, "at most 3 on a 2x2"),
        (lambda: Game2048(target=4, stop_at_target=True), ValueError, "target"),
        (lambda: Game2048(seed=0), TypeError, "seed"),
        (lambda: Game2048.__new__(Game2048).step(0), RuntimeError, "__init__"),
        (lambda: VecGame2048(0), ValueError, "num_envs"),
        (lambda: VecGame2048(2**24 + 1), ValueError, "num_envs"),
        (
            lambda: VecGame2048(2**24, 16, obs="onehot", dtype="float32"),
            ValueError,
            "GiB of memory",
        ),
        (lambda: VecGame2048(2, threads=0), ValueError, "threads"),
        (lambda: VecGame2048(2, autoreset_mode="never"), ValueError, "autoreset_mode.*never"),
        (lambda: game2048.game_seeds(-1, 2), ValueError, "seed"),
        (lambda: game2048.slide(BOARD * 64, 0), ValueError, r"exponents\[0, 0\].*got 128"),
        (lambda: game2048.slide(BOARD, 256), ValueError, "actions.*got 256"),
        (lambda: game2048.slide([BOARD] * 2, [0] * 3), ValueError, r"actions.*got \(3,\)"),
        (lambda: game2048.afterstates(BOARD.ravel()), ValueError, r"got \(16,\)"),
        (lambda: game2048.afterstates(np.zeros((2, 17), int)), ValueError, "2 to 16"),
        (lambda: game2048.legal_moves(BOARD / 1), TypeError, "float64"),
        (lambda: game2048.legal_moves(BOARD, rules="fancy"), ValueError, "fancy"),
        (lambda: game2048.afterstates({"observations": BOARD}), TypeError, r"\(dict\)"),
        (lambda: game2048.spawn(BOARD, None), TypeError, "seed"),
        (lambda: game2048.encode(BOARD, "values", dtype="uint8"), ValueError, "dtype"),
        (lambda: game2048.decode(BOARD + 0.5, "exponents"), ValueError, "got 2.5"),
        (lambda: game2048.decode(BOARD + 1, "values"), ValueError, "got 3"),
        (lambda: game2048.decode(np.full(16, 2**60 + 1), "values"), ValueError, f"got {2**60 + 1}"),
        (lambda: game2048.decode(np.zeros(288), "onehot"), ValueError, "one 1"),
        (lambda: game2048.decode(np.zeros(25), "values"), ValueError, "for size 4x4"),
    ],
)
def test_constructors_and_functions(make, error, cause):
    with pytest.raises(error, match=cause):
        make()


@pytest.mark.parametrize("action", [4, -1, 256, 2**64, np.int64(260), np.array(-252)])
def test_actions_out_of_range(env, envs, action):
    with refused(env, ValueError, f"action must be 0.*got .*{action}"):
        env.step(action)
    for actions in ([0] * 39 + [action], np.array([0] * 39 + [action])):
        with refused(envs, ValueError, rf"actions\[39\] must be 0.*got .*{action}"):
            envs.step(actions)


@pytest.mark.parametrize("action", [1.0, True, np.True_, np.float32(1), np.array(1.0), "1", None])
def test_actions_of_a_wrong_type(env, envs, action):
    with refused(env, TypeError, "action must be"):
        env.step(action)
    for actions in ([0] * 39 + [action], np.array([action] * 40), action):
        with refused(envs, (TypeError, ValueError), "actions"):
            envs.step(actions)


def test_actions_of_a_wrong_shape(env, envs):
    with refused(env, TypeError, "action must be"):
        env.step(np.array([1]))
    for actions in (0, [0] * 39, np.zeros((40, 1), int)):
        with refused(envs, ValueError, r"shape of actions must be \(40,\)"):
            envs.step(actions)


def test_scalar_actions_that_are_fine(env):
    forms = (1, np.uint8(1), np.array(1), np.array(1, ">i2"), game2048.Action.RIGHT)
    assert len({env.clone(0).step(action)[0].tobytes() for action in forms}) == 1


@pytest.mark.parametrize(
    ("seed", "error"), [(-1, ValueError), (2**64, ValueError), (1.0, TypeError), ("1", TypeError)]
)
def test_seeds(env, envs, seed, error):
    for each, given in ((env, seed), (envs, seed), (envs, [0] * 39 + [seed])):
        with refused(each, error, r"seed.* must be an integer from 0 to 2\*\*64 - 1"):
            each.reset(seed=given)
    with refused(env, error, "seed"):
        env.clone(seed)


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"board": [[2, 0], [0, 0]]}, ValueError, r"shape of board must be \(4, 4\).*got \(2, 2\)"),
        ({"board": [[2, 0, 0, 0], [0]]}, ValueError, "rectangular"),
        ({"board": board_of([2, 3])}, ValueError, r"\[0, 1\].*got 3"),
        ({"board": board_of([1])}, ValueError, "got 1"),
        ({"board": board_of([-2])}, ValueError, "got -2"),
        ({"board": BOARD / 1}, TypeError, "board.*float64"),
        ({"board": DEAD}, ValueError, "no legal move"),
        ({"board": board_of()}, ValueError, "no legal move"),
        ({"board": board_of([2**17, 2**17])}, ValueError, r"below 2\*\*18"),
        ({"exponents": board_of([257])}, ValueError, "got 257"),
        ({"board": BOARD, "exponents": BOARD}, ValueError, "not both"),
        ({"board": BOARD, "score": -1}, ValueError, "score"),
        ({"board": BOARD, "score": 1.5}, TypeError, "score"),
        ({"board": BOARD, "streak": 1}, ValueError, "streak"),
        ({"score": 4}, ValueError, "needs a 'board'"),
        ({"boards": BOARD}, ValueError, "did you mean 'board'"),
        ({"Exponent": BOARD}, ValueError, "did you mean 'exponents'"),
        ([("board", BOARD)], TypeError, "options"),
    ],
)
def test_start_positions(env, envs, options, error, cause):
    for each in (env, envs):
        with refused(each, error, cause):
            each.reset(seed=1, options=options)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.heavy
def test_copies_that_memory_would_not_hold():
    code = """
import copy, os, pickle, resource, game2048
envs = game2048.VecGame2048(2**21, threads=1)
used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
resource.setrlimit(resource.RLIMIT_AS, (used + 2**26, resource.RLIM_INFINITY))
for work in (pickle.dumps, copy.copy, lambda envs: envs.get_attr("score")):
    try:
        work(envs)
    except ValueError as error:
        print(error)
"""
    result = run_python("-c", code)
    assert (result.returncode, result.stdout.count("GiB of memory")) == (0, 3)


def test_starts_that_the_settings_forbid():
    env = Game2048(8, stop_at_target=True)
    with refused(env, ValueError, "target"):
        env.reset(options={"board": board_of([2048], size=8)})
    env = Game2048(8)
    with refused(env, ValueError, r"below 2\*\*48"):
        env.reset(options={"board": board_of([2**48], size=8)})


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"seed": [1, 2]}, ValueError, "40 games, got 2"),
        ({"options": {"board": [BOARD] * 39 + [DEAD]}}, ValueError, "game 39.*no legal move"),
        ({"options": {"board": [BOARD] * 3}}, ValueError, r"\(40, 4, 4\)"),
        ({"options": {"reset_mask": np.ones(40, int)}}, TypeError, "reset_mask"),
        ({"options": {"reset_mask": [True]}}, ValueError, "reset_mask"),
        ({"options": {"mask": [True] * 40}}, ValueError, "did you mean 'reset_mask'"),
        ({"options": {"resetmask": [True] * 40}}, ValueError, "did you mean"),
    ],
)
def test_batch_resets(envs, arguments, error, cause):
    with refused(envs, error, cause):
        envs.reset(**arguments)


@pytest.mark.parametrize(
    ("boards", "probability", "cause"),
    [
        ([BOARD, DEAD], 1, r"boards\[1\].*no legal move"),
        ([BOARD], 1.5, "probability"),
        (np.zeros((0, 4, 4), int), 1, "at least one"),
        (np.zeros((2, 3, 3), int), 1, "shape of boards"),
    ],
)
def test_curriculum(env, envs, boards, probability, cause):
    for each in (env, envs):
        each.set_start_boards(BOARD, 0.5)
        with refused(each, ValueError, cause):
            each.set_start_boards(boards, probability)


def layouts(array):
    unaligned = np.zeros(array.size * 8 + 1, np.uint8)[1:].view(np.int64).reshape(array.shape)
    unaligned[...] = array
    frozen = array.copy()
    frozen.flags.writeable = False
    yield from (np.asfortranarray(array), array.T.copy().T, np.flip(np.flip(array).copy()))
    yield from (np.repeat(array, 2, axis=-1)[..., ::2], unaligned, frozen, array.tolist())
    for dtype in ("i1", "u1", "<i2", ">i2", "u2", "i4", ">u4", "u8", ">i8", "q", object):
        yield array.astype(dtype)


def test_every_memory_order_and_dtype_gives_the_same_answer():
    exponents = np.random.default_rng(0).integers(4, size=(5, 4, 4))
    expected = game2048.afterstates(exponents)
    for form in layouts(exponents):
        assert_equal(game2048.afterstates(form), expected)
    for form in layouts(values_of(exponents[0])):
        assert_equal(started(form).observation(), exponents[0])
    envs = VecGame2048(16)
    results = []
    for form in layouts(exponents[0].ravel()):
        envs.reset(seed=0)
        results.append(envs.step(form))
    assert_equal(results, [results[0]] * len(results))
