"""The RLlib example, on a local Ray that the test starts and stops."""

# First: it has to come before Ray's own import to keep Ray on loopback.
import rllib_ppo  # isort: skip

import gymnasium
import numpy as np
import pytest
import ray
from helpers import ROOT, arrays, python_blocks, run_python
from numpy.testing import assert_equal

import game2048


@pytest.fixture(scope="module")
def address():
    ray.cloudpickle.register_pickle_by_value(rllib_ppo)  # as a script's own classes are sent
    with rllib_ppo.connected_ray(None) as address:
        assert address.startswith("127.0.0.1:")
        yield address


def test_this_is_the_gymnasium_that_rllib_pins():
    assert gymnasium.__version__ == "1.2.2"


@pytest.mark.usefixtures("address")
def test_runners_hold_native_batches_and_obey_the_masks():
    algorithm = rllib_ppo.make_config(rllib_ppo.Args(games=8, batch=2048)).build_algo()
    try:
        result = algorithm.train()
        assert np.isfinite(result["learners"]["default_policy"]["total_loss"])
        runners = algorithm.env_runner_group
        batches = runners.foreach_env_runner(
            lambda runner: runner.env.unwrapped, local_env_runner=False
        )
        samples = runners.foreach_env_runner(
            lambda runner: runner.sample(num_episodes=10), local_env_runner=False
        )
    finally:
        algorithm.stop()

    assert [(type(envs), envs.num_envs) for envs in batches] == [(game2048.VecGame2048, 8)] * 2
    assert not set(batches[0].get_attr("np_random_seed")) & set(
        batches[1].get_attr("np_random_seed")
    )
    assert [len(episodes) for episodes in samples] == [10, 10]
    for episode in samples[0] + samples[1]:
        boards = game2048.decode(episode.get_observations(), "onehot")
        slid, points = game2048.slide(boards[:-1], episode.get_actions())
        assert (slid != boards[:-1]).any((1, 2)).all(), "an illegal move"
        assert ((slid != boards[1:]).sum((1, 2)) == 1).all(), "a step across episodes"
        assert np.count_nonzero(boards[0]) == 2
        assert episode.is_terminated
        assert not game2048.legal_moves(boards[-1]).any()
        assert points.sum() == episode.get_infos(-1)["score"]
        assert_equal(episode.get_rewards(), 1)


@pytest.mark.parametrize("bad", [{"address": ""}, {"address": "local"}, {"games": 0}])
def test_bad_arguments_are_refused_before_ray_starts(bad):
    with pytest.raises(SystemExit, match=f"--{next(iter(bad))}"):
        rllib_ppo.Args(**bad)


@pytest.mark.usefixtures("address")
def test_the_documented_sharding_gives_the_games_of_one_call():
    blocks = python_blocks((ROOT / "docs/agents.md").read_text(encoding="utf-8"))
    namespace = {"agents": game2048.agents, "evaluate": game2048.evaluate}
    exec(next(block for block in blocks if "import ray" in block), namespace)
    agent = game2048.agents.NTuple("small")
    agent.train(episodes=20)
    sharded = namespace["evaluate_on_ray"](agent, 25, shard=10)
    assert_equal(sharded.scores, game2048.evaluate(agent, 25).scores)


@pytest.mark.usefixtures("address")
def test_shards_of_a_rollout_join_into_that_of_one_call():
    agent, settings = game2048.agents.Greedy(), {"epsilon": 0.1, "action_values": True}
    task = ray.remote(game2048.rollout)
    parts = [task.remote(agent, 5, first_game=first, **settings) for first in (0, 5, 10)]
    joined = game2048.Trajectories.concatenate(ray.get(parts))
    assert_equal(arrays(joined), arrays(game2048.rollout(agent, 15, **settings)))


def test_the_script_joins_a_cluster(address, tmp_path):
    arguments = f"--address {address} --iterations 1 --batch 1024 --games 8 --checkpoint".split()
    result = run_python(str(ROOT / "examples/rllib_ppo.py"), *arguments, str(tmp_path))
    assert result.returncode == 0, result.stderr
    assert "Connected to Ray cluster" in result.stderr
    assert "steps" in result.stdout
    assert (tmp_path / "rllib_checkpoint.json").exists()
