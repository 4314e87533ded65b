"""`Game2048`: what each argument and method does."""

import copy
import inspect
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import ONE_MOVE_LEFT, board_of, play, run_python, started, values_of
from numpy.testing import assert_equal

import game2048
from game2048 import Action, Game2048, IllegalMoveError, Rules

ID = "game2048/Game2048-v0"


@pytest.mark.parametrize("size", [2, 4, (3, 5), 16])
@pytest.mark.parametrize("obs", ["exponents", "onehot", "values"])
@pytest.mark.parametrize(
    "more",
    [{}, {"flatten": True, "dtype": "float32"}, {"mask_in_obs": True, "render_mode": "ansi"}],
)
def test_check_env_has_no_warning(size, obs, more):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(ID, size=size, obs=obs, **more).unwrapped)


def test_a_new_env_is_started_and_step_is_native():
    env = Game2048()
    assert np.count_nonzero(env.board) == 2
    assert (env.score, env.moves, env.won, env.done) == (0, 0, False, False)
    assert inspect.isbuiltin(env.step)
    obs, reward, terminated, truncated, info = env.step(env.legal_actions()[0])
    assert (obs.dtype, obs.shape, env.moves) == (np.uint8, (4, 4), 1)
    assert [type(each) for each in (reward, terminated, truncated)] == [float, bool, bool]
    assert {key: type(value) for key, value in info.items()} == {
        "action_mask": np.ndarray,
        "score": int,
        "max_tile": int,
        "illegal": bool,
    }
    assert env.action_space.sample(mask=info["action_mask"]) in env.legal_actions()


@pytest.mark.parametrize("name", ["board", "score", "max_tile", "moves", "won", "done"])
def test_read_only(name):
    with pytest.raises(AttributeError):
        setattr(Game2048(), name, 0)


@pytest.mark.parametrize(
    ("action", "cell"),
    [(Action.UP, (0, 2)), (Action.RIGHT, (1, 3)), (Action.DOWN, (3, 2)), (Action.LEFT, (1, 0))],
)
def test_directions(action, cell):
    env = started(board_of([], [0, 0, 64]))
    env.step(action)
    assert env.board[cell] == 64


@pytest.mark.parametrize(
    ("reward", "expected"),
    [("score", 4 + 8 + 8192), ("log2", 2 + 3 + 13), ("survival", 1), ([9, 9, 0.1, 0.2], 0.5)],
)
def test_rewards(reward, expected):
    env = started(board_of([2, 2, 4, 4], [4096, 4096]), reward=reward)
    assert env.step(Action.LEFT)[1] == pytest.approx(expected, abs=1e-12)
    assert env.score == 4 + 8 + 8192


def test_encodings():
    board = board_of([2, 0, 8], [131072])
    exponents = started(board).observation()
    assert_equal(values_of(exponents), board)
    onehot = started(board, obs="onehot").observation()
    assert (onehot.shape, onehot.dtype) == ((18, 4, 4), np.uint8)
    assert_equal(onehot, np.arange(18)[:, None, None] == exponents)
    values = started(board, obs="values", flatten=True, dtype=np.float32).observation()
    assert values.dtype == np.float32
    assert_equal(values, board.ravel())
    masked = started(board, mask_in_obs=True).observation()
    assert masked["action_mask"].dtype == bool
    assert_equal(masked, {"observations": exponents, "action_mask": [False, True, True, True]})


def test_the_last_plane_takes_higher_tiles():
    onehot = started(board_of([2**31, 2**40], size=8), obs="onehot").observation()
    assert onehot.shape == (32, 8, 8)
    assert onehot[31, 0, :3].tolist() == [1, 1, 0]


def test_illegal_terminate_and_raise():
    env = started(board_of([2]), illegal="terminate", illegal_reward=-3)
    assert env.step(Action.LEFT)[1:4] == (-3.0, True, False)
    env = started(board_of([2]), illegal="raise")
    saved = env.to_json()
    with pytest.raises(IllegalMoveError, match=r"3 \(left\)"):
        env.step(Action.LEFT)
    assert env.to_json() == saved
    assert issubclass(IllegalMoveError, ValueError)


def test_a_legal_move_ends_a_run_of_illegal_ones():
    env = started(board_of([2]), max_illegal=2)
    assert env.step(Action.LEFT)[3] is False
    while env.action_masks().all() or not env.moves:
        env.step(env.legal_actions()[0])
    illegal = env.action_masks().argmin()
    assert [env.step(illegal)[3] for _ in range(2)] == [False, True]


def test_step_limit_counts_illegal_moves():
    env = started(board_of([2]), max_episode_steps=3, max_illegal=None)
    assert [env.step(Action.LEFT)[2:4] for _ in range(3)] == [(False, False)] * 2 + [(False, True)]
    assert (env.done, env.moves) == (True, 0)


@pytest.mark.parametrize("stop", [False, True])
def test_target(stop):
    env = started(board_of([32, 32]), target=64, stop_at_target=stop)
    assert not env.won
    assert env.step(Action.LEFT)[2] == stop
    assert (env.won, env.max_tile) == (True, 64)


def test_the_end_of_a_game():
    env = started(ONE_MOVE_LEFT)
    _, _, terminated, truncated, info = env.step(Action.RIGHT)
    assert (terminated, truncated, env.done, env.legal_actions()) == (True, False, True, [])
    assert not info["action_mask"].any()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset()
    assert not env.done


def test_start_reset_options():
    env = Game2048(2)
    options = {"exponents": [[1, 0], [0, 3]], "score": 20, "minari_autoseed": False}
    given = copy.deepcopy(options)
    _, info = env.reset(options=options)
    assert (env.board.tolist(), info["score"], info["max_tile"]) == ([[2, 0], [0, 8]], 20, 8)
    assert options == given


def test_rules():
    for rules in (Rules(5, 1.0), {"start_tiles": 5, "four_probability": 1}):
        assert sorted(Game2048(rules=rules).board.ravel()) == [0] * 11 + [4] * 5
    assert Rules(np.int8(2)) == Rules()
    with pytest.raises(AttributeError):
        Rules().start_tiles = 3


def test_curriculum():
    env, plain = Game2048(), Game2048()
    boards = [board_of([512]), board_of([1024])]
    env.set_start_boards(boards, 0.25)
    env.reset(seed=0), plain.reset(seed=0)
    tiles = []
    for _ in range(2000):
        env.reset(), plain.reset()
        if env.from_start_board:
            tiles.append(env.max_tile)
        else:
            assert_equal(env.board, plain.board)
    assert 190 < tiles.count(512) < 310
    assert 190 < tiles.count(1024) < 310
    env.set_start_boards(boards[0])
    assert env.reset()[1]["max_tile"] == 512
    env.reset(options={"board": board_of([8])})
    assert (env.max_tile, env.from_start_board) == (8, False)
    env.set_start_boards(None)
    assert env.reset()[1]["max_tile"] <= 4


def test_clone_has_the_position_and_another_stream():
    env = started(board_of([2, 2]), reward="log2")
    saved = env.to_json()
    assert_equal(play(env.clone(1), 50), play(env.clone(1), 50))
    assert len({env.clone(seed).step(1)[0].tobytes() for seed in range(100)}) > 12
    assert env.clone(0).step(1)[1] == 2
    assert env.to_json() == saved
    # Not even with the game's own seed does a clone see what is coming.
    assert [env.clone(0).step(a)[0].tolist() for a in (1, 2, 3)] != [
        copy.copy(env).step(a)[0].tolist() for a in (1, 2, 3)
    ]
    with pytest.raises(TypeError):
        env.clone()


def test_np_random_is_seeded_and_does_not_affect_the_game():
    env, other = Game2048(), Game2048()
    env.reset(seed=5), other.reset(seed=5)
    assert "_np_random" not in vars(env)
    assert env.np_random.random() == np.random.default_rng(5).random()
    assert (env.np_random_seed, env.clone(6).np_random_seed) == (5, 6)
    assert env.clone(6).np_random.random() == np.random.default_rng(6).random()
    assert_equal(play(env, 300), play(other, 300))


class Counting(Game2048):
    def __init__(self, name="counting"):
        super().__init__(3)
        self.name, self.calls = name, []

    def step(self, action):
        self.calls.append(action)
        return super().step(action)


def test_subclass_and_wrapper():
    env = Counting("mine")
    wrapped = gymnasium.wrappers.RecordEpisodeStatistics(env)
    wrapped.reset(seed=0)
    while not env.done:
        info = wrapped.step(env.legal_actions()[0])[4]
    assert (info["episode"]["r"], info["episode"]["l"]) == (env.score, len(env.calls))
    for twin in (env.clone(0), copy.deepcopy(env)):
        assert (type(twin), twin.name, twin.calls) == (Counting, "mine", env.calls)
    assert copy.deepcopy(env).calls is not env.calls
    assert Counting.from_json(Game2048(5).to_json()).observation_space.shape == (5, 5)


def test_render():
    env = started([[2, 0], [0, 16]], render_mode="ansi")
    assert env.render().splitlines() == [
        "Score: 0",
        "+------+------+",
        "|    2 |    . |",
        "+------+------+",
        "|    . |   16 |",
        "+------+------+",
    ]
    with pytest.warns(UserWarning, match="render_mode"):
        assert Game2048().render() is None


def test_only_the_documented_names_are_public():
    # In a new process, since other tests import the modules of the extras.
    names = run_python("-c", "import game2048; print(*dir(game2048))").stdout.split()
    public = {name for name in names if not name.startswith("_")}
    assert public == set(game2048.__all__) - {"__version__"}
    assert all(getattr(game2048, name).__doc__ for name in public)
