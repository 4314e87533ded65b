"""Bad arguments fail when they are traced, and impossible states do no harm."""

import inspect
import pickle
import runpy
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from helpers import ROOT

import game2048
import game2048.jax as jax2048
from game2048.jax import Game2048

FUZZ = runpy.run_path(str(ROOT / "fuzz" / "xla_handler.py"))
ENV, KEYS = Game2048(), jax.random.split(jax.random.key(0), 3)
BOARDS, ACTIONS = np.zeros((3, 4, 4), int), np.zeros(3, int)


def test_the_module_shows_only_what_it_lists_and_explains_it():
    assert {name for name in vars(jax2048) if not name.startswith("_")} == set(jax2048.__all__)
    methods = [member for name, member in vars(Game2048).items() if not name.startswith("_")]
    assert all(each.__doc__ for each in [*methods, *map(vars(jax2048).get, jax2048.__all__)])


def test_the_defaults_are_those_of_the_numpy_environment():
    ours, theirs = (inspect.signature(each).parameters for each in (Game2048, game2048.Game2048))
    assert ours.keys() - theirs.keys() == {"autoreset_mode", "backend"}
    assert all(ours[name].default == theirs[name].default for name in ours.keys() & theirs.keys())


def test_equal_arguments_make_equal_environments():
    spelled_out = Game2048((4, 4), rules=game2048.Rules(), autoreset_mode=AutoresetMode.SAME_STEP)
    assert len({ENV, spelled_out, pickle.loads(pickle.dumps(ENV))}) == 1
    assert len({ENV, Game2048(backend="xla"), Game2048(reward=[1]), Game2048(reward=[2])}) == 4


@pytest.mark.parametrize(
    "arguments",
    [
        {"illegal": "raise"},
        {"autoreset_mode": "next_step"},
        {"autoreset_mode": AutoresetMode.NEXT_STEP},
        {"backend": "gpu"},
        {"max_episode_steps": 2**32},
        {"size": 17},
        {"reward": []},
    ],
    ids=str,
)
def test_bad_settings_are_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        Game2048(**arguments)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: ENV.init(7), "key must be from jax.random.key"),
        (lambda s: ENV.init(jnp.arange(2)), "key must be from jax.random.key"),
        (lambda s: ENV.init(np.zeros(3, np.uint32)), "key must have two words"),
        (lambda s: ENV.init(KEYS, BOARDS[:2]), r"exponents must have the shape \(4, 4\), or"),
        (lambda s: ENV.init(KEYS, BOARDS + 2048), "not its value"),
        (lambda s: ENV.init(KEYS, s.exponents * 1.0), "exponents must be integers"),
        (lambda s: ENV.step(s, ACTIONS[:, None]), r"actions must have the shape \(3,\)"),
        (lambda s: ENV.step(s, s.reward), "actions must be integers, got float32"),
        (lambda s: ENV.step(s, s.illegal), "actions must be integers, got bool"),
        (lambda s: ENV.step(s, "up"), "actions must be integers"),
        (lambda s: ENV.step(s.exponents, ACTIONS), "state must be a State"),
        (lambda s: Game2048(5).step(s, ACTIONS), r"exponents must have the shape \(3, 5, 5\)"),
        (lambda s: ENV.step(replace(s, score=s.score[:2]), ACTIONS), "state.score must have"),
        (lambda s: ENV.observe(replace(s, score=0)), "state.score must be an array of int32"),
        (lambda s: ENV.clone(s, KEYS[0]), r"key must have the shape \(3,\)"),
        (lambda s: jax2048.slide(s.exponents, ACTIONS[:2]), "actions must have the shape"),
        (lambda s: jax2048.legal_moves(s), "exponents must be an array of integers, got a State"),
        (lambda s: jax2048.legal_moves(s.score), r"shape \(..., rows, columns\)"),
        (lambda s: jax2048.afterstates(np.zeros((2, 17), int)), "from 2 to 16 rows and columns"),
        (lambda s: jax2048.chance_logits(s.exponents, rules="combo"), "combo rules"),
        (lambda s: jax2048.place(s.exponents, 0.5), "outcomes must be integers"),
    ],
)
def test_a_wrong_shape_or_dtype_fails_when_it_is_traced(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        jax.eval_shape(call, ENV.init(KEYS))


VALUES = jnp.zeros((3, 4, 4), np.int32).at[2, 3, 0].set(128)


@pytest.mark.parametrize(
    "call",
    [
        lambda boards: ENV.init(KEYS, boards),
        lambda boards: jax2048.slide(boards, 0),
        lambda boards: jax2048.afterstates(boards),
        lambda boards: jax2048.legal_moves(boards),
        lambda boards: jax2048.chance_logits(boards),
        lambda boards: jax2048.place(boards, 0),
    ],
)
@pytest.mark.parametrize("boards", [VALUES, -VALUES, 2 * VALUES, list(VALUES)])
def test_tile_values_are_refused_unless_they_are_traced(call, boards):
    for run in (call, lambda known: jax.eval_shape(lambda: call(known))):
        with pytest.raises(ValueError, match="not its value"):
            run(boards)
    jax.eval_shape(call, boards)


def test_tile_values_in_a_state_are_refused():
    state = replace(ENV.init(KEYS), exponents=VALUES.astype(np.uint8))
    for call in (ENV.observe, lambda s: ENV.step(s, ACTIONS), lambda s: ENV.clone(s, KEYS)):
        with pytest.raises(ValueError, match=r"state\.exponents .* not its value\), got 128"):
            call(state)


def test_the_largest_tile_that_a_step_makes_is_taken():
    env = Game2048((2, 16), rules="chain")
    state = env.step(env.init(KEYS[0], np.full((2, 16), 48)), 3)
    assert env.observe(state).max() == state.exponents.max() > 48


def test_both_back_ends_agree_on_impossible_states():
    rng = np.random.default_rng(0)
    for arguments in FUZZ["SETTINGS"][:3]:
        for _ in range(100):
            FUZZ["impossible_state"](rng, arguments, games=130)


def test_the_handler_refuses_calls_that_do_not_fit():
    rng = np.random.default_rng(0)
    for _ in range(40):
        FUZZ["malformed_call"](rng)
