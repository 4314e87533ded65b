"""The fuzz targets, briefly, and what they have found."""

import json
import runpy

import numpy as np
import pytest
from helpers import DATA, ROOT
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import game2048
from game2048 import agents

FUZZ = runpy.run_path(str(ROOT / "fuzz" / "targets.py"))


@pytest.mark.parametrize("name", FUZZ["TARGETS"])
def test_seeded_input_is_refused_or_works(name):
    rng = np.random.default_rng(0)
    for _ in range(600):
        FUZZ["TARGETS"][name](FUZZ["Choices"](rng.bytes(200)))


@pytest.mark.parametrize("count", ["episodes", "moves"])
def test_an_agents_counts_may_not_be_about_to_overflow(count, tmp_path):
    with safe_open(DATA / "agent-v1.safetensors", "numpy") as file:
        metadata = file.metadata()
    metadata["record"] = json.dumps(json.loads(metadata["record"]) | {count: 2**64 - 1})
    save_file(load_file(DATA / "agent-v1.safetensors"), tmp_path / "agent", metadata)
    with pytest.raises(ValueError, match="record of training is damaged"):
        agents.NTuple.load(tmp_path / "agent")


def test_a_list_of_more_axes_than_numpy_iterates_over():
    nested = [[0, 1], [1, 0]]
    for _ in range(28 if np.__version__.startswith("1.") else 40):
        nested = [nested]
    assert game2048.legal_moves(nested).all()
