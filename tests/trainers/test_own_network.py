"""PyTorch as a value function, the page about that, and rollouts in Minari."""

import copy

import afterstate_value
import minari
import numpy as np
import pytest
import torch
from helpers import ROOT, board_of, python_blocks, random_positions
from numpy.testing import assert_allclose, assert_equal

import game2048
from game2048.agents import Expectimax, Greedy


def test_the_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in python_blocks((ROOT / "docs/own-network.md").read_text("utf-8")):
        exec(compile(block, "own-network.md", "exec"), namespace)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_module_with_gradients_is_a_value(dtype):
    class Cast(afterstate_value.Network):
        def forward(self, exponents):
            return super().forward(exponents).to(dtype)[:, None]

    module, positions = Cast(16), random_positions(30)
    assert module(positions).requires_grad
    in_numpy = Expectimax(2, lambda after: module(after).detach().float().numpy()[:, 0])
    searcher = copy.deepcopy(Expectimax(2, module))
    assert_allclose(searcher.action_values(positions), in_numpy.action_values(positions))


@pytest.mark.parametrize(
    "arguments",
    [
        {"epsilon": 0.1},
        {"obs": "onehot", "mask_in_obs": True, "rules": "chain", "reward": [0, 1, 2.5]},
        {"start_boards": board_of([512, 2]), "max_episode_steps": 40},
        {"game": "match3", "size": 5},
    ],
    ids=lambda arguments: next(iter(arguments)),
)
def test_a_minari_dataset_loads_and_replays(arguments, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    data = game2048.rollout(Greedy(), 4, **arguments)
    data.to_minari("game2048/greedy-v0", algorithm_name="greedy")
    dataset = minari.load_dataset("game2048/greedy-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (4, len(data))
    assert_equal(np.concatenate([episode.actions for episode in dataset]), data.actions)
    assert_equal(np.concatenate([episode.rewards for episode in dataset]), data.rewards)
    assert_equal([episode.truncations[-1] for episode in dataset], data.truncated)

    env = dataset.recover_environment()
    for episode, about in zip(dataset, dataset.storage.get_episode_metadata(range(4)), strict=True):
        seen = [env.reset(seed=about["seed"], options=about.get("options"))[0]]
        seen += [env.step(action)[0] for action in episode.actions]
        stored = episode.observations
        if isinstance(stored, dict):
            seen = {key: [each[key] for each in seen] for key in stored}
        assert_equal(seen, stored)


def test_minari_gets_the_rewards_as_the_user_changed_them(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    data = game2048.rollout(Greedy(), 2)
    data.rewards /= 100
    assert_equal(np.concatenate([each.rewards for each in data.to_minari("x-v0")]), data.rewards)


def test_a_failure_leaves_no_minari_dataset_and_harms_none(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    data, changed = game2048.rollout(Greedy(), 2), game2048.rollout(Greedy(), 2)
    changed.actions[data.offsets[1] :] = 0
    with pytest.raises(ValueError, match="game 1 has been changed"):
        changed.to_minari("greedy-v0")
    for dataset_id in ("greedy", "a b-v0", 3):
        with pytest.raises(ValueError, match="dataset_id must be a name with a version"):
            data.to_minari(dataset_id)
    assert not list(tmp_path.iterdir())

    data.to_minari("greedy-v0")
    with pytest.raises(ValueError, match="dataset_id must be new"):
        changed.to_minari("greedy-v0")
    assert minari.load_dataset("greedy-v0").total_steps == len(data)


@torch.no_grad()
def test_a_recurrent_policy_scores_as_in_a_plain_loop():
    torch.manual_seed(0)
    cell, memories = torch.nn.GRUCell(9, 4).double(), torch.zeros(4200, 4).double()

    def choose(obs, mask, memory):
        memory = cell(torch.from_numpy(obs).double(), memory)
        return memory.masked_fill(~torch.from_numpy(mask), -np.inf).argmax(1), memory

    def policy(obs, mask, ids):
        actions, memories[ids] = choose(obs, mask, memories[ids])
        return actions

    # The last games take the rows of earlier ones.
    report = game2048.evaluate(policy, 4200, size=3, flatten=True, game_ids=True)
    env = game2048.Game2048(3, flatten=True)
    for game, seed in list(enumerate(game2048.game_seeds(0, 4200)))[4050::3]:
        (obs, _), memory = env.reset(seed=seed), torch.zeros(1, 4).double()
        while not env.done:
            actions, memory = choose(obs[None], env.action_masks()[None], memory)
            obs = env.step(actions.item())[0]
        assert env.score == report.scores[game]
