"""The expert as it ships. `make test-expert` runs this, and builds your cache if need be."""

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

from game2048 import agents, evaluate, rollout


@pytest.fixture(scope="module")
def expert():
    return agents.Expert()


def test_its_score_stays_above_a_floor(expert):
    """Another platform may play other games, so each floor is over three standard errors down."""
    report = evaluate(expert, 60, seed=1)
    assert report.mean_score > 480_000
    assert report.tile_rate(32768) > 0.4


def test_it_is_a_sound_teacher(expert):
    own = rollout(expert, 3, seed=1).exponents
    assert_losses_come_last(expert, np.concatenate([others_traps(), traps_among(own)]))
    assert_mirrors_are_equal(expert)
    for positions in (own[::3], others_positions()[::10], others_traps()):
        assert_values_are_chances(expert, positions)
