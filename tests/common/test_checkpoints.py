"""Replacing a file, checkpoints that fail, and two writers on one path."""

import errno
import os
import pickle
import re
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import WINDOWS

from game2048 import Replay, agents
from game2048._common.checkpoints import sole_writer
from game2048._common.files import replacing
from game2048._common.progress import ProgressBar
from game2048.agents import NTuple


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent"


@pytest.fixture
def agent():
    return new_agent()


def new_agent():
    return NTuple([(0, 1, 3)], size=(2, 3))


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def in_another_thread(function, **arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, **arguments).result()


@pytest.mark.skipif(WINDOWS, reason="its files have no modes")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444], ids=oct)
def test_a_replaced_file_keeps_its_mode_from_the_first_byte(mode, path):
    path.write_text("old")
    path.chmod(mode)
    with replacing(path) as file:
        assert stat.S_IMODE(os.stat(file.name).st_mode) == mode
        file.write(b"new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


def test_a_new_file_has_the_usual_mode(agent, path):
    (usual := path.with_name("usual")).touch()
    agent.save(path)
    assert path.stat().st_mode == usual.stat().st_mode


def test_the_file_is_synced_before_the_renaming_and_the_folder_after(agent, path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, path.exists())))
    agent.save(path)
    folder = [] if WINDOWS else [(path.parent.stat().st_ino, True)]
    assert synced == [(path.stat().st_ino, False), *folder]


def test_a_failed_write_names_the_path_and_leaves_the_old_file(agent, path, monkeypatch):
    agent.save(path)
    old = path.read_bytes()
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(OSError, match="No space") as failure:
        agent.save(path)
    assert failure.value.filename == str(path)
    with pytest.raises(OSError, match=r"Could not save .*agent: No space.*the previous save"):
        agent.train(episodes=5, checkpoint=path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [old]
    assert agent.episodes == 5


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_training_outlasts_failed_checkpoints(step, agent, path, monkeypatch, capsys):
    real, outcomes = getattr(os, step), iter([failing(errno.EACCES)] * 2)

    def interrupt_once_saved(*_):
        if path.exists():
            monkeypatch.undo()
            raise KeyboardInterrupt

    monkeypatch.setattr(os, step, lambda *arguments: next(outcomes, real)(*arguments))
    monkeypatch.setattr(ProgressBar, "update", interrupt_once_saved)
    with pytest.raises(KeyboardInterrupt):
        agent.train(120, checkpoint=path, checkpoint_seconds=1e-3)
    assert capsys.readouterr().err.count(f"Warning: Could not save {path}: Permission") == 2
    assert NTuple.load(path).episodes == agent.episodes
    assert list(path.parent.iterdir()) == [path]


def test_a_complete_save_that_cannot_be_renamed_is_kept_and_named(agent, path, monkeypatch, capsys):
    monkeypatch.setattr(os, "replace", failing(errno.EACCES))
    with pytest.raises(PermissionError, match="newest complete save") as failure:
        agent.train(0.5, checkpoint=path, checkpoint_seconds=1e-3)
    assert "will try again" in capsys.readouterr().err
    (kept,) = path.parent.iterdir()
    assert str(kept) in str(failure.value)
    assert NTuple.load(kept).episodes == agent.episodes

    with pytest.raises(PermissionError) as failure:
        agent.save(path)
    assert NTuple.load(re.search(r"kept as (.*\.partial)", str(failure.value))[1]).moves > 0


def test_training_is_saved_when_a_signal_handler_exits(agent, path, monkeypatch):
    def leave(*_):
        if agent.episodes:
            monkeypatch.undo()
            raise SystemExit

    monkeypatch.setattr(ProgressBar, "update", leave)
    with pytest.raises(SystemExit):
        agent.train(120, checkpoint=path)
    assert NTuple.load(path).episodes == agent.episodes > 0


def test_a_second_writer_is_refused_by_any_name_until_the_first_ends(agent, path):
    # On Windows a link takes a privilege, and another letter case is another name.
    link = path.with_name("AGENT" if WINDOWS else "link")
    if not WINDOWS:
        link.symlink_to(path)
    with sole_writer(path):
        agent.train(episodes=1, checkpoint=path)  # a nested call must not end the outer one
        for name in (path, link):
            with pytest.raises(BlockingIOError, match="Another run"):
                in_another_thread(agent.train, episodes=1, checkpoint=name)
        assert agent.episodes == 1
    in_another_thread(agent.train, episodes=1, checkpoint=path)
    assert set(path.parent.iterdir()) == {path, link}


def test_a_checkpoint_replaces_no_file_that_the_agent_did_not_come_from_or_write(agent, path):
    def assert_refused(other):
        content, episodes = path.read_bytes(), other.episodes
        with pytest.raises(FileExistsError, match=r"NTuple\.load"):
            other.train(episodes=1, checkpoint=path)
        assert (path.read_bytes(), other.episodes) == (content, episodes)

    agent.train(episodes=5, checkpoint=path)
    assert_refused(new_agent())
    overtaken = NTuple.load(path)
    agent.train(episodes=5, checkpoint=path)
    assert_refused(overtaken)
    path.write_text("notes")
    assert_refused(agent)


def test_agents_that_differ_only_by_updates_keep_off_each_others_files(path):
    agents = NTuple("small"), NTuple("small")
    for error, agent in enumerate(agents):
        agent.update([[7] * 4] * 4, error)
        agent.save(path)
    with pytest.raises(FileExistsError):
        agents[0].train(episodes=1, checkpoint=path)


def test_a_checkpoint_replaces_an_empty_file_and_the_agents_own(agent, path):
    path.touch()
    agent.train(episodes=1, checkpoint=path)
    agent.save(path, weights_only=True)
    agent.train(episodes=1, checkpoint=path.with_name("other"))
    pickle.loads(pickle.dumps(agent)).train(episodes=1, checkpoint=path)
    loaded = NTuple.load(path)
    loaded.train(episodes=1, checkpoint=(moved := path.rename(path.with_name("moved"))))
    assert NTuple.load(moved).episodes == 4


@pytest.fixture(params=["ENOLCK", "ENOSYS", "EOPNOTSUPP"])
def without_locks(request, monkeypatch):
    fail = failing(getattr(errno, request.param))
    monkeypatch.setattr("filelock.FileLock._acquire" if WINDOWS else "fcntl.flock", fail)


@pytest.mark.usefixtures("without_locks")
def test_a_file_system_without_locks_still_serves(agent, path):
    with sole_writer(path):
        agent.train(episodes=1, checkpoint=path)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.usefixtures("without_locks")
def test_two_runs_without_locks_both_keep_their_agents(agent, path, monkeypatch):
    def start_another(*_):
        monkeypatch.setattr(ProgressBar, "update", lambda *_: None)
        in_another_thread(new_agent().train, episodes=3, checkpoint=path)

    monkeypatch.setattr(ProgressBar, "update", start_another)
    with pytest.raises(FileExistsError, match="Another run has saved there") as failure:
        agent.train(0.5, checkpoint=path, checkpoint_seconds=1e-3)
    (beside,) = set(path.parent.iterdir()) - {path}
    assert str(beside) in str(failure.value)
    assert (NTuple.load(path).episodes, NTuple.load(beside).episodes) == (3, agent.episodes)


@pytest.mark.parametrize(
    ("saved", "load"),
    [
        ("game2048.agents.NTuple('small')", agents.NTuple.load),
        ("game2048.Match3(record=True).replay()", Replay.load),
    ],
    ids=["agent", "replay"],
)
def test_a_kill_in_the_middle_of_a_save_leaves_the_old_file_whole(saved, load, tmp_path):
    path = tmp_path / "saved"
    # The second save stops with its new bytes written, and waits to be killed.
    code = f"""if True:
        import os, time, game2048
        {saved}.save({str(path)!r})
        print(flush=True)
        input()
        os.fsync = lambda _: (print(flush=True), time.sleep(600))
        {saved}.save({str(path)!r})
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
        try:
            child.stdout.readline()
            old, identity = path.read_bytes(), path.stat().st_mtime_ns
            child.stdin.write(b"\n"), child.stdin.flush()
            assert child.stdout.readline()
        finally:
            child.kill()
    assert (path.read_bytes(), path.stat().st_mtime_ns) == (old, identity)
    load(path)
