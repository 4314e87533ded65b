"""Saving and loading `Trajectories`."""

import numpy as np
import pytest
import safetensors
import safetensors.numpy
from helpers import DATA, arrays, board_of
from numpy.testing import assert_equal

from game2048 import Trajectories, rollout
from game2048.agents import Greedy, NTuple, Random

SAMPLE = DATA / "trajectories-v1.safetensors"


def sample_trajectories():
    settings = {"size": 3, "reward": [0, 0, 0.5, 2], "max_episode_steps": 20, "seed": 7}
    dealt = rollout(Greedy(), 2, epsilon=0.2, action_values=True, **settings)
    board = board_of([32, 2], size=3)
    given = rollout(Greedy(), 1, start_boards=board, action_values=True, **settings)
    return Trajectories.concatenate([dealt, given])


def test_version_1_opens_whole():
    loaded, made = Trajectories.load(SAMPLE), sample_trajectories()
    assert_equal(arrays(loaded), arrays(made))
    for game in range(3):
        assert_equal(loaded.replay(game).boards, made.replay(game).boards)


@pytest.mark.parametrize("arguments", [{"action_values": True}, {"game": "match3"}], ids=str)
def test_a_file_gives_the_same_here_and_to_safetensors(arguments, tmp_path):
    data = rollout(Random(), 3, **arguments)
    data.save(path := tmp_path / "data.safetensors")
    assert_equal(arrays(loaded := Trajectories.load(path)), arrays(data))
    assert loaded.report().to_dict() == data.report().to_dict()
    tensors = safetensors.numpy.load_file(path)
    assert_equal({name: tensors.get(name) for name in arrays(data)}, arrays(data))


DAMAGE = {
    "format version 2.*upgrade": lambda t, m: (t, m | {"version": "2"}),
    "game must be": lambda t, m: (t, m | {"game": "chess"}),
    "arguments are damaged.*JSON": lambda t, m: (t, m | {"arguments": "["}),
    "arguments are damaged.*size": lambda t, m: (t, m | {"arguments": '{"size": 1}'}),
    "arguments is damaged": lambda t, m: (t, m | {"arguments": '{"size": 3}'}),
    "seeds is missing": lambda t, m: ({k: v for k, v in t.items() if k != "seeds"}, m),
    "'extra' does not belong": lambda t, m: (t | {"extra": np.zeros(1)}, m),
    "rewards must be F32": lambda t, m: (t | {"rewards": t["rewards"][1:]}, m),
    "offsets must rise": lambda t, m: (t | {"offsets": t["offsets"][::-1].copy()}, m),
    "actions holds a number": lambda t, m: (t | {"actions": t["actions"] + 4}, m),
    "rewards is damaged": lambda t, m: (t | {"rewards": t["rewards"] + 1}, m),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_file_is_refused_by_name(cause, tmp_path):
    with safetensors.safe_open(SAMPLE, "numpy") as file:
        tensors, texts = DAMAGE[cause](safetensors.numpy.load_file(SAMPLE), file.metadata())
    safetensors.numpy.save_file(tensors, path := tmp_path / "damaged", texts)
    with pytest.raises(ValueError, match=f"cannot load the trajectories .*damaged: .*{cause}"):
        Trajectories.load(path)


def test_other_files_are_refused(tmp_path):
    NTuple([(0,)]).save(tmp_path / "agent")
    (tmp_path / "short").write_bytes(SAMPLE.read_bytes()[:-1])
    (tmp_path / "text").write_text("exponents,actions")
    for name, cause in {"agent": "NTuple", "short": "truncated", "text": "not a safet"}.items():
        with pytest.raises(ValueError, match=cause):
            Trajectories.load(tmp_path / name)


def test_arrays_that_no_longer_fit_do_not_replace_a_file(tmp_path):
    (data := rollout(Greedy(), 2)).save(path := tmp_path / "data")
    data.actions = data.actions[1:]
    with pytest.raises(ValueError, match="its tensor"):
        data.save(path)
    assert len(Trajectories.load(path)) == len(data) + 1
