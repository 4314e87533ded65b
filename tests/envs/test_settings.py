"""A setting cannot be assigned, since the engine would never see the new value."""

import copy
import pickle

import gymnasium
import pytest
from numpy.testing import assert_equal

from game2048 import Game2048, Match3, Rules, VecGame2048, VecMatch3

NAMES = ["rules", "target", "four_probability", "size", "reward", "max_episode_steps"]


def test_the_settings_in_force_can_be_read():
    env = Game2048(rules="coinflip", target=64)
    assert (env.rules, env.target, env.four_probability) == (Rules.preset("coinflip"), 64, 0.5)
    envs = VecGame2048(3, rules="coinflip", target=64)
    assert_equal((envs.targets, envs.four_probabilities), ([64] * 3, [0.5] * 3))
    assert envs.get_attr("rules") == (Rules.preset("coinflip"),) * 3


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "assign",
    [
        lambda name: setattr(Game2048(), name, 8),
        lambda name: setattr(VecGame2048(2), name, 8),
        lambda name: VecGame2048(2).set_attr(name, 8),
        lambda name: gymnasium.vector.SyncVectorEnv([Game2048]).set_attr(name, 8),
        lambda name: gymnasium.make("game2048/Game2048-v0").unwrapped.set_wrapper_attr(name, 8),
    ],
    ids=["single", "batch", "set_attr", "sync", "set_wrapper_attr"],
)
def test_assigning_names_the_right_way(assign, name):
    with pytest.raises(AttributeError, match=f"{name} cannot be assigned: give"):
        assign(name)


@pytest.mark.parametrize("name", ["kinds", "gravity", "max_moves"])
def test_the_same_holds_in_match3(name):
    with pytest.raises(AttributeError, match=f"give {name}="):
        setattr(Match3(), name, 3)
    with pytest.raises(AttributeError, match=f"give {name}="):
        VecMatch3(2).set_attr(name, 3)


class Noting(Game2048):
    def __init__(self, size=3):
        super().__init__(size)
        self.size = size


def test_a_subclass_may_keep_an_argument_under_its_name():
    assert copy.deepcopy(Noting()).clone(0).size == 3


def test_a_pickle_that_carries_such_an_attribute_opens():
    env, envs = Game2048(), VecGame2048(2)
    vars(env).update(rules="chain", target=64)
    envs._game_attributes = {0: {"rules": "chain", "note": 1}, 1: {"target": 64, "note": 2}}
    env, envs = pickle.loads(pickle.dumps((env, envs)))
    assert (env.clone(0).rules, env.target) == (Rules(), 2048)
    assert envs.get_attr("target") == (2048, 2048)
    assert envs.get_attr("note") == (1, 2)
