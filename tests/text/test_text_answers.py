"""`parse_move`, on answers as models write them. The expected moves are model-labelled."""

import json
import random

import pytest
from helpers import DATA
from hypothesis import given, settings
from hypothesis import strategies as st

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
    "1. **Up**: no merge\n2. **Left**: two merges\n3. **Down**: one\n\n**Final answer:** Left",
    "Move: left\nThis keeps the 64 where up would not.",
    "I choose **left**.\nThat merges both pairs.",
    "Left.\n\nIt merges both pairs.",
    "MOVE_LEFT",
    "The form is <move>up</move>. I choose <move>left",
    "<reasoning>The best move is up.</reasoning> left",
    '{"bestMove": "left", "worst_move": "up"}',
    "Answer: left\n\nIf the move is up, we lose the corner.",
    "Final answer: left\nAfter this we should move down to merge the 8s.",
    "Up merges nothing, so I'll go **left**.",
    "Up merges nothing.\nRight loses the corner.\n\nLeft",
    "Answer: left",
    "I choose left",
    "Left, because the 8s merge.",
    "I\u2019ll move left.",
    "My final answer is: LEFT",
    "Recommended move: Left",
    "Action: move left",
    "Thought: up is blocked.\nAction: left\nObservation:",
    "**Final Answer**\n\nLeft\n\nUp would break the row.",
    "Move: up\nNo merge.\nMove: down\nNo merge\nFinal answer: left",
    "The form is \\boxed{up}. The final answer is $\\boxed{\\text{left}}$.",
    '{"move": "up"} No, wait. {"move": "left"}',
    '{"reasoning": "Up merges. Move: up", "answer": "Left"}',
    '{"move": "left", "reason": "up would lo',
    '{"scores": {"up": 0, "left": 8}, "direction": "left"}',
    '{"move_direction": "left"}',
    '<function=move>{"direction": "left"}</function>',
    "<move>← left</move>",
    "<move>[left]</move>",
    "<move>left</move><|im_end|>",
    "<think>\n\n</think>\n\nleft",
    "<think>up</think>Hmm.<think><move>down</move></think><move>left</move>",
    "analysisGo up? No.assistantfinal**Move:** left",
    "Best move: left to merge the 8s\n<move>left</move>",
    "Answer: sliding left merges most <move>left</move>",
]
# A person reads left in these, but no safe rule does. They must not give another move.
MEANS_LEFT_UNSAFELY = [
    "Let me work out the best move:\n\nUp - nothing merges\nLeft - the 8s merge\n\nSo left wins.",
    "Decision:\n**Up**\nNothing merges.\n**Left**\nThe 8s merge, so that one.",
    "Best move:\n- Up (0 points)\n- Left (16 points)\nI take the second.",
    "Move: up\nNothing merges.\nMove: left\nThe 8s merge, so that one.",
    "1. Move: up\nNothing merges.\n2. Sliding left merges the 8s, so that one.",
    "The best move is down. On second thought, left.",
    "I choose up.\n\nHmm, make that left.",
    "I choose right. No, wait, the other way.",
    "The best move is right. On second thought, go the opposite way.",
    "Shift everything left. That clears up some room.",
    "Shifting left frees up a cell and keeps the score up.",
    "Go left. The 16 ends with an 8 to its right.",
    "Go left. Next move: up",
    "Slide left now. I will move up.",
    "Left first. If a 2 appears:\nThe best move is up.",
    "Up is tempting.\r\n```text\r\nleft\r\n```\r\n",
    "Up merges nothing.\nRight loses the corner.\nDown is risky.\nleft",
    "Up merges nothing, and right loses the corner. That leaves left.",
    "Up merges nothing and right loses the corner, so I'll go left.",
    "**Answer:**\n\nleft\n\nMoving up would break the row.",
    "The best move is to slide the tiles to the left, because up opens the corner.",
    "The best move is up. Hmm, that loses the corner. Actually, left.",
    "Left, because up and down merge nothing.",
    "**Left** keeps the corner, while up gives it away",
    "Up merges less, so left is best",
    "left, not up",
    "Don't go up or down: go left",
    "Go left rather than right",
    "Left will line up the 4s in the top right corner",
    "Left is the right move",
    "All right, left it is",
    "I choose the left move.",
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
    "I choose left. Then I will go up on the next turn.",
    "Up scores 4, and down 0. So the best move is left.",
    "Move: left. That lines up the 4s.",
    '<tool_call>{"name": "move", "arguments": "{\\"direction\\": \\"left\\"}"}</tool_call>',
    "I choose <move>left</move> rather than <move>up</move>",
    "<move>left</move>\nOn the next turn I would play <move>up</move>",
    "<move>left</move>. <move>up</move> would lose the corner.",
    "\\boxed{left} is better than \\boxed{down}",
    "<move>left</move> (not <move>right</move>)",
    "Up: 0 points\nRight: 4 points\nDown: 0 points\nLeft: 16 points\nI take the last.",
    "Left scores most. The options were:\nUp\nDown",
    "Left scores most. This move is the worst:\n\nUp",
    "Left merges the 8s. The move is up to you.",
    "Left merges the 8s. Afterwards the best move is up.",
    "Left now. The next move is up.",
    "Take left. The row then fills, so I'll go up.",
    "Left is my pick.\nNext move: up",
    "Left is my pick.\nSecond choice: down",
    "Left is my pick.\nPrevious move: down",
    "Left is my pick. The one to avoid is Action.UP",
    "Move: left\nThe one to avoid is Direction.Up",
    "Right, since the 2s share a row I slide them west.",
    "Right! The 2s share a row, so west.",
    "Right, to merge them I go west.",
    "I choose right. Actually, the opposite.",
    "The best move is down. Wait, the 8s share a row, so sideways, towards the 64.",
    "Go up. On second thought, slide them towards the first column.",
    "Move up?\nNo.\nMove left?\nYes.",
    "Move up.\nThat scores 0.\nMove left.\nThat scores 16, and wins.",
    "Moving up\n- merges 0\n\nMoving west\n- merges 2, and is better",
    "I recommend left; keep the big tile down there.",
    "Swipe left to free up the right column.",
    "Push everything left so that the 2s end up together.",
    "Left, right?",
    "Left. Right?",
    "It comes down to left.",
    "Summing up: left.",
    "You are right. Left.",
    "Down is tempting, so I'll go through the options. Left wins.",
    "Up loses, so play left, then down.",
    "The best move is up for most boards. Here it is left.",
    "Some say the best move is up. I say left.",
    'You wrote "The best move is up." I prefer left.',
    "Answer: up is blocked, so left",
    "Answer: Right, let me see. Left.",
    "Answer: Up. Sorry, I mean left.",
    "Move: Up (illegal)\nThat leaves left.",
    "Move: Up - nothing merges\nSliding left merges the 8s.",
    "Response: Right. I will go left.",
    "<answer>Up. No, left.</answer>",
    "<answer>Right! I slide left.</answer>",
    '{"previous": {"move": "up"}, "move": "left"}',
    '{"last_move": "up", "pick": "left"}',
    '{"move": "left", "alternatives": ["up", "down"]}',
    '{"analysis": [{"direction": "up", "score": 0}]}\nLeft is best.',
    '{"move": "up", "score": 0}\n{"move": "left", "score": 8}\nThe second.',
    '{"board": [[2, 2], [0, 0]], "legal_moves": ["down"]}\nleft',
    "options:\n  - move: up\n  - move: down\nbest: left",
    "| Move | Gain |\n|---|---|\n| Up | 0 |\n| **Left** | 16 |",
    "The legal moves are [up, left]. Left.",
    "<think>Move: up</think><think>Move: down</think>Left is best.",
    "[THINK]I choose up.[/THINK]Sliding left frees up a cell.",
    "Thinking...\nI choose up.\n...done thinking.\n\nLeft",
    "The form is <move>up</move>.Left",
    "Perhaps \\boxed{up}. No, the 4s share a row (4+4).Left",
]
MEANS_NOTHING = [
    "There is nothing left to do.",
    "Only one move is left.",
    "There are two moves\nleft.",
    "All right.",
    "Right. Let me look at the board.",
    "That is the right move.",
    "I give up.",
    "Time is up!",
    "Which move loses? Left.",
    "Worst move: left",
    "Legal move: left",
    "I choose left. No, that is illegal.",
    "**Up**\nNothing merges.\n**Right**",
    "Direction:\nup\ndown",
    "Move: left (or up)",
    "Move: not left",
    "Move: left is illegal",
    "<move>not left</move>",
    "[Left] or [Up]",
    "Options: [Up] loses the corner, [Left] merges",
    '{"options": [{"move": "up"}]}',
    '{"options": [{"move": "up"}, {"move": "le',
    '{"legal_moves": ["up"]}',
    '{"thought": "Hmm. I choose up. <move>up</move>"}',
    '[{"move": "up", "points": 0}, {"move": "left", "points": 8}]',
    '{"move": "left", "next_move": "up"}',
    'move("left")\nmove("up")',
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
    "No empty cells are left.",
    "One move\nleft",
    "Game over. Nothing left.",
    "Sounds about right.",
    "Let me write that down.",
    "The answer is right there.",
    "The choice is up to you.",
    "My answer is not left.",
    "if I go up",
    "Should I go up?",
    "not up",
    "analysisWe need to answer. Move: up",
    "analysis We need to answer like <move>up</move>. Row one",
    "[THINK]Final answer: up",
    '{"reasoning": "Hmm. I choose up.',
    '{"options": [\n{\n"move": "up",\n"score": ',
    "<move>up|down|left|right</move>",
    "Move: up/down",
    "\\boxed{\\text{up} \\text{ or } \\text{left}}",
]


NAMES = [action.name.lower() for action in Action]
MARKS = [
    "<move>@</move>",
    "<answer>The best move is @.</answer>",
    '<answer>{"move": "@"}</answer>',
    "<answer><move>@</move></answer>",
    r"$\boxed{\textbf{@}}$",
    "[@]",
    "Move: @",
    "**Move:** @ (it merges the 8s)",
    "## Best move: @, because up and down merge nothing",
    "Action: [@]",
    "FINAL_RESPONSE: @",
    "### Final answer\n\n**@**",
    "Final answer: <move>@</move>",
    '{"move": "@"}',
    '{"next_move": "@"}',
    '{"action": "move", "direction": "@"}',
    '{"move": {"direction": "@", "why": "up is blocked"}}',
    '{"options": [{"move": "up"}, {"move": "down"}], "best_move": "@"}',
    r'{"why": "a \"}\" and <move>up</move>", "plan": {"move": "down"}, "move": "@"}',
    '<tool_call>\n{"name": "move", "arguments": {"direction": "@"}}\n</tool_call>',
    "<tool_call>\n<function=move>\n<parameter=direction>\n@\n</parameter>\n</function>",
    "<tool_call>move<arg_key>direction</arg_key><arg_value>@</arg_value></tool_call>",
    '[TOOL_CALLS]move[ARGS]{"direction": "@"}',
    '<|python_tag|>{"name": "move", "parameters": {"direction": "@"}}<|eom_id|>',
    '[move(direction="@")]',
]
# What begins reasoning, and what ends it.
REASONING = [
    ("<think>", "</think>"),
    ("<Thinking>\n", "\n</Thinking>\n"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
]
PROSE = [
    "The best move is @.",
    "I choose @.",
    "On second thought, @ is better.",
    "@: nothing merges.",
    "That clears up some room.",
    "There is nothing left to do.",
    "Should I go @?",
    "Never go @.",
]


def filled(forms):
    return st.builds(
        lambda form, name: form.replace("@", name), *map(st.sampled_from, (forms, NAMES))
    )


def texts(*pieces):
    return st.lists(st.one_of(pieces), max_size=5).map("\n".join)


quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize("answer", MEANS_LEFT)
def test_the_move_that_is_meant(answer):
    assert parse_move(answer) is Action.LEFT


@pytest.mark.parametrize("answer", MEANS_LEFT_UNSAFELY)
def test_doubtful_prose_is_not_misread(answer):
    assert parse_move(answer) in (Action.LEFT, None)


@pytest.mark.parametrize("mark", MARKS)
def test_each_mark(mark):
    for action in Action:
        assert parse_move(mark.replace("@", action.name.title())) is action


@quick
@given(texts(filled(PROSE)), st.sampled_from(MARKS), st.sampled_from(Action), texts(filled(PROSE)))
def test_a_mark_wins_over_all_prose(before, mark, action, after):
    assert parse_move(f"{before}\n{mark.replace('@', action.name)}\n{after}") is action


@quick
@given(
    st.sampled_from(REASONING),
    texts(filled(MARKS + PROSE), st.text(max_size=10)),
    texts(filled([*MARKS, *PROSE, "@"])),
)
def test_reasoning_never_counts(marks, thought, answer):
    begin, end = marks
    assert parse_move(f"{begin}Hmm. {thought}") is None
    for start in (begin, ""):
        assert parse_move(f"{start}Hmm. {thought}{end}{answer}") is parse_move(answer)


@quick
@given(
    texts(
        st.text(),
        filled(MARKS + PROSE).flatmap(
            lambda text: st.sampled_from([text[:n] for n in range(len(text) + 1)])
        ),
    )
)
def test_any_text_gives_none_or_a_move_that_it_names(text):
    move = parse_move(text)
    assert move is None or move.name.lower() in text.lower()


@pytest.mark.parametrize(
    "answer",
    [
        "The form is <move>up</move>. The 4s share a row.Left",
        "The form is <move>up</move>. The 4s share a row.left",
        "Move: up\nNo, the 4s share a row.**Left**",
        "I choose up. No, the 4s share a row.I choose left.",
        "The form is <move>up</move>. The 4s share a row.<move>left</move>",
        'analysisUp? No.assistantcommentary to=functions.move json{"direction":"left"}',
    ],
)
def test_reasoning_whose_marks_the_decoder_dropped(answer):
    assert parse_move(answer) is Action.LEFT


@pytest.mark.parametrize("answer", MEANS_NOTHING)
def test_no_move_or_an_open_choice(answer):
    assert parse_move(answer) is None


@pytest.mark.parametrize("action", Action)
@pytest.mark.parametrize("form", ["{}", "<move>{}</move>", "I play {}.", "The best move is {}."])
def test_each_move(action, form):
    assert parse_move(form.format(action.name.lower())) is action


def test_the_sample_answers():
    for line in (DATA / "model-answers.jsonl").read_text("utf-8").splitlines():
        sample = json.loads(line)
        meant = sample["move"] and Action[sample["move"].upper()]
        move = parse_move(sample["answer"])
        assert move is meant or (move is None and sample["may_miss"]), sample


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
        '{"a":',
        '{"a"}',
        "{'",
        '{"\\',
        "{ ",
        "move(",
        "<parameter",
        "[up][left]",
        "move:\n",
        "a. answer: ",
        "a.A",
        "the ",
        "<|a",
        "\\text",
        "\\text{",
        ", so ",
        "move: a ",
        "final move\n",
        ".<move>",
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
