"""The fuzz targets and the soak test, briefly, and what they have found."""

import json
import runpy

import numpy as np
import pytest
from helpers import (
    DATA,
    ROOT,
)
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import game2048
from game2048 import Match3, agents

FUZZ = runpy.run_path(str(ROOT / "fuzz" / "targets.py"))


@pytest.mark.parametrize("name", FUZZ["TARGETS"])
def test_seeded_input_is_refused_or_works(name):
    rng, tried, taken = np.random.default_rng(0), FUZZ["TRIED"], FUZZ["TAKEN"]
    tried.clear(), taken.clear()
    for _ in range(600):
        FUZZ["TARGETS"][name](FUZZ["Choices"](rng.bytes(200)))
    assert taken.keys() == tried.keys(), "a reader refused everything"
    assert 0.02 < taken.total() / tried.total() < 0.9


def agent_with(record, path):
    with safe_open(DATA / "agent-v1.safetensors", "numpy") as file:
        metadata = file.metadata()
    metadata["record"] = json.dumps(json.loads(metadata["record"]) | record)
    save_file(load_file(DATA / "agent-v1.safetensors"), path, metadata)
    return agents.NTuple.load(path)


@pytest.mark.parametrize("count", ["episodes", "moves", "seconds"])
def test_an_agents_counts_stay_far_from_overflow(count, tmp_path):
    with pytest.raises(ValueError, match="record of training is damaged"):
        agent_with({count: 2**64 - 1}, tmp_path / "agent")
    agent = agent_with({count: 2**62}, tmp_path / "agent")
    agent.train(episodes=2)
    agent.save(tmp_path / "agent")
    assert getattr(agents.NTuple.load(tmp_path / "agent"), count) == 2**62


def test_a_game_that_was_loaded_at_the_largest_score_can_be_loaded_again():
    saved = json.loads(Match3().to_json())
    saved["progress"]["score"] = 2**62
    env = Match3.from_json(json.dumps(saved))
    env.step(env.legal_actions()[0])
    assert Match3.from_json(env.to_json()).score == 2**62


def test_a_list_of_more_axes_than_numpy_iterates_over():
    nested = [[0, 1], [1, 0]]
    for _ in range(28 if np.__version__.startswith("1.") else 40):
        nested = [nested]
    assert game2048.legal_moves(nested).all()


def test_a_short_soak():
    assert runpy.run_path(str(ROOT / "benches" / "soak.py"))["soak"](2_000_000).steps >= 2_000_000
