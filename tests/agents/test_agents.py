"""What every agent promises, and the agents that need no training."""

import pickle

import numpy as np
import pytest
from helpers import DEAD, assert_chi_square_fits, ctrl_c_after, exponents_of, random_positions
from numpy.testing import assert_allclose, assert_equal
from test_teachers import fates

import game2048
from game2048 import Rules, evaluate
from game2048.agents import Expectimax, Greedy, MonteCarlo, NTuple, Random


def trained(size=4, **design):
    agent = NTuple("small", size=size, **design)
    agent.train(episodes=50)
    return agent


MAKERS = {
    "Random": lambda size: Random(seed=0),
    "Greedy": lambda size: Greedy(),
    "MonteCarlo": lambda size: MonteCarlo(5, horizon=20, seed=0),
    "Expectimax": lambda size: Expectimax(2),
    "NTuple": lambda size: NTuple("small", size=size),
}
every_agent = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


@every_agent
@pytest.mark.parametrize("size", [2, 3, 4, (2, 7), (4, 3), 5, (9, 8)], ids=str)
def test_values_and_moves_follow_the_mask(make, size):
    agent, positions = make(size), random_positions(24, size, highest=20)
    positions = positions.reshape(2, 12, *positions.shape[1:])
    legal, values = game2048.legal_moves(positions), agent.action_values(positions)
    assert_equal(np.isfinite(values), legal)
    assert (values[~legal] == -np.inf).all()
    actions = agent.act(positions)
    assert (actions.shape, actions.dtype) == ((2, 12), np.int64)
    assert_equal(np.take_along_axis(legal, actions[..., None], -1)[..., 0], legal.any(-1))


@every_agent
def test_one_position_a_dead_one_and_none(make):
    agent, dead = make(4), exponents_of(DEAD)
    assert type(agent.act(dead.tolist())) is int
    assert agent.act(dead) == 0
    assert agent.action_values(dead).tolist() == [-np.inf] * 4
    assert agent.act(np.zeros((0, 4, 4), int)).shape == (0,)
    with pytest.raises(ValueError, match="not its value"):
        agent.act(np.full((4, 4), 2048))


@every_agent
def test_a_pickle_plays_on_identically(make):
    agent, positions = make(4), random_positions(50)
    agent.act(positions)
    assert_equal(pickle.loads(pickle.dumps(agent)).act(positions), agent.act(positions))


def test_random_is_uniform_and_seeded():
    positions = np.broadcast_to([[1, 2, 0], [0, 0, 0]], (3000, 2, 3))
    actions = Random(seed=1).act(positions)
    assert_chi_square_fits(np.bincount(actions, minlength=4)[1:3], 1500)
    assert_equal(Random(seed=1).act(positions), actions)
    agent = Random(seed=1)
    assert (agent.act(positions) != agent.act(positions)).any()
    assert (Random().act(positions) != Random().act(positions)).any()


def test_greedy_takes_the_points():
    positions = random_positions(500)
    _, points, legal = game2048.afterstates(positions)
    assert_equal(Greedy().act(positions), np.where(legal, points, -1).argmax(-1))


def test_monte_carlo_estimates_random_play():
    def exact(board):
        after, points, legal = game2048.afterstates(board)
        values = np.full(4, -np.inf)
        for action in np.flatnonzero(legal):
            values[action] = points[action]
            for outcome, probability in zip(*game2048.spawn_outcomes(after[action]), strict=True):
                if probability and (key := outcome.tobytes()) not in known:
                    later = exact(outcome)
                    known[key] = later[np.isfinite(later)].mean() if later.max() > -np.inf else 0
                values[action] += probability and probability * known[key]
        return values

    known, board = {}, np.array([[1, 1], [0, 2]], np.uint8)
    assert_allclose(MonteCarlo(100_003, seed=0).action_values(board), exact(board), rtol=0.01)
    assert_equal(MonteCarlo(7, horizon=1).action_values(board), Greedy().action_values(board))


def naive_search(leaves, boards, depth, rules, lost, seen):
    """A lost game is worth `lost`. The list `seen` takes the least worths of the others ahead."""
    if depth == 1:
        return leaves(boards)
    after, points, legal = game2048.afterstates(boards)
    outcomes, probabilities = game2048.spawn_outcomes(after, rules=rules)
    possible = (probabilities > 0) & legal[..., None]
    best = np.zeros(probabilities.shape)
    best[possible] = naive_search(leaves, outcomes[possible], depth - 1, rules, lost, seen).max(-1)
    seen.append(best.min(where=np.isfinite(best), initial=0))
    best[np.isinf(best)] = lost
    return np.where(legal, points + (probabilities * best).sum(-1), -np.inf)


def naive_values(value, board, depth, rules):
    """NaN where it needs the built-in estimate of a certain loss, which no method shows."""

    def leaves(boards):
        after, points, legal = game2048.afterstates(boards)
        if value is None:
            return np.where(fates(boards)[0], np.nan, Expectimax(1).action_values(boards))
        return np.where(legal, points + value.values(after), -np.inf)

    naive_search(leaves, board[None], depth, rules, 0, seen := [])
    (values,) = naive_search(leaves, board[None], depth, rules, 2 * min(seen), [])
    loses, survives = fates(board, rules)
    ceiling = values.min(where=survives, initial=np.inf) - 1
    return np.where(loses, np.minimum(game2048.afterstates(board)[1], ceiling), values)


@pytest.mark.parametrize("learned", [False, True])
@pytest.mark.parametrize(
    ("size", "depth", "four"),
    [(4, 2, 0.1), (4, 3, 0.1), (3, 4, 0.5), ((2, 3), 5, 0.1), ((2, 5), 3, 0)],
)
def test_expectimax_equals_a_naive_search(learned, size, depth, four):
    rules = Rules(four_probability=four)
    value, positions = trained(size, rules=rules) if learned else None, random_positions(8, size)
    expected = np.array([naive_values(value, board, depth, rules) for board in positions])
    is_known = ~np.isnan(expected)
    assert is_known.all() if learned else np.isfinite(expected).any()
    searcher = Expectimax(depth, value, cutoff=0, rules=rules)
    assert_allclose(searcher.action_values(positions)[is_known], expected[is_known], rtol=1e-12)
    assert_equal(searcher.act(positions), searcher.action_values(positions).argmax(-1))
    if learned:
        assert Expectimax(depth, value).rules == rules
        assert_equal(Expectimax(1, value).action_values(positions), value.action_values(positions))


def test_the_cutoff_and_the_time_limit_the_depth():
    positions = random_positions(10)
    two_deep = Expectimax(2).action_values(positions)
    assert_equal(Expectimax(9, cutoff=1).action_values(positions), two_deep)
    assert_equal(Expectimax(2, seconds=100).action_values(positions), two_deep)
    hurried = Expectimax(seconds=0.002, cutoff=0).action_values(positions)
    assert_equal(np.isfinite(hurried), np.isfinite(two_deep))


def test_a_search_does_not_depend_on_earlier_ones():
    positions = random_positions(6)
    values = Expectimax().action_values(positions)
    assert_equal(Expectimax().action_values(positions[::-1])[::-1], values)


def test_the_built_in_evaluation_is_symmetric():
    images, actions = game2048.symmetries(random_positions(1, 5)[0])
    values = Expectimax(1).action_values(images)
    assert_allclose(np.take_along_axis(values, actions, 1), values[[0] * 8], rtol=1e-6)


@pytest.mark.heavy
def test_stronger_agents_score_more():
    agents = [(Random(), 200), (Greedy(), 200), (MonteCarlo(10), 10), (Expectimax(3), 6)]
    scores = [evaluate(agent, games).mean_score for agent, games in agents]
    assert scores == sorted(scores)
    assert scores[-1] > 40_000


@pytest.mark.parametrize("agent", [Expectimax(32, cutoff=0), MonteCarlo(10**9)], ids=repr)
def test_ctrl_c_ends_a_long_move(agent):
    with ctrl_c_after(0.1):
        agent.act(random_positions(1))


@pytest.mark.parametrize(
    ("make", "arguments"),
    [
        (Expectimax, {"depth": 0}),
        (Expectimax, {"depth": 33}),
        (Expectimax, {"depth": 2.0}),
        (Expectimax, {"seconds": 0}),
        (Expectimax, {"seconds": float("nan")}),
        (Expectimax, {"cutoff": 2}),
        (Expectimax, {"value": "agent.safetensors"}),
        (MonteCarlo, {"playouts": 0}),
        (MonteCarlo, {"horizon": None}),
        (Random, {"seed": -1}),
        (Greedy, {"rules": "modern"}),
    ],
)
def test_bad_arguments_are_named(make, arguments):
    with pytest.raises((ValueError, TypeError), match=f"{next(iter(arguments))} must be"):
        make(**arguments)
