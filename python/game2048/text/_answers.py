"""Finding the move in a model's answer.

A misread answer silently earns another move's reward, while an unread one is counted. So these
patterns list the forms that are safe to read, and no others. Each repetition is bounded or cannot
fail, which keeps the time linear.
"""

import re

from .._games.game2048.rules import Action

_THINK = r"(?i:(?:seed:)?think(?:ing)?|thoughts?|reasoning|analysis|scratchpad)"
# The group holds the marks that begin reasoning. Bare words are gpt-oss's, less its special tokens.
_REASONING = re.compile(
    rf"([<◁]{_THINK}[>▷]|\[THINK\]|<\|(?:START_THINKING|begin_of_thought)\|>"
    r"|<\|channel\|?>(?:analysis|thought)|\Aanalysis(?![:\s]))"
    rf"|[<◁]/{_THINK}[>▷]|\[/THINK\]|<\|(?:END_THINKING|end_of_thought)\|>|<channel\|>"
    r"|<\|channel\|>(?:final|commentary)|assistant(?:final|commentary| to=)"
)
# Where a decoder has dropped Magistral's marks altogether: "The 4s share a row.Right".
_SEAM = re.compile(r"[.!?](?<=[a-z\d].)(?=[A-Z][a-z]|I\b|\*\*\w|(?i:up|right|down|left)\W?\Z)")
_DECORATION = re.compile(r"<\|\w{1,20}\|>|</s>|```(?:text|json)|\\(?:text|math)[a-z]*")
_PLAIN = str.maketrans("_\u2019", " '", '*`"#$\u201c\u201d')

_MOVE = r"\b(up|right|down|left)(?:wards?)?\b"
_KEY = r"(?:move|answer|action|direction|response|decision|choice)"
_LABEL = rf"(?:(?:the|my|best|final|chosen|selected|recommended|optimal|move)[ _]?){{0,3}}{_KEY}"
_GO = r"(?:(?:to|go|going|with|mov(?:e|ing)|slid(?:e|ing)|swipe|play|the|(?:all )?tiles) ){0,7}"
_SAYS = rf"(?:(?:i|i'll|i will|let's) )?{_GO}'?{_MOVE}'?"
_REASON = r",? (?:because|since|to merge)\b"
_END = rf"(?:[.!\n]|\Z|{_REASON})"

_OBJECT = re.compile(r"""\{\s*["']""")
_JSON_TOKEN = re.compile(r"""(?:"((?:[^"\\]|\\.)*)"?|'([^']*)'?)(\s*:)?|[][{}]""")
_FIELD = re.compile(rf"(?:next_?)?{_LABEL}|arguments|parameters|input|function|tool_calls")

_MARK = re.compile(
    # A sampler that stops at the closing tag leaves it out.
    rf"<{_KEY}>(?P<tag>[^<\\]*)(?:</{_KEY}>|\Z)|\\boxed ?\{{(?P<box>[^}}]{{0,60}})\}}+"
    r"|<(?:parameter[^<>]{0,30}|arg value)>([^<]{0,60})<|move\((?:\w{1,9} ?= ?)?([^()]{0,20})\)"
    rf"|\[ ?({_MOVE}) ?\]|^final {_KEY}:?\n([\w .]{{0,30}})$"
    rf"|(?:^|(?<=\D[.!] )){_LABEL} ?(?::|$)(\n[\w .]{{0,30}}\Z|[^\n<\\[]*)",
    re.MULTILINE,
)
_VALUE = re.compile(rf"\W{{0,4}}{_SAYS}(?:\W{{0,4}}\Z|{_REASON}|(?:[.!] | [-\u2014(])(?! ?or\b))")
_LISTED = re.compile(r"\W{0,4}(?:or|and|then|/)\W{0,4}|,?\s?")

_VERDICT = re.compile(
    r"(?:\A|(?<=[^:,]\n)|(?<=\D[.!] ))(?:(?:so|therefore|thus),? )?"
    rf"(?:{_SAYS} is (?:the )?best(?: move)?|(?:i(?:'ll| will)? (?:choose|pick|recommend)"
    rf"|(?:the|my) (?:best|optimal|correct|final) (?:legal )?{_KEY}(?: here)? (?:is|would be):?)"
    rf"\s{_SAYS}){_END}"
)
_COMMAND = re.compile(
    rf"(?:\A|(?<=[.!]\s)(?<!\d\. ))(?!right[.!]\s)"
    rf"(?:so,? |(?:next )?{_LABEL}(?: is| will be)?:?\s)?{_SAYS}{_END}"
)
_DOUBT = re.compile(
    r"\?|n't|\b(?:no|not|nothing|never|cannot|avoid|illegal|blocked|bad|wors[et]|wrong|but|however"
    r"|if|or|wait|actually|instead|better|other|opposite|second thought)\b"
)


def parse_move(answer: str | None) -> Action | None:
    """The move that an answer names, or `None` unless that is beyond doubt.

    Reasoning, as in `<think>`, never counts. A mark, such as `<move>left</move>`, a JSON field or
    the line `Move: left`, wins over all prose. Prose must be as plain as `left` or `I choose left`.
    """
    if not isinstance(answer, str | None):
        raise TypeError(f"answer must be text, such as 'left', got {answer!r:.60}")
    text = _fields_as_lines(_DECORATION.sub("", _after_reasoning(answer or "")).lower())
    lines = text.translate(_PLAIN).splitlines()
    text = "\n".join(" ".join(words) for line in lines if (words := line.split()))
    moves = _marked(text) or _in_prose(text)
    return Action.__members__.get(moves.pop().upper()) if len(moves) == 1 else None


def _after_reasoning(text: str) -> str:
    first, *rest = _REASONING.split(text)
    kept, is_thinking = [first if rest else _SEAM.split(first)[-1]], False
    for opens, following in zip(rest[::2], rest[1::2], strict=True):
        if not opens:
            # An end without a start: the chat template began the reasoning, in the prompt.
            if not is_thinking:
                kept.clear()
            kept.append(following)
        is_thinking = bool(opens)
    return "\n".join(kept)


def _fields_as_lines(text: str) -> str:
    """Each JSON object, even one that is cut off, becomes a line `move: ...` for each answer."""
    kept, end = [], 0
    while found := _OBJECT.search(text, end):
        kept.append(text[end : found.start()])
        levels_read, is_read, end = [True], True, len(text)
        for token in _JSON_TOKEN.finditer(text, found.start() + 1):
            string = token[1] or token[2] or ""
            if token[0] in "{[":
                levels_read.append(is_read)
            elif token[0] in "}]":
                is_read = levels_read.pop()
            elif token[3]:
                is_read = levels_read[-1] and bool(_FIELD.fullmatch(string))
            elif is_read and string.strip():
                kept.append(f"move: {string}")
            if not levels_read:
                end = token.end()
                break
    return "\n".join([*kept, text[end:]])


def _marked(text: str) -> set[str]:
    """The marks must agree, except that a tag, a box or a final answer replaces earlier ones."""
    moves: set[str] = set()
    end = 0
    for mark in _MARK.finditer(text):
        if re.search(_MOVE, value := mark[mark.lastindex or 0]):
            is_final = mark.lastgroup or "final" in mark[0].partition(":")[0]
            if is_final and not _LISTED.fullmatch(text, end, mark.start()):
                moves.clear()
            plain = _VALUE.match(value)
            moves |= {plain[1]} if plain else _in_prose(value.strip()) or {"unclear"}
            end = mark.end()
    return moves


def _in_prose(text: str) -> set[str]:
    """The moves from the first verdict on, or in all of a text with a command such as "Go left"."""
    if verdict := _VERDICT.search(text):
        text = text[verdict.start() :]
    elif not _COMMAND.search(text):
        return set()
    return set() if _DOUBT.search(text) else set(re.findall(_MOVE, text))
