"""Replacing a file, checkpoints that fail, and two writers on one path."""

import errno
import os
import re
import stat
from concurrent.futures import ThreadPoolExecutor

import filelock
import pytest

from game2048._common.checkpoints import sole_writer
from game2048._common.files import replacing
from game2048._common.progress import ProgressBar
from game2048.agents import NTuple

posix = pytest.mark.skipif(os.name != "posix", reason="Windows has no such thing")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent"


@pytest.fixture
def agent():
    return NTuple([(0, 1, 3)], size=(2, 3))


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def in_another_thread(function, **arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, **arguments).result()


@posix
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


@posix
def test_the_file_is_synced_before_the_renaming_and_the_folder_after(agent, path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, path.exists())))
    agent.save(path)
    assert synced == [(path.stat().st_ino, False), (path.parent.stat().st_ino, True)]


def test_a_failed_write_names_the_path_and_leaves_the_old_file(agent, path, monkeypatch):
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(OSError, match="No space") as failure:
        agent.save(path)
    assert failure.value.filename == str(path)
    with pytest.raises(OSError, match=r"Could not save .*agent: No space.*the previous save"):
        agent.train(episodes=5, checkpoint=path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]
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


@posix
def test_a_second_writer_is_refused_by_any_name_until_the_first_ends(agent, path):
    (link := path.with_name("link")).symlink_to(path)
    with sole_writer(path):
        agent.train(episodes=1, checkpoint=path)  # a nested call must not end the outer one
        for name in (path, link):
            with pytest.raises(BlockingIOError, match="Another run"):
                in_another_thread(agent.train, episodes=1, checkpoint=name)
        assert agent.episodes == 1
    in_another_thread(agent.train, episodes=1, checkpoint=path)
    assert sorted(path.parent.iterdir()) == [path, link]


def test_a_file_system_without_locks_still_serves(agent, path, monkeypatch):
    monkeypatch.setattr(filelock.FileLock, "_acquire", failing(errno.ENOLCK))
    agent.train(episodes=1, checkpoint=path)
    assert list(path.parent.iterdir()) == [path]
