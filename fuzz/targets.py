"""Fuzz targets that know their input's structure. Each takes all its choices from some bytes.

    python fuzz/targets.py saves -max_total_time=60   # under Atheris
    python fuzz/targets.py corpus FOLDER              # first inputs for readers.rs

The tests run each briefly on seeded bytes. A target passes if its input is refused with
a ValueError or a TypeError, or is taken and then works. Since refusing everything would pass too,
the test also checks that each reader has taken some input.
"""

import collections
import contextlib
import copy
import json
import pickle
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import game2048
from game2048 import Game2048, Match3, Replay, VecGame2048, VecMatch3, agents

T = TypeVar("T")
DATA = Path(__file__).resolve().parent.parent / "tests" / "data"
EDGES = [
    2**bits + off for bits in (4, 7, 8, 16, 31, 32, 47, 48, 53, 61, 62, 63, 64) for off in (-1, 0)
]
NUMBERS = [*range(-1, 9), 17, 48, 49, 2048, *EDGES]
ODDITIES = [
    None,
    True,
    False,
    0.0,
    0.5,
    1.0,
    -1e308,
    1e308,
    1e-320,
    "",
    "0",
    "é",
    "3" * 70,
    [],
    [[]],
    {},
]
WORDS = [
    "terminate",
    "raise",
    "values",
    "onehot",
    "log2",
    "survival",
    "disabled",
    "next_step",
    "rgb_array",
]
DTYPES = ["i8", "u1", "i1", ">i2", "u4", ">u8", "f4", "f2", "?", "O", "U2", "c8", "m8[s]", "i1,i1"]
PIECES = [
    *'0248.-_ \t,;|[]\n\r"+\0\ufeff٢²',
    "16",
    "1,024",
    "2^20",
    "9" * 30,
    "\x1b[1m",
    "Score",
    "---",
]


class Choices:
    def __init__(self, data: bytes) -> None:
        self._bytes = iter(data)

    def below(self, count: int) -> int:
        return (next(self._bytes, 0) + 256 * (count > 256) * next(self._bytes, 0)) % count

    def of(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]


TRIED: collections.Counter[str] = collections.Counter()
TAKEN: collections.Counter[str] = collections.Counter()


@contextlib.contextmanager
def attempt(
    reader: str, refusals: tuple[type[Exception], ...] = (ValueError, TypeError)
) -> Iterator[None]:
    """Lets a reader refuse its input, and counts how often it does not."""
    TRIED[reader] += 1
    with contextlib.suppress(*refusals):
        yield
        TAKEN[reader] += 1


@contextlib.contextmanager
def file_of(content: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "file").write_bytes(content)
        yield path


def mutated(choices: Choices, value: Any) -> Any:
    """A JSON value with one part replaced, dropped or repeated."""
    if isinstance(value, dict | list) and value and choices.below(16):
        key = choices.of(list(value) if isinstance(value, dict) else range(len(value)))
        value = copy.copy(value)
        match choices.below(16):
            case 0:
                del value[key]
            case 1 if isinstance(value, list):
                value += [value[key]] * choices.of([1, 2, 20])
            case _:
                value[key] = mutated(choices, value[key])
        return value
    if isinstance(value, bool) and choices.below(4):
        return not value
    if isinstance(value, str) and choices.below(4):
        return choices.of([*WORDS, value[1:], value * 2, value[::-1]])
    return choices.of(NUMBERS if choices.below(4) else ODDITIES)


def batch_states() -> list[Any]:
    batches = [
        pickle.loads((DATA / "batch-v1.pickle").read_bytes()),
        VecMatch3(2, 3, gravity=True),
        VecGame2048(2, 2, rules="combo"),
    ]
    for envs in batches:
        envs.reset(seed=0)
    return [(type(envs), envs.__getstate__()) for envs in batches]


SAVES = [json.loads(path.read_bytes()) for path in sorted(DATA.glob("*.json"))]
BATCHES = batch_states()
WEIGHTS = (DATA / "agent-v1.safetensors").read_bytes()
TRAJECTORIES = (DATA / "trajectories-v1.safetensors").read_bytes()


def saves(choices: Choices) -> None:
    """Saved games of both kinds, the original game's save, and replays."""
    saved = choices.of(SAVES)
    if choices.below(2):
        saved = {key: part for key, part in saved.items() if key != "recording"}
    for _ in range(choices.below(3) + 1):
        saved = mutated(choices, saved)
    for kind in (Game2048, Match3):
        env = None
        with attempt(f"{kind.__name__}.from_json"):
            env = kind.from_json(json.dumps(saved))
        for _ in range(0 if env is None else 12):
            assert env.observation() in env.observation_space
            assert kind.from_json(env.to_json()).to_json() == env.to_json()
            env.reset() if env.done else env.step(choices.of(env.legal_actions()))
    replay = None
    with file_of(json.dumps(saved).encode()) as path:
        with attempt("Replay.load"):
            replay = Replay.load(path)
        if replay is not None:
            assert len(replay.boards) == len(replay.actions) + 1
            replay.to_html(path)


def batches(choices: Choices) -> None:
    """The state in a batch's pickle."""
    kind, state = choices.of(BATCHES)
    saved, blank, envs = mutated(choices, json.loads(state["native"][0])), kind.__new__(kind), None
    with attempt(f"{kind.__name__}.__setstate__", (ValueError,)):
        blank.__setstate__(state | {"native": (json.dumps(saved), True)})
        envs = blank
    if envs is None:
        return
    for _ in range(12):
        envs.reset(options={"reset_mask": envs.get_attr("done")})
        envs.step(envs.sample_actions())
    assert (copy.deepcopy(envs).boards == envs.boards).all()


def weights(choices: Choices) -> None:
    """An agent's file, with its header changed."""
    length = 8 + int.from_bytes(WEIGHTS[:8], "little")
    header = json.loads(WEIGHTS[8:length])
    if part := choices.of(["design", "design", "record", "record", None]):
        header["__metadata__"][part] = json.dumps(
            mutated(choices, json.loads(header["__metadata__"][part]))
        )
    else:
        header = mutated(choices, header)
    text, agent = json.dumps(header).encode(), None
    with file_of(len(text).to_bytes(8, "little") + text + WEIGHTS[length:]) as path:
        with attempt("NTuple.load"):
            agent = agents.NTuple.load(path)
        if agent is not None:
            game2048.evaluate(agent, 1, threads=1, max_episode_steps=20)
            with attempt("NTuple.train"):
                agent.train(seconds=1e-4, progress=False)
                agent.save(path)
            assert agents.NTuple.load(path).size == agent.size


def trajectories(choices: Choices) -> None:
    """A file of `Trajectories`, with its header or some of its numbers changed."""
    length = 8 + int.from_bytes(TRAJECTORIES[:8], "little")
    header, body = json.loads(TRAJECTORIES[8:length]), bytearray(TRAJECTORIES[length:])
    texts = header["__metadata__"]
    match choices.below(3):
        case 0:
            texts["arguments"] = json.dumps(mutated(choices, json.loads(texts["arguments"])))
        case 1:
            body[choices.below(len(body))] = choices.below(256)
    # With checksums that fit, so that they do not hide what lies behind them.
    parts = {
        name: body[slice(*header[name]["data_offsets"])]
        for name in header.keys() - {"__metadata__"}
    }
    parts["arguments"] = texts["arguments"].encode()
    texts["checksums"] = json.dumps({name: zlib.crc32(part) for name, part in parts.items()})
    text = json.dumps(header if choices.below(3) else mutated(choices, header)).encode()
    with file_of(len(text).to_bytes(8, "little") + text + body) as path:
        data = None
        with attempt("Trajectories.load", (ValueError,)):
            data = game2048.Trajectories.load(path)
        if data is None:
            return
        assert len(data.returns(0.9)) == len(data)
        assert data.report().games == len(data.scores)
        with attempt("Trajectories.replay"):
            assert len(data.replay(choices.below(3))) > 0
        data.save(path)


def boards(choices: Choices) -> None:
    """Text for `parse_board`."""
    env = Game2048(choices.below(4) + 2, render_mode="ansi")
    env.reset(seed=0)
    text = choices.of(
        ["", env.render(), repr(env.board), "2,,4\n,8,\n2,2,2", "| 2 | 4 |\n|---|---|\n| . | 8 |"]
    )
    for _ in range(choices.below(12)):
        at = choices.below(len(text) + 1)
        text = (
            text[:at]
            + choices.of(PIECES) * choices.of([1, 1, 1, 2, 40])
            + text[at + choices.below(3) :]
        )
    board = None
    with attempt("parse_board"):
        board = game2048.parse_board(
            choices.of([text, text.encode(), text.encode("utf-16")[: len(text) * 2 + 1]])
        )
    if board is not None:
        assert (game2048.parse_board(str(board.tolist()).replace("], ", "],\n")) == board).all()


def array(choices: Choices, usual: tuple[int, ...]) -> Any:
    shape = (
        usual
        if choices.below(3)
        else [choices.of([0, 1, 2, 3, 4, 17]) for _ in range(choices.below(5))]
    )
    items = np.random.default_rng(choices.below(256)).choice(
        choices.of([[0, 2], [0, 1, 2, 3], [1, 48]]), shape
    )
    items = np.array(items, object)
    if items.size and not choices.below(3):
        items.flat[choices.below(items.size)] = choices.of(NUMBERS + ODDITIES)
    if choices.below(4):
        with contextlib.suppress(Exception), np.errstate(all="ignore"):
            items = items.astype(choices.of(DTYPES) if choices.below(2) else "i8")
    forms = [
        np.asarray,
        np.asfortranarray,
        np.flip,
        np.ndarray.tolist,
        np.ma.masked_array,
        np.transpose,
    ]
    return choices.of([*forms, lambda each: np.broadcast_to(each, (2, *each.shape))])(items)


def arrays(choices: Choices) -> None:
    """Array arguments of any type, shape and layout. A refusal leaves the games as they were."""
    env, envs = choices.of(
        [
            (Game2048(3, rules="combo"), VecGame2048(2, 3, rules="combo")),
            (Match3(3), VecMatch3(2, 3)),
        ]
    )
    one, stack, column = (array(choices, usual) for usual in ((3, 3), (2, 3, 3), (2,)))
    obs, rules = (
        choices.of(["exponents", "onehot", "values"]),
        choices.of(["classic", "chain", "combo"]),
    )
    calls: list[Callable[[], object]] = [
        lambda: game2048.slide(stack, column, rules=rules),
        lambda: game2048.afterstates(stack, rules=rules),
        lambda: game2048.legal_moves(one),
        lambda: game2048.spawn(stack, column, rules=rules),
        lambda: game2048.spawn_outcomes(one),
        lambda: game2048.symmetries(stack),
        lambda: game2048.encode(stack, obs),
        lambda: game2048.decode(stack, obs, 3),
        lambda: agents.Expectimax(1).act(stack),
        lambda: agents.Greedy(game="match3").act(stack),
        lambda: env.step(array(choices, ())),
        lambda: env.reset(options={choices.of(["board", "exponents"]): one}),
        lambda: env.set_start_boards(stack),
        lambda: envs.step(column),
        lambda: envs.reset(seed=column),
        lambda: envs.reset(
            options={"board": stack, choices.of(["score", "streak", "reset_mask"]): column}
        ),
    ]
    before, call = pickle.dumps((env, envs)), choices.of(calls)
    with attempt(f"the call on line {call.__code__.co_firstlineno}"):
        call()
        return
    assert pickle.dumps((env, envs)) == before


TARGETS = {
    target.__name__: target for target in (saves, batches, weights, trajectories, boards, arrays)
}


def write_corpus(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    bare = [{key: part for key, part in saved.items() if key != "recording"} for saved in SAVES]
    texts = [*map(json.dumps, SAVES + bare), *(state["native"][0] for _, state in BATCHES)]
    for index, content in enumerate([WEIGHTS, *(text.encode() for text in texts)]):
        (folder / f"sample-{index}").write_bytes(content)


def main(name: str, *options: str) -> None:
    if name == "corpus":
        return write_corpus(Path(options[0]))
    import atheris

    for module in (game2048._games.game2048.parse, sys.modules[__name__]):
        for function in vars(module).values():
            if getattr(function, "__module__", None) == module.__name__ and hasattr(
                function, "__code__"
            ):
                atheris.instrument_func(function)
    atheris.Setup([name, *options], lambda data: TARGETS[name](Choices(data)))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
