"""The PyTorch examples: what they collect, their targets, and their checkpoints."""

import errno
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import afterstate_value
import numpy as np
import plot_scores
import ppo
import pytest
import run_folder
import self_play
import torch
from helpers import DATA, ONE_MOVE_LEFT, ROOT, board_of
from numpy.testing import assert_allclose, assert_equal
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import game2048

TINY = {"width": 4, "games": 4, "horizon": 8, "minibatch": 16, "eval_games": 5}


def mean_score(output):
    return int(re.search(r"Mean score +([\d,]+)", output)[1].replace(",", ""))


def logged_steps(run):
    return [event.step for event in EventAccumulator(str(run)).Reload().Scalars("loss/value")]


def ppo_rollout(args, start_board=None):
    torch.manual_seed(0)
    agent = ppo.Agent(16)
    envs = ppo.make_envs(args.games, max_episode_steps=args.max_episode_steps)
    envs.set_start_boards(start_board, 0.5)
    obs, _ = envs.reset(seed=0)
    return agent, *ppo.collect(agent, envs, obs, args)


def test_ppo_collects_real_moves_and_bootstraps_only_at_truncation():
    agent, rollout, _, scores, _ = ppo_rollout(
        ppo.Args(games=16, horizon=300, max_episode_steps=110)
    )
    boards, ended = game2048.decode(rollout.boards, "onehot"), rollout.ended.numpy()
    assert rollout.masks.gather(2, rollout.actions).all()
    slid, points = game2048.slide(boards, rollout.actions[..., 0])
    assert_equal(rollout.rewards.numpy(), points)
    assert ((slid[:-1] != boards[1:]).sum((2, 3))[~ended[:-1]] == 1).all()

    # Played again on a twin, whose final observations say what each end is worth.
    twin = ppo.make_envs(16, max_episode_steps=110)
    twin.reset(seed=0)
    returns, finished, kinds = np.zeros(16), [], np.zeros(2)
    for t, actions in enumerate(rollout.actions[..., 0]):
        _, _, terminated, truncated, info = twin.step(actions)
        values = agent(*ppo.to_tensors(info["final_obs"], "cpu"))[1].detach().numpy()
        assert_allclose(rollout.final_values[t], values * (truncated & ~terminated), atol=1e-5)
        returns += points[t]
        finished += returns[ended[t]].tolist()
        returns[ended[t]] = 0
        kinds += terminated.sum(), truncated.sum()
    assert scores == finished
    assert kinds.min() > 5


def test_ppo_advantages_stop_at_an_episodes_end():
    args = ppo.Args(gamma=0.5, gae_lambda=0.5)
    columns = {"values": [1, 2, 4, 8], "rewards": [0, 0, 0, 0], "final_values": [0, 6, 0, 0]}
    columns = {name: torch.tensor(each).float() for name, each in columns.items()}
    rollout = ppo.Rollout(*[None] * 4, ended=torch.tensor([False, True, True, False]), **columns)
    # A plain step, a truncation, a termination, and the rollout's last step.
    expected = [(0.5 * 2 - 1) + 0.25 * 1, 0.5 * 6 - 2, 0 - 4, 0.5 * 20 - 8]
    assert ppo.estimate_advantages(rollout, torch.tensor(20.0), args).tolist() == expected


def test_ppo_is_finite_under_an_all_false_mask():
    log_probs, _ = ppo.Agent(16)(torch.zeros(1, 18, 4, 4), torch.zeros(1, 4, dtype=bool))
    assert log_probs.isfinite().all()


def test_ppo_keeps_start_boards_out_of_its_scores():
    _, rollout, _, scores, _ = ppo_rollout(ppo.Args(games=16, horizon=300), ONE_MOVE_LEFT)
    assert rollout.ended.sum() > len(scores) + 10 > 20
    assert min(scores) > 0


def test_ppo_learns(tmp_path, capsys):
    np.save(tmp_path / "boards.npy", [board_of([64, 32])])
    settings = {"width": 64, "games": 128, "horizon": 16, "minibatch": 256, "eval_games": 200}
    ppo.main(
        ppo.Args(run=tmp_path, steps=300_000, start_boards=tmp_path / "boards.npy", **settings)
    )
    assert mean_score(capsys.readouterr().out) > 2000  # random play scores 1,095
    plot_scores.main([tmp_path], tmp_path / "scores.png")
    assert (tmp_path / "scores.png").read_bytes().startswith(b"\x89PNG")


def interrupt_at_update(monkeypatch, count):
    update, calls = ppo.update, iter(range(1, 1000))

    def interrupting(*arguments):
        if next(calls) == count:
            signal.raise_signal(signal.SIGINT)
        return update(*arguments)

    monkeypatch.setattr(ppo, "update", interrupting)


def weights(run):
    saved = torch.load(run / "checkpoint.pt", weights_only=False)
    return {name: tensor.numpy() for name, tensor in saved["agent"].items()}


def test_ppo_resumes_exactly(tmp_path, monkeypatch):
    ppo.main(ppo.Args(run=tmp_path / "whole", steps=320, **TINY))
    interrupt_at_update(monkeypatch, 4)
    with pytest.raises(SystemExit, match="--resume"):
        ppo.main(ppo.Args(run=tmp_path / "parts", steps=320, **TINY))
    assert logged_steps(tmp_path / "parts") == [32, 64, 96, 128]
    ppo.main(ppo.Args(run=tmp_path / "parts", steps=320, resume=True, **TINY))
    assert_equal(weights(tmp_path / "parts"), weights(tmp_path / "whole"))
    assert logged_steps(tmp_path / "parts") == logged_steps(tmp_path / "whole")


def test_ppo_resumes_a_version_1_checkpoint_and_refuses_misuse(tmp_path):
    checkpoint = tmp_path / "checkpoint.pt"
    with pytest.raises(SystemExit, match="no checkpoint"):
        ppo.main(ppo.Args(run=tmp_path, resume=True))
    shutil.copy(DATA / "ppo-checkpoint-v1.pt", checkpoint)
    with pytest.raises(SystemExit, match="exists"):
        ppo.main(ppo.Args(run=tmp_path, **TINY))
    with pytest.raises(SystemExit, match="--games 4 --horizon 8"):
        ppo.main(ppo.Args(run=tmp_path, resume=True))
    assert checkpoint.read_bytes() == (DATA / "ppo-checkpoint-v1.pt").read_bytes()

    ppo.main(ppo.Args(run=tmp_path, resume=True, steps=128, **TINY))
    assert logged_steps(tmp_path) == [96, 128]
    checkpoint.write_bytes(checkpoint.read_bytes()[:1000])
    with pytest.raises(SystemExit, match="damaged"):
        ppo.main(ppo.Args(run=tmp_path, resume=True, **TINY))


def test_ppo_uses_start_boards_from_the_first_episode_and_only_while_given(tmp_path):
    def saved_envs():
        return torch.load(tmp_path / "checkpoint.pt", weights_only=False)["envs"]

    np.save(boards := tmp_path / "boards.npy", [board_of([64, 32])])
    ppo.main(ppo.Args(run=tmp_path, steps=1, start_boards=boards, start_probability=1, **TINY))
    assert saved_envs().from_start_board.all()
    ppo.main(ppo.Args(run=tmp_path, steps=64, resume=True, **TINY))
    assert saved_envs().reset()[1]["max_tile"].max() <= 4


def fail(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


class Full(io.StringIO):
    write = flush = fail


def before_each_round(example, monkeypatch, action):
    collect = example.collect
    monkeypatch.setattr(example, "collect", lambda *all: (action(), collect(*all))[1])


def saved_files(run):
    return [path.name for path in run.iterdir() if not path.name.startswith("events")]


EXAMPLES = pytest.mark.parametrize(
    ("example", "name"),
    [(ppo, "checkpoint.pt"), (afterstate_value, "weights.pt")],
    ids=["ppo", "afterstate"],
)


@EXAMPLES
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_and_saves(example, name, number, tmp_path, monkeypatch, request):
    earlier = signal.signal(number, fail)
    request.addfinalizer(lambda: signal.signal(number, earlier))
    before_each_round(example, monkeypatch, lambda: signal.raise_signal(number))
    with pytest.raises(SystemExit, match="Stopped after 32 steps, and saved"):
        example.main(example.Args(run=tmp_path, **TINY))
    assert torch.load(tmp_path / name, weights_only=False)["version"] == 1
    assert saved_files(tmp_path) == [name]
    assert signal.getsignal(number) is fail


@EXAMPLES
@pytest.mark.parametrize("stderr", [Full, lambda: None], ids=["full", "closed"])
def test_reports_that_fail_cost_no_training(example, name, stderr, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stderr", stderr())
    monkeypatch.setattr(example.SummaryWriter, "add_scalar", fail)
    example.main(example.Args(run=tmp_path, steps=96, **TINY))
    assert "Trained for 96 steps" in capsys.readouterr().out
    assert saved_files(tmp_path) == [name]


@EXAMPLES
def test_a_second_run_is_kept_out_of_the_folder(example, name, tmp_path, monkeypatch):
    def start_another():
        with pytest.raises(SystemExit, match="Another run is using"):
            ThreadPoolExecutor(1).submit(example.main, args).result()

    args = example.Args(run=tmp_path, steps=64, **TINY)
    before_each_round(example, monkeypatch, start_another)
    example.main(args)
    assert saved_files(tmp_path) == [name]


@EXAMPLES
def test_a_last_save_that_cannot_be_renamed_is_kept(example, name, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "replace", fail)
    with pytest.raises(SystemExit, match="newest complete save is in") as failure:
        example.main(example.Args(run=tmp_path, steps=32, **TINY))
    (kept,) = tmp_path.glob(f".{name}.*.partial")
    assert str(kept) in str(failure.value)
    assert torch.load(kept, weights_only=False)["version"] == 1


@EXAMPLES
def test_without_locks_a_run_keeps_off_another_runs_file(example, name, tmp_path, monkeypatch):
    monkeypatch.setattr("fcntl.flock", fail)
    before_each_round(example, monkeypatch, lambda: (tmp_path / name).write_text("another run's"))
    with pytest.raises(SystemExit, match="Another run has saved there") as failure:
        example.main(example.Args(run=tmp_path, steps=32, **TINY))
    (beside,) = set(saved_files(tmp_path)) - {name}
    assert beside in str(failure.value)
    assert torch.load(tmp_path / beside, weights_only=False)["version"] == 1
    assert (tmp_path / name).read_text() == "another run's"


def test_ppo_outlasts_failed_checkpoints_and_keeps_the_mode(tmp_path, monkeypatch, capsys):
    ppo.main(ppo.Args(run=tmp_path, steps=32, **TINY))
    (checkpoint := tmp_path / "checkpoint.pt").chmod(0o600)
    fsync, outcomes = os.fsync, iter([fail, fail])
    monkeypatch.setattr(os, "fsync", lambda file: next(outcomes, fsync)(file))
    monkeypatch.setattr(run_folder, "CHECKPOINT_SECONDS", 0)
    ppo.main(ppo.Args(run=tmp_path, steps=128, resume=True, **TINY))
    assert capsys.readouterr().err.count(f"Warning: Could not save {checkpoint}: No space") == 2
    assert torch.load(checkpoint, weights_only=False)["progress"][0] == 128
    assert checkpoint.stat().st_mode & 0o777 == 0o600


def test_ppo_as_a_command_saves_on_ctrl_c(tmp_path):
    command = [sys.executable, ROOT / "examples/ppo.py", "--run", tmp_path, "--width", "8"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 120
            while not list(tmp_path.glob("events*")) and time.monotonic() < deadline:
                time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert "Go on with --resume" in errors
    assert "Traceback" not in errors
    assert weights(tmp_path)


@pytest.mark.parametrize("example", [ppo, afterstate_value])
@pytest.mark.parametrize("bad", [{"minutes": 0}, {"steps": -1}, {"gamma": 2}, {"device": "abacus"}])
def test_bad_arguments_are_refused_before_anything_is_written(example, bad, tmp_path):
    with pytest.raises(SystemExit, match=f"--{next(iter(bad))}"):
        example.main(example.Args(run=tmp_path, **bad))
    assert not list(tmp_path.iterdir())


def test_afterstate_targets_stop_at_an_episodes_end():
    args = afterstate_value.Args(games=8, horizon=400, gamma=0.5, td_lambda=1)
    envs = game2048.VecGame2048(8, autoreset_mode="same_step", illegal="raise")
    boards, _ = envs.reset(seed=0)
    torch.manual_seed(0)
    afters, targets, _, scores = afterstate_value.collect(
        afterstate_value.Network(16), envs, boards, args
    )
    assert (afters.dtype, afters.shape) == (np.uint8, (3200, 4, 4))

    sums = (1 << afters.astype(int) & ~1).sum((1, 2)).reshape(400, 8)
    last_moves = np.argwhere(sums[1:] < sums[:-1])
    assert len(scores) >= len(last_moves) > 8
    for t, game in last_moves[last_moves[:, 0] >= 2]:
        assert_allclose(targets.reshape(400, 8)[t - 2 : t + 1, game], [0.75, 0.5, 0])


def test_afterstate_value_learns(tmp_path, capsys):
    afterstate_value.main(
        afterstate_value.Args(
            run=tmp_path, steps=200_000, width=64, eval_games=200, search_games=40
        )
    )
    means = re.findall(r"Mean score +([\d,]+)", capsys.readouterr().out)
    plain, searching = (int(mean.replace(",", "")) for mean in means)
    assert searching > plain > 3000  # random play scores 1,095
    assert logged_steps(tmp_path)[-1] >= 200_000
    for path, width in ((tmp_path / "weights.pt", 64), (DATA / "afterstate-weights-v1.pt", 4)):
        saved = torch.load(path)
        assert (saved["version"], saved["width"]) == (1, width)
        afterstate_value.Network(width).load_state_dict(saved["network"])


def test_self_play_learns_and_prints_its_exact_regret(tmp_path, capsys):
    args = self_play.Args(run=tmp_path, size=2, steps=60_000, games=128, width=32, eval_games=2000)
    self_play.main(args)
    output = capsys.readouterr().out
    assert mean_score(output) > 60  # random play scores 20, and perfect play 67
    regrets = [float(each) for each in re.findall(r"loses ([\d.]+) a move", output)]
    assert len(regrets) == 2
    assert max(regrets) < 0.3
    self_play.Network(2, 32).load_state_dict(torch.load(tmp_path / "weights.pt")["network"])


def test_self_plays_network_turns_with_the_board():
    images, actions = game2048.symmetries([[1, 0, 0], [0, 3, 0], [0, 2, 7]])
    logits, values = (each.detach().numpy() for each in self_play.Network(3, 8)(images))
    assert_allclose(np.take_along_axis(logits, actions, 1), logits[[0] * 8], rtol=1e-5)
    assert_allclose(values, values[0], rtol=1e-5)
