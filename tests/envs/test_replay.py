"""Recording, and replays' files."""

import copy
import json
import pickle

import numpy as np
import pytest
from helpers import DATA, board_of, play, started
from numpy.testing import assert_equal
from PIL import Image

from game2048 import Game2048, Replay
from game2048._cli import main


def played(env, steps, seed=0):
    """The boards, scores and actions of random steps, illegal ones included."""
    boards, scores, actions = [env.board], [env.score], []
    for action in np.random.default_rng(seed).integers(4, size=steps):
        if not env.done:
            env.step(action)
            boards, scores, actions = [*boards, env.board], [*scores, env.score], [*actions, action]
    return boards, scores, actions


def sample_replay():
    env = Game2048((2, 3), record=True)
    env.reset(seed=7)
    env.reset()
    played(env, 1000)
    return env.replay()


def contents(replay):
    return replay.boards, replay.scores, replay.actions


STARTS = {
    "unseeded": lambda env: env,
    "seeded": lambda env: env.reset(seed=1) and env,
    "later episode": lambda env: env.reset(seed=1) and play(env, 400) and env.reset() and env,
    "position": lambda env: env.reset(options={"board": board_of([64, 64]), "score": 9}) and env,
    "curriculum": lambda env: env.set_start_boards(board_of([128])) or (env.reset() and env),
    "clone": lambda env: play(env, 9) and env.clone(5),
}


@pytest.mark.parametrize("start", STARTS)
def test_a_replay_holds_any_episode(start, tmp_path):
    env = STARTS[start](Game2048(record=True))
    expected = played(env, 1000)
    replay = env.replay()
    env.reset()
    replay.save(tmp_path / "replay")
    for each in (replay, Replay.load(tmp_path / "replay"), pickle.loads(pickle.dumps(replay))):
        assert_equal(contents(each), expected)
    assert len(replay) == len(expected[2])
    assert len(env.replay()) == 0


def test_copies_and_saves_go_on_recording():
    env = started(board_of([2, 2]), record=True)
    played(env, 10)
    twins = [copy.copy(env), copy.deepcopy(env), Game2048.from_json(env.to_json())]
    for each in (env, *twins):
        played(each, 10)
    for twin in twins:
        assert_equal(contents(twin.replay()), contents(env.replay()))


def test_it_needs_a_recording():
    with pytest.raises(ValueError, match="record=True"):
        Game2048().replay()
    with pytest.raises(TypeError, match="record must be"):
        Game2048(record="yes")


@pytest.mark.parametrize("rules", ["classic", "chain", "combo"])
@pytest.mark.parametrize("size", [4, (2, 5), (6, 3)], ids=str)
def test_the_tiles_destinations_add_up_to_the_next_board(size, rules):
    env = Game2048(size, rules=rules, record=True)
    places = np.indices(env.board.shape).reshape(2, -1).T
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(4, size=500):
        if env.done:
            env.reset()
        before = env.board.ravel()
        env.step(action)
        motion = json.loads(env._last_motion())
        difference = env.board.ravel() - np.bincount(motion["destinations"], before, len(places))
        assert set(np.flatnonzero(difference)) == {motion["spawned"]} - {None}
        direction = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)][action])
        ways = places[motion["destinations"]] - places
        assert_equal(ways, abs(ways).sum(1, keepdims=True) * direction)


def test_the_pair_at_the_wall_merges():
    env = started(board_of([2, 2, 2, 4]), record=True)
    env.step(1)
    assert json.loads(env._last_motion())["destinations"][:4] == [1, 2, 2, 3]


def test_version_1_files_open():
    replay = Replay.load(DATA / "replay-v1.json")
    assert_equal(contents(replay), contents(sample_replay()))


def test_damaged_files_are_refused_with_their_cause(tmp_path):
    sample_replay().save(path := tmp_path / "replay")
    whole = path.read_text()
    saved = json.loads(whole)
    actions = saved["recording"]["actions"]

    def with_actions(text):
        return json.dumps(saved | {"recording": saved["recording"] | {"actions": text}})

    for content, cause in [
        ("", "JSON object"),
        (whole[:200], "EOF"),
        (json.dumps(saved | {"version": 2}), "upgrade"),
        (json.dumps(saved | {"format": "other"}), "its format"),
        (with_actions(actions[:-1]), "do not lead to"),
        (with_actions(actions + "0"), f"step {len(actions) + 1}"),
        (with_actions("01x"), "action 3 must be"),
        (Game2048().to_json(), "not recorded"),
    ]:
        path.write_text(content)
        with pytest.raises(ValueError, match=f"cannot load the replay .*{cause}"):
            Replay.load(path)
    path.write_text(whole, "utf-16")
    assert len(Replay.load(path)) == len(actions)


@pytest.mark.parametrize("size", [8, 16])
def test_a_long_games_files_are_small(size, tmp_path):
    env = Game2048(size, record=True)
    env.reset(seed=0)
    play(env, 30_000)
    env.replay().save(tmp_path / "replay")
    replay = Replay.load(tmp_path / "replay")
    replay.to_html(tmp_path / "page")
    assert len(replay) == 30_000
    assert (tmp_path / "replay").stat().st_size < 35_000
    assert (tmp_path / "page").stat().st_size < 2_000_000


def test_a_gif_shows_the_boards(tmp_path):
    replay = sample_replay()
    replay.to_gif(tmp_path / "game.gif", max_frames=3)
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == 3
        gif.seek(2)
        last = np.asarray(gif.convert("RGB"), int)
    saved = json.loads(replay.__getstate__()) | {"format": "game2048/Game2048"}
    env = Game2048.from_json(json.dumps(saved))
    env.render_mode = "rgb_array"
    assert (last == env.render()).all(-1).mean() > 0.95
    with pytest.raises(ValueError, match="fps"):
        replay.to_gif(tmp_path / "other.gif", fps=0)
    assert len(list(tmp_path.iterdir())) == 1


def test_watch_without_a_terminal_prints_the_end(tmp_path, capsys):
    arguments = ["watch", "greedy", "--seed", "0", "--save", str(path := tmp_path / "game.json")]
    assert main(arguments) == 0
    score = f"Score: {Replay.load(path).scores[-1]:,} "
    assert score in capsys.readouterr().out
    assert main(["watch", str(path)]) == 0
    assert score in capsys.readouterr().out
    assert main(arguments) == 1
    assert "exists" in capsys.readouterr().err


@pytest.mark.parametrize("through_a_save", [False, True])
def test_undo_goes_back_through_every_checkpoint(through_a_save):
    env, rng = Game2048(6, record=True), np.random.default_rng(0)
    env.reset(seed=0)
    saves = [env.to_json()]
    while env.moves < 600:
        if not env.step(rng.integers(4))[-1]["illegal"]:
            saves.append(env.to_json())
    env = Game2048.from_json(saves[-1]) if through_a_save else env
    for saved in reversed(saves[:-1]):
        env._undo()
        assert env.to_json() == saved
    assert not env._can_undo()
