"""A learning curve."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .._common.types import PathLike
from ._plots import finish, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """Training games in the order in which they ended, thinned evenly beyond a million.

    Attributes:
        episodes: Each one's number, counted over all the agent's training.
        scores: Its score. Games restarted from a later position are left out.
        moves: The moves that the agent had learned from by its end, in all.
        seconds: The time that the agent had trained by then, in all.
    """

    episodes: NDArray[np.int64]
    scores: NDArray[np.int64]
    moves: NDArray[np.int64]
    seconds: NDArray[np.float64]

    @classmethod
    def _from_rows(cls, rows: NDArray[np.float64]) -> "History":
        episodes, scores, moves = rows.T[:3].astype(np.int64, order="C")
        return cls(episodes, scores, moves, rows[:, 3].copy())

    def __len__(self) -> int:
        return len(self.scores)

    def __repr__(self) -> str:
        if not len(self):
            return "<History of no episodes>"
        last = self.scores[-min(500, -(-len(self) // 10)) :]
        return (
            f"<History of {len(self):,} episodes; "
            f"the last {len(last):,} scored {last.mean():,.0f} on average>"
        )

    def plot(self, path: PathLike | None = None) -> "Figure":
        """The learning curve as a Matplotlib figure, which is also saved if `path` is given."""
        figure = new_figure(7)
        axes = figure.subplots()
        axes.set(xlabel="moves (millions)", ylabel="score in training")
        if len(self):
            groups = np.array_split(np.arange(len(self)), min(100, -(-len(self) // 20)))
            moves = [self.moves[group].mean() / 1e6 for group in groups]
            low, high = np.transpose([np.quantile(self.scores[g], (0.1, 0.9)) for g in groups])
            axes.plot(moves, [self.scores[group].mean() for group in groups], ".-", label="mean")
            axes.fill_between(moves, low, high, alpha=0.2, label="middle 80% of games")
            axes.legend(loc="upper left")
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.grid(alpha=0.3)
        return finish(figure, path)
