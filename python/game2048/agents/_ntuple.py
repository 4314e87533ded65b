"""The learning agent."""

import contextlib
import errno
import gzip
import io
import json
import math
import numbers
import os
import sys
import time
from collections.abc import Sequence
from functools import cached_property, partial
from importlib import resources
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._common.checkpoints import Checkpoints, is_foreign, sole_writer
from .._common.files import fingerprint, replacing
from .._common.numbers import as_floats
from .._common.progress import ProgressBar
from .._common.signals import uninterrupted
from .._common.types import PathLike, Seed, Size
from .._games.game2048.rules import Rules, RulesLike, native_rules
from ._agent import Agent
from ._history import History

Self = TypeVar("Self", bound="NTuple")


class NTuple(Agent):
    """Learns afterstate values as sums of table entries, one for each tuple of cells and symmetry.

    Its action values are a move's points plus the points that it expects afterwards. The tables
    tell tiles apart up to 32768, and take larger ones for that.

    Args:
        network: `"small"` (4 MB), `"4x6"` (0.8 GB), `"8x6"` (1.6 GB), or a list of tuples of
            cells, numbered row by row.
        size: The board's side, or `(rows, columns)`.
        rules: The rules to train under.
        short_tuples: Add four tuples of two or three cells to a named network. They make it learn
            several times as fast. A list of your own is taken as it is.
        stages: The tiles whose arrival each begins a stage with tables of its own, such as
            `[16384]`. A stage's weights start from those of the one before.
        initial_value: Every afterstate's value before training. A high one makes the agent
            explore, and start far more slowly.
        coherence: Each weight finds its own learning rate. It triples the memory.
    """

    _REBUILT_ON_LOAD = ("_native", "_network")
    # The fingerprints of the files that it came from or wrote, which its checkpoints may replace.
    _own_files: frozenset[bytes] = frozenset()

    def __init__(
        self,
        network: str | Sequence[Sequence[int]] = "4x6",
        *,
        size: Size = 4,
        rules: RulesLike = "classic",
        short_tuples: bool = True,
        stages: Sequence[int] = (),
        initial_value: float = 0.0,
        coherence: bool = True,
    ) -> None:
        native = _core.NTuple(
            network,
            size=size,
            rules=native_rules(rules),
            short_tuples=short_tuples,
            stages=stages,
            initial_value=initial_value,
            coherence=coherence,
        )
        self._adopt(native)

    def _adopt(self, network: _core.NTuple) -> None:
        self._network, self._design = network, json.loads(network.design())
        vars(self)["rules"] = Rules(**self._design["rules"])

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "rules":  # Neither training nor a save would see the new ones.
            raise AttributeError("rules cannot be assigned: give them to NTuple, or to evaluate")
        super().__setattr__(name, value)

    @cached_property
    def _native(self) -> _core.Agent:
        return self._network.agent()

    def _env_arguments(self) -> dict[str, Any]:
        return {"size": self.size, "rules": self.rules}

    def _keeps_its_rules(self) -> bool:
        return False  # they are only those of its training

    def __copy__(self: Self) -> Self:
        """Training either one leaves the other as it is."""
        copy = type(self).__new__(type(self))
        copy.__setstate__(self.__getstate__())
        return copy

    def _record(self) -> Any:
        return json.loads(self._network.record())

    @property
    def size(self) -> tuple[int, int]:
        """The board, as `(rows, columns)`."""
        return tuple(self._design["size"])

    @property
    def tuples(self) -> list[tuple[int, ...]]:
        """Each tuple's cells, numbered row by row."""
        return [tuple(cells) for cells in self._design["tuples"]]

    @property
    def episodes(self) -> int:
        """The episodes of all its training."""
        return int(self._record()["episodes"])

    @property
    def moves(self) -> int:
        """The moves of all its training."""
        return int(self._record()["moves"])

    @property
    def seconds(self) -> float:
        """The time of all its training."""
        return float(self._record()["seconds"])

    @property
    def history(self) -> History:
        """The learning curve of all its training, also of runs that were interrupted."""
        return History._from_rows(self._network.history(sys.maxsize))

    @property
    def weights(self) -> list[NDArray[np.float32]]:
        """A read-only copy of each tuple's table. `update` is the way to change them.

        A table has an axis for the stage, and one of 16 for each cell's exponent. An afterstate's
        value is `initial_value` plus each table's entries for eight symmetries of the board.
        """
        tables = self._network.weights()
        for table in tables:
            table.setflags(write=False)
        return tables

    def values(self, afterstates: ArrayLike) -> NDArray[np.float64]:
        """The points that it expects after each afterstate, given as exponents."""
        return self._network.values(afterstates)

    def update(self, afterstates: ArrayLike, errors: ArrayLike) -> None:
        """Share each error equally among the weights that make its afterstate's value.

        `errors` is one number for all afterstates, or one for each. Scale them by your learning
        rate. A weight that several afterstates share gets all their shares, so a large batch can
        diverge. That raises `ValueError`, and the agent then neither plays nor is saved.
        """
        numbers, shape = as_floats("errors", errors), np.shape(afterstates)[:-2]
        if numbers.shape not in ((), shape):
            raise ValueError(f"the shape of errors must be () or {shape}, got {numbers.shape}")
        self._network.update(afterstates, np.broadcast_to(numbers, shape))

    def train(
        self,
        seconds: float | None = None,
        *,
        episodes: int | None = None,
        seed: Seed | None = None,
        threads: int | None = 1,
        learning_rate: float | None = None,
        td_lambda: float | None = None,
        restarts: bool | None = None,
        checkpoint: PathLike | None = None,
        checkpoint_seconds: float = 300.0,
        progress: bool = True,
    ) -> History:
        """Learn by playing, on from any earlier training, and return this run's learning curve.

        Ctrl-C raises `KeyboardInterrupt`, and the agent keeps what it has learned.

        Args:
            seconds: Stop after this long.
            episodes: Stop after this many games. On one thread, they repeat exactly.
            seed: Chooses the games; at first 0. A later run goes on with the seed's next ones.
            threads: Each plays its own games, and all train this agent. `None` takes every core.
            learning_rate: At first 1, or 0.1 without coherence. `None` keeps the last run's,
                as it does for the next two.
            td_lambda: The lambda of TD(lambda); at first 0.5.
            restarts: After each game, play on from its middle, then from the middle of that,
                and so on, to practise the hard part. At first on.
            checkpoint: Save here now and then, at the end, and on Ctrl-C. If a checkpoint fails,
                training warns and goes on; if the last one does, it raises `OSError`. While
                another run trains to the same path, it raises `BlockingIOError` at once.
                A file that this agent did not come from or write raises `FileExistsError`.
            checkpoint_seconds: The time between two checkpoints.
            progress: Show a bar on standard error, once a second has passed.
        """
        if not isinstance(checkpoint_seconds, numbers.Real) or not checkpoint_seconds > 0:
            raise ValueError(f"checkpoint_seconds must be above 0, got {checkpoint_seconds}")

        def is_taken() -> bool:
            return checkpoint is not None and is_foreign(checkpoint, self._own_files)

        checkpoints = None if checkpoint is None else Checkpoints(checkpoint, is_taken)
        first, start = self.episodes, time.monotonic()
        saved_at = start

        def watch(done: int) -> None:
            nonlocal saved_at
            scores = self._network.history(500)[:, 1]
            share = max(
                (time.monotonic() - start) / (seconds or math.inf), done / (episodes or math.inf)
            )
            bar.update(share, f"recent score {scores.mean():,.0f}" if len(scores) else "")
            if checkpoints and time.monotonic() - saved_at > checkpoint_seconds:
                try:
                    checkpoints.save(partial(self.save, progress=False))
                except OSError as error:
                    bar.say(f"Warning: {error.strerror} Training goes on, and will try again.")
                saved_at = time.monotonic()

        def keep() -> None:
            if checkpoints and self.episodes > first:
                with uninterrupted(f"saving {checkpoint}"):
                    checkpoints.save(partial(self.save, progress=progress))

        with contextlib.nullcontext() if checkpoint is None else sole_writer(checkpoint):
            if is_taken():
                message = (
                    "This agent did not come from this file or write it. "
                    "Go on from it with NTuple.load, or choose another path"
                )
                raise FileExistsError(errno.EEXIST, message, str(checkpoint))
            try:
                with ProgressBar("training", 1, progress) as bar:
                    self._network.train(
                        seconds=seconds,
                        episodes=episodes,
                        seed=seed,
                        threads=threads,
                        learning_rate=learning_rate,
                        td_lambda=td_lambda,
                        restarts=restarts,
                        progress=watch,
                    )
            except ValueError:
                raise  # The training was refused or has diverged, so there is nothing to keep.
            except BaseException:
                keep()
                raise
            keep()
        rows = self._network.history(sys.maxsize)
        return History._from_rows(rows[rows[:, 0] >= first])

    def save(self, path: PathLike, *, weights_only: bool = False, progress: bool = True) -> None:
        """Write the agent as a safetensors file, whole or not at all.

        `weights_only` leaves out the coherence tables, which are two thirds of the file. The
        agent then plays the same, and further training starts with small steps.
        """
        with replacing(path) as file:
            self._write(file, bool(weights_only), progress)
            self._own_files |= {fingerprint(file)}

    def _write(self, file: BinaryIO, weights_only: bool, progress: bool) -> None:
        length = self._network.file_bytes(weights_only)
        # After Ctrl-C, a long save must not look like a hang.
        with ProgressBar(f"saving {length / 1e9:.1f} GB", length, progress, length < 1e8) as bar:

            def write(piece: bytes) -> None:
                file.write(piece)
                bar.update(file.tell())

            self._network.write(write, weights_only)

    @classmethod
    def load(cls: type[Self], path: PathLike, *, progress: bool = True) -> Self:
        """The agent that `save` wrote, ready to play or to train on."""
        agent = cls.__new__(cls)
        with open(os.fspath(path), "rb") as file:
            try:
                agent._read(file, os.fstat(file.fileno()).st_size, progress)
            except ValueError as error:
                raise ValueError(f"cannot load the agent {path}: {error}") from None
            agent._own_files = frozenset({fingerprint(file)})
        return agent

    @classmethod
    def pretrained(cls: type[Self]) -> Self:
        """A small network for classic 4x4 that is trained already. Each call gives a new agent."""
        packed = (resources.files(__package__) / "pretrained.safetensors.gz").read_bytes()
        agent, content = cls.__new__(cls), gzip.decompress(packed)
        agent._read(io.BytesIO(content), len(content), progress=False)
        return agent

    def _read(self, file: BinaryIO, length: int, progress: bool) -> None:
        with ProgressBar("loading", length, progress) as bar:

            def read(count: int) -> bytes:
                bar.update(file.tell())
                return file.read(count)

            self._adopt(_core.NTuple.read(read, length))

    def __getstate__(self) -> dict[str, Any]:
        file = io.BytesIO()
        self._write(file, weights_only=False, progress=False)
        return super().__getstate__() | {"file": file.getvalue()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._read(io.BytesIO(state["file"]), len(state["file"]), progress=False)

    def __repr__(self) -> str:
        return (
            f"<NTuple of {len(self.tuples)} tuples on {self.size[0]}x{self.size[1]}, "
            f"trained on {self.moves:,} moves>"
        )
