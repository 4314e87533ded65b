"""Where the tree search follows the paper, it agrees with mctx."""

import jax
import numpy as np
import pytest
from helpers import random_positions
from mctx._src import qtransforms, seq_halving
from numpy.testing import assert_allclose, assert_equal

import game2048
from game2048.agents import MCTS

POSITIONS = random_positions(2000, highest=9)
POSITIONS = POSITIONS[(POSITIONS == 0).sum((1, 2)) > 1]
# With the empty cells at one side or in one corner, there are fewer moves.
POSITIONS[:100], POSITIONS[100:200] = 0, 0
POSITIONS[:100, 0], POSITIONS[100:200, 0, 0] = [1, 2, 3, 4], 1
LEGAL = game2048.legal_moves(POSITIONS)


def network(exponents):
    phases = exponents.reshape(len(exponents), -1) @ np.arange(1, 17)
    return np.sin(phases[:, None] * np.arange(1, 5)), 50 + 40 * np.cos(phases)


@pytest.mark.parametrize("simulations", [1, 2, 3, 5, 7, 12, 16, 31, 50, 100])
def test_the_visits_are_those_of_sequential_halving(simulations):
    visits = MCTS(network, simulations).search(POSITIONS, seed=0).visits
    for moves in (1, 2, 3, 4):
        schedule = seq_halving.get_sequence_of_considered_visits(moves, simulations)
        reaching = np.bincount(schedule)  # for each number of visits, the moves that get one more
        expected = [(reaching > rank).sum() for rank in range(4)]
        found = -np.sort(-visits[LEGAL.sum(1) == moves])
        assert_equal(np.unique(found, axis=0), [expected])


@pytest.mark.parametrize("simulations", [1, 2, 3, 8])
def test_the_completed_values_and_the_improved_policy(simulations):
    """The policy is `softmax(logits + scale * completed values)`. Only the scale is our own."""
    found = MCTS(network, simulations, value_scale=0.5).search(POSITIONS)
    logits, raw_values = network(POSITIONS)
    logits = np.where(LEGAL, logits, -np.inf)
    seen = np.where(found.visits > 0, found.action_values, 0)

    def complete(raw_value, values, visits, priors):
        mixed = qtransforms._compute_mixed_value(raw_value, values, visits, priors)
        return qtransforms._complete_qvalues(values, visit_counts=visits, value=mixed)

    completed = np.array(jax.vmap(complete)(raw_values, seen, found.visits, jax.nn.softmax(logits)))
    assert_allclose(found.action_values[LEGAL], completed[LEGAL], rtol=1e-5)

    rows = np.flatnonzero(np.ptp(completed, axis=1) * LEGAL.all(1) > 1)
    ends = np.stack([completed[rows].argmin(1), completed[rows].argmax(1)])
    gains = np.log(found.policy[rows, ends]) - logits[rows, ends]
    scale = np.diff(gains, axis=0)[0] / np.ptp(completed[rows], axis=1)
    assert len(rows) > 500
    assert (scale > 0).all()
    improved = jax.nn.softmax(logits[rows] + scale[:, None] * completed[rows])
    assert_allclose(found.policy[rows], improved, atol=1e-4)
