"""`game2048.tianshou`, against `DummyVectorEnv` and under a real algorithm."""

import gymnasium
import numpy as np
import pytest
import torch
from helpers import board_of
from numpy.testing import assert_equal
from recipes import run_recipe
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import Net

import game2048
from game2048 import Game2048, Match3, game_seeds
from game2048.tianshou import make_vec_env


class WithMask(gymnasium.ObservationWrapper):
    def observation(self, observation):
        return {"obs": observation, "mask": self.env.action_masks()}


def seeded_pair(count, game="2048", mask_in_obs=True, **arguments):
    single = {"2048": Game2048, "match3": Match3}[game]
    wrap = WithMask if mask_in_obs else gymnasium.Wrapper
    dummy = DummyVectorEnv([lambda: wrap(single(**arguments))] * count)
    native = make_vec_env(
        count, game, **({} if mask_in_obs else {"mask_in_obs": False}), **arguments
    )
    assert native.seed(5) == dummy.seed(game_seeds(5, count))
    return native, dummy


def assert_same(got, expected):
    assert [each.shape for each in got] == [each.shape for each in expected]
    assert_equal([list(each) for each in got], [list(each) for each in expected])


@pytest.mark.parametrize(
    "arguments",
    [
        {"size": 3},
        {"size": 2, "mask_in_obs": False, "max_illegal": 2, "illegal_reward": -0.5},
        {"obs": "onehot", "flatten": True, "dtype": "float32", "max_episode_steps": 20},
        {"size": 3, "rules": "combo"},
        {"game": "match3", "size": 5, "max_moves": 5, "max_illegal": 20},
    ],
)
def test_any_subset_steps_and_resets_as_single_games_do(arguments):
    native, dummy = seeded_pair(5, **arguments)
    rng, ends = np.random.default_rng(0), 0
    assert (len(native), native.action_space) == (len(dummy), dummy.action_space)
    assert_same(native.reset(), dummy.reset())
    for step in range(300):
        ids = np.arange(5) if step % 2 else rng.permutation(5)[: rng.integers(1, 6)]
        actions = rng.integers(native.action_space[0].n, size=len(ids))
        got = native.step(actions, ids)
        assert_same(got, dummy.step(actions, ids))
        assert all(obs in native.observation_space[0] for obs in got[0])
        done = got[2] | got[3]
        ends += done.sum()
        # Some games restart in the middle of an episode.
        if len(restarted := ids[done | (rng.random(len(ids)) < 0.005)]):
            assert_same(native.reset(restarted), dummy.reset(restarted))
    assert ends > 5


def test_a_collector_gets_the_episodes_of_single_games():
    torch.manual_seed(0)
    network = Net(state_shape=(3, 3), action_shape=4)
    policy = DiscreteQLearningPolicy(model=network, action_space=Game2048().action_space)
    buffers = []
    for envs in seeded_pair(4, size=3):
        collector = Collector(policy, envs, VectorReplayBuffer(4000, 4))
        collector.reset()
        collector.collect(n_step=200)
        assert collector.collect(n_episode=7).n_collected_episodes == 7
        collector.collect(n_step=40)
        buffers.append(collector.buffer.sample(0)[0].to_dict())
    assert_equal(*buffers)
    assert not buffers[0]["info"]["illegal"].any()


def test_seeds_and_options_reach_the_chosen_games_alone():
    envs = make_vec_env(3)
    boards = envs.get_env_attr("board")
    [obs], _ = envs.reset(1, seed=7)
    assert_equal(obs["obs"], Game2048().reset(seed=game_seeds(7, 3)[1])[0])
    envs.reset([-1], options={"board": board_of([64])})
    assert_equal(envs.get_env_attr("board", [0, 2]), [boards[0], board_of([64])])


def test_a_refused_step_moves_no_game():
    envs = make_vec_env(3)
    envs.reset(options={"board": board_of([2])})
    for actions, ids, error in [
        ([1, 4], [0, 1], ValueError),
        ([1, 1, 4], None, ValueError),
        ([1], [0, 1], ValueError),
        ([1, 1], [0, 3], IndexError),
    ]:
        with pytest.raises(error):
            envs.step(np.array(actions), ids)
    assert envs.get_env_attr("moves") == [0, 0, 0]


def test_attributes_and_pictures():
    native, dummy = seeded_pair(3, render_mode="ansi")
    for envs in (native, dummy):
        envs.set_env_attr("level", 1)
        envs.set_env_attr("level", 2, id=1)
        envs.step(np.array([1]), [1])
        assert envs.get_env_attr("level") == [1, 2, 1]
    assert native.render() == dummy.render()
    native.close()
    assert native.is_closed


@pytest.mark.parametrize("name", ["autoreset_mode", "copy", "seed"])
def test_arguments_that_tianshou_decides(name):
    with pytest.raises(TypeError, match=f"takes no {name}"):
        make_vec_env(2, **{name: 0})


def test_the_recipe_trains_and_makes_no_illegal_move():
    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002
    untrained = Net(state_shape=288, action_shape=4, hidden_sizes=[128])
    torch.manual_seed(0)
    namespace = run_recipe("Tianshou")

    steps, _ = namespace["buffer"].sample(0)
    assert len(steps) == 4096
    assert steps.terminated.sum() > 10
    assert not steps.info.illegal.any()
    before, after = (game2048.decode(each.obs, "onehot", 4) for each in (steps.obs, steps.obs_next))
    assert_equal(steps.obs.mask, game2048.legal_moves(before))
    assert ((game2048.slide(before, steps.act)[0] != after).sum((1, 2)) == 1).all()

    # The values have moved from nothing towards the rewards to come.
    values = [net(steps.obs.obs)[0].mean().item() for net in (untrained, namespace["network"])]
    assert abs(values[0]) < 0.5 < steps.rew.mean() < values[1]
    assert namespace["result"].best_reward > 200
