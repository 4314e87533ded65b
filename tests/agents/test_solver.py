import functools

import numpy as np
import pytest
from helpers import ctrl_c_within_the_call
from numpy.testing import assert_allclose, assert_equal

import game2048
from game2048 import Rules, VecGame2048, evaluate, solve

solved = functools.cache(solve)


@pytest.mark.parametrize(
    ("size", "states", "afterstates", "score"),
    [
        (2, 110, 67, 66.964149),
        ((2, 3), 21_752, 14_883, 480.258272),
        ((3, 2), 21_752, 14_883, 480.258272),
    ],
)
def test_exact_values(size, states, afterstates, score):
    solution = solved(size)
    assert (solution.num_states, solution.num_afterstates) == (states, afterstates)
    assert solution.expected_score == pytest.approx(score, abs=1e-6)


@pytest.mark.parametrize("rules", [Rules(), Rules(1, 0.5), Rules(3, 0), Rules(2, 1)], ids=str)
def test_perfect_play_scores_what_it_expects(rules):
    solution = solve((2, 3), rules=rules)
    low, high = evaluate(solution, 4000).score_interval(0.9999)
    assert low <= solution.expected_score <= high


@pytest.mark.parametrize(
    ("size", "rules"),
    [
        ((2, 3), "classic"),
        ((3, 2), "chain"),
        ((2, 3), Rules(3, 0.5, half_points=True)),
        ((4, 2), "coinflip"),
        ((2, 4), "chain"),
        (3, Rules(2, 1)),
    ],
    ids=str,
)
@pytest.mark.heavy
def test_values_satisfy_bellmans_equation(size, rules):
    solution, envs = solve(size, rules=rules), VecGame2048(200, size, rules=rules)
    boards, _ = envs.reset(seed=0)
    for _ in range(60):
        boards = envs.step(solution.act(boards))[0]
    after, points, legal = game2048.afterstates(boards, rules=rules)
    outcomes, probabilities = game2048.spawn_outcomes(after[legal], rules=rules)
    later = np.zeros(probabilities.shape)
    later[probabilities > 0] = solution.action_values(outcomes[probabilities > 0]).max(-1).clip(0)
    expected = points[legal] + (probabilities * later).sum(-1)
    assert_allclose(solution.action_values(boards)[legal], expected, rtol=1e-12)


def test_regrets_add_up_to_the_lost_score():
    solution, rng, regrets = solved(2), np.random.default_rng(0), []

    def policy(obs, mask):
        actions = (rng.random(mask.shape) + mask).argmax(1)
        regrets.append(solution.regret(obs, actions).sum())
        return actions

    evaluate(policy, 20_000, size=2)
    assert sum(regrets) / 20_000 == pytest.approx(66.964149 - 19.656540, rel=0.02)


def test_regret_of_best_illegal_and_dead_moves():
    solution, board, dead = solved(2), [[1, 1], [0, 0]], [[1, 2], [2, 1]]
    assert solution.regret(board, solution.act(board)) == 0
    assert_equal(solution.regret([board, dead], 0), [np.inf, 0])
    with pytest.raises(ValueError, match="actions"):
        solution.regret(board, 4)


def test_refusals_give_their_reason():
    with pytest.raises(ValueError, match="2x5 board cannot be solved: the limit is 9 cells"):
        solve((2, 5))
    for board in ([[4, 4], [4, 0]], [[40, 0], [0, 0]]):
        with pytest.raises(ValueError, match="no game reaches"):
            solved(2).act(board)
    with pytest.raises(ValueError, match="must be 2x2"):
        evaluate(solved(2), size=3)
    with pytest.raises(ValueError, match="as were solved"):
        evaluate(solved(2), rules={"four_probability": 0.5})


def test_ctrl_c_ends_a_solve():
    with ctrl_c_within_the_call():
        solve(3)
