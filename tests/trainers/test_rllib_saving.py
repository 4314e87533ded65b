"""How the RLlib example stops and saves. A stand-in takes the place of Ray and the algorithm."""

# First: it has to come before Ray's own import to keep Ray on loopback.
import rllib_ppo  # isort: skip

import contextlib
import errno
import io
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest


def fail(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


class Algorithm:
    iterations = 0

    def build_algo(self):
        return self

    def train(self):
        self.iterations += 1
        self.meanwhile()
        return {"env_runners": {"num_env_steps_sampled_lifetime": self.iterations}}

    def save_to_path(self, path):
        (path / "learner").mkdir()
        (path / "learner" / "state").write_text(str(self.iterations))

    def meanwhile(self):
        pass

    def stop(self):
        pass


@pytest.fixture
def algorithm(monkeypatch):
    algorithm = Algorithm()
    monkeypatch.setattr(rllib_ppo, "connected_ray", contextlib.nullcontext)
    monkeypatch.setattr(rllib_ppo, "make_config", lambda _: algorithm)
    return algorithm


def train(folder):
    rllib_ppo.main(rllib_ppo.Args(iterations=3, checkpoint=folder))


def saved(folder):
    assert os.listdir(folder) == ["learner"]
    return (folder / "learner" / "state").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_and_saves(number, algorithm, tmp_path, request):
    earlier = signal.signal(number, fail)
    request.addfinalizer(lambda: signal.signal(number, earlier))
    algorithm.meanwhile = lambda: signal.raise_signal(number)
    with pytest.raises(SystemExit, match="interrupted"):
        train(tmp_path)
    assert saved(tmp_path) == "1"


@pytest.mark.usefixtures("algorithm")
def test_output_that_fails_costs_no_training(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", type("Full", (io.StringIO,), {"write": fail})())
    train(tmp_path)
    assert saved(tmp_path) == "3"


def test_a_second_run_is_kept_out_of_the_folder(algorithm, tmp_path):
    def start_another():
        with pytest.raises(SystemExit, match="Another run is using"):
            ThreadPoolExecutor(1).submit(train, tmp_path).result()

    algorithm.meanwhile = start_another
    train(tmp_path)
    assert saved(tmp_path) == "3"


def test_a_failed_save_leaves_a_complete_checkpoint(algorithm, tmp_path, monkeypatch):
    train(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(algorithm, "save_to_path", fail)
        with pytest.raises(SystemExit, match="earlier checkpoint is unchanged"):
            train(tmp_path)
    assert saved(tmp_path) == "3"

    monkeypatch.setattr("shutil.copyfile", fail)
    with pytest.raises(SystemExit, match="complete checkpoint is in") as failure:
        train(tmp_path)
    (kept,) = tmp_path.glob("partial-*")
    assert str(kept) in str(failure.value)
    assert saved(kept) == "9"
