"""`VecGame2048`. test_contract.py holds it against `SyncVectorEnv`."""

import copy
import inspect
import pickle
import threading
import weakref

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from helpers import (
    DEAD,
    ONE_MOVE_LEFT,
    assert_chi_square_fits,
    board_of,
    play_batch,
    rows,
)
from numpy.testing import assert_equal

from game2048 import (
    Game2048,
    IllegalMoveError,
    VecGame2048,
    VecMatch3,
    game_seeds,
)


def test_takes_the_single_games_arguments():
    single, batch = (inspect.signature(cls.__init__).parameters for cls in (Game2048, VecGame2048))
    single = {name: each for name, each in single.items() if name != "record"}
    assert {name: batch[name] for name in single} == single


def test_make_vec():
    envs = gymnasium.make_vec("game2048/Game2048-v0", 5, size=3, max_episode_steps=2)
    assert type(envs) is VecGame2048
    assert envs.reset(seed=0)[0].shape == (5, 3, 3)
    assert [step[3].all() for step in play_batch(envs, 3)] == [False, True, False]


@pytest.mark.parametrize("given", ["same_step", "SameStep", AutoresetMode.SAME_STEP])
def test_autoreset_mode_is_the_instances_own(given):
    envs = VecGame2048(1, autoreset_mode=given)
    assert envs.metadata["autoreset_mode"] is envs.autoreset_mode is AutoresetMode.SAME_STEP
    assert VecGame2048(1).metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert "autoreset_mode" not in Game2048.metadata


def test_partial_reset():
    envs = VecGame2048(40, autoreset_mode="disabled")
    envs.reset(seed=0)
    obs, _, _, _, info = play_batch(envs, 5)[-1]
    assert_equal(envs.reset(options={"reset_mask": np.zeros(40, bool)}), (obs, info))

    chosen = np.arange(40) % 3 == 0
    boards = np.where(chosen[:, None, None], board_of([64]), DEAD)
    options = {"reset_mask": chosen, "board": boards, "score": np.arange(40)}
    new_obs, new_info = envs.reset(seed=list(range(40)), options=options)
    assert "reset_mask" in options
    assert_equal(new_obs[~chosen], obs[~chosen])
    assert_equal(envs.boards[chosen], boards[chosen])
    assert_equal(new_info["score"], np.where(chosen, np.arange(40), info["score"]))
    assert_equal(envs.scores, new_info["score"])
    assert envs.get_attr("np_random_seed")[39] == 39


def test_seed_lists():
    envs, single = VecGame2048(3), Game2048()
    envs.reset(seed=np.array([5, 6, 2**64 - 1], np.uint64))
    obs, _ = envs.reset(seed=[7, None, 8])
    single.reset(seed=6)
    assert_equal(obs[1], single.reset()[0])
    assert_equal(obs[2], single.reset(seed=8)[0])


def test_np_random():
    envs = VecGame2048(1)
    envs.reset(seed=5)
    envs.reset(seed=6, options={"reset_mask": [False]})
    assert envs.np_random_seed == 5
    assert envs.np_random.random() == np.random.default_rng(5).random()


def test_finished_games():
    envs = VecGame2048(2, illegal="raise")
    envs.reset(options={"board": ONE_MOVE_LEFT})
    with pytest.raises(IllegalMoveError, match="game 1"):
        envs.step([1, 0])
    assert_equal(envs.boards[0], ONE_MOVE_LEFT)
    assert envs.step([1, 1])[2].all()
    assert envs.sample_actions().tolist() == [0, 0]
    with pytest.raises(ValueError, match="actions"):
        envs.step([0, 4])
    obs, rewards, terminated, _, info = envs.step([0, 0])
    assert np.count_nonzero(obs, axis=(1, 2)).tolist() == [2, 2]
    assert not np.any([rewards, terminated, info["illegal"]])

    envs = VecGame2048(2, autoreset_mode="disabled")
    envs.reset(options={"board": [board_of([2]), ONE_MOVE_LEFT]})
    envs.step([1, 1])
    boards = envs.boards
    with pytest.raises(gymnasium.error.ResetNeeded, match="game 1"):
        envs.step([2, 2])
    assert_equal(envs.boards, boards)


@pytest.mark.parametrize("board", [board_of([2]), board_of([0, 2]), board_of([], [0, 2])])
def test_sampled_actions_are_uniform_over_the_legal_ones(board):
    envs = VecGame2048(5000)
    envs.reset(seed=0, options={"board": board})
    legal = envs.action_masks()[0]
    counts = np.bincount(np.concatenate([envs.sample_actions() for _ in range(4)]), minlength=4)
    assert not counts[~legal].any()
    assert_chi_square_fits(counts[legal], 20_000 / legal.sum())


def test_sampling_has_a_stream_of_its_own():
    envs, other = VecGame2048(50), VecGame2048(50)
    envs.reset(seed=1), other.reset(seed=1)
    first = envs.sample_actions()
    assert_equal(play_batch(envs, 20), play_batch(other, 20))
    envs.reset(seed=game_seeds(1, 50))
    assert_equal(envs.sample_actions(), first)


def test_call_and_get_attr():
    envs = VecGame2048(3, render_mode="ansi")
    envs.reset(seed=0)
    play_batch(envs, 10)
    assert envs.get_attr("score") == tuple(envs.scores)
    assert_equal(envs.call("action_masks"), tuple(envs.action_masks()))
    assert envs.get_attr("observation_space") == (envs.single_observation_space,) * 3
    assert [text.count("\n") for text in envs.render()] == [10] * 3
    envs.call("reset", options={"board": board_of([8])})
    assert envs.boards.sum() == 24
    with pytest.raises(AttributeError):
        envs.get_attr("no_such_thing")


def test_attributes_stay_with_their_games_as_in_sync_vector_env():
    def attributes_seen(envs):
        envs.set_attr("level", [1, 2, 3])
        envs.set_attr("note", "all")
        envs.set_attr("double", lambda number: 2 * number)
        envs.call("set_wrapper_attr", "note", "again")
        envs.reset(seed=0)
        play_batch(envs, 100)
        envs.call("reset")
        envs.call("get_wrapper_attr", "level")
        return [envs.get_attr("level"), envs.get_attr("note"), envs.call("double", 4)]

    expected = [(1, 2, 3), ("again",) * 3, (8, 8, 8)]
    assert attributes_seen(SyncVectorEnv([lambda: Game2048(2)] * 3)) == expected
    assert attributes_seen(VecGame2048(3, 2)) == expected


@pytest.mark.parametrize("batch_class", [VecGame2048, VecMatch3])
@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))]
)
def test_a_copy_has_attributes_of_its_own(batch_class, duplicate):
    envs = batch_class(2)
    envs.set_attr("level", (1, 2))
    twin = duplicate(envs)
    assert twin.get_attr("level") == (1, 2)
    twin.set_attr("level", 3)
    assert (envs.get_attr("level"), twin.get_attr("level")) == ((1, 2), (3, 3))
    with pytest.raises(AttributeError, match="level"):
        batch_class(2).get_attr("level")


@pytest.mark.parametrize("name", ["score", "render_mode", "action_space", "np_random", "step"])
def test_a_games_own_attribute_cannot_be_set(name):
    envs = VecGame2048(2)
    with pytest.raises(AttributeError, match=name):
        envs.set_attr(name, 1)
    with pytest.raises(AttributeError, match=name):
        envs.call("set_wrapper_attr", name, 1)


def test_set_attr_needs_a_value_for_each_game():
    envs = VecGame2048(2)
    envs.set_attr("level", 1)
    with pytest.raises(ValueError, match="each of the 2 games, got 3"):
        envs.set_attr("level", [4, 5, 6])
    assert envs.get_attr("level") == (1, 1)


@pytest.mark.parametrize("arguments", [{}, {"obs": "onehot", "autoreset_mode": "same_step"}])
def test_same_games_at_every_thread_count_and_batch_size(arguments):
    actions = np.random.default_rng(0).integers(4, size=(30, 30_001))

    def run(count, threads):
        envs = VecGame2048(count, max_illegal=2, threads=threads, **arguments)
        envs.reset(seed=0)
        return (envs.step(row[:count]) for row in actions)

    for count, threads in [(30_001, 2), (30_001, 7), (30_001, None), (100, 3), (1, 2)]:
        for step, expected in zip(run(count, threads), run(30_001, 1), strict=True):
            assert_equal(step, tuple(rows(each, slice(count)) for each in expected))


def test_copy_false_reuses_the_observations_alone():
    envs, copying = VecGame2048(40, copy=False), VecGame2048(40)
    first, _ = envs.reset(seed=0)
    copying.reset(seed=0)
    last = play_batch(envs, 5)[-1]
    assert last[0] is first
    assert_equal(last, play_batch(copying, 5)[-1])
    assert_equal(*([step[1:] for step in play_batch(each, 5)] for each in (envs, copying)))


def reshape(array):
    array.resize(array.size, refcheck=False)


def shrink(array):
    array.resize(1, refcheck=False)


def freeze(array):
    array.flags.writeable = False


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize("tamper", [reshape, shrink, freeze])
def test_an_array_changed_in_place_is_not_used_again(tamper, copy):
    envs, other = VecGame2048(40, copy=copy), VecGame2048(40)
    tamper(envs.reset(seed=0)[0])
    other.reset(seed=0)
    obs = envs.step([1] * 40)[0]
    assert obs.flags.writeable
    assert_equal(obs, other.step([1] * 40)[0])


def test_a_weak_reference_never_sees_a_later_step():
    envs = VecGame2048(40)
    reference = weakref.ref(envs.reset(seed=0)[0])
    assert all(step[0] is not reference() for step in play_batch(envs, 3))


def test_a_second_thread_gets_a_clear_error():
    envs, errors = VecGame2048(1), []

    def intrude():
        try:
            envs.step([0])
        except RuntimeError as error:
            errors.append(str(error))

    class Actions:
        def __array__(self, dtype=None, copy=None):
            thread = threading.Thread(target=intrude)
            thread.start()
            thread.join()
            return np.zeros(1, int)

    envs.step(Actions())
    assert len(errors) == 1
    assert "another thread" in errors[0]


def test_a_reset_through_call_seeds_the_sampled_actions():
    called, reset = VecGame2048(40), VecGame2048(40)
    called.call("reset", seed=1)
    reset.reset(seed=[1] * 40)
    for _ in range(20):
        assert_equal(actions := called.sample_actions(), reset.sample_actions())
        assert_equal(called.step(actions), reset.step(actions))
