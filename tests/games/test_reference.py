"""Against the original game, and against values found by exhaustive enumeration."""

import json

import numpy as np
import pytest
from helpers import DATA, exponents_of, values_of

import game2048
from game2048 import Game2048, VecGame2048


def test_moves_of_the_original_game():
    cases = [json.loads(line) for line in (DATA / "original-moves.jsonl").read_text().splitlines()]
    assert len(cases) > 400
    for case in cases:
        exponents = exponents_of(case["board"])
        after, points, legal = game2048.afterstates(exponents)
        assert values_of(after).tolist() == case["after"]
        assert (points.tolist(), legal.tolist()) == (case["score"], case["legal"])
        for action in range(4):
            slid, gained = game2048.slide(exponents, action)
            assert values_of(slid).tolist() == case["after"][action]
            assert gained == case["score"][action]


def test_save_of_the_original_game():
    env = Game2048.from_json((DATA / "original-save.json").read_text())
    assert env.board.tolist() == [[2, 2, 0, 0], [8, 64, 4, 0], [2, 32, 16, 4], [2, 16, 32, 4]]
    assert (env.score, env.done, env.won) == (672, False, False)
    assert env.step(3)[4]["score"] == 676


def reachable_states(size):
    """The first boards with their probabilities, and all boards with the player to move."""
    one, first = game2048.spawn_outcomes(np.zeros(size, int))
    two, second = game2048.spawn_outcomes(one)
    chances = first[:, None] * second
    starts, chances = two[chances > 0], chances[chances > 0]
    states, frontier = {}, starts
    while len(frontier):
        new = {key: board for board in frontier if (key := board.tobytes()) not in states}
        states |= new
        after, _, legal = game2048.afterstates(np.array(list(new.values()), int).reshape(-1, *size))
        outcomes, probabilities = game2048.spawn_outcomes(after[legal])
        frontier = outcomes[probabilities > 0]
    return starts, chances, np.array(list(states.values()))


def keys(boards):
    cells = boards.reshape(*boards.shape[:-2], -1).astype(np.int64)
    return cells @ 16 ** np.arange(cells.shape[-1])


def count_up_to_symmetry(boards):
    return len(np.unique(keys(game2048.symmetries(boards)[0]).min(1)))


@pytest.mark.parametrize(
    ("size", "counts", "perfect", "random"),
    [
        ((2, 2), (110, 67, 36, 662), 66.964149, 19.656540),
        ((2, 3), (21_752, 14_883, 4_484, 85_844), 480.258272, 61.168880),
    ],
)
def test_exact_counts_and_values(size, counts, perfect, random):
    starts, chances, states = reachable_states(size)
    states = states[np.argsort(keys(states))]
    after, points, legal = game2048.afterstates(states)
    symmetric = [
        count_up_to_symmetry(each) for each in (states, after[legal], states[~legal.any(1)])
    ]
    assert (*symmetric, len(states)) == counts

    outcomes, probabilities = game2048.spawn_outcomes(after)
    successors = np.searchsorted(keys(states), keys(outcomes)).clip(max=len(states) - 1)
    sums = values_of(states).sum((1, 2))
    best, mean = np.zeros((2, len(states)))
    for total in np.unique(sums)[::-1]:
        layer = sums == total
        moves = [
            legal[layer] * (points[layer] + (probabilities[layer] * v[successors[layer]]).sum(2))
            for v in (best, mean)
        ]
        best[layer] = moves[0].max(1)
        mean[layer] = moves[1].sum(1) / legal[layer].sum(1).clip(min=1)
    first = np.searchsorted(keys(states), keys(starts))
    assert chances @ best[first] == pytest.approx(perfect, abs=1e-6)
    assert chances @ mean[first] == pytest.approx(random, abs=1e-6)


@pytest.mark.parametrize(
    ("size", "score", "moves"),
    [
        (2, 19.656540, 5.600723),
        ((2, 3), 61.168880, 13.527815),
        (3, 178.743854, 30.460861),
        (4, 1095.1, 118.40),
    ],
)
def test_expected_result_of_random_play(size, score, moves):
    envs = VecGame2048(100_000, size)
    envs.reset(seed=0)
    playing, results = np.ones(envs.num_envs, bool), np.zeros((2, envs.num_envs))
    while playing.any():
        _, rewards, terminated, _, _ = envs.step(envs.sample_actions())
        results += rewards * playing, playing
        playing &= ~terminated
    errors = results.std(1) / np.sqrt(envs.num_envs)
    assert (np.abs(results.mean(1) - (score, moves)) < 4 * errors).all()
