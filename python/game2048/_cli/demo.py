"""`game2048 demo`: learning 2048 with NumPy alone, by afterstate TD(0) on an n-tuple network.

An afterstate is the board after a move and before the new tile. Its value, the score still to
come, is a sum of table entries: one for the tiles under each tuple of cells, in each symmetry.
"""

import numpy as np
from numpy.typing import NDArray

import game2048

from .._common.progress import ProgressBar
from . import options

TUPLES = [(0, 1, 2, 3, 4), (4, 5, 6, 7, 8), (0, 1, 2, 4, 5)]  # cells, row by row
TABLE_SIZE = 16**5
GAMES = 256
LEARNING_RATE = 0.5


class Network:
    def __init__(self) -> None:
        images, _ = game2048.symmetries(np.arange(16).reshape(4, 4))
        placements = [image.flat[list(cells)] for cells in TUPLES for image in images]
        # A placement's five exponents are the hexadecimal digits of an index into its table,
        # so one matrix product finds all the indices. They are exact in float32.
        self.digits = np.zeros((len(placements), 16), np.float32)
        np.put_along_axis(self.digits, np.array(placements), 16.0 ** np.arange(5), axis=1)
        self.tables = np.arange(len(placements))[:, None] // len(images) * TABLE_SIZE
        self.weights = np.zeros(len(TUPLES) * TABLE_SIZE, np.float32)

    def choose(
        self, boards: NDArray[np.uint8]
    ) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.intp]]:
        """Each board's best move, its points plus value (0 if there is none), and its entries."""
        after, points, legal = game2048.afterstates(boards)
        cells = np.minimum(after, 15).reshape(-1, 16).astype(np.float32)
        entries = (self.digits @ cells.T).astype(np.intp)
        entries += self.tables
        values = np.where(legal, points + self.weights.take(entries).sum(0).reshape(-1, 4), -np.inf)
        actions = values.argmax(1)
        chosen = 4 * np.arange(len(boards)) + actions
        return actions, np.where(legal.any(1), values.take(chosen), 0), entries.take(chosen, axis=1)


def train(network: Network, moves: int, seed: int) -> None:
    envs = game2048.VecGame2048(GAMES)
    boards, _ = envs.reset(seed=seed)
    actions, _, entries = network.choose(boards)
    playing = np.ones(GAMES, bool)
    steps, recent_score = -(-moves // GAMES), 0.0
    with ProgressBar("training", steps, delay=0) as bar:
        for step in range(steps):
            boards, _, terminated, _, info = envs.step(actions)
            actions, targets, next_entries = network.choose(boards)
            weights = network.weights.take(entries)
            # The step after a game's end only restarts it, and must teach nothing.
            errors = np.where(playing, targets - weights.sum(0), 0)
            rate = LEARNING_RATE * min(1, 2 * (1 - step / steps)) / len(entries)
            # An entry that several games share is updated once: np.add.at would overshoot.
            network.weights[entries] = weights + (rate * errors).astype(np.float32)
            entries, playing = next_entries, ~terminated
            for score in info["score"][terminated].tolist():
                recent_score += (score - recent_score) / 200
            bar.update(step + 1, f"recent score {recent_score:,.0f}")


def evaluate(
    network: Network, games: int, seed: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The score and the largest tile of each game's first episode, however long it lasts."""
    envs = game2048.VecGame2048(games)
    boards, _ = envs.reset(seed=seed)
    scores, tiles = np.zeros((2, games), np.int64)
    while not tiles.all():
        boards, _, terminated, _, info = envs.step(network.choose(boards)[0])
        first = terminated & (tiles == 0)
        scores[first], tiles[first] = info["score"][first], info["max_tile"][first]
    return scores, tiles


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands, "demo", main, "Train a 2048 agent in plain NumPy, in about a minute."
    )
    add(
        "--moves",
        type=options.whole(1, 10**12),
        default=24_000_000,
        help="Train for this many moves.",
    )
    add(
        "--games", type=options.whole(1, 100_000), default=1000, help="Evaluate on this many games."
    )
    add("--seed", type=options.seed, default=0, help="Seed the training and evaluation games.")


def main(moves: int, games: int, seed: int) -> None:
    training_seed, evaluation_seed = game2048.game_seeds(seed, 2)
    network = Network()
    print(f"Learning from {moves:,} moves in {GAMES} games at a time", flush=True)
    train(network, moves, training_seed)
    scores, tiles = evaluate(network, games, evaluation_seed)
    print(f"Mean score of {games:,} fresh games: {scores.mean():,.0f}")
    for tile in (512, 1024, 2048, 4096, 8192):
        print(f"  reached {tile:>4}: {np.mean(tiles >= tile):6.1%}")
