"""The game in text, and its form for TRL. tests/llm has the real libraries."""

import copy
import json
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import ONE_MOVE_LEFT, board_of, exponents_of

from game2048 import Action, Game2048, agents, parse_board, solve, trl
from game2048.text import TextGame2048, puzzles

FORMATS = ["grid", "json", "markdown"]
NAMES = ["up", "right", "down", "left"]
ALL_LEGAL = board_of([0, 0, 0, 0], [2, 2, 8, 0], [0, 64, 0, 0])
UP_IS_ILLEGAL = board_of([0, 2, 2, 0])


def rewards_at(board, **arguments):
    env, rewards = TextGame2048(np.shape(board), reward="regret", **arguments), []
    for name in NAMES:
        env.reset(seed=0, options={"board": board})
        rewards.append(env.step(name)[1])
    return rewards


class Fixed(agents.Agent):
    def __init__(self, *values):
        self.values = values

    def action_values(self, exponents):
        return np.tile(self.values, (len(exponents), 1))


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"size": (2, 3), "reward": "log2", "illegal_reward": -3},
        {"rules": "combo", "max_illegal": 2, "reward": np.arange(5.0)},
        {"rules": "chain", "illegal": "terminate"},
        {"max_episode_steps": 7, "max_illegal": None},
        {"target": 16, "stop_at_target": True},
    ],
    ids=str,
)
def test_a_seed_gives_the_same_games(arguments):
    env, plain = TextGame2048(**arguments), Game2048(**arguments)
    env.reset(seed=5), plain.reset(seed=5)
    for action in np.random.default_rng(0).integers(4, size=500):
        prompt, *ours, info = env.step(f"<move>{NAMES[action]}</move>")
        _, *theirs, plain_info = plain.step(action)
        assert ours == theirs
        np.testing.assert_equal(info, plain_info | {"board": plain.board, "action": action})
        assert (parse_board(prompt) == plain.board).all()
        assert ("The game is over." in prompt) == env.done == plain.done
        if plain.done:
            env.reset(), plain.reset()


@pytest.mark.parametrize("format", FORMATS)
def test_parse_board_reads_every_size(format):
    rng = np.random.default_rng(0)
    for size in np.ndindex(15, 15):
        env = TextGame2048((size[0] + 2, size[1] + 2), format=format)
        shown = [env.reset(seed=0), env.step("?"), env.step("left"), env.step("left")]
        crowded = 2 ** rng.integers(1, min(env.game.board.size - 1, 39), env.game.board.shape)
        crowded.flat[rng.integers(crowded.size)] = 0
        shown.append(env.reset(options={"board": crowded}))
        for prompt, *_, info in shown:
            assert parse_board(prompt).tolist() == info["board"].tolist()
            assert prompt in env.observation_space


def test_the_prompts():
    def prompt(format):
        env = TextGame2048((2, 3), format=format)
        env.reset(options={"board": [[2, 0, 16], [0, 0, 0]], "score": 48})
        return env.step("up")[0]

    above = "Game: 2048\nScore: 48\nNote: Moving up changes nothing."
    below = "Question: Which legal move is best (right, down, left)?"
    table = "| | | |\n|---|---|---|\n| 2 | . | 16 |\n| . | . | . |"
    assert prompt("grid") == f"{above}\n2 . 16\n. . .\n{below}"
    assert prompt("markdown") == f"{above}\n\n{table}\n\n{below}"
    assert json.loads(prompt("json")) == {
        "board": [[2, 0, 16], [0, 0, 0]],
        "score": 48,
        "legal_moves": ["right", "down", "left"],
        "game": "2048",
        "note": "Moving up changes nothing.",
        "question": "Which move is best?",
    }


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"size": (3, 5)}, "3 rows and 5 columns"),
        ({"rules": "coinflip"}, "probability 0.5"),
        ({"rules": "chain"}, "merges again"),
        ({"rules": "combo"}, "moves 3 long"),
        ({"rules": "combo"}, "half of that"),
        ({"illegal": "terminate"}, "illegal and ends the game"),
        ({"max_episode_steps": 30}, "at most 30 turns"),
        ({"target": 64, "stop_at_target": True}, "the tile 64"),
    ],
)
def test_the_instructions_state_the_rules_in_force(arguments, words):
    assert words in TextGame2048(**arguments).instructions
    assert words not in TextGame2048().instructions


@pytest.mark.parametrize("arguments", [{}, {"reward": "regret", "format": "json"}])
def test_gymnasiums_checker(arguments):
    env = gymnasium.make("game2048/TextGame2048-v0", render_mode="ansi", **arguments)
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0)
    assert env.step("\N{SNOWMAN}")[4]["action"] == -1
    assert env.render().startswith("Score: 0")


def test_an_unreadable_answer_is_an_illegal_move():
    env, plain = TextGame2048(illegal_reward=-2), Game2048()
    for each in (env, plain):
        each.reset(seed=0, options={"board": ALL_LEGAL})
    prompt, *outcome, info = env.step("left or up")
    assert (outcome, info["illegal"], info["action"]) == ([-2, False, False], True, -1)
    assert "Your answer did not name one move." in prompt
    plain.step(Action.LEFT)
    assert (env.step("left")[4]["board"] == plain.board).all()


@pytest.mark.parametrize(
    ("arguments", "answers", "ending"),
    [
        ({"illegal": "terminate"}, [""], (True, False)),
        ({"max_illegal": 3}, ["", "up", None], (False, True)),
        ({"max_illegal": 3}, ["", "up", "left", "", "", ""], (False, True)),
        ({"max_episode_steps": 3}, ["", "left", "right"], (False, True)),
        ({}, [""] * 100, (False, True)),
    ],
)
def test_unreadable_answers_count_towards_the_limits(arguments, answers, ending):
    env = TextGame2048(**arguments)
    for _ in range(2):
        env.reset(seed=3, options={"board": UP_IS_ILLEGAL})
        endings = [env.step(answer)[2:4] for answer in answers]
        assert endings == [(False, False)] * (len(answers) - 1) + [ending]
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step("down")


def test_regret_is_the_exact_one_scaled():
    board, perfect = [[2, 2, 4], [0, 8, 0]], solve((2, 3))
    regrets = np.array([perfect.regret(exponents_of(board), action) for action in Action])
    assert np.isinf(regrets).tolist() == [True, False, False, False]
    assert rewards_at(board) == pytest.approx([-1, *(-0.5 * regrets[1:] / regrets[1:].max())])


@pytest.mark.parametrize(
    ("values", "rewards"),
    [
        ((1, 5, 3, 4), [-0.5, 0, -0.25, -0.125]),
        ((-0.9, -0.5, -0.7, -0.6), [-0.5, 0, -0.25, -0.125]),
        ((-np.inf, np.inf, 0, np.inf), [-0.5, 0, -0.25, 0]),
        ((0, 0, 0, 0), [0, 0, 0, 0]),
        ((1e5, 1e5 + 1e-3, 1e5, 1e5), [0, 0, 0, 0]),
    ],
)
def test_any_agent_teaches_in_any_unit(values, rewards):
    assert rewards_at(ALL_LEGAL, teacher=Fixed(*values)) == pytest.approx(rewards)


@pytest.mark.parametrize("size", [4, 5, (2, 5)])
@pytest.mark.parametrize("rules", ["classic", "chain"])
def test_the_default_teacher_serves_other_boards_and_rules(size, rules):
    board = np.zeros(np.broadcast_to(size, 2), int)
    board[0, :3] = 64, 64, 2
    up, *legal = rewards_at(board, rules=rules)
    assert (up, min(legal), max(legal)) == (-1, -0.5, 0)


def test_regret_pays_the_least_for_an_unreadable_answer():
    assert TextGame2048(reward="regret").step("")[1] == -1
    assert TextGame2048(reward="regret", illegal_reward=-4).step("")[1] == -4


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("teacher", [None, agents.Greedy()])
def test_a_copy_plays_on_alike(duplicate, teacher):
    env = TextGame2048(reward="regret", teacher=teacher, max_episode_steps=9)
    env.reset(seed=0), env.step("")
    twin = duplicate(env)
    np.testing.assert_equal(*([each.step(name) for name in NAMES * 2] for each in (env, twin)))
    assert twin.done


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"format": "xml"}, ValueError, "format must be"),
        ({"size": 17}, ValueError, "size"),
        ({"illegal": "raise"}, ValueError, "illegal must be"),
        ({"teacher": agents.Greedy()}, ValueError, "reward='regret'"),
        ({"reward": "regret", "teacher": agents.Greedy}, TypeError, "teacher must be"),
        ({"reward": "regret", "teacher": solve(2)}, ValueError, "size must be 2x2"),
        ({"reward": "regret", "rules": "combo"}, ValueError, "no default teacher"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        TextGame2048(**arguments)


def test_a_failing_teacher_moves_nothing():
    env = TextGame2048(reward="regret", teacher=Fixed(*[np.nan] * 4))
    env.reset(options={"board": ALL_LEGAL})
    with pytest.raises(ValueError, match="NaN"):
        env.step("left")
    assert (env.game.board == ALL_LEGAL).all()


def test_a_start_that_perfect_play_does_not_know_is_refused_at_once():
    env = TextGame2048((2, 3), reward="regret")
    board = env.reset(seed=0)[1]["board"]
    with pytest.raises(ValueError, match="no game reaches"):
        env.reset(options={"board": [[2, 0, 0], [0, 0, 0]]})
    assert (env.game.board == board).all()


@pytest.mark.parametrize("settings", [{}, {"copy": False}, {"shared_memory": False}], ids=str)
def test_games_in_other_processes(settings):
    envs = gymnasium.make_vec("game2048/TextGame2048-v0", 2, "async", vector_kwargs=settings)
    plain, answers = [TextGame2048(), TextGame2048()], ("no idea", "left")
    first = envs.reset(seed=0)[0][:]
    second = envs.step(answers)[0]
    third = envs.step(("down", "down"))[0]
    envs.close()
    assert first == tuple(env.reset(seed=seed)[0] for seed, env in enumerate(plain))
    expected = tuple(env.step(answer)[0] for env, answer in zip(plain, answers, strict=True))
    assert second is third if "copy" in settings else second == expected
    assert tuple(third) == tuple(env.step("down")[0] for env in plain)


def test_trls_environment_pays_the_score():
    env, plain = trl.Environment(format="markdown"), Game2048()
    for seed in (1, 2):
        plain.reset(seed=seed)
        assert "Call the tool `move`" in env.reset(seed=seed, prompt=[], other_column=1)
        for action in [0, 1, 2, 3] * 5:
            plain.step(action)
            assert (parse_board(env.move(NAMES[action])) == plain.board).all()
        assert env.get_reward() == plain.score > 0


def test_trls_environment_pays_more_for_any_legal_move_than_for_none():
    env = trl.Environment(reward="regret", teacher=Fixed(0, 1, 0, 0), max_episode_steps=3)
    env.reset(seed=0, board=ONE_MOVE_LEFT)
    for direction in ("left", 3, "down"):
        env.move(direction)
    assert env.move("up") == "The game is over."
    assert env.get_reward() == 0.5


def test_trls_environment_pays_nothing_from_the_first_blind_move_on():
    env = trl.Environment(reward="survival")
    for _ in range(2):
        env.reset(seed=0, board=ALL_LEGAL)
        assert "Score: 4" in str(env.move("left"))
        replies = [env.move(name) for name in NAMES]
        assert [type(str(reply)) for reply in replies] == [str] * 4
        assert env.move("up") == "The game is over."
        assert env.get_reward() == 2


def test_trls_environment_names_the_cure_for_a_prompt_that_is_no_chat():
    with pytest.raises(TypeError, match="remove_columns"):
        trl.Environment().reset(**puzzles(1)[0])


def test_the_instructions_stay_true_to_the_game():
    env = TextGame2048(2)
    for option in ({"four_probability": 0.9}, {"target": 16}):
        with pytest.raises(ValueError, match="does not apply"):
            env.reset(options=option)
    assert "random" in env.instructions
    assert "random" not in TextGame2048(spawn=agents.Greedy().worst_tiles).instructions
