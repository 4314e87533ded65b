"""The code of docs/jax.md and examples/jax_ppo.py runs, and does what they say."""

import pickle
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import jax
import jax_ppo
import numpy as np
import pytest
from helpers import DATA, ROOT, python_blocks
from run_folder import reserved

from game2048.jax import Game2048


@pytest.fixture(scope="module")
def page():
    namespace = {"__name__": "__main__"}
    for example in python_blocks((ROOT / "docs" / "jax.md").read_text(encoding="utf-8")):
        exec(compile(example, "jax.md", "exec"), namespace)
    return namespace


def scores_of(policy, games):
    env, key = Game2048(autoreset_mode="disabled"), jax.random.key(0)
    state = env.init(jax.random.split(key, games))
    # Unlike the other tests, a search runs for longer than it compiles.
    policy = jax.jit(policy, compiler_options={"xla_backend_optimization_level": 3})
    while not state.terminated.all():
        key, move_key = jax.random.split(key)
        state = env.step(state, policy(move_key, state))
        assert not state.illegal.any()
    return np.asarray(state.score)


def test_search_beats_greedy_play_with_the_same_value_function(page):
    assert scores_of(page["search"], 16).mean() > 1.5 * scores_of(page["greedy"], 256).mean()


def ppo(folder, **arguments):
    small = {"games": 128, "width": 32, "steps": 400_000, "eval_games": 100, "learning_rate": 0.01}
    jax_ppo.main(jax_ppo.Args(run=folder, **small | arguments))
    return pickle.loads((folder / "checkpoint.pickle").read_bytes())["arrays"]


def test_ppo_learns_and_resumes_exactly_after_a_signal(tmp_path, capsys, monkeypatch):
    # The folder is no part of the compiled function, so one compilation serves all three runs.
    learn, calls, known = jax_ppo.learn, [], {}

    def learn_until_stopped(learner, remaining, args):
        calls.append(remaining)
        if len(calls) == 3:
            signal.raise_signal(signal.SIGTERM)
        return learn(learner, remaining, known.setdefault("args", args))

    monkeypatch.setattr(jax_ppo, "learn", learn_until_stopped)
    with pytest.raises(SystemExit, match="Go on with --resume"):
        ppo(tmp_path / "stopped")
    resumed, whole = ppo(tmp_path / "stopped", resume=True), ppo(tmp_path / "whole")
    assert all(map(np.array_equal, resumed, whole))
    score = re.search(r"fresh games: ([\d,]+)", capsys.readouterr().out)[1]
    assert int(score.replace(",", "")) > 2000  # random play scores 1,100

    with pytest.raises(SystemExit, match="exists: go on with --resume"):
        ppo(tmp_path / "whole")
    with pytest.raises(SystemExit, match="trained with --seed 0"):
        ppo(tmp_path / "whole", resume=True, seed=1)
    with pytest.raises(SystemExit, match="no checkpoint"):
        ppo(tmp_path / "new", resume=True)
    with reserved(tmp_path / "new"), pytest.raises(SystemExit, match="Another run"):
        ThreadPoolExecutor(1).submit(ppo, tmp_path / "new").result()


def test_ppo_resumes_a_version_1_checkpoint(tmp_path, capsys):
    shutil.copy(sample := DATA / "jax-ppo-checkpoint-v1.pickle", tmp_path / "checkpoint.pickle")
    tiny = {"games": 4, "horizon": 2, "width": 4, "eval_games": 2}
    released = pickle.loads(sample.read_bytes())["arrays"]
    np.testing.assert_equal(ppo(tmp_path, resume=True, steps=64, **tiny), released)
    assert not np.array_equal(ppo(tmp_path, resume=True, steps=96, **tiny)[0], released[0])
    assert "Trained for 96 steps" in capsys.readouterr().out
