"""The expert as it ships. `make test-expert` runs this, and builds your cache if need be."""

from itertools import pairwise

import numpy as np
import pytest
from test_teachers import (
    assert_losses_come_last,
    assert_mirrors_are_equal,
    assert_values_are_chances,
    others_positions,
    others_traps,
    traps_among,
)

from game2048 import agents, rollout


@pytest.fixture(scope="module")
def expert():
    return agents.Expert()


@pytest.fixture(scope="module")
def games(expert):
    return rollout(expert, 150, seed=1)


def test_its_score_stays_above_a_floor(games):
    """Another platform may play other games, so each floor is over three standard errors down."""
    assert games.scores.mean() > 610_000
    assert (games.final_exponents.max((1, 2)) >= 15).mean() > 0.63


def test_a_move_gets_to_the_next_512_about_as_often_as_it_is_rated(expert, games):
    def large_sum(boards):
        return ((boards >= 9) * 2.0**boards).sum((1, 2))

    rows = np.arange(0, len(games), 7)
    game = np.searchsorted(games.offsets, rows, side="right") - 1
    before = large_sum(games.exponents[rows])
    lasted = large_sum(games.final_exponents)[game] > before
    rated = expert.action_values(games.exponents[rows]).max(1)
    for low, high in pairwise([0, 50, 75, 90, 99, 100]):
        chosen = (low < rated) & (rated <= high)
        # The moves towards one 512 share their fate, so they count as one trial, by their number.
        _, moves = np.unique(game[chosen] + 1000 * before[chosen], return_counts=True)
        trials = moves.sum() ** 2 / (moves**2).sum()
        promised, kept = rated[chosen].mean() / 100, lasted[chosen].mean()
        print(f"rated {promised:.2%}, lasted {kept:.2%}, in {trials:.0f} trials")
        assert abs(kept - promised) < 0.01 + 3 * (promised * (1 - promised) / trials) ** 0.5


def test_it_is_a_sound_teacher(expert, games):
    own = games.exponents[: games.offsets[3]]
    assert_losses_come_last(expert, np.concatenate([others_traps(), traps_among(own)]))
    assert_mirrors_are_equal(expert)
    for positions in (own[::3], others_positions()[::10], others_traps()):
        assert_values_are_chances(expert, positions)
