"""Rollouts, and the games that they share with `evaluate`."""

import pickle
import sys

import numpy as np
import pytest
from helpers import (
    DEAD,
    arrays,
    assert_chi_square_fits,
    board_of,
    ctrl_c_within_the_call,
    exponents_of,
    run_python,
)
from numpy.testing import assert_allclose, assert_equal

import game2048
from game2048 import Game2048, Match3, Trajectories, evaluate, game_seeds, rollout
from game2048.agents import Agent, Expectimax, Greedy, MonteCarlo, NTuple, Random


def results(report):
    return report.scores, report.max_tiles, report.moves, report.truncated, report.illegal_moves


def first_legal(obs, mask):
    return mask.argmax(1)


def careless(obs, mask):
    return obs.reshape(len(obs), -1).sum(1, dtype=int) // 3 % 4


class Roomy(Agent):
    def action_values(self, exponents):
        return (game2048.afterstates(exponents, rules=self.rules)[0] == 0).sum((-2, -1))


CASES = {
    "Random": (Random(), {"reward": "log2"}),
    "Greedy": (Greedy(), {"size": (3, 5), "rules": "combo", "max_episode_steps": 200}),
    "MonteCarlo": (MonteCarlo(2), {"size": 3}),
    "Expectimax": (Expectimax(2), {"size": 3, "rules": "chain"}),
    "NTuple": (NTuple("small"), {"target": 128, "stop_at_target": True}),
    "search": (Expectimax(2, lambda after: after[:, 0, 0]), {"size": 3}),
    "subclass": (Roomy(), {"rules": "coinflip", "obs": "onehot"}),
    "function": (first_legal, {"illegal": "raise"}),
    "illegal": (careless, {"max_illegal": 3, "illegal_reward": -2}),
    "match3 Random": (Random(), {"game": "match3", "gravity": True}),
    "match3 Greedy": (Greedy(game="match3"), {"size": 4}),
}
every_case = pytest.mark.parametrize(("agent", "arguments"), CASES.values(), ids=CASES)


def assert_follows_the_rules(data, env, seeds, boards=None):
    assert len(data.scores) == len(seeds)
    for game, seed in enumerate(seeds):
        _, info = env.reset(seed=seed, options=boards and {"board": boards[game]})
        for step in range(*data.offsets[game : game + 2]):
            assert data.exponents[step].tobytes() == env._cells().tobytes()
            assert data.action_masks[step].tobytes() == info["action_mask"].tobytes()
            _, reward, terminated, _, info = env.step(data.actions[step])
            assert data.rewards[step] == reward
        assert env.done
        assert (data.scores[game], data.truncated[game]) == (env.score, not terminated)
        assert_equal(data.final_exponents[game], env._cells())
        assert_equal(data.replay(game).boards[-1], env.board)


def env_for(agent, arguments):
    game = arguments.get("game", getattr(agent, "game", "2048"))
    ours = {name: value for name, value in arguments.items() if name != "game"}
    return (Match3 if game == "match3" else Game2048)(**ours)


@every_case
def test_the_games_are_those_of_evaluate_on_any_threads(agent, arguments):
    data = rollout(agent, 12, seed=5, threads=1, **arguments)
    assert_equal(results(data.report()), results(evaluate(agent, 12, 5, **arguments)))
    assert_equal(arrays(rollout(agent, 12, seed=5, threads=3, **arguments)), arrays(data))
    assert_follows_the_rules(data, env_for(agent, arguments), game_seeds(5, 12))
    kinds = [each.dtype.name for each in arrays(data).values() if each is not None]
    assert kinds == ["uint8", "int64", "float32", "bool", "int64", "uint8", "int64", "bool"]


@every_case
@pytest.mark.parametrize("threads", [1, 3])
def test_transitions_gives_the_fewest_whole_games(agent, arguments, threads):
    offsets = (whole := rollout(agent, 9, epsilon=0.1, **arguments)).offsets
    for transitions, games in ((1, 1), (offsets[8], 8), (offsets[8] + 1, 9)):
        data = rollout(agent, transitions=transitions, epsilon=0.1, threads=threads, **arguments)
        assert_equal(data.offsets, offsets[: games + 1])
        assert_equal(data.actions, whole.actions[: len(data)])


@pytest.mark.parametrize("agent", [Random(), Greedy(), first_legal], ids=repr)
def test_more_games_than_lanes(agent):
    data = rollout(agent, 5000, size=2)
    assert_equal(arrays(rollout(agent, transitions=len(data), size=2)), arrays(data))
    shards = [rollout(agent, 1000, first_game=first, size=2) for first in range(0, 5000, 1000)]
    assert_equal(arrays(Trajectories.concatenate(iter(shards))), arrays(data))


def test_the_baselines_score_what_they_did_in_the_first_release():
    assert evaluate(Random(), 1000).scores.sum() == 1_118_176
    assert evaluate(Greedy(), 1000).scores.sum() == 3_119_004
    assert evaluate(Random(), 200, game="match3").scores.sum() == 21_948


def test_a_policys_batches_stay_full():
    sizes = []
    evaluate(lambda obs, mask: sizes.append(len(mask)) or mask.argmax(1), 20_000, size=2)
    assert sizes[:15] == [4096] * 15
    assert sizes == sorted(sizes, reverse=True)


@pytest.mark.parametrize("name", ["Random", "Greedy", "Expectimax", "subclass", "match3 Greedy"])
def test_action_values_are_the_agents(name):
    agent, arguments = CASES[name]
    data = rollout(agent, 3, action_values=True, **arguments)
    assert_equal(data.actions, rollout(agent, 3, **arguments).actions)
    expected = agent._fitted(env_for(agent, arguments)).action_values(data.exponents)
    assert data.action_values.dtype == np.float32
    assert_allclose(data.action_values, np.where(data.action_masks, expected, -np.inf), rtol=1e-6)


@pytest.mark.parametrize("agent", [Greedy(), NTuple("small"), first_legal], ids=repr)
def test_epsilon_is_the_share_of_uniform_legal_moves(agent):
    data = rollout(agent, 300, epsilon=0.4, illegal="raise")
    free = data.action_masks.all(1)
    own = 0 if callable(agent) else agent.act(data.exponents[free])
    counts = np.bincount((data.actions[free] - own) % 4)
    assert_chi_square_fits(counts, counts.sum() * np.array([0.7, 0.1, 0.1, 0.1]))


@pytest.mark.parametrize("agent", [Greedy(), Expectimax(1), first_legal], ids=repr)
def test_games_start_from_the_boards_in_turn(agent):
    boards = [board_of([64 << index, 2]) for index in range(3)]
    data = rollout(agent, 4, first_game=2, start_boards=boards, max_episode_steps=50)
    starts = [boards[game % 3] for game in range(2, 6)]
    assert_follows_the_rules(data, Game2048(max_episode_steps=50), game_seeds(0, 6)[2:], starts)
    report = evaluate(agent, 6, start_boards=boards, max_episode_steps=50)
    assert_equal(report.scores[2:], data.scores)
    with pytest.raises(ValueError, match=r"start_boards\[1\]: the board has no legal move"):
        evaluate(agent, start_boards=[boards[0], DEAD])


def test_a_count_may_be_a_narrow_numpy_integer():
    assert len(rollout(Greedy(), np.uint8(3)).scores) == 3


def test_returns_stop_at_each_games_end():
    data = rollout(Greedy(), 5, size=3)
    assert_equal(data.returns()[data.offsets[:-1]], data.scores)
    expected = [
        data.rewards[step:end] @ 0.9 ** np.arange(end - step)
        for start, end in zip(data.offsets, data.offsets[1:], strict=False)
        for step in range(start, end)
    ]
    assert_allclose(data.returns(0.9), expected)
    with pytest.raises(ValueError, match="discount must be"):
        data.returns(2)


def test_a_pickle_and_the_last_replay():
    data = pickle.loads(pickle.dumps(rollout(Greedy(), 3)))
    assert_equal(exponents_of(data.replay(-1).boards[:-1]), data.exponents[data.offsets[2] :])
    with pytest.raises(ValueError, match="one of the 3 games"):
        data.replay(3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "either games or transitions"),
        ({"games": 1, "transitions": 1}, "either games or transitions"),
        ({"transitions": 1e6}, "transitions must be an integer"),
        ({"transitions": 10**13}, "transitions=10000000000000 would take .* GiB"),
        ({"games": 1, "epsilon": 2}, "epsilon must be"),
        ({"games": 1, "action_values": True}, "needs an agent"),
        ({"games": 1, "start_boards": np.zeros((0, 4, 4), int)}, "at least one position"),
        ({"games": 1, "record": True}, r"rollout\(...\).replay"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        rollout(first_legal, **arguments)


def test_too_many_long_games_are_refused_after_the_first_few():
    with pytest.raises(ValueError, match="games=16777216, judged by the first few"):
        rollout(Random(), 2**24, size=16, max_episode_steps=1000)


def test_parts_must_match():
    plain = rollout(Greedy(), 1)
    for other, cause in (({"size": 3}, "other environment"), ({"action_values": True}, "or none")):
        with pytest.raises(ValueError, match=cause):
            Trajectories.concatenate([plain, rollout(Greedy(), 1, **other)])
    with pytest.raises(ValueError, match="at least one"):
        Trajectories.concatenate([])


@pytest.mark.parametrize("agent", [Greedy(), Expectimax(2), first_legal], ids=repr)
def test_ctrl_c_ends_an_endless_game(agent):
    with ctrl_c_within_the_call():
        rollout(agent, 1, size=16)


@pytest.mark.heavy
def test_a_step_takes_at_most_36_bytes():
    code = """if True:
        import game2048
        from helpers import peak_memory as peak
        before = peak()
        steps = len(game2048.rollout(game2048.agents.Greedy(), transitions=10**7, progress=False))
        print((peak() - before) / steps)
    """
    assert float(run_python("-c", code).stdout) <= 36


@pytest.mark.heavy
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_endless_games_that_grow_together_end_in_an_error():
    code = """
import resource, game2048
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
try:
    game2048.rollout(game2048.agents.Random(), 100, size=16)
except ValueError as error:
    print(error)
"""
    result = run_python("-c", code, OPENBLAS_NUM_THREADS="1")
    assert result.returncode == 0
    assert "max_episode_steps" in result.stdout
