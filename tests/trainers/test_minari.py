from numpy.testing import assert_equal
from recipes import run_recipe

import game2048


def test_collect_load_and_recover(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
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
