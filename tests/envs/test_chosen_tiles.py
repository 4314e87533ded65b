"""`spawn=function`. The samples in data/ must open in every later release."""

import copy
import pickle
import threading

import numpy as np
import pytest
from helpers import DATA, arrays, board_of, first_free_cell, play, play_batch, values_of
from numpy.testing import assert_equal

import game2048
from game2048 import Game2048, Replay, Trajectories, VecGame2048, evaluate, rollout
from game2048._play.controller import Controller
from game2048.agents import Expectimax, Greedy, MonteCarlo, Random


def following(exponents, actions, rules="classic"):
    after, _ = game2048.slide(exponents, actions, rules=rules)
    return game2048.place(after, first_free_cell(after))


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_it_is_asked_once_on_this_thread_about_the_legal_moves(mode):
    asked = []

    def spawn(afterstates):
        asked.append((afterstates, threading.get_ident()))
        return first_free_cell(afterstates)

    envs = VecGame2048(5000, (2, 3), spawn=spawn, autoreset_mode=mode, threads=2)
    obs, info = envs.reset(seed=0)
    assert_equal((obs, asked), (VecGame2048(5000, (2, 3)).reset(seed=0)[0], []))
    for actions in np.random.default_rng(0).integers(4, size=(40, 5000)):
        before, legal = obs, envs.action_masks()[np.arange(5000), actions]
        obs, _, _, _, info = envs.step(actions)
        ((afterstates, thread),), asked[:] = asked, []
        assert (afterstates.dtype, thread) == (np.uint8, threading.get_ident())
        assert_equal(afterstates, game2048.slide(before, actions)[0][legal])
        assert_equal(info.get("final_obs", obs)[legal], following(before[legal], actions[legal]))
        assert_equal(info["action_mask"], game2048.legal_moves(obs))


def test_an_illegal_move_asks_nothing():
    env = Game2048(spawn=lambda _: 1 / 0)
    env.reset(options={"board": board_of([2])})
    assert env.step(0)[4]["illegal"]


@pytest.mark.parametrize(
    ("spawn", "error", "cause"),
    [
        (lambda after: 2 * after.reshape(len(after), -1).argmax(1), ValueError, "spawn.*occupied"),
        (lambda after: [32] * len(after), ValueError, "spawn.*32"),
        (lambda after: [-1] * len(after), ValueError, "spawn.*-1"),
        (lambda after: np.zeros(len(after)), TypeError, "spawn"),
        (lambda after: [0] * (len(after) + 1), ValueError, "spawn"),
        (lambda after: None, TypeError, "spawn"),
        (lambda after: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_no_game_has_moved_after_a_failure(spawn, error, cause):
    for make, action in ((Game2048, 1), (lambda **given: VecGame2048(3, **given), [1, 2, 1])):
        functions = [first_free_cell, spawn]
        env = make(spawn=lambda after, functions=functions: functions.pop()(after))
        other = make(spawn=first_free_cell)
        for each in (env, other):
            each.reset(seed=0, options={"board": board_of([2, 2])})
        with pytest.raises(error, match=cause):
            env.step(action)
        assert_equal(env.step(action), other.step(action))


def test_what_cannot_have_the_function_names_it():
    with pytest.raises(ValueError, match="spawn"):
        Game2048(spawn=first_free_cell).to_json()
    with pytest.raises(ValueError, match=r"spawn.*combo"):
        VecGame2048(2, rules="combo", spawn=first_free_cell)
    with pytest.raises(TypeError, match="spawn"):
        Game2048(spawn=Greedy())


def test_copies_and_pickles_hold_the_function():
    for env, run in (
        (Game2048(spawn=first_free_cell), play),
        (VecGame2048(9, spawn=first_free_cell), play_batch),
    ):
        env.reset(seed=0)
        twins = [copy.copy(env), copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
        expected = run(env, 200)
        for twin in twins:
            assert_equal(run(twin, 200), expected)
    env = Game2048(spawn=first_free_cell)
    action = env.legal_actions()[0]
    assert_equal(env.clone(7).step(action)[0], following(env.observation()[None], action)[0])


@pytest.mark.parametrize(
    "agent",
    [Random(), Greedy(), MonteCarlo(2, horizon=3), Expectimax(1), lambda _, mask: mask.argmax(1)],
    ids=lambda agent: type(agent).__name__,
)
@pytest.mark.parametrize("epsilon", [0, 0.3])
def test_each_step_of_a_rollout_follows_from_the_one_before(agent, epsilon, tmp_path):
    arguments = {"size": 3, "rules": "chain", "spawn": first_free_cell}
    data = rollout(agent, 20, epsilon=epsilon, **arguments)
    reached = np.roll(data.exponents, -1, 0)
    reached[data.offsets[1:] - 1] = data.final_exponents
    assert_equal(reached, following(data.exponents, data.actions, "chain"))
    if not epsilon:
        assert_equal(evaluate(agent, 20, **arguments).scores, data.scores)
    last = rollout(agent, 5, epsilon=epsilon, first_game=15, **arguments)
    assert_equal(last.scores, data.scores[15:])

    data.save(tmp_path / "data")
    for stored in (Trajectories.load(tmp_path / "data"), pickle.loads(pickle.dumps(data))):
        assert_equal(arrays(stored), arrays(data))
        stored.replay(3).save(tmp_path / "replay.json")
        boards = Replay.load(tmp_path / "replay.json").boards
        assert_equal(boards[1:], values_of(reached[slice(*data.offsets[3:5])]))


def test_undo_goes_back_through_the_chosen_tiles_without_the_function():
    answers = []

    def once_each(afterstates):
        return answers.pop()(afterstates)

    hands, boards = Controller(Game2048(spawn=once_each), None), []
    for _ in range(20):
        boards.append(hands.env.board)
        answers.append(first_free_cell)
        hands.move(hands.env.legal_actions()[0])
    hands.restart()
    assert hands.undo()
    while boards:
        assert hands.undo()
        assert_equal(hands.env.board, boards.pop())
    with pytest.raises(IndexError):
        hands.move(hands.env.legal_actions()[0])


def sample_rollout():
    return rollout(Greedy(), 2, seed=1, size=(2, 3), spawn=first_free_cell)


def sample_game():
    env = Game2048(3, spawn=first_free_cell, record=True)
    env.reset(seed=1)
    play(env, 8)
    return env


def test_stored_games_with_chosen_tiles_open():
    data = Trajectories.load(DATA / "trajectories-chosen-v1.safetensors")
    assert_equal(arrays(data), arrays(sample_rollout()))
    replay = Replay.load(DATA / "replay-chosen-v1.json")
    assert_equal(replay.boards, data.replay(0).boards)
    assert_equal(replay.boards[-1], values_of(data.final_exponents[0]))
    env = pickle.loads((DATA / "game-chosen-v2.pickle").read_bytes())
    assert_equal(env.replay().boards, sample_game().replay().boards)
    assert_equal(play(env, 50), play(sample_game(), 50))
