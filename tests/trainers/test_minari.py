import itertools
import os
import signal

import minari
import pytest
from numpy.testing import assert_equal
from recipes import run_recipe

import game2048
from game2048._adapters import minari as adapter
from game2048.agents import Random


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    return tmp_path


def test_collect_load_and_recover():
    dataset = run_recipe("Minari")["dataset"]
    env = dataset.recover_environment()
    assert type(env.unwrapped) is game2048.Game2048
    assert dataset.total_episodes == 10
    metadata = dataset.storage.get_episode_metadata(range(10))
    for episode, about in zip(dataset, metadata, strict=True):
        assert episode.rewards.sum() == episode.infos["score"][-1] > 0
        assert not episode.infos["illegal"].any()
        assert_equal(episode.infos["action_mask"], game2048.legal_moves(episode.observations))
        assert episode.terminations.tolist() == [False] * (len(episode) - 1) + [True]
        replayed = [env.reset(seed=about["seed"])[0]] + [env.step(a)[0] for a in episode.actions]
        assert_equal(replayed, episode.observations)


@pytest.mark.parametrize("data_format", ["arrow", "parquet"])
@pytest.mark.parametrize(
    "arguments",
    [{}, {"obs": "onehot", "mask_in_obs": True, "rules": "combo"}, {"game": "match3"}],
    ids=["default", "dict", "match3"],
)
def test_every_format_holds_the_same_episodes(data_format, arguments):
    data = game2048.rollout(Random(), 3, **arguments)
    expected = data.to_minari("hdf5-v0")
    dataset = data.to_minari("other-v0", data_format=data_format)
    assert (dataset.total_episodes, dataset.total_steps) == (3, len(data))
    assert_equal(list(map(vars, dataset)), list(map(vars, expected)))


def while_storing(monkeypatch, event):
    """Calls `event` once, when a first game has been stored."""
    episode, counter = adapter.episode, itertools.count()

    def episode_after_event(*arguments):
        if next(counter) == 1:
            event()
        return episode(*arguments)

    monkeypatch.setattr(adapter, "episode", episode_after_event)


def test_of_two_calls_on_one_id_the_first_to_finish_keeps_it(folder, monkeypatch):
    slow, fast = game2048.rollout(Random(), 3), game2048.rollout(Random(), 2, seed=1)
    while_storing(monkeypatch, lambda: fast.to_minari("ours/random-v0"))
    with pytest.raises(ValueError, match="dataset_id must be new"):
        slow.to_minari("ours/random-v0")
    assert minari.list_local_datasets()["ours/random-v0"]["total_steps"] == len(fast)
    assert sum(map(len, minari.load_dataset("ours/random-v0"))) == len(fast)
    assert sorted(os.listdir(folder / "ours")) == ["namespace_metadata.json", "random-v0"]


def test_minari_sees_no_dataset_until_it_is_whole(monkeypatch):
    seen = []
    while_storing(monkeypatch, lambda: seen.append(minari.list_local_datasets()))
    game2048.rollout(Random(), 3).to_minari("random-v0")
    assert (seen, list(minari.list_local_datasets())) == ([{}], ["random-v0"])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing_and_the_id_stays_free(number, folder, monkeypatch):
    data = game2048.rollout(Random(), 3)
    while_storing(monkeypatch, lambda: signal.raise_signal(number))
    with pytest.raises(KeyboardInterrupt):
        data.to_minari("random-v0")
    assert os.listdir(folder) == []
    assert data.to_minari("random-v0").total_episodes == 3
