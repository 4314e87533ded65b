"""What keeps a long run safe, for the scripts in this folder. Copy it along with any of them.

A run has its folder to itself, stops and saves when it is asked to, and outlasts a full disk or a
broken pipe. Nothing here is part of an algorithm.
"""

import contextlib
import io
import shutil
import signal
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from game2048._common.checkpoints import Checkpoints, is_foreign, sole_writer
from game2048._common.files import fingerprint, replacing
from game2048._common.progress import ProgressBar
from game2048._common.signals import ENDING, handled

CHECKPOINT_SECONDS = 60
CHECKPOINT_VERSION = 1


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_ranges(args: object, *, above_0: str = "", from_0_to_1: str = "") -> None:
    """Ends the script if an argument is out of its range. Spaces separate the arguments' names."""
    for name, value in vars(args).items():
        if name in above_0.split() and value is not None and not value > 0:
            sys.exit(f"{flag(name)} must be above 0, got {value}")
        if name in from_0_to_1.split() and not 0 <= value <= 1:
            sys.exit(f"{flag(name)} must be from 0 to 1, got {value}")


@contextlib.contextmanager
def reserved(folder: Path) -> Iterator[None]:
    """Keeps other runs out of the folder. The lock ends with this process, even if it is killed."""
    with contextlib.ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(sole_writer(folder / "run-in-progress"))
        except BlockingIOError:
            sys.exit(f"Another run is using {folder}. Stop it, or choose another folder.")
        except OSError as error:
            sys.exit(f"Cannot use {folder} as a folder: {error.strerror}.")
        yield


@contextlib.contextmanager
def stop_requests(may_abandon: bool = False) -> Iterator[threading.Event]:
    """Ctrl-C, SIGTERM and a closed terminal set this event, so that training can stop and save.

    With `may_abandon`, for rounds that can take long, a further Ctrl-C ends the script at once.
    """
    requested = threading.Event()

    def request(number: int, _frame: object) -> None:
        if may_abandon and number == signal.SIGINT and requested.is_set():
            raise KeyboardInterrupt
        requested.set()

    with handled([signal.SIGINT, *ENDING], request):
        yield requested


def save_folder(folder: Path, write: Callable[[Path], object]) -> None:
    """Has `write` fill a new folder, before any file of an earlier checkpoint is replaced."""
    try:
        partial = Path(tempfile.mkdtemp(prefix="partial-", dir=folder)).resolve()
        try:
            write(partial)
        except BaseException:
            shutil.rmtree(partial, ignore_errors=True)
            raise
    except OSError as error:
        sys.exit(f"Could not save {folder}: {error}. Any earlier checkpoint is unchanged.")
    try:
        for file in [each for each in partial.rglob("*") if each.is_file()]:
            target = folder / file.relative_to(partial)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    except OSError as error:
        sys.exit(f"Could not save {folder}: {error}. The complete checkpoint is in {partial}.")
    shutil.rmtree(partial)


class Run(contextlib.ExitStack):
    """Training for `steps`, or else for `minutes`, that is saved to `path`. Use it in a `with`.

    `resume` is `None` for a script that cannot go on from its file.
    """

    def __init__(
        self, path: Path, minutes: float, steps: int | None, resume: bool | None = None
    ) -> None:
        super().__init__()
        self.steps, self.seconds = 0, 0.0
        self._path, self._limits, self._resume = path, (minutes, steps), resume
        self._own_files: set[bytes] = set()
        self._scores: list[int] = []
        self._losses: dict[str, float] = {}

    def __enter__(self) -> "Run":
        with contextlib.ExitStack() as stack:
            stack.enter_context(reserved(self._path.parent))
            if self._path.exists() and not self._resume:
                advice = "" if self._resume is None else "go on with --resume, or "
                sys.exit(f"{self._path} exists: {advice}choose another --run.")
            self._stop = stack.enter_context(stop_requests())
            self.enter_context(stack.pop_all())
        return self

    def load(self, read: Callable[[BinaryIO], Any], settings: dict[str, object]) -> dict[str, Any]:
        """The checkpoint, unless it was trained with other settings than these."""
        path = self._path
        if not path.exists():
            sys.exit(f"There is no checkpoint {path} to resume from.")
        try:
            with path.open("rb") as file:
                saved = read(file)
                self._own_files.add(fingerprint(file))
            version, earlier = saved["version"], dict(saved["settings"])
        except Exception as error:
            sys.exit(f"{path} is damaged, or is no checkpoint: {error!r}")
        if version != CHECKPOINT_VERSION:
            sys.exit(f"{path} has version {version}, and this script reads {CHECKPOINT_VERSION}.")
        if changed := [name for name in settings if settings[name] != earlier.get(name)]:
            flags = " ".join(f"{flag(name)} {earlier.get(name)}" for name in changed)
            sys.exit(f"{path} was trained with {flags}: give that too.")
        return saved

    def rounds(
        self,
        state: Callable[[], dict[str, object]],
        dump: Callable[[object, BinaryIO], None],
        log: Any = None,
    ) -> Iterator[float]:
        """Gives the share of the run that remains, before each round. Call `record` in each.

        It has `dump` save the `state` every minute and at the end. A request to stop waits for the
        round's end, so that the checkpoint is of one moment. `log` is a TensorBoard writer.
        """
        checkpoints = Checkpoints(self._path, lambda: is_foreign(self._path, self._own_files))

        def write(path: Path) -> None:
            # In memory first, because PyTorch would disguise a full disk as another error.
            dump({"version": CHECKPOINT_VERSION} | state(), content := io.BytesIO())
            self._own_files.add(fingerprint(content))
            with replacing(path) as file:
                file.write(content.getbuffer())

        if log:
            self.callback(_close_quietly, log)
        start, saved_at, first = time.perf_counter() - self.seconds, self.seconds, self._remaining()
        with ProgressBar("training", first) as bar:
            while self._remaining() > 0 and not self._stop.is_set():
                yield self._remaining()
                self.seconds = time.perf_counter() - start
                bar.update(first - self._remaining(), self._report(log))
                if self.seconds - saved_at > CHECKPOINT_SECONDS:
                    try:
                        checkpoints.save(write)
                    except OSError as error:
                        bar.say(f"Warning: {error.strerror} Training goes on, and will try again.")
                    saved_at = self.seconds
            try:
                checkpoints.save(write)
            except OSError as error:
                sys.exit(error.strerror)
            if self._stop.is_set():
                advice = "" if self._resume is None else " Go on with --resume."
                sys.exit(f"Stopped after {self.steps:,} steps, and saved {self._path}.{advice}")
        print(f"Trained for {self.steps:,} steps in {self.seconds:.0f} s")

    def record(self, steps: int, scores: list[int], **losses: float) -> None:
        """Counts a round's steps, and takes its finished games' scores and its losses."""
        self.steps += steps
        self._scores, self._losses = (self._scores + scores)[-500:], losses

    def _remaining(self) -> float:
        minutes, steps = self._limits
        return 1 - min(self.steps / steps if steps else self.seconds / (60 * minutes), 1.0)

    def _report(self, log: Any) -> str:
        """Logs the last round, and gives a note for the bar."""
        note = f"{self.steps:,} steps"
        scalars = {f"loss/{name}": loss for name, loss in self._losses.items()}
        if self._scores:
            scalars["score"] = statistics.fmean(self._scores)
            note += f", score {scalars['score']:,.0f}"
        if log:
            with contextlib.suppress(OSError):  # A full disk must not end training.
                for name, value in scalars.items():
                    log.add_scalar(name, value, self.steps)
        return note


def _close_quietly(log: Any) -> None:
    with contextlib.suppress(OSError):
        log.close()
