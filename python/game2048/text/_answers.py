"""Finding the move in a model's answer: rightly or not at all, and in linear time."""

import re

from .._games.game2048.rules import Action

_THINK = r"(?i:(?:seed:)?think(?:ing)?|thoughts?|reasoning|analysis|scratchpad)"
_BEGINS = rf"[<◁]{_THINK}[>▷]|\[THINK\]|START_THINKING|begin_of_thought|<\|channel\|?>{_THINK}"
_ENDS = rf"[<◁]/{_THINK}[>▷]|\[/THINK\]|END_THINKING\|>|end_of_thought\|>|<channel\|>"
_CHANNEL = r"(?:assistant|<\|channel\|>)(?:final|commentary| to=)"
# Decoding without special tokens leaves bare words of gpt-oss's marks, and of Magistral's a seam.
_REASONING = rf"(?s)(?:{_BEGINS}|\Aanalysis(?![:\n])).*?(?:{_ENDS}|{_CHANNEL}|\Z)"
_STOP = r"[.!?](?<=[a-z\d>)}].)(?<!Action\.)(?<!Direction\.)"
_SEAM = rf"{_STOP}(?=[A-Z][a-z]|I\b|\*\*\w|(?i:up|right|down|left)\W?\Z)"
_DECORATION = r"<\|\w+\|>|</s>|```(?:text|json)|[*`#$“”]|\\(?:text|math)[a-z]*\{([^{}]*)\}"

_MOVE = r"\b(up|right|down|left)(?:wards?)?\b"
_KEY = r"(?:move|answer|action|direction|response|decision|choice)"
_LABEL = rf"(?:(?:the|my|best|final|correct|chosen|optimal|recommended|move) ?){{0,3}}{_KEY}"
_VERDICT = rf"(?:i(?:'ll| will)? (?:choose|pick|recommend)|(?:{_LABEL}|the \w+ legal move) is:?)\s"
_GO = r"(?:(?:i|i'll|will|to|go|mov(?:e|ing)|slide|swipe|play|the|tiles) ){0,6}"
_STATED = rf"""{_GO}['"]?{_MOVE}['"\]]?(?:[.!\n]|\Z|,? because\b| [-\u2014(])"""
_DENIAL = r"no|not|nothing|never|cannot|avoid|illegal|blocked|bad|wors[et]|wrong|other|opposite"
_DOUBT = rf"\?|n't|\b(?:{_DENIAL}|but|however|if|or|wait|actually|instead|better|second thought)\b"

_JSON_TOKEN = re.compile(r"""(?:"((?:[^"\\]|\\.)*)"?|'([^']*)'?)(\s*:)?|[][{}]""")
_FIELD = rf"(?:next ?)?{_LABEL}|arguments|parameters|input|function|tool calls"
_MARKS = (
    rf"<{_KEY}>([^<\\]*)(?:</{_KEY}>|\Z)",  # A sampler may stop before the closing tag.
    r"\\boxed ?\{([^}]{0,60})\}",
    r"<(?:parameter[^<>]{0,30}|arg value)>([^<]{0,60})<",
    r"move\((?:\w{1,9} ?= ?)?([^()]{0,20})\)",
    rf"\[ ?{_MOVE} ?\]",
    rf"(?:^|(?<=\D[.!] ))(?:final {_KEY}:?\n|{_LABEL}(?: ?:(?!$)|:?\n(?=.*\Z)))([^\n<\\[]*)",
)
# A closing tag or box in a sentence of its own, or a final answer, replaces the marks before it.
_LAST_WORD = rf"[.!]\s?(?:{_VERDICT})?(?=(?:<{_KEY}>|\\boxed)\S{{0,40}}\Z)|\n(?=final {_KEY}\b)"
# Prose counts from a command in its first sentence, a verdict, or a last line of one word.
_COMMAND = r"\A(?!right[.!]\s|right )(?:[^.!?\n]*, so )?"
_PROSE = rf"{_COMMAND}|(?:\A|(?<=[^:,]\n)|(?<=\D[.!] ))(?:so,? )?{_VERDICT}|(?<=[.!]\n)(?=\w+\.?\Z)"


def parse_move(answer: str | None) -> Action | None:
    """The move that an answer names, or `None` unless that is beyond doubt.

    Reasoning, as in `<think>`, never counts. A mark, such as `<move>left</move>`, a JSON field or
    the line `Move: left`, wins over all prose. Prose must be as plain as `left` or `I choose left`.
    """
    if not isinstance(answer, str | None):
        raise TypeError(f"answer must be text, such as 'left', got {answer!r:.60}")
    # Reasoning that ends without beginning was begun by the chat template, in the prompt.
    text = re.split(f"{_ENDS}|{_CHANNEL}|{_SEAM}", re.sub(_REASONING, "\n", answer or ""))[-1]
    text = re.sub(_DECORATION, r"\1", text).lower().replace("_", " ").replace("\u2019", "'")
    text = re.sub(r"\s+", lambda gap: "\n" if "\n" in gap[0] else " ", _as_tags(text)).strip()
    moves = _marked(re.split(_LAST_WORD, text)[-1]) or _marked(text) or {_stated(_PROSE, text)}
    return moves.pop() if len(moves) == 1 else None


def _as_tags(text: str) -> str:
    """Each JSON object, even one that is cut off, becomes a tag for each answer that it gives."""
    kept, end = [], 0
    while found := re.compile(r"""\{(?=\s*["'])""").search(text, end):
        kept.append(text[end : found.start()])
        levels_read, is_read, end = [True], True, found.end()
        while levels_read and (token := _JSON_TOKEN.search(text, end)):
            string, end = token[1] or token[2] or "", token.end()
            if token[0] in "{[":
                levels_read.append(is_read)
            elif token[0] in "}]":
                is_read = levels_read.pop()
            elif token[3]:
                is_read = levels_read[-1] and bool(re.fullmatch(_FIELD, string))
            elif is_read:
                kept.append(f"<move>{string}</move>")
    return "\n".join([*kept, text[end:]])


def _marked(text: str) -> set[Action | None]:
    """The moves that the marks name, and `None` too if no mark states its move plainly."""
    values = {value for mark in _MARKS for value in re.findall(mark, text, re.MULTILINE)}
    claims = {value.partition(" because ")[0].strip(" \n,") for value in values}
    named = {Action[name.upper()] for each in claims for name in re.findall(_MOVE, each)}
    is_plain = any(_stated(rf"\A\W*(?:{_VERDICT})?", each) is not None for each in claims)
    return {*named, None} if named and not is_plain else {*named}


def _stated(opening: str, text: str) -> Action | None:
    """The first move stated after this opening, unless a doubt or another direction follows."""
    found = re.search(f"(?:{opening}){_STATED}", text)
    if not found or re.search(_DOUBT, rest := text[found.start(1) :]):
        return None
    return Action[found[1].upper()] if len(set(re.findall(_MOVE, rest))) == 1 else None
