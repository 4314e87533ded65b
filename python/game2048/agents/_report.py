"""The results of an evaluation."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._common.types import PathLike
from .._envs.single import SingleEnv
from ._plots import finish, new_figure
from ._repeats import refuse_repeats
from ._statistics import quantile, tail_probability

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Endings(NamedTuple):
    """What a report needs to know of each game."""

    seeds: NDArray[np.uint64]
    scores: NDArray[np.int64]
    steps: NDArray[np.int64]
    illegal_steps: NDArray[np.int64]
    largest_cells: NDArray[np.uint8]
    truncated: NDArray[np.bool_]
    seconds: NDArray[np.float64]


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `Report.compare` found, by Welch's test. It prints as a verdict in words.

    Attributes:
        difference: The first report's mean score less the other's.
        interval: The 95% interval for the true difference.
        p_value: The chance of a difference this large, either way, if the true means are equal.
        truncated: How many games a limit cut short, in the first report and in the other.
    """

    difference: float
    interval: tuple[float, float]
    p_value: float
    truncated: tuple[int, int] = (0, 0)

    def __repr__(self) -> str:
        (low, high), way = self.interval, "lower" if self.difference < 0 else "higher"
        p_value = "p < 0.0001" if self.p_value < 1e-4 else f"p = {self.p_value:.2g}"
        finding = (
            f"The mean score is {abs(self.difference):,.1f} {way} than the other's (95% interval "
            f"{low:+,.1f} to {high:+,.1f}, {p_value})"
        )
        if any(self.truncated):
            return (
                f"{finding}, but {self.truncated[0]:,} of its games and {self.truncated[1]:,} of "
                "the other's were truncated. So this does not say which agent scores more in "
                "whole games."
            )
        verdict = "is unlikely to be chance" if self.p_value < 0.05 else "could be chance"
        return (
            f"{finding}, which {verdict}. This compares these two agents, and not the algorithms "
            "that trained them: that takes several training seeds of each."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What `evaluate` found. It prints as a table.

    Attributes:
        scores: Each game's score, in the order of the seeds.
        max_tiles: Its largest tile; `None` in match-3.
        moves: Its legal moves.
        truncated: How many games a limit cut short, other than `max_moves`. Their scores count as
            they stood.
        illegal_moves: How many illegal moves the policy made.
        seconds: The time that the games took, summed over the threads.
    """

    scores: NDArray[np.int64]
    max_tiles: NDArray[np.int64] | None
    moves: NDArray[np.int64]
    truncated: int
    illegal_moves: int
    seconds: float
    _seeds: NDArray[np.uint64] | None = field(default=None, kw_only=True)
    _cells: int = field(default=16, kw_only=True)

    @classmethod
    def _of_games(cls, env: SingleEnv, games: "_core.Games | Endings") -> "Report":
        """Of games that were played under `env`'s settings."""
        moves, has_tiles = games.steps - games.illegal_steps, hasattr(env, "max_tile")
        # A game that has spent its moves is whole.
        is_spent = moves == env._saved_settings().get("max_moves")
        return cls(
            games.scores,
            np.int64(1) << games.largest_cells.astype(np.int64) if has_tiles else None,
            moves,
            int((games.truncated & ~is_spent).sum()),
            int(games.illegal_steps.sum()),
            float(games.seconds.sum()),
            _seeds=games.seeds,
            _cells=math.prod(env._board_shape),
        )

    @classmethod
    def combine(cls, reports: Iterable["Report"]) -> "Report":
        """One report of all these reports' games, such as the shards of an evaluation.

        Reports that repeat one another's games are refused.
        """
        parts = list(reports)
        if not all(isinstance(part, Report) for part in parts):
            raise TypeError("reports must be a list of Reports")
        if not parts:
            raise ValueError("reports must hold at least one report, got none")
        tiles = [part.max_tiles for part in parts if part.max_tiles is not None]
        if 0 < len(tiles) < len(parts):
            raise ValueError("reports must all be of one game, got both 2048 and match3")
        # Where the seeds are not known, a game's place stands for its seed, in every part.
        places = [np.arange(part.games, dtype="u8") for part in parts]
        seeds = [
            own if p._seeds is None else p._seeds for own, p in zip(places, parts, strict=True)
        ]
        for keys in [seeds, places] if any(p._seeds is None for p in parts) else [seeds]:
            ends = [(own, p.moves, p.scores) for own, p in zip(keys, parts, strict=True)]
            refuse_repeats("reports", ends)
        return cls(
            np.concatenate([part.scores for part in parts]),
            np.concatenate(tiles) if tiles else None,
            np.concatenate([part.moves for part in parts]),
            sum(part.truncated for part in parts),
            sum(part.illegal_moves for part in parts),
            sum(part.seconds for part in parts),
            _seeds=np.concatenate(seeds),
            _cells=max(part._cells for part in parts),
        )

    @property
    def games(self) -> int:
        """The number of games."""
        return len(self.scores)

    @property
    def mean_score(self) -> float:
        """The mean of `scores`."""
        return float(self.scores.mean())

    @property
    def seconds_per_move(self) -> float:
        """The mean time of a step on one thread, the game's own share included."""
        return self.seconds / max(int(self.moves.sum()) + self.illegal_moves, 1)

    def score_interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Student's interval for the true mean score. One game gives an infinite one."""
        spread = quantile(confidence, max(self.games - 1, 1))
        if self.games == 1:
            return -math.inf, math.inf
        margin = spread * float(self.scores.std(ddof=1)) / math.sqrt(self.games)
        return self.mean_score - margin, self.mean_score + margin

    def compare(self, other: "Report") -> Comparison:
        """Test whether this agent's mean score differs from the other's.

        The games are not paired, even if they share their seeds: two agents' games part at their
        first different move, and their scores are then unrelated. Shared `start_boards` do relate
        them, so the test then errs on the side of finding no difference.
        """
        if not isinstance(other, Report):
            raise TypeError(f"other must be a Report, got {type(other).__name__}")
        if (self.max_tiles is None) != (other.max_tiles is None):
            raise ValueError("other must be a report of the same game")
        if min(self.games, other.games) < 2:
            raise ValueError("a comparison needs at least two games in each report")
        difference = self.mean_score - other.mean_score
        truncated = self.truncated, other.truncated
        ours, theirs = (float(each.scores.var(ddof=1)) / each.games for each in (self, other))
        if (error := math.sqrt(ours + theirs)) == 0:
            return Comparison(
                difference, (difference, difference), float(difference == 0), truncated
            )
        freedom = error**4 / (ours**2 / (self.games - 1) + theirs**2 / (other.games - 1))
        margin, p_value = (
            quantile(0.95, freedom) * error,
            tail_probability(difference / error, freedom),
        )
        return Comparison(
            difference, (difference - margin, difference + margin), p_value, truncated
        )

    def tile_rate(self, tile: int) -> float:
        """The share of games that reached this tile, or a larger one."""
        if self.max_tiles is None:
            raise ValueError("match3 has no tiles to reach")
        if isinstance(tile, bool) or not isinstance(tile, int | np.integer):
            raise TypeError(f"tile must be an integer, got {tile!r}")
        if tile < 2 or tile & (tile - 1):
            raise ValueError(f"tile must be a tile's value, such as 2048, got {tile}")
        return float(np.mean(self.max_tiles >= min(tile, 2**62 + 1)))

    def tile_interval(self, tile: int, confidence: float = 0.95) -> tuple[float, float]:
        """Wilson's interval for the true rate, which also holds near 0 and 1."""
        rate, spread = self.tile_rate(tile), quantile(confidence) ** 2 / self.games
        margin = math.sqrt(spread * (rate * (1 - rate) + spread / 4))
        low, high = ((rate + spread / 2 + side * margin) / (1 + spread) for side in (-1, 1))
        return min(max(low, 0.0), rate), max(min(high, 1.0), rate)

    def _tiles(self) -> list[int]:
        """From the tile that every game reached to the largest."""
        if self.max_tiles is None:
            return []
        low, high = int(self.max_tiles.min()), int(self.max_tiles.max())
        return [1 << exponent for exponent in range(low.bit_length() - 1, high.bit_length())]

    def to_dict(self) -> dict[str, Any]:
        """The summary in plain types, ready for JSON. The intervals are at 95%.

        It lists every tile that the board can hold, and at least those of 4x4, so that the
        reports in a table have the same keys.
        """
        tiles = []
        if self.max_tiles is not None:
            highest = max(17, min(self._cells + 1, 62), int(self.max_tiles.max()).bit_length() - 1)
            tiles = [2 << exponent for exponent in range(highest)]
        return {
            "games": self.games,
            "mean_score": self.mean_score,
            "score_interval": list(self.score_interval()) if self.games > 1 else None,
            "median_score": float(np.median(self.scores)),
            "max_score": int(self.scores.max()),
            "tile_rates": {str(tile): self.tile_rate(tile) for tile in tiles},
            "tile_intervals": {str(tile): list(self.tile_interval(tile)) for tile in tiles},
            "mean_moves": float(self.moves.mean()),
            "seconds_per_move": self.seconds_per_move,
            "truncated": self.truncated,
            "illegal_moves": self.illegal_moves,
        }

    def __repr__(self) -> str:
        low, high = self.score_interval()
        interval = f"95% interval {low:,.1f} to {high:,.1f}" if self.games > 1 else "no interval"
        each = self.seconds_per_move
        lines = [
            f"Games        {self.games:,}",
            f"Mean score   {self.mean_score:,.1f}  ({interval})",
            f"Median       {np.median(self.scores):,.0f}  (best {self.scores.max():,})",
            f"Moves        {self.moves.mean():,.0f} a game, "
            + (f"{each * 1e3:,.2f} ms each" if each >= 1e-4 else f"{each * 1e6:.2f} us each"),
        ]
        if self._tiles():
            lines += ["", f"{'Tile':>7}  Reached  95% interval"]
        for tile in self._tiles():
            low, high = self.tile_interval(tile)
            lines.append(f"{tile:>7}  {self.tile_rate(tile):7.1%}  {low:.1%} to {high:.1%}")
        if self.illegal_moves:
            lines.append(f"Warning: the policy made {self.illegal_moves:,} illegal moves.")
        if self.truncated:
            cause = "got stuck or met a limit" if self.illegal_moves else "met a limit"
            lines.append(f"Warning: {self.truncated:,} games {cause}, and were truncated.")
        return "\n".join(lines)

    def plot(self, path: PathLike | None = None) -> "Figure":
        """The scores and the tile rates as a Matplotlib figure, also saved if `path` is given."""
        panels = 2 if self._tiles() else 1
        figure = new_figure(4.5 * panels)
        scores = figure.add_subplot(1, panels, 1)
        scores.hist(self.scores, bins=min(40, self.games))
        scores.axvline(self.mean_score, color="black", label=f"mean {self.mean_score:,.0f}")
        scores.set(xlabel="score", ylabel="games")
        scores.xaxis.set_major_formatter("{x:,.0f}")
        scores.locator_params(axis="x", nbins=5)
        scores.legend()
        if panels == 1:
            return finish(figure, path)
        tiles = figure.add_subplot(1, 2, 2)
        rates = np.array([self.tile_rate(tile) for tile in self._tiles()])
        bounds = np.transpose([self.tile_interval(tile) for tile in self._tiles()])
        margins = abs(bounds - rates).tolist()  # as an array, one column trips up Matplotlib
        tiles.bar([str(tile) for tile in self._tiles()], rates, yerr=margins)
        tiles.set(xlabel="tile", ylabel="games that reached it", ylim=(0, 1.02))
        tiles.yaxis.set_major_formatter("{x:.0%}")
        return finish(figure, path)
