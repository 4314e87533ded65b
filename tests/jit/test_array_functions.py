"""The functions on positions give what NumPy's do."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from games import random_actions
from helpers import DEAD, exponents_of, random_positions

import game2048
import game2048.jax as jax2048


@pytest.mark.parametrize(("size", "rules"), [(4, "classic"), ((3, 5), "chain"), (2, "combo")])
def test_moves(size, rules):
    boards = random_positions(600, size, highest=4)
    boards, actions = boards.reshape(2, 300, *boards.shape[1:]), random_actions(2, 300)
    for function, arguments in (("slide", [actions]), ("slide", [2]), ("afterstates", [])):
        expected = getattr(game2048, function)(boards, *arguments, rules=rules)
        results = getattr(jax2048, function)(boards, *arguments, rules=rules)
        assert all(map(np.array_equal, results, expected))
    assert [each.dtype for each in results] == [np.uint8, np.int32, bool]
    assert np.array_equal(jax.jit(jax2048.legal_moves)(boards), expected[2])


@pytest.mark.parametrize("rules", ["classic", "chain", {"four_probability": 1}])
def test_chance_outcomes(rules):
    boards = random_positions(50, (3, 4))
    boards[:, 1, 1] = 0
    expected, probabilities = game2048.spawn_outcomes(boards, rules=rules)
    logits = jax2048.chance_logits(boards, rules=rules)
    np.testing.assert_allclose(np.exp(logits), probabilities, rtol=1e-5)
    assert np.isfinite(logits).all()
    each_outcome = jax.vmap(jax2048.place, in_axes=(None, 0), out_axes=1)
    assert np.array_equal(each_outcome(boards, jnp.arange(24)), expected)


def test_any_index_gives_no_error_and_no_nan():
    boards = random_positions(6)
    for indices in (jnp.array([-1, -2, -4, 32, 257, 2**31 - 1]), np.full(6, 2**32), 2**40):
        after, points = jax2048.slide(boards, indices)
        assert np.array_equal(after, boards)
        assert not points.any()
        assert np.array_equal(jax2048.place(boards, indices), boards)
    assert np.isfinite(jax.nn.log_softmax(jax2048.chance_logits(exponents_of(DEAD)))).all()


def test_a_small_dtype_can_name_an_outcome_on_a_large_board():
    placed = jax2048.place(np.zeros((16, 16), int), jnp.int8(127))
    assert placed[3, 15] == placed.sum() == 2
