"""Agents that users write, regret, and the opened tables of an NTuple."""

import copy
import gzip
from importlib import resources

import numpy as np
import pytest
from helpers import DEAD, exponents_of, random_positions
from numpy.testing import assert_allclose, assert_equal

import game2048
from game2048 import Match3, VecMatch3, evaluate
from game2048._cli import main
from game2048._play.controller import Controller
from game2048.agents import Agent, Expectimax, Greedy, MonteCarlo, NTuple, Random


def last_legal(obs, mask):
    return mask.shape[1] - 1 - mask[:, ::-1].argmax(1)


class PrefersLater:
    """It knows nothing of legal moves, and serves batches only."""

    def action_values(self, exponents):
        count, _, _ = exponents.shape
        return np.tile(np.arange(4), (count, 1))


@pytest.mark.parametrize("base", [Agent, Greedy, Random, MonteCarlo, Expectimax, NTuple])
def test_own_action_values_decide_what_is_played(base):
    kind = type("Mine", (PrefersLater, base), {})
    agent, positions = kind("small") if base is NTuple else kind(), random_positions(60, highest=9)
    legal = game2048.legal_moves(positions)
    assert_equal(agent.act(positions), best := last_legal(None, legal))
    assert agent.act(positions[0].tolist()) == best[0]
    assert_equal(agent.regret(positions, 1), np.where(legal[:, 1], best - 1, np.inf))
    assert_equal(evaluate(agent, 20).scores, evaluate(last_legal, 20).scores)

    controller = Controller(None, agent)
    assert controller.hint().action == controller.choose() == controller.env.legal_actions()[-1]


def test_a_copy_of_an_own_agent_keeps_all_its_attributes():
    class Student(Agent):
        def __init__(self):
            self._network, self._solved = np.arange(4), 0

    assert_equal(vars(copy.deepcopy(Student())), vars(Student()))


def test_an_override_may_build_on_the_built_in_values_in_match3_too():
    class Modest(Greedy):
        def action_values(self, exponents):
            return -super().action_values(exponents)

    boards, _ = VecMatch3(30).reset(seed=0)
    points = Greedy(game="match3").action_values(boards)
    least = np.where(points > 0, points, np.inf).argmin(1)
    assert_equal(Modest(game="match3").act(boards), least)
    modest, greedy = (evaluate(each, 30, game="match3") for each in (Modest(), Greedy()))
    assert modest.mean_score < greedy.mean_score


@pytest.mark.parametrize(
    ("values", "cause"), [([[0, np.nan, np.nan, 0]], "NaN"), ([0, 0, 0, 0], r"shape \(1, 4\)")]
)
def test_bad_action_values_are_named(values, cause):
    class Broken(Agent):
        def action_values(self, exponents):
            return values

    with pytest.raises(ValueError, match=f"Broken.action_values.*{cause}"):
        Broken().act([[1, 0], [0, 0]])
    with pytest.raises(TypeError, match="Agent must define action_values"):
        Agent().act([[1, 0], [0, 0]])


def test_regret_is_the_best_value_less_the_chosen_one():
    board = exponents_of([[2, 2, 0, 0], [0] * 4, [0] * 4, [0] * 4])
    assert_equal(Greedy().regret([board] * 4, [0, 1, 2, 3]), [np.inf, 0, 4, 0])
    assert_equal(Greedy().regret([board] * 2, np.array([1, 2], object)), [0, 4])
    assert Greedy().regret(exponents_of(DEAD), 2) == 0
    agent, obs = Greedy(game="match3"), Match3().reset(seed=0)[0]
    assert agent.regret(obs, agent.act(obs)) == 0
    for actions in (4, -1, 1.0, True, [0, 1]):
        with pytest.raises((ValueError, TypeError), match="actions must"):
            Greedy().regret(board, actions)


@pytest.mark.parametrize("make", [Greedy, lambda: Expectimax(2), lambda: Random(0)])
def test_threads_change_no_answer(make):
    positions = random_positions(1100)
    assert_equal(make().act(positions, threads=3), make().act(positions, threads=1, progress=False))
    with pytest.raises(ValueError, match="threads must be"):
        make().action_values(positions, threads=0)


@pytest.mark.parametrize("agent", [Random(0), MonteCarlo(2, seed=0)], ids=repr)
def test_a_copy_draws_on_its_own(agent):
    twin, positions = copy.copy(agent), random_positions(40)
    assert_equal(twin.act(positions), agent.act(positions))


@pytest.mark.parametrize("size", [4, (2, 3), 5], ids=str)
def test_values_and_updates_follow_the_tables(size):
    agent = NTuple([(0, 1, 2), (3, 1)], size=size, initial_value=50)
    afterstates, errors = random_positions(200, size, highest=17), np.linspace(-64, 99, 200)
    agent.update(afterstates, errors)

    images = game2048.symmetries(afterstates)[0].clip(max=15)
    images = np.tile(images.reshape(200, images.shape[1], -1), (1, 8 // images.shape[1], 1))
    values = np.full(200, 50.0)
    for cells, table in zip(agent.tuples, agent.weights, strict=True):
        entries = tuple(images[..., cell] for cell in cells)
        expected = np.zeros((16,) * len(cells))
        np.add.at(expected, entries, errors[:, None] / 16)
        assert_allclose(table, expected[None], atol=1e-3)
        assert not table.flags.writeable
        values += expected[entries].sum(1)
    assert_allclose(agent.values(afterstates), values, atol=1e-2)


def test_a_later_stage_inherits_its_weights():
    agent, early, late = NTuple([(0,)], size=2, stages=[64]), [[1, 2], [3, 4]], [[1, 2], [3, 6]]
    agent.update(early, 8)
    assert (agent.values(early), agent.values(late)) == (16, 12)
    agent.update(late, 8)
    assert (agent.values(early), agent.values(late)) == (16, 28)
    assert_equal(agent.weights[0][:, 1:7], [[2, 2, 2, 2, 0, 0], [4, 4, 4, 2, 0, 2]])


@pytest.mark.parametrize(
    ("afterstates", "errors", "cause"),
    [
        (random_positions(2), [1, np.nan], r"errors\[1\] must be finite"),
        (random_positions(2), [1, 2, 3], "the shape of errors"),
        (random_positions(2, 3), 1, "must be 4x4"),
    ],
)
def test_a_bad_update_changes_nothing(afterstates, errors, cause):
    agent = NTuple("small")
    with pytest.raises(ValueError, match=cause):
        agent.update(afterstates, errors)
    assert not any(table.any() for table in agent.weights)


def test_the_pretrained_network_is_small_and_plays_well():
    packed = (resources.files("game2048.agents") / "pretrained.safetensors.gz").read_bytes()
    assert len(packed) <= 3_000_000
    assert b'"version":"1"' in gzip.decompress(packed)[:4096]
    agent = NTuple.pretrained()
    assert evaluate(agent, 100).mean_score > 55_000
    agent.update(positions := random_positions(1), 1000)
    assert NTuple.pretrained().values(positions) != agent.values(positions)


def test_the_commands_know_the_pretrained_network(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "board.txt").write_text("1024 1024 0 0\n0 0 0 0\n0 0 0 0\n0 0 0 2")
    assert main(["hint", "board.txt", "--agent", "pretrained", "--depth", "2"]) == 0
    assert main(["eval", "pretrained", "--games", "2"]) == 0
    assert main(["watch", "pretrained", "--max-moves", "50"]) == 0
    output = capsys.readouterr().out
    assert all(part in output for part in ("Best move", "Mean score", "Moves: 50"))


def test_a_subclass_may_keep_its_own_values():
    class Caching(PrefersLater, Agent):
        def __init__(self):
            self._values = {}

    assert Caching().act(random_positions(1)[0]) == last_legal(
        None, game2048.legal_moves(random_positions(1))
    )


def test_the_rules_of_an_ntuple_cannot_be_assigned():
    agent = NTuple("small", size=2)
    with pytest.raises(AttributeError, match="rules cannot be assigned"):
        agent.rules = "chain"
    assert agent.rules == game2048.Rules()
