"""The kinds of fault that users of other 2048 environments have met."""

import multiprocessing
import pickle
import warnings

import numpy as np
import pytest
from helpers import assert_chi_square_fits, board_of, play, play_batch, started, values_of
from numpy.testing import assert_equal

import game2048
from game2048 import Action, Game2048, VecGame2048
from game2048._cli import demo


@pytest.mark.parametrize(
    "board",
    [
        board_of([0, 8, 8], [16, 0, 0, 32]),
        [[8, 8, 16, 16], [32, 64, 64, 8], [8, 16, 32, 64], [16, 16, 16, 16]],
    ],
    ids=["sparse", "full"],
)
def test_new_tiles_are_uniform_over_the_cells_empty_after_merging(board):
    envs = VecGame2048(100_000)
    start, _ = envs.reset(seed=0, options={"board": board})
    after, _ = game2048.slide(start[0], Action.LEFT)
    new = envs.step(np.full(envs.num_envs, Action.LEFT))[0] - after
    assert (np.count_nonzero(new, axis=(1, 2)) == 1).all()
    assert not new[:, after > 0].any()
    counts = np.stack([(new[:, after == 0] == tile).sum(0) for tile in (1, 2)], axis=1)
    assert_chi_square_fits(counts, np.array([0.9, 0.1]) * envs.num_envs / len(counts))


@pytest.mark.parametrize("size", [4, 3, (2, 6)])
@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_masks_sums_and_illegal_moves(size, mode):
    envs = VecGame2048(300, size, autoreset_mode=mode)
    obs, info = envs.reset(seed=0)
    restarting = np.zeros(300, bool)
    for actions in np.random.default_rng(0).integers(4, size=(300, 300)):
        changes = (game2048.afterstates(obs)[0] != obs[:, None]).any((2, 3))
        assert_equal(info["action_mask"], changes)
        assert_equal(envs.action_masks(), changes)
        before, legal = obs, changes[np.arange(300), actions]
        obs, _, terminated, _, info = envs.step(actions)
        moved = info.get("final_obs", obs)
        added = values_of(moved).sum((1, 2)) - values_of(before).sum((1, 2))
        assert np.isin(added[legal & ~restarting], (2, 4)).all()
        assert_equal(moved[~legal & ~restarting], before[~legal & ~restarting])
        assert_equal(info.get("final_info", info)["illegal"], ~legal & ~restarting)
        restarting = terminated & (mode == "next_step")


def test_an_illegal_move_changes_nothing_not_even_the_stream():
    env, other = (started(board_of([2, 4]), illegal_reward=-1) for _ in range(2))
    obs, reward, terminated, truncated, info = env.step(Action.UP)
    assert (reward, terminated, truncated, info["illegal"]) == (-1, False, False, True)
    assert_equal(obs, other.observation())
    assert_equal(play(env, 100), play(other, 100))


def test_always_left_ends():
    env = Game2048()
    env.reset(seed=0)
    steps = [env.step(Action.LEFT) for _ in range(1000) if not env.done]
    assert steps[-1][2:4] == (False, True)
    assert len(steps) == env.moves + 100


def test_a_legal_game_of_100_000_moves_is_not_cut_off():
    env = Game2048(10)
    env.reset(seed=0)
    for move in range(100_000):
        legal = env.legal_actions()
        assert env.step(legal[move % len(legal)])[2:4] == (False, False)
    assert env.moves == 100_000


@pytest.mark.parametrize("tile", [32768, 65536])
@pytest.mark.parametrize("obs", ["exponents", "onehot", "values"])
def test_the_largest_tiles_merge_encode_save_and_draw(tile, obs):
    env = started(board_of([tile, tile]), obs=obs, render_mode="ansi")
    observation, reward, _, _, info = env.step(Action.LEFT)
    assert reward == info["max_tile"] == env.board[0, 0] == 2 * tile
    assert observation in env.observation_space
    assert_equal(values_of(game2048.decode(observation, obs)), env.board)
    assert f"| {2 * tile} |" in Game2048.from_json(env.to_json()).render()


@pytest.mark.parametrize("size", [(2, 2), (2, 3), (4, 4), (5, 6), (7, 7), (16, 16)])
@pytest.mark.parametrize("obs", ["exponents", "onehot", "values"])
@pytest.mark.parametrize("dtype", [None, "float32"])
def test_observations_stay_in_their_space(size, obs, dtype):
    """From the largest tile sums that a start may have."""
    top = min(size[0] * size[1] + 2, 48) - 1
    ladder = np.arange(top, 1, -1)[: size[0] * size[1] - 1]
    exponents = np.zeros(size, int)
    exponents.flat[: len(ladder)] = ladder
    exponents[1::2] = exponents[1::2, ::-1]
    envs = VecGame2048(8, size, obs=obs, dtype=dtype, mask_in_obs=True)
    assert envs.reset(seed=0, options={"exponents": exponents})[0] in envs.observation_space
    assert all(step[0] in envs.observation_space for step in play_batch(envs, 60))


def leaves(value):
    if isinstance(value, dict | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    elif isinstance(value, np.ndarray):
        yield value


@pytest.mark.parametrize("hold", [lambda a: a, lambda a: a[::-1], memoryview], ids=lambda _: "")
@pytest.mark.parametrize("arguments", [{}, {"obs": "onehot", "mask_in_obs": True}])
def test_returned_arrays_survive_later_steps(hold, arguments):
    batch = VecGame2048(33, 3, autoreset_mode="same_step", **arguments)
    for env, run in ((Game2048(**arguments), play), (batch, play_batch)):
        env.reset(seed=0)
        held, copies = [], []
        for seed in range(50):
            held += [hold(array) for array in leaves(run(env, 1, seed)[0])]
            copies += [np.array(each) for each in held[len(copies) :]]
        assert_equal([np.asarray(each) for each in held], copies)


def test_writing_to_returned_arrays_changes_no_game():
    env, other = Game2048(), Game2048()
    obs, info = env.reset(seed=0)
    other.reset(seed=0)
    for array in (obs, info["action_mask"], env.board):
        array[...] = 7
    del obs, info, array
    assert_equal(play(env, 20), play(other, 20))


def test_the_demo_learns_nothing_across_episodes_and_survives_final_masks():
    """A dead board's target must be 0: not NaN, not -inf, and not the next game's value."""
    network = demo.Network()
    network.weights[:] = 1
    dead = np.array([[[1, 2, 1, 2], [2, 1, 2, 1]] * 2], np.uint8)
    assert network.choose(dead)[1].tolist() == [0]

    class Spy(demo.Network):
        """Gives each dead board entries that no live one uses, which must stay untouched."""

        deaths = 0

        def choose(self, boards):
            actions, targets, entries = super().choose(boards)
            over = ~game2048.legal_moves(boards).any(1)
            self.deaths += over.sum()
            entries[:, over] = len(self.weights) - 1
            return actions, targets, entries

    spy = Spy()
    demo.train(spy, 100_000, seed=0)
    assert spy.deaths > 50
    assert spy.weights[-1] == 0
    assert np.isfinite(spy.weights).all()


@pytest.mark.parametrize("seed", [0, None])
def test_games_and_episodes_start_differently(seed):
    envs = VecGame2048(200, 8)
    starts = np.concatenate([envs.reset(seed=seed)[0], envs.reset()[0], VecGame2048(200, 8).boards])
    assert len(np.unique(starts, axis=0)) > 450
    assert len({Game2048(8).board.tobytes() for _ in range(50)}) > 40


def layouts(array):
    unaligned = np.zeros(array.size * 8 + 1, np.uint8)[1:].view(np.int64).reshape(array.shape)
    unaligned[...] = array
    frozen = array.copy()
    frozen.flags.writeable = False
    yield from (np.asfortranarray(array), array.T.copy().T, np.flip(np.flip(array).copy()))
    yield from (np.repeat(array, 2, axis=-1)[..., ::2], unaligned, frozen, array.tolist())
    for dtype in ("i1", "u1", "<i2", ">i2", "u2", "i4", ">u4", "u8", ">i8", "q", object):
        yield array.astype(dtype)


def test_every_memory_order_and_dtype_gives_the_same_answer():
    exponents = np.random.default_rng(0).integers(4, size=(5, 4, 4))
    expected = game2048.afterstates(exponents)
    for form in layouts(exponents):
        assert_equal(game2048.afterstates(form), expected)
    for form in layouts(values_of(exponents[0])):
        assert_equal(started(form).observation(), exponents[0])
    envs = VecGame2048(16)
    results = []
    for form in layouts(exponents[0].ravel()):
        envs.reset(seed=0)
        results.append(envs.step(form))
    assert_equal(results, [results[0]] * len(results))


def continue_in_child(envs, connection):
    connection.send((play_batch(envs, 5), Game2048(16).board))


@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_a_threaded_batch_continues_in_a_child_process(method):
    envs = VecGame2048(2000, threads=2)
    envs.reset(seed=0)
    play_batch(envs, 30)
    context = multiprocessing.get_context(method)
    ours, theirs = context.Pipe()
    child = context.Process(target=continue_in_child, args=(envs, theirs), daemon=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # forking with threads is the test
        child.start()
    assert ours.poll(60), "the child hangs"
    steps, unseeded = ours.recv()
    child.join(60)
    assert child.exitcode == 0
    assert_equal(steps, play_batch(envs, 5))
    assert (unseeded != Game2048(16).board).any()


def test_an_env_pickles_mid_game():
    env = Game2048()
    play(env, 30)
    assert_equal(play(pickle.loads(pickle.dumps(env)), 400), play(env, 400))
