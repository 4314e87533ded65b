"""Finding the move in a model's answer.

Every repetition in these patterns is bounded, which keeps the time linear in the answer's length.
"""

import re

from .._games.game2048.rules import Action

_MOVE = r"\b(?:up|right|down|left)(?:wards?)?\b"
_KEY = r"(?:move|answer|action|direction)"
# One move, or a list of them, which leaves the choice open.
_JOINT = r"[\W\d]{0,5}(?:(?:or|and|then|maybe|perhaps|possibly|else|move|go)\W{1,3}){0,3}"
_CHOICE = rf"{_MOVE}(?:(?![.!]\s){_JOINT}{_MOVE}){{0,3}}(?:,? or [^.!\n]{{0,30}}?{_MOVE})?"
_GO = r"(?:(?:to|be|go|going|with|for|move|moving|play|slide|sliding|swipe|the|tiles|choose) ){0,7}"
_NOUN = rf"(?:{_KEY}|choice|decision)"
_IS = r"(?: is:?| would be| will be|:)\s{1,2}"
_ENDS = r"(?=[.!\n]|\Z)"


def _phrases(*patterns: str) -> re.Pattern[str]:
    """Any of these, where it does not begin inside a word."""
    return re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})")


_THINKING = re.compile(r"<(/?)(?:think|thinking|reasoning)>")
_MARKED = re.compile(
    rf"<{_KEY}>([^<]{{0,200}})</{_KEY}>"
    # A sampler that stops at the closing tag leaves it out.
    rf"|<{_KEY}>\W{{0,4}}({_MOVE})\W{{0,4}}\Z"
    r"|\\boxed ?\{((?:[^{}]|\{[^{}]{0,40}\}){0,60})\}"
    rf"|[\"'](?:(?:best|final|next|my|chosen|selected|recommended|move)[ _]?)?{_KEY}[\"'] ?: ?"
    r"(\"[^\"]{0,200}\"|'[^']{0,200}'|\[[^\]]{0,200}\])"
)
_BETWEEN_OPTIONS = re.compile(r"\W{0,4}(?:or|and|then|/)\W{0,4}|,?\s?")
_BOLD = re.compile(rf"\*\*(?:move )?({_MOVE})\.?\*\*")
_DECORATION = str.maketrans("\u2019", "'", '*_`"#$\u201c\u201d')
_OTHER_SENSES = _phrases(
    r"(?:top|bottom|upper|lower)[ -](?:left|right)\b",
    r"(?:left|right)[ -](?:column|corner|edge|side|wall|hand)s?\b",
    r"right (?:now|away|move|choice|answer)s?\b",
    r"(?:line|lined|lining|free|freeing|set|setting|open|opening|end|build|give|fill|add|sum"
    r"|come)s? up\b|up to you\b",
    r"(?:break|breaks|slow|narrow|write)(?: it| this)? down\b",
    r"(?:all|that's|that is|you're|you are) right\b|(?<=, )right\?|\Aright(?=, (?:so|let))",
    r"(?:no|any|few|\d) (?:\w{1,10} )?(?:move|cell|space|option)s? (?:is |are )?left\b",
)
_NOT_CHOSEN = _phrases(
    # Rejected: "not left", "left is illegal", "I would go left, but", "left. No, wait,".
    rf"(?:not|never|cannot|avoid|than|instead of|anything but|\w{{1,6}}n't) {_GO}{_MOVE}"
    rf"(?: n?or {_MOVE}){{0,3}}",
    rf"{_MOVE} (?:is|would be) (?:an? )?(?:not|illegal|blocked|impossible|bad|worse)\b",
    rf"[wc]ould {_GO}{_MOVE}(?=, but (?:that|this|it) )",
    rf"{_MOVE}[^\n]{{0,30}}\bwait,",
    # Only considered: "if I go left", "the worst move is left", "Option 1: left", a question.
    rf"if [^.,:\n]{{0,30}}?{_CHOICE}",
    r"(?:worst|second[ -]best|next[ -]best|alternative|(?<!only )(?<!best )possible|previous) "
    rf"{_NOUN}{_IS}{_GO}{_CHOICE}",
    rf"option \d\W{{1,3}}(?:{_KEY}:? )?{_MOVE}(?=\n)",
    r"(?<![^.!?\n])[^.!?\n]{0,200}\?",
    # For a later turn: "after that, I will go left", "left on the next turn".
    rf"(?:after (?:that|this)|afterwards?)(?:,| i | we | you )[^.,:\n]{{0,30}}?{_CHOICE}",
    rf"{_MOVE} (?:on the )?next turn\b",
)
_STATED = _phrases(
    # "Answer: left", "the best move here is left", and "left" under the heading "Best move".
    rf"{_NOUN}(?: here| now| to \w{{4}}| (?:in|for) this \w{{1,10}})?{_IS}(?:either )?"
    rf"{_GO}'?({_CHOICE})",
    rf"(?:best|final|only) (?:{_NOUN}\n|option is ){_GO}({_CHOICE}){_ENDS}",
    # "I choose left"
    r"(?:i|we|you(?= should))"
    r"(?:'ll|'d| will| would| should| choose| pick| play| recommend| suggest) "
    rf"(?:either )?{_GO}'?({_CHOICE})",
    # "Left is best", "left it is"
    rf"({_CHOICE}) (?:is (?:the )?(?:best|optimal|strongest)\b|it is{_ENDS})",
    # "So left.", "Let's go left."
    rf"(?:so|therefore|actually|instead|let's|i think|i'm)[,:]? {_GO}({_CHOICE}){_ENDS}",
    # The move alone, at the start or at the end.
    rf"\A\W{{0,4}}{_GO}({_CHOICE})(?:{_ENDS}|(?=,? because))",
    rf"(?:(?<=\n)|(?<=[.!?] ))[^\w\n]{{0,4}}({_CHOICE})\W{{0,4}}\Z",
)
# An entry in a list or a table of the options, which recommends nothing.
_OPTION = re.compile(rf"(?:[-*|]|\d\.) \W{{0,2}}(?:move )?{_MOVE}\W{{0,2}}(?::| [-|] )")
_SENTENCE_END = re.compile(r"(?<=[.!?;]) ")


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
    """Without Markdown, moves that are not chosen, and words such as the "up" of "line up"."""
    text = text.replace("move_", "move ").translate(_DECORATION)
    return _NOT_CHOSEN.sub(" x", _OTHER_SENSES.sub("x", text)).strip()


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
