"""`Trajectories` as a safetensors file. `docs/formats.md` specifies it."""

import json
import os
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._common.files import replacing
from .._common.progress import ProgressBar
from .._common.types import PathLike
from .._envs.registry import classes_of
from .._envs.single import SingleEnv

FORMAT = ("game2048/Trajectories", 1)
DTYPES = {"I64": "<i8", "U64": "<u8", "F64": "<f8", "F32": "<f4", "U8": "u1", "BOOL": "?"}
# Each tensor's type and axes. The widest types come first, so that all are aligned in the file.
TENSORS = {
    "actions": ("I64", "T"),
    "offsets": ("I64", "G+1"),
    "scores": ("I64", "G"),
    "seeds": ("U64", "G"),
    "seconds": ("F64", "G"),
    "rewards": ("F32", "T"),
    "action_values": ("F32", "T A"),
    "exponents": ("U8", "T R C"),
    "final_exponents": ("U8", "G R C"),
    "action_masks": ("BOOL", "T A"),
    "truncated": ("BOOL", "G"),
    "from_start_board": ("BOOL", "G"),
    "chosen_tiles": ("BOOL", "G"),
}
OPTIONAL = {"action_values", "chosen_tiles"}
# Between two pieces the bar moves, and Ctrl-C is heard.
PIECE_BYTES = 2**24


class Contents(NamedTuple):
    game: str
    arguments: dict[str, Any]
    """Those of the game's environment."""
    arrays: dict[str, NDArray[Any]]


def write(path: PathLike, contents: Contents, progress: bool) -> None:
    arrays = {
        name: np.ascontiguousarray(array, DTYPES[TENSORS[name][0]])
        for name, array in contents.arrays.items()
    }
    layouts = [(name, TENSORS[name][0], list(array.shape)) for name, array in arrays.items()]
    texts = {"game": contents.game, "arguments": json.dumps(contents.arguments)}
    # The arrays are the user's to change, and a file that cannot be loaded must not replace one.
    env = _env_of(texts)
    _check_layouts(layouts, env)
    _check_numbers(arrays, env)
    header = _core.tensor_header(
        FORMAT, texts | {"checksums": json.dumps(_checksums(texts, arrays))}, layouts
    )
    length = sum(array.nbytes for array in arrays.values())
    with replacing(path) as file, ProgressBar("saving", length, progress) as bar:
        file.write(header)
        for piece in _pieces(*arrays.values()):
            file.write(piece)
            bar.update(file.tell())


def read(path: PathLike, progress: bool) -> Contents:
    with open(os.fspath(path), "rb") as file:
        length = os.fstat(file.fileno()).st_size
        texts, layouts = _core.read_tensor_header(FORMAT, file.read, length)
        env = _env_of(texts)
        _check_layouts(layouts, env)
        arrays = {name: np.zeros(shape, DTYPES[dtype]) for name, dtype, shape in layouts}
        with ProgressBar("loading", length, progress) as bar:
            for piece in _pieces(*arrays.values()):
                file.readinto(piece)
                bar.update(file.tell())
    _check_numbers(arrays, env)
    saved = _parsed(texts, "checksums")
    for name, checksum in _checksums(texts, arrays).items():
        if saved.get(name) != checksum:
            raise ValueError(f"{name} is damaged: it does not match its checksum")
    return Contents(env._GAME, env._arguments(), arrays)


def _pieces(*arrays: NDArray[Any]) -> Iterator[memoryview]:
    for array in arrays:
        whole = array.reshape(-1).view(np.uint8).data
        yield from (whole[at : at + PIECE_BYTES] for at in range(0, len(whole), PIECE_BYTES))


def _checksums(texts: Mapping[str, str], arrays: Mapping[str, NDArray[Any]]) -> dict[str, int]:
    checksums = {"arguments": zlib.crc32(texts["arguments"].encode())}
    for name, array in arrays.items():
        checksums[name] = 0
        for piece in _pieces(array):
            checksums[name] = zlib.crc32(piece, checksums[name])
    return checksums


def _parsed(texts: Mapping[str, str], key: str) -> dict[str, Any]:
    try:
        parsed = json.loads(texts.get(key, ""))
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise ValueError(f"its {key} are damaged: they are not a JSON object")
    return parsed


def _env_of(texts: Mapping[str, str]) -> SingleEnv:
    single, arguments = classes_of(texts.get("game")).single, _parsed(texts, "arguments")
    try:
        return single(**arguments)
    except (TypeError, ValueError) as error:
        raise ValueError(f"its arguments are damaged: {error}") from None


def _check_layouts(layouts: list[tuple[str, str, list[int]]], env: SingleEnv) -> None:
    found = {name: (dtype, shape) for name, dtype, shape in layouts}
    if strays := sorted(found.keys() - TENSORS):
        raise ValueError(f"its tensor {strays[0]!r:.60} does not belong there")
    if missing := sorted(TENSORS.keys() - found - OPTIONAL):
        raise ValueError(f"its tensor {missing[0]} is missing")
    steps, games = (sum(found[name][1][:1]) for name in ("actions", "scores"))
    rows, columns = env._board_shape
    sides = {"T": steps, "G": games, "G+1": games + 1, "R": rows, "C": columns}
    sides["A"] = len(env.action_masks())
    for name, (dtype, shape) in found.items():
        wanted = TENSORS[name][0], [sides[axis] for axis in TENSORS[name][1].split()]
        if (dtype, shape) != wanted:
            raise ValueError(
                f"its tensor {name} must be {wanted[0]} {wanted[1]}, got {dtype} {shape[:5]}"
            )


def _check_numbers(arrays: Mapping[str, NDArray[Any]], env: SingleEnv) -> None:
    """Refuses what would make an index run out of range, or a report meaningless."""
    offsets, steps = arrays["offsets"], len(arrays["actions"])
    if not steps or offsets[0] != 0 or offsets[-1] != steps or (offsets[1:] <= offsets[:-1]).any():
        raise ValueError(f"its tensor offsets must rise from 0 to {steps}, the number of steps")
    largest = {"actions": len(env.action_masks()) - 1, "scores": 2**63, "seconds": 2**63}
    largest |= dict.fromkeys(("exponents", "final_exponents"), 62)
    largest |= {name: 1 for name in arrays if TENSORS[name][0] == "BOOL"}
    for name, high in largest.items():
        numbers = arrays[name].view(np.uint8) if arrays[name].dtype == bool else arrays[name]
        if not 0 <= numbers.min() <= numbers.max().item() <= high:
            raise ValueError(f"its tensor {name} holds a number that cannot be there")
