"""Draws the examples' learning curves. Needs `pip install matplotlib tensorboard`."""

import argparse
import sys
from pathlib import Path

try:
    from matplotlib.figure import Figure
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
except ModuleNotFoundError as error:
    sys.exit(f"{error}: run pip install matplotlib tensorboard")


def main(runs: list[Path], picture: Path) -> None:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for run in runs:
        log = EventAccumulator(str(run), size_guidance={"scalars": 0})
        if not run.is_dir() or "score" not in log.Reload().Tags()["scalars"]:
            sys.exit(f"{run} holds no logged scores.")
        events = log.Scalars("score")
        axes.plot([e.step / 1e6 for e in events], [e.value for e in events], label=run.name)
    axes.set(xlabel="steps (millions)", ylabel="mean score of the last 500 games", xlim=0, ylim=0)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3)
    axes.legend()
    partial = picture.with_name(f"partial-{picture.name}")
    try:
        figure.savefig(partial, dpi=120)
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot draw {picture}: {error}")
    partial.replace(picture)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, help="the folders given as --run")
    parser.add_argument(
        "--picture", type=Path, default=Path("runs/scores.png"), help="where to draw"
    )
    main(**vars(parser.parse_args()))
