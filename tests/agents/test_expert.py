"""The expert, on the same code with tiny tables. src/agents/expert/tests.rs checks their values."""

import errno
import json
import os
import pickle
import shutil
import subprocess
import sys

import filelock
import numpy as np
import pytest
from helpers import DATA, DEAD, ctrl_c_after, exponents_of, random_positions, shrink_expert

import game2048
from game2048 import agents, evaluate, rollout, text
from game2048._cli import main

# The free tiles add up to 8, so this reads the file below.
IN_THE_TABLE = np.array([[15, 14, 11, 0], [13, 12, 10, 1], [1, 0, 0, 2], [0, 0, 0, 0]])
ITS_LAYER = "table-1-4"
BUILD = [
    sys.executable,
    "-c",
    "from game2048 import agents; agents._expert.LEVELS['quick'] = 'tiny'; agents.Expert()",
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    shrink_expert(monkeypatch, tmp_path / "cache")
    return tmp_path / "cache" / "expert-v2"


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def stamps(folder):
    return {each.name: each.stat().st_ino for each in folder.iterdir()}


def test_it_plays_better_than_greedy_and_the_same_on_any_threads():
    expert = agents.Expert()
    one, two = (evaluate(expert, 20, threads=threads) for threads in (1, 2))
    assert (one.scores == two.scores).all()
    assert one.mean_score > evaluate(agents.Greedy(), 100).mean_score


def test_values_are_chances_that_depend_on_the_position_alone():
    expert = agents.Expert()
    positions = np.concatenate(
        [random_positions(300, highest=highest, seed=highest) for highest in (3, 11, 17, 48)]
        + [[IN_THE_TABLE, exponents_of(np.array(DEAD)), np.zeros((4, 4), int)]]
    )
    values, legal = expert.action_values(positions), game2048.legal_moves(positions)
    assert (np.isneginf(values) == ~legal).all()
    assert ((values[legal] >= 0) & (values[legal] <= 100)).all()
    assert (expert.action_values(positions[::-1], threads=1)[::-1] == values).all()


def test_a_table_serves_every_wall_in_every_corner():
    expert = agents.Expert()
    values = expert.action_values(IN_THE_TABLE)
    assert values[0] > max(values[1:])
    assert min(values) > 0  # though right and down would shift the wall
    assert (expert.action_values(IN_THE_TABLE[::-1]) == values[[2, 1, 0, 3]]).all()
    assert (expert.action_values(IN_THE_TABLE.T) == values[::-1]).all()
    raised = np.where(IN_THE_TABLE > 10, IN_THE_TABLE + 2, IN_THE_TABLE)
    assert (expert.action_values(raised) == values).all()


def test_it_plays_on_through_65536():
    start = [[32768, 32768, 1024, 2], [4, 2, 4, 8], [2, 4, 8, 16], [4, 8, 16, 32]]
    games = rollout(agents.Expert(), 10, start_boards=[start])
    assert (games.final_exponents.max((1, 2)) == 16).all()
    assert games.action_masks[np.arange(len(games)), games.actions].all()
    assert not games.truncated.any()
    assert len(games) > 100


def test_it_teaches_puzzles():
    puzzles = text.puzzles(20, teacher=agents.Expert())
    assert all(max(each["rewards"]) == 0 > min(each["rewards"]) for each in puzzles)


@pytest.mark.parametrize("arguments", [{"size": 3}, {"rules": "chain"}])
def test_other_games_are_refused(arguments):
    with pytest.raises(ValueError, match=r"must be (4x4|'classic')"):
        evaluate(agents.Expert(), 1, **arguments)


@pytest.mark.parametrize("level", ["tiny", "Best", 1, None, []])
def test_an_unknown_level_is_refused(level, files):
    with pytest.raises(ValueError, match="'quick' or 'best'"):
        agents.Expert(level)
    assert not files.exists()


def test_a_second_start_writes_nothing(files):
    agents.Expert()
    before = stamps(files)
    agents.Expert().act(IN_THE_TABLE)
    assert stamps(files) == before


def flip_a_bit(data):
    return data[:-1] + bytes([data[-1] ^ 1])


DAMAGE = {
    "short": lambda data: data[:-1],
    "empty": lambda data: b"",
    "flipped": flip_a_bit,
    "other version": lambda data: data[:8] + b"\1" + data[9:],
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
@pytest.mark.parametrize("name", [ITS_LAYER, "table-0-3", "network-2"])
def test_a_damaged_file_is_rebuilt_and_never_played_from(name, damage, files):
    values, whole = agents.Expert().action_values(IN_THE_TABLE), contents(files)
    (files / name).write_bytes(damage(whole[name]))
    assert (agents.Expert().action_values(IN_THE_TABLE) == values).all()
    assert contents(files) == whole


def test_a_file_under_another_name_is_rebuilt(files):
    agents.Expert()
    whole = contents(files)
    shutil.copy(files / "table-1-5", files / ITS_LAYER)
    agents.Expert()
    assert contents(files) == whole


def test_an_interrupted_build_goes_on_where_it_stopped(files):
    agents.Expert()
    whole = contents(files)
    for layer in range(7):
        (files / f"table-1-{layer}").unlink()
    kept = stamps(files)
    (files / "table-1-6.partial").write_bytes(b"cut off")
    agents.Expert()
    assert contents(files) == whole
    assert kept.items() <= stamps(files).items()


def test_a_second_process_waits_for_the_builder_and_builds_nothing(files, tmp_path):
    agents.Expert(cache=tmp_path / "built")
    with filelock.FileLock(files / "lock"):
        waiting = subprocess.Popen(BUILD)
        with ctrl_c_after(1):
            agents.Expert()
        assert waiting.poll() is None
        for each in (tmp_path / "built" / files.name).glob("*-*"):
            shutil.copy(each, files)
        built = {name: stamp for name, stamp in stamps(files).items() if name != "lock"}
    assert waiting.wait(timeout=120) == 0
    assert built.items() <= stamps(files).items()


@pytest.mark.skipif(sys.platform != "linux", reason="it replaces flock by LD_PRELOAD")
@pytest.mark.parametrize("error", [errno.ENOLCK, errno.ENOSYS], ids=errno.errorcode.get)
def test_without_locks_several_processes_build_it_and_the_command_clears_it(error, files, tmp_path):
    library = tmp_path / "no_locks.so"
    source = f"#include <errno.h>\nint flock(int file, int how) {{ errno = {error}; return -1; }}"
    compiler = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(compiler, input=source, text=True, check=True)
    no_locks = os.environ | {"LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {library}"}
    agents.Expert(cache=tmp_path / "alone")

    # A process that could see this lock would wait for it.
    with filelock.FileLock(files / "lock"):
        builders = [subprocess.Popen(BUILD, env=no_locks) for _ in range(3)]
        assert [each.wait(timeout=120) for each in builders] == [0, 0, 0]
    assert contents(files) == contents(tmp_path / "alone" / files.name)
    subprocess.run([sys.executable, "-m", "game2048", "cache", "--clear"], env=no_locks, check=True)
    assert not files.exists()


def test_an_older_cache_goes_once_it_is_replaced_and_nobody_builds_it(files):
    older, others = files.with_name("expert-v1"), ["expert-notes", "expert-v3"]
    for folder in (older, *map(files.with_name, others)):
        folder.mkdir(parents=True)
    shutil.copy(DATA / "expert-layer-v1.bin", older / "table-10-16-4")
    (files / ITS_LAYER).mkdir(parents=True)
    with pytest.raises(OSError, match="cannot keep its files"):
        agents.Expert()
    assert older.exists()

    shutil.rmtree(files)
    with filelock.FileLock(older / "lock"):
        agents.Expert()
    assert (older / "table-10-16-4").exists()

    shutil.rmtree(files)
    agents.Expert()
    assert {each.name for each in files.parent.iterdir()} == {files.name, *others}


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match=r"cannot keep its files in .*file.*GAME2048_CACHE"):
        agents.Expert(cache=tmp_path / "file")


def test_a_pickle_holds_only_the_arguments(tmp_path):
    data = pickle.dumps(agents.Expert("best", cache=tmp_path / "chosen"))
    shutil.rmtree(tmp_path / "chosen")
    assert len(data) < 1000
    assert repr(pickle.loads(data)) == "Expert('best')"
    assert (tmp_path / "chosen").is_dir()


def test_a_pickle_of_version_1_still_opens(files):
    expert = pickle.loads((DATA / "expert-v1.pickle").read_bytes())
    assert (expert.level, expert.cache) == ("quick", None)
    # Other bytes from the same recipe need a new version of the cache.
    assert (files / ITS_LAYER).read_bytes() == (DATA / "expert-layer-v2.bin").read_bytes()


@pytest.mark.parametrize("name", ["expert", "expert-best"])
def test_the_commands_know_it(name, tmp_path, capsys):
    board = tmp_path / "board.txt"
    board.write_text(str(game2048.encode(IN_THE_TABLE, "values").tolist()))
    assert main(["hint", str(board), "--agent", name, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["action"] == agents.Expert().act(IN_THE_TABLE)
    assert main(["eval", name, "--games", "2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) != {}


def test_a_hint_shows_three_decimals_since_safe_moves_differ_little(tmp_path, capsys):
    board = tmp_path / "board.txt"
    board.write_text(str(game2048.encode(IN_THE_TABLE, "values").tolist()))
    assert main(["hint", str(board), "--agent", "expert"]) == 0
    assert f" {agents.Expert().action_values(IN_THE_TABLE)[0]:.3f}%\n" in capsys.readouterr().out


@pytest.mark.parametrize("option", ["--size=3", "--rules=chain", "--depth=2", "--game=match3"])
def test_the_commands_refuse_before_building(option, files, capsys):
    assert main(["eval", "expert", option]) == 1
    assert "expert" in capsys.readouterr().err
    assert not files.exists()


def test_the_cache_command_shows_and_clears_only_our_files(files, capsys):
    assert main(["cache"]) == 0
    assert "no files" in capsys.readouterr().out
    agents.Expert()
    (files.parent / "expert-notes").mkdir()
    files.with_name("expert-v1").mkdir()
    assert main(["cache"]) == 0
    assert f"{files}: {len(stamps(files))} files" in capsys.readouterr().out
    with filelock.FileLock(files / "lock"):
        assert main(["cache", "--clear"]) == 1
    assert "Another process is building" in capsys.readouterr().err
    assert main(["cache", "--clear", str(files.parent)]) == 0
    assert [each.name for each in files.parent.iterdir()] == ["expert-notes"]


def test_the_cache_command_passes_over_a_file_that_has_just_gone(files, capsys):
    files.mkdir(parents=True)
    (files / "network-1").touch()
    (files / "network-2.partial").symlink_to("gone")
    (files.parent / "expert-v3").touch()
    assert main(["cache"]) == 0
    assert capsys.readouterr().out == f"{files}: 1 files, 0.00 GiB\n"
