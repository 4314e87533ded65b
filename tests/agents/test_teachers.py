"""What every built-in searcher promises about its values, also where its own games never lead."""

import functools
import json

import numpy as np
import pytest
from helpers import DATA, exponents_of, random_positions, shrink_expert
from numpy.testing import assert_allclose, assert_equal

import game2048
from game2048 import Rules, rollout, solve, text
from game2048.agents import Expectimax, Expert, Greedy, MonteCarlo, NTuple, Random

pretrained = functools.cache(NTuple.pretrained)


def pessimist(size=4):
    """It rates every afterstate at -1000."""
    network = NTuple([(0,)], size=size)
    boards = np.arange(16)[:, None, None] + np.zeros(np.broadcast_to(size, 2), int)
    network.update(boards, -1)
    network.update(boards, -1000 / -network.values(boards) + 1)
    assert_allclose(network.values(random_positions(9, size)), -1000, rtol=1e-5)
    return network


TEACHERS = {
    "pretrained": pretrained,
    "untrained": lambda: NTuple("small"),
    "pessimist": pessimist,
    **{f"depth {n}": lambda n=n: Expectimax(n, pretrained()) for n in (1, 2, 3)},
    "depth 4, cut off": lambda: Expectimax(4, pretrained(), cutoff=0.03),
    "timed": lambda: Expectimax(value=pretrained(), seconds=1e-4),
    "downgrading": lambda: Expectimax(2, pretrained(), downgrade=64),
    "over a pessimist": lambda: Expectimax(2, pessimist()),
    "with costs": lambda: Expectimax(2, pretrained(), reward=[0, 0, -5], discount=0),
    **{f"built in, depth {n}": lambda n=n: Expectimax(n) for n in (1, 2)},
    "built in, deepening": lambda: Expectimax(cutoff=0.03),
    "playouts": lambda: MonteCarlo(3, horizon=20, seed=0),
    "playouts of one move": lambda: MonteCarlo(1, horizon=1, seed=0),
    "expert": Expert,
}
KNOWN_TRAPS = exponents_of(
    [json.loads(line)["board"] for line in (DATA / "fatal-moves.jsonl").read_text().splitlines()]
    + [[[32768, 32, 16, 8], [1024, 64, 8, 2], [512, 16, 4, 4], [64, 8, 0, 2]]]
)


@pytest.fixture(params=TEACHERS)
def teacher(request, monkeypatch, tmp_path_factory):
    shrink_expert(monkeypatch, tmp_path_factory.getbasetemp() / "teachers")
    return TEACHERS[request.param]()


def fates(positions, rules="classic"):
    """Which moves lose whatever tile comes, and which may survive."""
    after, _, legal = game2048.afterstates(positions, rules=rules)
    outcomes, shares = game2048.spawn_outcomes(after, rules=rules)
    survives = legal & (game2048.legal_moves(outcomes).any(-1) & (shares > 0)).any(-1)
    return legal & ~survives, survives


def traps_among(positions, rules="classic"):
    """The positions that offer both a certain loss and a move that may survive."""
    crowded = positions[(positions == 0).sum((1, 2)) <= 1]
    loses, survives = fates(crowded, rules)
    return crowded[loses.any(-1) & survives.any(-1)]


def mirror_pairs(positions):
    """Each position's index and two of its moves, where their results are images of each other."""
    after, _, legal = game2048.afterstates(positions)
    images = game2048.symmetries(after)[0]
    match = (images[:, :, None] == after[:, None, :, None]).all((-1, -2)).any(-1)
    return np.nonzero(np.triu(match & legal[:, :, None] & legal[:, None], 1))


@functools.cache
def others_positions():
    played = [(Random(), 150), (Greedy(), 100), (pretrained(), 6)]
    return np.concatenate([rollout(agent, games, seed=1).exponents for agent, games in played])


@functools.cache
def others_traps():
    traps = traps_among(others_positions())
    # The same with large tiles, where a last merge brings many points and networks know little.
    return np.concatenate([KNOWN_TRAPS, traps, np.where(traps > 3, traps + 7, traps)])


def own_traps(teacher):
    """From crowded boards, where its games are short."""
    starts = game2048.encode(others_traps()[::10], "values")
    starts = starts[starts.sum((1, 2)) < 2**17]
    return traps_among(rollout(teacher, 30, start_boards=starts, max_episode_steps=15).exponents)


def assert_losses_come_last(teacher, traps, rules="classic"):
    (loses, survives), values = fates(traps, rules), teacher.action_values(traps)
    assert len(traps) > 100
    assert_equal(np.isfinite(values), loses | survives)
    worst = values.min(-1, where=survives, initial=np.inf)
    assert (values.max(-1, where=loses, initial=-np.inf) < worst).all()
    assert survives[np.arange(len(traps)), teacher.act(traps)].all()


def assert_mirrors_are_equal(teacher):
    known = [[[0, 0, 0, 1], [0, 0, 0, 6], [0, 0, 0, 3], [1, 0, 3, 1]]]
    positions = np.concatenate([known, others_positions()[:12_000]])
    positions = positions[np.unique(mirror_pairs(positions)[0])[:60]]
    (index, first, second), values = mirror_pairs(positions), teacher.action_values(positions)
    assert len(index) >= 60
    assert_equal(values[index, first], values[index, second])


def assert_values_are_chances(expert, positions):
    """Also, none is above the chance to survive the next tile, and `act` plays the highest."""
    after, _, legal = game2048.afterstates(positions)
    outcomes, shares = game2048.spawn_outcomes(after)
    at_most = 100 * (shares * game2048.legal_moves(outcomes).any(-1)).sum(-1)
    values = expert.action_values(positions)
    assert_equal(values[legal] > 0, at_most[legal] > 0)
    assert (values[legal] >= 0).all()
    assert (values[legal] <= at_most[legal] + 1e-4).all()
    assert_equal(expert.act(positions), values.argmax(-1))


def test_a_certain_loss_is_worth_less_than_any_move_that_may_survive(teacher):
    assert_losses_come_last(teacher, np.concatenate([others_traps(), own_traps(teacher)]))


def test_moves_with_mirrored_results_are_worth_the_same(teacher):
    assert_mirrors_are_equal(teacher)


def test_the_text_game_pays_least_for_a_certain_loss(teacher):
    env = text.TextGame2048(reward="regret", teacher=teacher)
    for trap, loses, survives in zip(KNOWN_TRAPS, *fates(KNOWN_TRAPS), strict=True):
        rewards = np.zeros(4)
        for move, answer in enumerate(["up", "right", "down", "left"]):
            env.reset(options={"exponents": trap})
            rewards[move] = env.step(answer)[1]
        assert rewards[loses].min() == -0.5
        assert rewards[loses].max() < rewards[survives].min()
        assert (rewards[~loses & ~survives] == -1).all()


@pytest.mark.parametrize(
    ("size", "rules"), [(3, "chain"), ((2, 5), Rules(four_probability=0)), (2, "coinflip")], ids=str
)
def test_losses_come_last_on_other_boards_and_under_other_rules(size, rules):
    traps = traps_among(rollout(Random(), 1000, size=size, rules=rules).exponents, rules)
    for teacher in (Expectimax(2, pessimist(size), rules=rules), MonteCarlo(1, rules=rules)):
        assert_losses_come_last(teacher, traps, rules)


@pytest.mark.parametrize("teacher", ["pretrained", "depth 2", "built in, depth 1"], indirect=True)
def test_a_certain_loss_is_worth_its_points_where_that_is_least(teacher):
    traps = others_traps()
    (loses, survives), points = fates(traps), game2048.afterstates(traps)[1]
    values = teacher.action_values(traps)
    ceiling = values.min(-1, keepdims=True, where=survives, initial=np.inf) - 1
    assert_equal(values[loses], np.minimum(points, ceiling)[loses])


def test_a_search_over_estimates_below_0_does_not_steer_into_a_loss():
    """The points are small beside the estimates, so the safest move must be the best."""
    positions = others_positions()[:20_000]
    positions = positions[(positions == 0).sum((1, 2)) <= 1]
    outcomes, shares = game2048.spawn_outcomes(game2048.afterstates(positions)[0])
    safety = (shares * game2048.legal_moves(outcomes).any(-1)).sum(-1)
    safety[~game2048.legal_moves(positions)] = -1
    actions = Expectimax(2, pessimist(), reward="survival").act(positions)
    assert ((safety > 0) & (safety < 0.95)).any(-1).sum() > 100
    assert_allclose(safety[np.arange(len(positions)), actions], safety.max(-1))


def test_a_search_over_the_users_function_keeps_its_formula():
    """A lost game is worth 0 there, since values below 0 may be meant."""
    values = Expectimax(2, pessimist().values).action_values(KNOWN_TRAPS)
    loses = fates(KNOWN_TRAPS)[0]
    assert_equal(values[loses], game2048.afterstates(KNOWN_TRAPS)[1][loses])
    assert loses[np.arange(len(values)), values.argmax(-1)].all()


def test_perfect_play_takes_a_certain_loss_only_if_no_move_brings_more_points():
    perfect = solve((2, 3))
    positions = rollout(Random(), 3000, size=(2, 3)).exponents
    traps = traps_among(positions)
    (loses, survives), points = fates(traps), game2048.afterstates(traps)[1]
    values = perfect.action_values(traps)
    assert len(traps) > 100
    assert_equal(values[loses], points[loses])
    assert (values[survives] >= points[survives]).all()
    (index, first, second), values = mirror_pairs(positions), perfect.action_values(positions)
    assert_equal(values[index, first], values[index, second])


def walled_positions():
    """Crowded boards that the tiny table covers. Some can build its 16 and be stuck with it."""
    boards = np.random.default_rng(0).choice(4, (6000, 4, 4), p=[0.1, 0.45, 0.3, 0.15])
    boards[:, :2, :3] = [[15, 14, 11], [13, 12, 10]]
    return boards


@pytest.mark.parametrize("teacher", ["expert"], indirect=True)
def test_the_experts_values_are_chances_with_0_for_a_certain_loss_alone(teacher):
    for positions in (others_traps(), others_positions()[::40], walled_positions()):
        assert_values_are_chances(teacher, positions)


@pytest.mark.parametrize("teacher", ["expert"], indirect=True)
def test_the_experts_values_turn_with_the_board(teacher):
    positions = np.concatenate([others_positions()[::400], random_positions(100, highest=2)])
    images, actions = game2048.symmetries(positions)
    values = np.take_along_axis(teacher.action_values(images), actions[None], -1)
    assert_equal(values, values[:, [0] * 8])
