"""`parse_move`, on answers as models write them. The expected moves are model-labelled."""

import json
import random

import pytest
from helpers import DATA

from game2048 import Action
from game2048.text import parse_move

MEANS_LEFT = [
    "left",
    " LEFT\n",
    "Left.",
    "**Left**",
    "_left_",
    "`left`",
    '"left"',
    "'left'",
    "\u201cLeft\u201d",
    "Move left!",
    "Slide the tiles leftwards.",
    "```\nleft\n```",
    "Up is tempting.\r\n```text\r\nleft\r\n```\r\n",
    "The 4s line up. <move>left</move>",
    "<MOVE> **Left** </MOVE>",
    "<move>\nleft\n</move>",
    "<move>left",
    "<answer>left</answer>\nUp would be next.",
    "<move>up</move> No, wait. <move>left</move>",
    "<move>left</move>, as you asked for <move>...</move>",
    r"Up or down? $\boxed{left}$",
    r"Up loses the corner: \[ \boxed{\text{Left}} \]",
    '{"move": "left"}',
    '```json\n{\n  "best_move": "LEFT",\n  "reason": "up and right lose the corner"\n}\n```',
    "{'action': 'left', 'legal_moves': ['up', 'left']}",
    '{"name": "move", "arguments": {"direction": "left"}}',
    "<think>up? <move>down</move></think>left",
    "<thinking>I choose up.</thinking>\n\nLeft",
    "Maybe <move>up</move>.</think>\nleft",
    "<move>left</move><think>Or perhaps <move>up</move>",
    "Up merges nothing.\nRight loses the corner.\nDown is risky.\nleft",
    "Up merges nothing, and right loses the corner. That leaves left.",
    "Up merges nothing and right loses the corner, so I'll go left.",
    "1. **Up**: no merge\n2. **Left**: two merges\n3. **Down**: one\n\n**Final answer:** Left",
    "**Answer:**\n\nleft\n\nMoving up would break the row.",
    "Move: left\nThis keeps the 64 where up would not.",
    "The best move is to slide the tiles to the left, because up opens the corner.",
    "The best move is up. Hmm, that loses the corner. Actually, left.",
    "I choose **left**.\nThat merges both pairs.",
    "Left.\n\nIt merges both pairs.",
    "Left, because up and down merge nothing.",
    "**Left** keeps the corner, while up gives it away",
    "Up merges less, so left is best",
    "left, not up",
    "Don't go up or down: go left",
    "Go left rather than right",
    "Left will line up the 4s in the top right corner",
    "Left is the right move",
    "All right, left it is",
    "MOVE_LEFT",
    "I choose the left move.",
    "The form is <move>up</move>. I choose <move>left",
    "<reasoning>The best move is up.</reasoning> left",
    '{"bestMove": "left", "worst_move": "up"}',
    "### Best move\n**Left**\n\nUp would break the row.",
    "**Move Left**\n\nMoving up would break the row.",
    "The best move here is **left**.\n\nMoving up would break the row.",
    "The best move in this position is left.\n\nThis merges the tiles.",
    "The best possible move is left.",
    "The only possible move is left.",
    "Left is the optimal move.\nIt merges the 2s.",
    "You should move left.\n\nThis merges the 2s.",
    "I would move up, but that is illegal. The only option is left.",
    "I would go left, but up is close.",
    "I should move up to merge... no wait, that loses the corner.\n\nLeft it is.",
    "Should we go up first? No. Let's go left.",
    "If I go up nothing merges, so I'll go left.",
    "Option 1 - Move: Up\nNo merge.\nOption 2 - Move: Down\nNone.\nMoving left merges most.",
    "One possible move is up. But moving left merges the most tiles.",
    "The best move is left. The worst move is up.",
    "The best move is left. The second best move is up.",
    "I recommend moving left.\n\nAlternative move: down",
    "Answer: left\n\nIf the move is up, we lose the corner.",
    "Final answer: left\nAfter this we should move down to merge the 8s.",
    "I choose left. Then I will go up on the next turn.",
]
MEANS_NOTHING = [
    None,
    "",
    " \n\t",
    "I don't know.",
    "3",
    "leftover upside downtown copyright",
    "left or up",
    "Left/Up",
    "**left** or up",
    "up\nleft",
    "- up\n- right\n- down\n- left",
    "Either move left or move up.",
    "Answer: left or up",
    "I would go left, or maybe up.",
    "Answer: left, or if you prefer, up",
    "Left or up is best.",
    "The best move is left, then up.",
    "Legal moves: up, left.",
    "<move>left or up</move>",
    "<move>up</move> Hmm. <move>left, down</move>",
    "<move>left</move> or <move>up</move>",
    "<move>up</move><move>left</move><move>down</move>",
    "<move></move>",
    '{"move": ["left", "up"]}',
    '{"move": null}',
    "<think>The best move is left",
    "<think><move>left</move></think>",
    "not left",
    "I can't move left.",
    "Left is illegal.",
    "The 4s line up.",
    "The 64 is in the top-left corner.",
    "There are no moves left.",
    "Moving up merges the 2s.\nNow let me look at the",
    "1. Up - no merge\n2. Right - merges the",
    "| Move | Points |\n|---|---|\n| up | 4 |\n| down | 0 |",
    "Should I go left?",
    "Is the best move left or is it up?",
    "Anything but left.",
    "Left is a bad move.",
    "It's up to you.",
    "Let me come up with a plan.",
    "Right, so the board has a 2.",
]


@pytest.mark.parametrize("answer", MEANS_LEFT)
def test_the_move_that_is_meant(answer):
    assert parse_move(answer) is Action.LEFT


@pytest.mark.parametrize("answer", MEANS_NOTHING)
def test_no_move_or_an_open_choice(answer):
    assert parse_move(answer) is None


@pytest.mark.parametrize("action", Action)
@pytest.mark.parametrize("form", ["{}", "<move>{}</move>", "I play {}.", "The best move is {}."])
def test_each_move(action, form):
    assert parse_move(form.format(action.name.lower())) is action


def test_a_real_models_answers():
    for line in (DATA / "model-answers.jsonl").read_text("utf-8").splitlines():
        sample = json.loads(line)
        move = sample["move"] and Action[sample["move"].upper()]
        assert parse_move(sample["answer"]) is move, sample


# In quadratic time, any of these would take many minutes.
@pytest.mark.parametrize(
    "piece",
    [
        " ",
        "\n",
        "*",
        "<move>",
        "<think>",
        "\\boxed{",
        '"move": "',
        "up or left ",
        "not go ",
        ". ",
        "if ",
        "a",
        "after that ",
    ],
)
def test_a_long_run_of_one_piece(piece):
    assert parse_move(piece * (2**17 // len(piece))) is None


def test_a_megabyte_of_noise():
    noise = random.Random(0).randbytes(2**20).decode("utf-8", "surrogateescape")
    assert parse_move(noise + "\n<move>down</move>") is Action.DOWN
    assert parse_move(noise + "\nI have no idea.") is None


@pytest.mark.parametrize("answer", [3, Action.LEFT, b"left", ["left"]])
def test_an_answer_is_text(answer):
    with pytest.raises(TypeError, match="answer must be text"):
        parse_move(answer)
