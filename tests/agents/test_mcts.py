"""Tree search, held against exact solutions. tests/jit holds it against mctx."""

import functools
import pickle
import sys
import threading

import numpy as np
import pytest
from helpers import DEAD, ctrl_c_after, exponents_of, random_positions, run_python
from noisy_network import NoisyNetwork, positions_of, regret_left
from numpy.testing import assert_allclose, assert_equal
from test_teachers import fates, traps_among

import game2048
from game2048 import Rules, evaluate, rollout, solve, text
from game2048._play.controller import ask_agent
from game2048.agents import MCTS, Random

solved = functools.cache(solve)


def ignorant(exponents):
    return np.zeros((len(exponents), 4)), np.zeros(len(exponents))


def lopsided(exponents):
    cells = exponents.reshape(len(exponents), -1)
    phases = (cells * np.arange(1, cells.shape[1] + 1)).sum(1)
    return np.sin(phases[:, None] * np.arange(1, 5)), 50 + 40 * np.cos(phases)


@pytest.mark.heavy
@pytest.mark.parametrize(("simulations", "most"), [(16, 0.45), (64, 0.25)])
def test_it_improves_a_noisy_policy(simulations, most):
    network = NoisyNetwork(solved(3))
    assert regret_left(MCTS(network, simulations), network, positions_of(solved(3))) <= most


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("value_noise", "policy_noise", "most"), [(0.01, 0.1, 0.3), (0.15, 0.1, 0.8), (0.05, 0.03, 0.9)]
)
def test_it_gains_under_other_noise(value_noise, policy_noise, most):
    network = NoisyNetwork(solved(3), value_noise, policy_noise)
    assert regret_left(MCTS(network, 32), network, positions_of(solved(3))) <= most


@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_the_unit_of_the_rewards_does_not_matter(unit):
    def in_units(exponents):
        logits, values = lopsided(exponents)
        return logits, unit * values

    positions, table = random_positions(200), [0, 0, *(unit * 2.0 ** np.arange(2, 12))]
    plain, scaled = MCTS(lopsided).search(positions), MCTS(in_units, reward=table).search(positions)
    assert (plain.actions == scaled.actions).mean() > 0.98
    assert_allclose(np.median(scaled.value / plain.value), unit, rtol=1e-5)


def test_it_gains_where_all_values_are_negative():
    """Each merge costs its points, and the true values come from plain recursion."""
    table = [0, 0, *(-(2.0 ** np.arange(2, 9)))]

    @functools.cache
    def action_values(cells):
        after, points, legal = game2048.afterstates(np.reshape(cells, (2, 3)))
        values = np.where(legal, -points, -np.inf)
        for action in np.flatnonzero(legal):
            for board, share in zip(*game2048.spawn_outcomes(after[action]), strict=True):
                if share and np.isfinite(best := action_values(tuple(board.flat)).max()):
                    values[action] += share * best
        return values

    class Costs:
        def action_values(self, exponents):
            return np.array([action_values(tuple(each.flat)) for each in exponents]).reshape(-1, 4)

    positions = rollout(Random(), 100, size=(2, 3)).exponents
    network = NoisyNetwork(Costs(), 0.1, 0.5)
    assert network(positions)[1].mean() < -5
    assert regret_left(MCTS(network, 32, reward=table), network, positions) < 0.5


@pytest.mark.parametrize("rules", ["classic", "coinflip", "chain"])
def test_it_converges_from_a_network_that_knows_nothing(rules):
    perfect = solve(2, rules=rules)
    positions = np.unique(game2048.orient(rollout(perfect, 300, epsilon=0.3).exponents)[0], axis=0)
    truth, errors = perfect.action_values(positions).max(1), []
    for simulations in (10, 300, 10_000):
        result = MCTS(ignorant, simulations, rules=rules).search(positions)
        errors.append(np.abs(result.value - truth).mean() / truth.mean())
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.01
    assert perfect.regret(positions, result.actions).max() < 0.05


@pytest.mark.parametrize("simulations", [1, 2, 5, 32])
@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize("shift", [0, -1000])
def test_it_plays_no_certain_loss_where_the_network_prefers_a_safe_move(simulations, seed, shift):
    def network(exponents):
        logits, values = lopsided(exponents)
        return logits, values + shift

    traps = traps_among(rollout(Random(), 1000, size=3).exponents)
    (loses, survives), logits = fates(traps), network(traps)[0]
    best_safe, best_loss = (logits.max(1, where=it, initial=-9) for it in (survives, loses))
    traps, survives = traps[best_safe > best_loss], survives[best_safe > best_loss]
    result = MCTS(network, simulations).search(traps, seed)
    assert len(traps) > 100
    assert survives[np.arange(len(traps)), result.actions].all()
    assert not result.policy[~survives].any()


@pytest.mark.parametrize("size", [2, 3, 4, (2, 5), 6, 16], ids=str)
def test_the_result_and_what_the_network_is_asked(size):
    asked = []

    def network(exponents):
        assert (exponents.dtype, threading.current_thread()) == (np.uint8, threading.main_thread())
        assert 0 < len(exponents) <= 25
        legal = game2048.legal_moves(exponents)
        assert legal.any(1).all()
        asked.append(len(exponents))
        logits, values = lopsided(exponents)
        exponents[:] = 0
        return np.where(legal, logits, np.nan), values[:, None]

    positions = random_positions(60, size)
    legal, result = (
        game2048.legal_moves(positions),
        MCTS(network, 9, batch_size=25).search(positions),
    )
    is_live = legal.any(1)
    assert sum(asked) <= 10 * is_live.sum()
    assert legal[np.arange(60), result.actions][is_live].all()
    assert_allclose(result.policy.sum(1), is_live)
    assert not (result.policy + result.visits)[~legal].any()
    assert_equal(np.isfinite(result.action_values), legal)
    assert_equal(result.visits.sum(1), 9 * fates(positions)[1].any(1))
    assert_equal(result, MCTS(lopsided, 9).search(positions, threads=2))


def test_leading_axes_and_finished_games():
    positions, searcher = random_positions(6).reshape(2, 3, 4, 4), MCTS(lopsided)
    assert_equal(
        tuple(it[1, 2] for it in searcher.search(positions)),
        tuple(searcher.search(positions[1, 2])),
    )
    assert searcher.search(positions[:0]).policy.shape == (0, 3, 4)
    assert_equal(searcher.act(positions), searcher.search(positions).actions)
    over = MCTS(lambda _: 1 / 0).search(exponents_of(DEAD))
    assert_equal(tuple(over), (0, [0] * 4, 0, [-np.inf] * 4, [0] * 4))


def test_a_seed_explores_by_the_policy_and_repeats():
    def prior(exponents):
        return np.tile(np.log([0.1, 0.2, 0.3, 0.4]), (len(exponents), 1)), np.zeros(len(exponents))

    positions = np.zeros((4000, 3, 3), int)
    positions[:, 1, 1] = 1
    first = MCTS(prior, 1).search(positions, seed=1)
    assert_allclose(np.bincount(first.actions) / 4000, [0.1, 0.2, 0.3, 0.4], atol=0.03)
    assert_equal(first, MCTS(prior, 1, batch_size=7).search(positions, seed=1))
    assert (first.actions != MCTS(prior, 1).search(positions, seed=2).actions).mean() > 0.5


def test_the_values_of_moves_are_unbiased_at_the_smallest_budget():
    """Tiles that were taken by their probability alone would never be 4s."""

    def fours(exponents):
        return np.zeros((len(exponents), 4)), (exponents == 2).sum((1, 2))

    positions = np.zeros((4000, 4, 4), int)
    positions[:, 1, 1] = 5
    values = MCTS(fours, 4, rules=Rules(four_probability=0.2)).search(positions, 0).action_values
    assert_allclose(values.mean(), 0.2, atol=0.02)


def test_a_loss_that_the_policy_chooses_counts_in_the_value():
    result = MCTS(lambda x: (ignorant(x)[0], np.full(len(x), -1000)), 8).search(
        [[1, 2, 3], [0, 2, 5]]
    )
    assert_allclose(result.policy, [0, 0, 0, 1], atol=0.01)
    assert_allclose(result.value, -1000 / 9, rtol=0.1)  # the network's value counts as one visit


def test_reward_and_discount_are_those_given():
    def constant(exponents):
        return np.zeros((len(exponents), 4)), np.full(len(exponents), 10.0)

    searcher = MCTS(constant, 50, reward="survival", discount=0.9)
    assert_allclose(searcher.search(np.pad([[1, 1]], 2)).action_values, 10)


def test_it_is_an_agent():
    searcher, board = MCTS(lopsided, 8), random_positions(1)[0]
    data = rollout(searcher, 5, size=3, rules="coinflip", action_values=True)
    result = MCTS(lopsided, 8, rules="coinflip").search(data.exponents)
    assert_equal(
        (data.actions, data.action_values), (result.actions, result.action_values.astype("f4"))
    )
    assert_equal(evaluate(searcher, 5, size=3, rules="coinflip").scores, data.scores)
    assert_equal(pickle.loads(pickle.dumps(searcher)).search(board), searcher.search(board))
    assert [ask_agent(searcher, each).action for each in data.exponents] == list(
        searcher.act(data.exponents)
    )
    env = text.TextGame2048(reward="regret", teacher=searcher)
    env.reset(seed=0)
    assert -1 <= env.step("left")[1] <= 0


@pytest.mark.parametrize(
    ("network", "error", "cause"),
    [
        (lambda x: 1 / 0, ZeroDivisionError, "division"),
        (lambda x: ignorant(x)[0], TypeError, r"\(logits, values\)"),
        (lambda x: ignorant(x)[::-1], ValueError, "logits first"),
        (lambda x: (ignorant(x)[0], np.zeros(len(x) + 1)), ValueError, "a number for each"),
        (lambda x: (ignorant(x)[0], np.full(len(x), np.inf)), ValueError, "finite.*inf"),
        (lambda x: (np.full((len(x), 4), np.nan), np.zeros(len(x))), ValueError, "finite.*NaN"),
    ],
)
def test_a_failure_of_the_network_leaves_the_agent_usable(network, error, cause):
    first, positions = [network, lopsided, lopsided], random_positions(5)
    searcher = MCTS(lambda x: (first.pop() if first else lopsided)(x))
    with pytest.raises(error, match=cause):
        searcher.search(positions)
    assert_equal(searcher.search(positions), MCTS(lopsided).search(positions))


@pytest.mark.parametrize(
    "arguments",
    [
        {"simulations": 0},
        {"discount": 2},
        {"batch_size": 0},
        {"value_scale": 0},
        {"rules": "combo"},
    ],
    ids=str,
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=f"{next(iter(arguments))}|combo"):
        MCTS(ignorant, **arguments)


def test_ctrl_c_stops_a_search_that_no_longer_needs_the_network():
    with ctrl_c_after(0.2):
        MCTS(ignorant, 10**6).search(np.tile([[1, 0], [0, 0]], (10_000, 1, 1)))


@pytest.mark.heavy
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_a_search_too_large_for_memory_is_done_in_parts_or_refused():
    code = """if True:
        import numpy as np, game2048, helpers
        def network(x):
            sizes.append(len(x))
            return np.zeros((len(x), 4)), np.zeros(len(x))
        sizes, boards = [], helpers.random_positions(1000)
        helpers.limit_memory(2**27)
        print(game2048.agents.MCTS(network, 500).search(boards).visits.sum(), max(sizes) < 1000)
        game2048.agents.MCTS(network, 2**24).search(boards)
    """
    ran = run_python("-c", code)
    assert ran.stdout == "500000 True\n"
    assert "ValueError: simulations=16777216" in ran.stderr


@pytest.mark.parametrize("value", [1e160, -1e308])
def test_values_whose_squares_overflow_are_refused(value):
    searcher = MCTS(lambda boards: (np.zeros((len(boards), 4)), np.full(len(boards), value)))
    with pytest.raises(ValueError, match="network must return values within"):
        searcher.search([[1, 0], [0, 0]])
