"""`puzzles`, `puzzle_reward` and `grade`."""

import json

import numpy as np
import pytest
from helpers import exponents_of
from scipy import stats

from game2048 import agents, legal_moves, parse_board, solve
from game2048.text import TextGame2048, grade, puzzle_reward, puzzles

NAMES = ["up", "right", "down", "left"]
PUZZLE = {"prompt": "?", "rewards": [0, -0.5, -1, -0.1]}


@pytest.fixture(scope="module")
def made():
    return puzzles(3000)


def column(rows, name):
    return np.array([row[name] for row in rows])


def assert_they_teach(rows):
    rewards, legal = column(rows, "rewards"), legal_moves(exponents_of(column(rows, "board")))
    assert ((rewards == -1) == ~legal).all()
    assert (rewards.max(1) == 0).all()
    assert (rewards.min(1, where=legal, initial=0) == -0.5).all()
    assert len({str(row["board"]) for row in rows}) == len(rows)


def test_the_choice_matters_in_each(made):
    assert len(made) == 3000
    assert_they_teach(made)
    assert json.loads(json.dumps(made, allow_nan=False)) == made


def test_they_come_from_all_stages(made):
    largest = column(made, "board").max((1, 2))
    for tile in 2 ** np.arange(3, 12):
        assert 0.05 < (largest == tile).mean() < 0.2


@pytest.mark.parametrize("size", [4, (2, 3), (5, 3)])
def test_no_move_is_favoured(size):
    rewards = column(puzzles(1500, size=size), "rewards")
    assert abs(rewards.mean(0) - rewards.mean()).max() < 0.025


def test_a_seed_repeats_and_another_differs(made):
    assert puzzles(200) == made[:200]
    seen = {row["prompt"] for row in made}
    assert sum(row["prompt"] in seen for row in puzzles(500, seed=1)) < 10


def test_the_environment_pays_the_same(made):
    env = TextGame2048(reward="regret")
    for row in made[:20]:
        for name, reward in zip(NAMES, row["rewards"], strict=True):
            env.reset(options={"board": row["board"]})
            assert env.step(name)[1] == reward


@pytest.mark.parametrize(("size", "count"), [((2, 2), 50), ((2, 3), 500), ((3, 2), 500)])
def test_on_small_boards_they_rank_as_the_exact_values(size, count):
    rows = puzzles(count, size=size)
    assert_they_teach(rows)
    exact = solve(size).action_values(exponents_of(column(rows, "board"))).round(6)
    assert (stats.rankdata(exact, axis=1) == stats.rankdata(column(rows, "rewards"), axis=1)).all()


@pytest.mark.parametrize("format", ["grid", "json", "markdown"])
@pytest.mark.parametrize("size", [4, (3, 5)])
def test_a_prompt_shows_its_board(format, size):
    for row in puzzles(50, size=size, format=format):
        assert parse_board(row["prompt"]).tolist() == row["board"]


@pytest.mark.parametrize("rules", ["classic", "combo"])
def test_another_teacher(rules):
    teacher = agents.Greedy(rules=rules)
    rows = puzzles(100, teacher=teacher)
    assert_they_teach(rows)
    chosen = teacher.act(exponents_of(column(rows, "board")))
    assert (chosen == column(rows, "rewards").argmax(1)).all()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"count": -1}, ValueError, "count must be"),
        ({"count": 10**7}, ValueError, "count must be"),
        ({"count": 1.5}, TypeError, "count must be"),
        ({"count": 1, "seed": -1}, ValueError, "seed"),
        ({"count": 1, "format": None}, ValueError, "format must be"),
        ({"count": 1, "teacher": "expert"}, TypeError, "teacher must be"),
        ({"count": 1000, "size": 2}, ValueError, "count is too large"),
        ({"count": 1, "teacher": agents.Random()}, ValueError, "only 0 positions"),
    ],
)
def test_bad_requests(arguments, error, message):
    with pytest.raises(error, match=message):
        puzzles(**arguments)


def test_the_reward_function_reads_text_and_chats():
    completions = [
        "left",
        "down",
        "no idea",
        [{"role": "assistant", "content": "left"}, {"role": "assistant", "content": "up"}],
        [{"role": "assistant", "content": [{"type": "text", "text": "right"}]}],
        [{"role": "assistant", "tool_calls": []}],
    ]
    rewards = puzzle_reward(completions=completions, rewards=[PUZZLE["rewards"]] * 6, prompts=[])
    assert rewards == [-0.1, -1, -1, 0, -0.5, -1]
    assert puzzle_reward([], []) == []


def test_a_message_of_tool_calls_is_read():
    def call(arguments):
        return {"type": "function", "function": {"name": "move", "arguments": arguments}}

    left, up = call({"direction": "left"}), call('{"direction": "up"}')
    thought = {"type": "reasoning", "text": "<move>up</move>"}
    messages = [
        {"role": "assistant", "tool_calls": [left]},
        {"role": "assistant", "content": None, "tool_calls": [up]},
        {"role": "assistant", "content": "I choose up.", "tool_calls": [left]},
        {"tool_calls": [left["function"]]},
        {"role": "assistant", "tool_calls": [left, up]},
        {"role": "assistant", "tool_calls": [call(None)]},
        {"role": "assistant", "content": [thought, {"type": "text", "text": "right"}]},
    ]
    chats = [[message] for message in messages]
    assert puzzle_reward(chats, [PUZZLE["rewards"]] * 7) == [-0.1, 0, -0.1, -0.1, -1, -1, -0.5]
    assert grade(lambda prompts: chats, [PUZZLE] * 7).unreadable == 2 / 7


def test_a_grade():
    result = grade(lambda prompts: ["up", "up", "down", "", "left"], [PUZZLE] * 5)
    earned = [0, 0, -1, -1, -0.1]
    assert (result.count, result.best, result.illegal, result.unreadable) == (5, 0.4, 0.2, 0.2)
    assert result.interval == pytest.approx(stats.ttest_1samp(earned, 0).confidence_interval())
    assert str(result) == (
        "Mean reward -0.420 (95% interval -1.079 to 0.239) on 5 puzzles.\n"
        "Answers: 40.0% best, 20.0% illegal, 20.0% unreadable.\n"
        "A random move earns -0.400, and a random legal move -0.200."
    )
    assert grade(lambda prompts: ["up"], [PUZZLE]).interval == (-np.inf, np.inf)


def test_the_teacher_gets_full_marks(made):
    teacher = agents.Expectimax(2, agents.NTuple.pretrained())

    def respond(prompts):
        return [NAMES[teacher.act(exponents_of(parse_board(prompt)))] for prompt in prompts]

    assert grade(respond, made[:100]).best == 1


@pytest.mark.parametrize(
    ("answers", "rows", "error", "message"),
    [
        ("up", [PUZZLE] * 2, TypeError, "a list with an answer for each"),
        (["up"], [PUZZLE] * 2, ValueError, "must hold 2 answers"),
        ({"?": "up"}, [PUZZLE], TypeError, "a list with an answer for each"),
        ([0], [PUZZLE], TypeError, "answer must be text"),
        ([[{"generated_text": "up"}]], [PUZZLE], TypeError, "answer must be text"),
        ([[{"content": ["up"]}]], [PUZZLE], TypeError, "answer must be text"),
        (["up"], [PUZZLE | {"rewards": [0, 0, 0, np.nan]}], ValueError, "finite"),
        ([], [], ValueError, "at least one"),
        (["up"], PUZZLE, TypeError, "list of dicts"),
        (["up"], [PUZZLE | {"rewards": [0]}], ValueError, "four numbers"),
    ],
)
def test_bad_grading(answers, rows, error, message):
    with pytest.raises(error, match=message):
        grade(lambda prompts: answers, rows)


def test_grades_arguments_in_the_wrong_order():
    with pytest.raises(TypeError, match="respond must be a function"):
        grade([PUZZLE], lambda prompts: ["up"])
