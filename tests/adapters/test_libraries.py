"""What holds for training libraries without any of them installed. See also trainers/."""

import functools
import multiprocessing
import warnings

import pytest
from gymnasium.vector import AsyncVectorEnv
from helpers import ROOT, play_batch, run_python
from numpy.testing import assert_equal

from game2048 import Game2048, VecGame2048, game_seeds

LIBRARIES = ["torch", "stable_baselines3", "sb3_contrib", "tianshou", "torchrl", "ray", "minari"]
LIBRARIES += ["jax", "matplotlib", "PIL", "anywidget", "prompt_toolkit", "trl", "openenv"]
WITHOUT_THEM = f"import sys; sys.modules.update(dict.fromkeys({LIBRARIES})); "


def test_the_import_loads_no_optional_library():
    code = f"import sys, game2048; print(sorted(sys.modules.keys() & {LIBRARIES}))"
    assert run_python("-c", code).stdout.strip() == "[]"


@pytest.mark.parametrize("extra", ["jax", "openenv", "sb3", "tianshou"])
@pytest.mark.parametrize("use", ["import game2048.", "import game2048; game2048."])
def test_a_missing_extra_is_named(use, extra):
    assert f"pip install '.[{extra}]'" in run_python("-c", WITHOUT_THEM + use + extra).stderr


@pytest.mark.parametrize("example", ["ppo", "afterstate_value", "rllib_ppo", "jax_ppo", "llm_grpo"])
def test_an_example_says_what_to_install(example):
    path = ROOT / "examples" / f"{example}.py"
    errors = run_python("-c", WITHOUT_THEM + f"import runpy; runpy.run_path({str(path)!r})").stderr
    assert "pip install" in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_single_games_under_async_vector_env(method):
    native = VecGame2048(2, 3, mask_in_obs=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # other tests leave threads behind
        envs = AsyncVectorEnv(
            [functools.partial(Game2048, 3, mask_in_obs=True)] * 2, context=method
        )
    try:
        assert_equal(envs.reset(seed=game_seeds(0, 2)), native.reset(seed=0))
        assert_equal(play_batch(envs, 200), play_batch(native, 200))
        assert_equal(envs.call("action_masks"), native.call("action_masks"))
    finally:
        envs.close()
