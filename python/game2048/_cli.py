"""The command `game2048`."""

import argparse
import math
import sys
from collections.abc import Callable, Sequence

from . import __version__, _bench, _demo


def _integer(low: int, high: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}, got {text}")
        return int(text)

    return integer


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a positive number, got {text}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="game2048", description="A fast and exact 2048 environment for reinforcement learning."
    )
    parser.add_argument("--version", action="version", version=f"game2048 {__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    def command(name: str, run: Callable[..., None], summary: str) -> argparse.ArgumentParser:
        formatter = argparse.ArgumentDefaultsHelpFormatter
        added = commands.add_parser(
            name, help=summary, description=summary, formatter_class=formatter
        )
        added.set_defaults(run=run)
        return added

    demo = command("demo", _demo.main, "learn 2048 with NumPy in about a minute")
    demo.add_argument("--moves", type=_integer(1, 10**12), default=24_000_000, help="to train on")
    demo.add_argument("--games", type=_integer(1, 100_000), default=1000, help="to evaluate on")
    demo.add_argument("--seed", type=_integer(0, 2**64 - 1), default=0, help="for all the games")

    bench = command("bench", _bench.main, "measure steps a second on this machine")
    bench.add_argument("--seconds", type=_seconds, default=1.0, help="for each line")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(_parser().parse_args(argv))
    try:
        arguments.pop("run")(**arguments)
    except ValueError as error:
        print(f"game2048: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("game2048: interrupted", file=sys.stderr)
        return 130
    return 0
