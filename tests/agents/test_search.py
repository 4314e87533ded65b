"""Search over a value function of the user's."""

import functools
import pickle
import threading
import time

import numpy as np
import pytest
from helpers import DEAD, ctrl_c_within_the_call, exponents_of, random_positions, values_of
from numpy.testing import assert_allclose, assert_equal
from test_teachers import fates

import game2048
from game2048 import Game2048, Rules, evaluate, rollout
from game2048.agents import Expectimax, NTuple

TABLE = [0, 0, -1.5, 0.25, 7]


def lopsided(afterstates):
    """Not symmetric, and of either sign."""
    cells = afterstates.reshape(len(afterstates), -1).astype(float)
    return 40 * np.sin(cells * np.arange(1, cells.shape[1] + 1)).sum(1)


def naive_values(board, depth, value, rules, reward, discount, lost=0, seen=None):
    """By plain recursion, with each reward as the environment pays it.

    A lost game is worth `lost`. The list `seen` takes the worths of the other positions ahead.
    """
    env = Game2048(board.shape, rules=rules, reward=reward)

    @functools.cache
    def paid(tiles, action):
        env.reset(options={"exponents": np.frombuffer(tiles, np.uint8).reshape(board.shape)})
        return env.step(action)[1]

    def worths(board, depth):
        afters, _, legal = game2048.afterstates(board, rules=rules)
        values = np.full(4, -np.inf)
        for action in np.flatnonzero(legal):
            values[action] = paid(board.tobytes(), action) + future(afters[action], depth - 1)
        return values

    def future(after, depth):
        if depth == 0:
            return value(after[None])[0]
        outcomes = zip(*game2048.spawn_outcomes(after, rules=rules), strict=True)
        bests = [(share, worths(outcome, depth).max()) for outcome, share in outcomes if share]
        if seen is not None:
            seen.extend(best for _, best in bests if best > -np.inf)
        return discount * sum(share * (best if best > -np.inf else lost) for share, best in bests)

    return worths(board.astype(np.uint8), depth)


def naive_network_values(board, depth, network, **settings):
    """A lost game ranks below all the positions ahead, and a certain loss below the other moves."""
    seen = [0]
    naive_values(board, depth, network.values, **settings, seen=seen)
    values = naive_values(board, depth, network.values, **settings, lost=2 * min(seen))
    rewards = naive_values(board, 1, lambda _: [0], **settings)
    loses, survives = fates(board, settings["rules"])
    ceiling = values.min(where=survives, initial=np.inf) - 1
    return np.where(loses, np.minimum(rewards, ceiling), values)


@pytest.mark.parametrize(
    ("reward", "discount"), [("score", 1), ("log2", 0.9), ("survival", 0.5), (TABLE, 0.99)], ids=str
)
@pytest.mark.parametrize(
    ("size", "rules", "deepest"),
    [
        (4, "classic", 2),
        (3, "chain", 3),
        ((2, 3), "coinflip", 3),
        ((2, 4), Rules(half_points=True), 3),
        ((3, 6), "classic", 2),
        ((5, 13), "chain", 2),
    ],
    ids=str,
)
def test_search_equals_a_naive_recursion(size, rules, deepest, reward, discount):
    positions, network = random_positions(3, size, highest=3), NTuple("small", size=size)
    network.update(random_positions(500, size, highest=4), np.linspace(-900, 900, 500))
    for depth in range(1, deepest + 1):
        for value, naive in ((lopsided, naive_values), (network, naive_network_values)):
            settings = {"rules": rules, "reward": reward, "discount": discount}
            expected = [naive(each, depth, value, **settings) for each in positions]
            searcher = Expectimax(depth, value, cutoff=0, batch_size=7, **settings)
            assert_allclose(searcher.action_values(positions), expected, rtol=1e-9)


def test_three_moves_deep_on_the_usual_board():
    board = exponents_of([[2, 4, 8, 16], [64, 8, 4, 0], [2, 2, 16, 32], [0, 4, 4, 128]])
    expected = naive_values(board, 3, lopsided, "classic", "log2", 0.9)
    searcher = Expectimax(3, lopsided, cutoff=0, reward="log2", discount=0.9)
    assert_allclose(searcher.action_values(board), expected, rtol=1e-9)


@pytest.mark.parametrize(
    "settings", [{"cutoff": 0}, {}, {"cutoff": 0.05, "discount": 0.9}], ids=str
)
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_network_and_its_values_give_the_same_bits(depth, settings):
    network, positions = NTuple.pretrained(), random_positions(40)
    positions[0] = exponents_of(DEAD)
    native, batched = (Expectimax(depth, each, **settings) for each in (network, network.values))
    assert_equal(batched.action_values(positions), native.action_values(positions))
    assert_equal(batched.act(positions), native.act(positions))


def test_the_function_gets_full_batches_of_distinct_afterstates_on_our_thread():
    calls, threads = [], set()

    def value(afterstates):
        calls.append(afterstates)
        threads.add(threading.current_thread())
        return lopsided(afterstates)[:, None].astype(np.float32)

    positions = np.tile(random_positions(20), (2, 1, 1))
    Expectimax(value=value, batch_size=100).act(positions, threads=2)
    assert threads == {threading.current_thread()}
    assert {(each.shape, each.dtype.name) for each in calls[:-1]} == {((100, 4, 4), "uint8")}

    after, _, legal = game2048.afterstates(positions)
    outcomes, shares = game2048.spawn_outcomes(after[legal])
    leaves, _, legal = game2048.afterstates(outcomes[shares > 0])
    assert sorted(each.tobytes() for each in np.concatenate(calls)) == sorted(
        {each.tobytes() for each in leaves[legal]}
    )


def test_a_search_with_a_time_limit_deepens_and_ends():
    positions = random_positions(3)
    unhurried = Expectimax(2, lopsided, seconds=100).action_values(positions)
    assert_equal(unhurried, Expectimax(2, lopsided).action_values(positions))
    hurried = Expectimax(value=lopsided, seconds=0.01, cutoff=0).action_values(positions)
    assert_equal(np.isfinite(hurried), np.isfinite(unhurried))


def test_the_clock_is_heard_within_one_afterstate_of_a_large_board():
    asked = []

    def slow(afterstates):
        asked.append(len(afterstates))
        time.sleep(0.1 * (len(asked) == 1))
        return np.zeros(len(afterstates))

    board = np.zeros((16, 16), int)
    board[5, 5] = 1
    Expectimax(value=slow, seconds=0.05, batch_size=8).act(board)
    assert sum(asked) <= 16  # the first afterstate alone has 510 outcomes


@pytest.mark.parametrize(
    ("value", "error", "cause"),
    [
        (lambda each: np.full(len(each), np.nan), ValueError, r"NaN for the afterstate \[\["),
        (lambda each: np.full(len(each), -np.inf), ValueError, "finite numbers, got -inf"),
        (lambda each: np.zeros((len(each), 4)), ValueError, r"got shape \(\d+, 4\)"),
        (lambda each: 0.0, ValueError, r"got shape \(\)"),
        (lambda each: None, TypeError, "real numbers, got None"),
    ],
)
def test_a_bad_result_is_named(value, error, cause):
    with pytest.raises(error, match=cause):
        Expectimax(2, value).act(random_positions(2))


def test_the_functions_exception_passes_through_and_leaves_the_agent_usable():
    failures = [None, KeyError("mine")]

    def value(afterstates):
        if failures and (failure := failures.pop(0)):
            raise failure
        return lopsided(afterstates)

    mine, searcher, positions = failures[1], Expectimax(2, value, batch_size=9), random_positions(5)
    with pytest.raises(KeyError) as raised:
        searcher.act(positions)
    assert raised.value is mine
    assert_equal(searcher.act(positions), Expectimax(2, lopsided).act(positions))


def test_ctrl_c_ends_a_search():
    with ctrl_c_within_the_call():
        Expectimax(32, lopsided, cutoff=0).act(random_positions(1))


def test_search_plays_whole_games_and_can_be_pickled():
    network = NTuple.pretrained()
    searcher = pickle.loads(pickle.dumps(Expectimax(2, network.values)))
    # Only a network's search breaks ties between mirror images, which come up in the first moves.
    starts = rollout(network, 6, max_episode_steps=100).final_exponents
    games = {"start_boards": values_of(starts), "max_episode_steps": 150}
    assert_equal(*(evaluate(it, 6, **games).scores for it in (searcher, Expectimax(2, network))))
    assert searcher.act(random_positions(0)).shape == (0,)


@pytest.mark.parametrize(
    "arguments",
    [{"reward": "fun"}, {"reward": []}, {"discount": 1.5}, {"batch_size": 0}, {"depth": 0}],
    ids=str,
)
@pytest.mark.parametrize("value", [None, lopsided])
def test_bad_arguments_are_named(value, arguments):
    with pytest.raises(ValueError, match=f"{next(iter(arguments))} must be"):
        Expectimax(value=value, **arguments)


def test_a_combo_is_refused():
    with pytest.raises(ValueError, match="cannot serve combo"):
        Expectimax(value=lopsided, rules="combo")


@pytest.mark.parametrize(
    ("tile", "row", "searched"),
    [
        (32768, [16384, 4096, 1024, 0], [16384, 4096, 1024, 0]),
        (32768, [32768, 16384, 4096, 0], [16384, 8192, 4096, 0]),
        (32768, [131072, 65536, 1024, 1024], [16384, 8192, 1024, 1024]),
        (16384, [32768, 8192, 2048, 0], [8192, 4096, 2048, 0]),
        (32, [64, 32, 16, 0], [64, 32, 16, 0]),  # no tile is missing
    ],
)
@pytest.mark.parametrize("value", [None, lopsided, NTuple.pretrained()], ids=["own", "f", "ntuple"])
def test_downgrading_searches_the_position_with_smaller_tiles(value, tile, row, searched):
    rest = [[2, 4, 8, 2], [0, 2, 0, 0], [0, 0, 0, 4]]
    downgrading = pickle.loads(pickle.dumps(Expectimax(2, value, downgrade=tile)))
    expected = Expectimax(2, value).action_values(exponents_of([searched, *rest]))
    assert_equal(downgrading.action_values(exponents_of([row, *rest])), expected)


@pytest.mark.parametrize("tile", [2, 64, 32768])
def test_downgrading_keeps_the_legal_moves(tile):
    positions = np.random.default_rng(0).integers(0, 18, (3000, 2, 3))
    values = Expectimax(1, lopsided, downgrade=tile).action_values(positions)
    assert_equal(np.isfinite(values), game2048.afterstates(positions)[2])


def test_downgrading_plays_on_better_from_a_tile_that_was_never_learned():
    late = {"start_boards": [[[65536, 0, 0, 0], [2, 0, 0, 0], [0] * 4, [0] * 4]], "games": 100}
    plain, downgrading = (
        evaluate(Expectimax(1, NTuple.pretrained(), downgrade=tile), **late)
        for tile in (None, 16384)
    )
    assert downgrading.score_interval()[0] > plain.score_interval()[1]


@pytest.mark.parametrize("tile", [0, 1, 15, 30000, True, "32768"], ids=repr)
def test_downgrade_must_be_a_tile(tile):
    with pytest.raises((TypeError, ValueError), match="downgrade must be"):
        Expectimax(downgrade=tile)
