"""The command `game2048`."""

import argparse
import os
import sys
from collections.abc import Sequence

from .. import __version__
from . import bench, demo, evaluating, hinting, options, playing, training, watching


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="game2048", description="A fast and exact 2048 environment for reinforcement learning."
    )
    parser.add_argument("--version", action="version", version=f"game2048 {__version__}")
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    add = options.add_command(
        commands, "demo", demo.main, "learn 2048 with NumPy in about a minute"
    )
    add("--moves", type=options.whole(1, 10**12), default=24_000_000, help="to train on")
    add("--games", type=options.whole(1, 100_000), default=1000, help="to evaluate on")
    add("--seed", type=options.seed, default=0, help="for all the games")

    add = options.add_command(
        commands, "bench", bench.main, "measure steps a second on this machine"
    )
    add("--seconds", type=options.positive, default=1.0, help="for each line")

    for command in (training, evaluating, playing, watching, hinting):
        command.add_to(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(_parser().parse_args(argv))
    try:
        arguments.pop("run")(**arguments)
    except BrokenPipeError:
        # Whoever read the output has enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"game2048: {place}{error.strerror or error}", file=sys.stderr)
        return 1
    except (ValueError, ModuleNotFoundError) as error:
        print(f"game2048: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interruption:
        print(f"game2048: {str(interruption) or 'interrupted'}", file=sys.stderr)
        return 130
    return 0
