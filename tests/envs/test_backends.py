"""Each SIMD back end of this CPU, which `GAME2048_SIMD` forces in a process of its own."""

import itertools
import pickle
import platform
from pathlib import Path

import pytest
from helpers import run_python
from numpy.testing import assert_equal

import game2048

# A CPU that has one of these also has those after it.
ALL = ["avx512", "avx2", "portable"]
AVAILABLE = ALL[ALL.index(game2048.simd_backend()) :]


def run_on(backend, code, *arguments):
    check = f"import game2048; assert game2048.simd_backend() == {backend!r}; "
    result = run_python("-c", check + code, *arguments, GAME2048_SIMD=backend)
    assert (result.returncode, result.stderr) == (0, "")


def new_batches():
    batches = [game2048.VecGame2048(150), game2048.VecMatch3(70, gravity=True)]
    for envs in batches:
        envs.reset(seed=3)
    return batches


def play_on(batches):
    return [envs.step(envs.sample_actions()) for envs in batches for _ in range(100)]


def resume(path):
    batches, _ = pickle.loads(Path(path).read_bytes())
    steps = play_on(batches)
    Path(path).write_bytes(pickle.dumps((batches, steps)))


@pytest.mark.parametrize("backend", AVAILABLE)
def test_golden_games(backend):
    run_on(backend, "from envs import test_seeds; test_seeds.test_golden_games()")


@pytest.mark.parametrize("backend", AVAILABLE)
def test_games_with_their_own_settings_and_chosen_tiles(backend):
    run_on(backend, "from envs import test_tasks; test_tasks.check_this_back_end()")


def test_a_saved_batch_goes_on_under_each_other_back_end(tmp_path):
    path, batches = tmp_path / "batches.pickle", new_batches()
    path.write_bytes(pickle.dumps((batches, None)))
    order = [*AVAILABLE, AVAILABLE[0], *reversed(AVAILABLE)]
    assert set(itertools.permutations(AVAILABLE, 2)) <= set(itertools.pairwise(order))
    for backend in order:
        run_on(backend, "import sys, envs.test_backends as it; it.resume(sys.argv[1])", path)
        assert_equal(pickle.loads(path.read_bytes())[1], play_on(batches))


def test_the_widest_back_end_of_this_cpu_is_chosen(monkeypatch):
    info = Path("/proc/cpuinfo")
    if not info.exists():
        pytest.skip("only Linux lists the CPU's features")
    # An emulated Arm shows the features of its host.
    flags = set(info.read_text().split()) if platform.machine() in ("x86_64", "AMD64") else set()
    has_avx2 = {"avx2", "bmi2", "fma"} <= flags
    has_avx512 = has_avx2 and {"avx512f", "avx512bw", "avx512dq", "avx512vl"} <= flags
    monkeypatch.delenv("GAME2048_SIMD", raising=False)
    result = run_python("-c", "import game2048; print(game2048.simd_backend())")
    assert result.stdout.strip() == ("avx512" if has_avx512 else "avx2" if has_avx2 else "portable")


def test_an_unknown_back_end_is_refused():
    result = run_python("-c", "import game2048", GAME2048_SIMD="mmx")
    assert "ValueError: GAME2048_SIMD must be" in result.stderr
