"""A batch under Gymnasium's vector wrappers, used as docs/batches.md advises."""

import re
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import vector as wrappers
from helpers import ROOT, play_batch, python_blocks
from numpy.testing import assert_allclose, assert_equal

from game2048 import VecGame2048

PAGE = (ROOT / "docs" / "batches.md").read_text(encoding="utf-8")


def run_example(heading, make_batch=VecGame2048):
    [code] = python_blocks(re.search(rf"^## {heading}\n(.*?)^## ", PAGE, re.M | re.S)[1])
    namespace = {"np": np, "game2048": SimpleNamespace(VecGame2048=make_batch)}
    exec(compile(code, heading, "exec"), namespace)
    return namespace


def test_episode_statistics_wrapper():
    envs = wrappers.RecordEpisodeStatistics(VecGame2048(8, 3))
    envs.reset(seed=0)
    infos = [step[4] for step in play_batch(envs, 200) if "episode" in step[4]]
    assert len(infos) > 10
    for info in infos:
        assert_equal(info["episode"]["r"][info["_episode"]], info["score"][info["_episode"]])


def test_an_observation_wrapper():
    envs = wrappers.FlattenObservation(VecGame2048(8))
    flat = VecGame2048(8, flatten=True)
    assert_equal(envs.reset(seed=0), flat.reset(seed=0))
    assert_equal(play_batch(envs, 200), play_batch(flat, 200))


@pytest.mark.parametrize(
    ("wrap", "transform"),
    [
        (lambda envs: envs, lambda obs: obs),
        (wrappers.FlattenObservation, lambda obs: obs.reshape(-1, 16)),
        (lambda envs: wrappers.RescaleObservation(envs, 0, 1), lambda obs: obs / 17),
        (lambda envs: wrappers.TransformObservation(envs, np.sqrt), np.sqrt),
    ],
    ids=["alone", "flatten", "rescale", "transform"],
)
def test_the_loop_with_partial_resets_runs_under_wrappers(wrap, transform):
    def wrapped(*args, **kwargs):
        envs = wrap(VecGame2048(*args, dtype="float32", **kwargs))
        return wrappers.RecordEpisodeStatistics(envs, buffer_length=1000)

    plain, ran = run_example("Partial resets"), run_example("Partial resets", wrapped)
    assert len(plain["scores"]) > 100
    assert list(ran["envs"].return_queue) == ran["scores"] == plain["scores"]
    assert_allclose(ran["obs"], transform(plain["obs"].astype(np.float32)), rtol=1e-6)


def test_the_example_of_wrappers_keeps_the_tiles_and_the_returns():
    ran = run_example("Gymnasium's wrappers")
    assert ran["envs"].episode_count > 64
    assert_allclose(ran["obs"] * 17, np.log2(ran["envs"].unwrapped.boards.clip(1)), rtol=1e-6)


def test_normalized_observations():
    envs = wrappers.NormalizeObservation(VecGame2048(64))
    envs.reset(seed=0)
    observations = np.array([step[0] for step in play_batch(envs, 600)][300:])
    assert abs(observations.mean()) < 0.1
    assert abs(observations.std() - 1) < 0.1


@pytest.mark.parametrize(
    ("wrapper", "mode"),
    [
        (wrappers.FlattenObservation, "same_step"),
        (wrappers.NormalizeObservation, "same_step"),
        (wrappers.NormalizeObservation, "disabled"),
    ],
)
def test_the_modes_that_wrappers_refuse(wrapper, mode):
    with pytest.raises((AssertionError, ValueError)):
        wrapper(VecGame2048(2, autoreset_mode=mode))


def test_statistics_under_same_step_are_right_from_gymnasium_1_4():
    envs = wrappers.RecordEpisodeStatistics(VecGame2048(8, 3, autoreset_mode="same_step"), 1000)
    envs.reset(seed=0)
    scores = [
        score
        for _, _, terminated, truncated, info in play_batch(envs, 200)
        for score in info["final_info"]["score"][terminated | truncated]
    ]
    version = tuple(map(int, gymnasium.__version__.split(".")[:2]))
    assert (list(envs.return_queue) == scores) == (version >= (1, 4))


def test_a_call_that_only_looks_keeps_an_attribute_set_meanwhile():
    envs = VecGame2048(2)
    envs.set_attr("meddle", lambda: envs.set_attr("level", 3))
    envs.call("meddle")
    assert envs.get_attr("level") == (3, 3)
