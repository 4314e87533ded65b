"""Finding the move in a model's answer.

Every repetition in these patterns is bounded, which keeps the time linear in the answer's length.
"""

import re

from .._games.game2048.rules import Action

_MOVE = r"\b(?:up|right|down|left)(?:wards?)?\b"
_KEY = r"(?:move|answer|action|direction)"
# One move, or a list of them, which leaves the choice open.
_JOINT = r"[\W\d]{0,5}(?:(?:or|and|then|maybe|perhaps|possibly|else|move|go)\W{1,3}){0,3}"
_CHOICE = rf"{_MOVE}(?:(?![.!]\s){_JOINT}{_MOVE}){{0,3}}"
_GO = r"(?:(?:to|be|go|going|with|for|move|moving|play|slide|sliding|swipe|the|tiles|choose) ){0,7}"

_THINKING = re.compile(r"<(/?)think(?:ing)?>")
_MARKED = re.compile(
    rf"<{_KEY}>([^<]{{0,200}})</{_KEY}>"
    r"|\\boxed ?\{((?:[^{}]|\{[^{}]{0,40}\}){0,60})\}"
    rf"|[\"'](?:\w{{1,10}}_)?{_KEY}[\"'] ?: ?"
    r"(\"[^\"]{0,200}\"|'[^']{0,200}'|\[[^\]]{0,200}\])"
)
_BETWEEN_OPTIONS = re.compile(r"\W{0,4}(?:or|and|then|/)\W{0,4}|,?\s?")
_BOLD = re.compile(rf"\*\*(?:move )?({_MOVE})\.?\*\*")
_DECORATION = str.maketrans("\u2019", "'", '*_`"#$\u201c\u201d')
_OTHER_SENSES = re.compile(
    r"\b(?:top|bottom|upper|lower)[ -](?:left|right)\b"
    r"|\b(?:left|right)[ -](?:column|corner|edge|side|wall|hand|now|away|move|choice|answer)s?\b"
    r"|\b(?:line|lined|lining|free|freeing|set|setting|open|opening|end|build|give|fill|add|sum)"
    r"s? up\b"
    r"|\b(?:break|breaks|slow|narrow|write)(?: it| this)? down\b"
    r"|\b(?:all|that's|that is|you're|you are) right\b|, right\?"
    r"|\b(?:no|any|few|\d) (?:\w{1,10} )?(?:move|cell|space|option)s? (?:is |are )?left\b"
)
_REJECTED = re.compile(
    rf"(?:\b(?:not|never|cannot|avoid|than|instead of)|n't) {_GO}{_MOVE}(?: n?or {_MOVE}){{0,3}}"
    rf"|{_MOVE} (?:is|would be) (?:not|illegal|blocked|impossible|bad|worse)\b"
)
_STATED = re.compile(
    rf"\b(?:{_KEY}|choice|decision)(?: is:?| would be| will be|:)\s{{1,2}}(?:either )?"
    rf"{_GO}'?({_CHOICE})"
    rf"|(?<!if )\b(?:i|we)(?:'ll|'d| will| would| should| choose| pick| play| recommend| suggest) "
    rf"(?:either )?{_GO}'?({_CHOICE})"
    rf"|({_CHOICE}) is (?:the )?best\b"
    rf"|\b(?:so|therefore|actually|instead)[,:]? {_GO}({_CHOICE})(?=[.!\n]|\Z)"
    rf"|\A\W{{0,4}}({_CHOICE})(?=[.!\n]|,? because|\Z)"
    rf"|(?:\n|[.!?] )[^\w\n]{{0,4}}({_CHOICE})\W{{0,4}}\Z"
)
# An entry in a list of the options, which recommends nothing.
_OPTION = re.compile(rf"(?:[-*]|\d\.) \W{{0,2}}(?:move )?{_MOVE}\W{{0,2}}:")
_SENTENCE_END = re.compile(r"[.!?;] ")


def parse_move(answer: str | None) -> Action | None:
    """The move that an answer names, or `None` if it names none or leaves the choice open.

    What stands in `<think>` is skipped. Of the rest, the last `<move>` tag, `\\boxed{}` or JSON
    field counts. Without one, the last plain statement does, such as `left` or `I choose left`,
    and without that, a last line that names one move.
    """
    if not isinstance(answer, str | None):
        raise TypeError(f"answer must be text, such as 'left', got {answer!r:.60}")
    lines = _without_thinking((answer or "").lower()).splitlines()
    text = "\n".join(" ".join(words) for line in lines if (words := line.split()))
    moves = _marked(text) or _in_prose(text)
    return moves.pop() if len(moves) == 1 else None


def _without_thinking(text: str) -> str:
    first, *rest = _THINKING.split(text)
    kept, is_thinking = [first], False
    for closes, following in zip(rest[::2], rest[1::2], strict=True):
        if closes and not is_thinking:
            kept.clear()  # The chat template opened the tag, in the prompt.
        is_thinking = not closes
        if closes:
            kept.append(following)
    return "\n".join(kept)


def _moves_in(text: str) -> set[Action]:
    return {Action[word.partition("ward")[0].upper()] for word in re.findall(_MOVE, text)}


def _marked(text: str) -> set[Action]:
    """The moves in the last mark that holds any, and in those listed together with it."""
    moves: set[Action] = set()
    end = 0
    for mark in _MARKED.finditer(text):
        if named := _moves_in(_plain(mark[mark.lastindex or 0])):
            is_listed = _BETWEEN_OPTIONS.fullmatch(text, end, mark.start())
            moves, end = moves | named if is_listed else named, mark.end()
    return moves


def _plain(text: str) -> str:
    """Without Markdown, the moves that it rejects, and words such as the "up" of "line up"."""
    return _REJECTED.sub("x", _OTHER_SENSES.sub("x", text.translate(_DECORATION))).strip()


def _in_prose(text: str) -> set[Action]:
    if statements := _STATED.findall(_plain(text)):
        return _moves_in(" ".join(statements[-1]))
    last_line = text.rstrip("`\n").rpartition("\n")[2]
    if _OPTION.match(last_line):
        return set()
    for sentence in reversed(_SENTENCE_END.split(last_line)):
        if moves := _moves_in(_plain(sentence)):
            is_open = re.search(r"\bor\b", sentence)
            bold = moves & _moves_in(" ".join(_BOLD.findall(sentence)))
            return bold if bold and not is_open else moves
    return set()
