"""After any calls that Hypothesis chooses, a save, a copy or a replay holds the very same game."""

import copy
import pickle

import numpy as np
import pytest
from helpers import first_free_cell
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_equal

from game2048 import Game2048, Match3, Replay, Rules, VecGame2048

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
SEEDS = st.integers(0, 2**64 - 1)
CHANCES = st.floats(0, 1)
TARGETS = st.sampled_from([2048, 8, 16])
LIMITS = {
    "illegal": st.sampled_from(["noop", "terminate"]),
    "illegal_reward": st.floats(-10, 10),
    "max_illegal": st.none() | st.integers(1, 3),
    "max_episode_steps": st.integers(1, 12),
}
ARGUMENTS = st.fixed_dictionaries(
    {"size": st.tuples(st.integers(2, 5), st.integers(2, 5))},
    optional={
        **LIMITS,
        "rules": st.builds(
            Rules, st.integers(1, 3), CHANCES, st.booleans(), st.none() | st.integers(1, 3)
        ),
        "obs": st.sampled_from(["onehot", "values"]),
        "reward": st.just("log2") | st.lists(st.floats(-10, 10), min_size=1, max_size=4),
        "target": TARGETS,
        "stop_at_target": st.booleans(),
    },
)
MATCH3_ARGUMENTS = st.fixed_dictionaries(
    {}, optional={**LIMITS, "gravity": st.booleans(), "max_moves": st.integers(1, 9)}
)
OPTIONS = st.fixed_dictionaries(
    {}, optional={"four_probability": CHANCES, "target": TARGETS, "score": st.integers(0, 2**53)}
)


def corner_board(env):
    board = np.zeros((env.boards if hasattr(env, "boards") else env.board).shape[-2:], int)
    board[0, :2] = 4
    return board


def with_board(env, options):
    """A score needs a position."""
    return options | {"board": corner_board(env)} if "score" in options else dict(options)


def call(env, name, *arguments):
    """The environment to go on with, and what the call returned."""
    match name, *arguments:
        case "steps", actions:
            return env, [env.reset() if env.done else env.step(each) for each in actions]
        case "legal steps", count:
            return env, [
                env.reset() if env.done else env.step(env.action_masks().argmax())
                for _ in range(count)
            ]
        case "batch steps", count:
            return env, [batch_step(env) for _ in range(count)]
        case "reset", seed, options:
            return env, env.reset(seed=seed, options=with_board(env, options))
        case "partial reset", mask, options:
            return env, env.reset(options=with_board(env, options) | {"reset_mask": np.array(mask)})
        case "curriculum", probability:
            return env, env.set_start_boards([corner_board(env)], probability)
        case "clone", seed:
            return env.clone(seed), None
    raise AssertionError(name)


def batch_step(envs):
    result = envs.step(envs.sample_actions())
    if envs.metadata["autoreset_mode"].name == "DISABLED":
        return result, envs.reset(options={"reset_mask": result[2] | result[3]})
    return result


def calls(*kinds):
    return st.lists(st.one_of(st.tuples(st.just(name), *rest) for name, *rest in kinds), max_size=6)


STEPS = [
    ("steps", st.lists(st.integers(0, 3), max_size=10)),
    ("legal steps", st.integers(1, 10)),
    ("clone", SEEDS),
]
STARTS = [("reset", st.none() | SEEDS, OPTIONS), ("curriculum", CHANCES)]
CALLS = calls(*STEPS, *STARTS)
MATCH3_CALLS = calls(*STEPS, ("reset", st.none() | SEEDS, st.just({})))
BATCH_CALLS = calls(
    ("batch steps", st.integers(1, 10)),
    ("partial reset", st.lists(st.booleans(), min_size=3, max_size=3), OPTIONS),
    *STARTS,
)


def after(env, seed, earlier):
    env.reset(seed=seed)
    for each in earlier:
        env, _ = call(env, *each)
    return env


def results(env, later):
    returned = []
    for each in later:
        env, result = call(env, *each)
        returned.append(result)
    return returned


def copies(env):
    return [pickle.loads(pickle.dumps(env)), copy.copy(env), copy.deepcopy(env)]


def assert_go_on_alike(env, twins, later):
    expected = results(env, later)
    for twin in twins:
        assert_equal(results(twin, later), expected)


@pytest.mark.parametrize(
    ("game", "arguments", "sequences"),
    [(Game2048, ARGUMENTS, CALLS), (Match3, MATCH3_ARGUMENTS, MATCH3_CALLS)],
    ids=["2048", "match3"],
)
@seeded
@given(data=st.data(), record=st.booleans(), seed=SEEDS)
def test_a_saved_game_goes_on_like_its_original(game, arguments, sequences, data, record, seed):
    env = after(game(**data.draw(arguments), record=record), seed, data.draw(sequences))
    twins = [game.from_json(env.to_json()), *copies(env)]
    assert {twin.to_json() for twin in twins} == {env.to_json()}
    assert_go_on_alike(env, twins, [("legal steps", 5), *data.draw(sequences)])


@seeded
@given(
    ARGUMENTS,
    st.sampled_from(["next_step", "same_step", "disabled"]),
    SEEDS,
    BATCH_CALLS,
    BATCH_CALLS,
)
def test_a_copied_batch_goes_on_like_its_original(arguments, mode, seed, earlier, later):
    envs = after(VecGame2048(3, **arguments, autoreset_mode=mode), seed, earlier)
    assert_go_on_alike(envs, copies(envs), [("batch steps", 5), *later])


@seeded
@given(ARGUMENTS, st.booleans(), SEEDS, CALLS, st.lists(st.integers(0, 4), max_size=30))
def test_a_replay_holds_the_boards_that_came(
    tmp_path_factory, arguments, chooses_tiles, seed, earlier, numbers
):
    if chooses_tiles and not arguments.get("rules", Rules()).combo:
        arguments = arguments | {"spawn": first_free_cell}
    env = after(Game2048(**arguments, record=True), seed, earlier)
    env.reset()
    boards, scores, actions = [env.board], [env.score], []
    for number in numbers:  # an action, or 4 for a clone
        if number > 3:
            env = env.clone(seed)  # its recording starts here
            boards, scores, actions = boards[-1:], scores[-1:], []
        elif not env.done:
            env.step(number)
            boards, scores, actions = [*boards, env.board], [*scores, env.score], [*actions, number]

    path = tmp_path_factory.getbasetemp() / "property-replay.json"
    env.replay().save(path)
    for replay in (env.replay(), Replay.load(path), *copies(env.replay()), copies(env)[0].replay()):
        assert_equal([replay.boards, replay.scores, replay.actions], [boards, scores, actions])
