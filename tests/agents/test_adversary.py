"""`worst_tiles`, and policies with a memory."""

import numpy as np
import pytest
from helpers import random_positions
from numpy.testing import assert_equal

import game2048
from game2048 import Game2048, Rules, evaluate, rollout, solve
from game2048.agents import Agent, Expectimax, Greedy, NTuple, Random


class Lopsided(Agent):
    def action_values(self, exponents):
        after = game2048.afterstates(exponents)[0].reshape(len(exponents), 4, -1)
        return np.sin(after @ np.arange(1.0, after.shape[2] + 1)) - 5


def naive_worst(agent, after):
    worths = {}
    for outcome, (board, share) in enumerate(
        zip(*game2048.spawn_outcomes(after, rules=agent.rules), strict=True)
    ):
        if share:
            legal = game2048.legal_moves(board)
            worths[outcome] = agent.action_values(board[None])[0][legal].max(initial=-np.inf)
    return min(worths, key=worths.get)


@pytest.mark.parametrize("size", [2, (2, 3), 3], ids=str)
@pytest.mark.parametrize(
    "agent",
    [
        Greedy(),
        Lopsided(),
        Expectimax(2),
        Expectimax(1, rules="chain"),
        Expectimax(1, rules=Rules(four_probability=0)),
        Greedy(rules=Rules(four_probability=1)),
    ],
    ids=lambda agent: type(agent).__name__,
)
def test_it_equals_a_naive_search(agent, size):
    boards = random_positions(150, size, highest=5)
    boards = boards[~boards.all((1, 2))]
    assert_equal(agent.worst_tiles(boards), [naive_worst(agent, board) for board in boards])


def test_it_takes_any_leading_axes_and_refuses_a_full_board():
    boards = random_positions(6).reshape(2, 3, 4, 4)
    assert Greedy().worst_tiles(boards)[1, 2] == Greedy().worst_tiles(boards[1, 2])
    assert Greedy().worst_tiles(boards[:0]).shape == (0, 3)
    with pytest.raises(ValueError, match="empty cell"):
        Greedy().worst_tiles([[1, 2], [2, 1]])


def test_it_lowers_the_scores():
    perfect = solve((2, 3))
    for agent in (perfect, Greedy(), Random()):
        fair, hard = (
            evaluate(agent, 50, size=(2, 3), spawn=it) for it in (None, perfect.worst_tiles)
        )
        assert hard.mean_score < 0.8 * fair.mean_score


def test_an_adversary_takes_the_rules_of_the_game_that_it_is_given_to():
    rules, adversary = Rules(four_probability=0), NTuple("small", size=3)
    data = rollout(Greedy(), 20, size=3, rules=rules, spawn=adversary.worst_tiles)
    after, _ = game2048.slide(
        data.exponents[data.offsets[1:] - 1], data.actions[data.offsets[1:] - 1]
    )
    assert_equal((data.final_exponents - after).max((1, 2)), 1)


@pytest.mark.parametrize("rules", [Rules(four_probability=0), "chain"], ids=str)
def test_an_environment_meets_the_adversary_that_a_rollout_does(rules):
    arguments = {"size": 3, "rules": rules, "spawn": Expectimax(1).worst_tiles}
    data = rollout(Greedy(), 1, **arguments)
    env, envs = Game2048(**arguments), game2048.VecGame2048(1, **arguments)
    env.reset(seed=game2048.game_seeds(0, 1)[0])
    envs.reset(seed=0)
    for action, following in zip(
        data.actions, [*data.exponents[1:], *data.final_exponents], strict=True
    ):
        assert_equal(env.step(action)[0], following)
        assert_equal(envs.step([action])[0][0], following)


def test_an_adversary_of_another_size_is_refused_at_once():
    with pytest.raises(ValueError, match="size must be 2x2"):
        game2048.VecGame2048(2, spawn=solve(2).worst_tiles)


@pytest.mark.parametrize("game", ["2048", "match3"])
def test_ids_follow_the_games_through_the_rows(game):
    seen = {}

    def policy(obs, mask, ids):
        assert ids.dtype == np.int64
        for number, board in zip(ids.tolist(), obs, strict=True):
            seen.setdefault(number, []).append(board.copy())
        return mask.argmax(1)

    arguments = {"size": 2} if game == "2048" else {"size": 4, "max_moves": 3}
    data = rollout(policy, 5000, first_game=7, game_ids=True, game=game, **arguments)
    assert sorted(seen) == list(range(7, 5007))
    assert_equal(np.concatenate([seen[number] for number in sorted(seen)]), data.exponents)


def test_a_policy_with_a_memory_scores_as_in_a_plain_loop():
    def choose(obs, mask, memory):
        memory += obs.sum((1, 2), dtype=int)
        return np.where(mask, (memory[:, None] + np.arange(4)) % 4, -1).argmax(1), memory

    memories = np.zeros(30, int)

    def policy(obs, mask, ids):
        actions, memories[ids] = choose(obs, mask, memories[ids])
        return actions

    env, scores = Game2048(3), []
    for seed in game2048.game_seeds(0, 30):
        (obs, _), memory = env.reset(seed=seed), np.zeros(1, int)
        while not env.done:
            actions, memory = choose(obs[None], env.action_masks()[None], memory)
            obs = env.step(actions[0])[0]
        scores.append(env.score)
    assert_equal(evaluate(policy, 30, size=3, game_ids=True).scores, scores)
