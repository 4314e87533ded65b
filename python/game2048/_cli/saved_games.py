"""What `game2048 play` keeps between runs. It never writes over a file that it cannot read."""

import contextlib
import itertools
import json
from pathlib import Path

from .._common.checkpoints import sole_writer
from .._common.files import read_limited, read_text, replacing
from .._common.types import PathLike
from .._games.game2048.envs import Game2048

BEST_FORMAT, BEST_VERSION = "game2048/BestScores", 1


def folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("game2048", appauthor=False, ensure_exists=True)


def load_game(path: Path) -> Game2048:
    try:
        text = read_text(path)
        game = Game2048.from_json(text)
    except ValueError as error:
        raise ValueError(
            f"{path}: {error}. The file was left as it is. Move it away, or name another."
        ) from None
    if "format" not in json.loads(text.lstrip("\ufeff")):
        raise ValueError(
            f"{path} is a save of the original browser game, and will not be overwritten. "
            f"To play on from it, use --from {path}."
        )
    return game


def save_game(game: Game2048, path: PathLike) -> None:
    with replacing(path) as file:
        file.write(game.to_json().encode())


def set_aside(game: Game2048, in_use: Path) -> Path | None:
    """Keeps an unfinished game that another is about to replace in `in_use`, and says where."""
    if game.done or not game.moves:
        return None
    for number in itertools.count(1):
        path = folder() / ("previous.json" if number == 1 else f"previous-{number}.json")
        if path.resolve() == in_use.resolve():
            continue
        # Another terminal may be playing the game that was set aside before.
        with contextlib.suppress(BlockingIOError), sole_writer(path):
            save_game(game, path)
            break
    return path


def best_scores() -> dict[str, int]:
    """By the board's size and the rules, as "4x4" or "4x4-chain"."""
    path = folder() / "best.json"
    try:
        with path.open("rb") as file:
            saved = json.loads(read_limited(file, 2**20))
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError):
        saved = None
    match saved:
        case {"format": kind, "version": int(version), "scores": dict(scores)} if (
            kind == BEST_FORMAT
        ):
            if version > BEST_VERSION:
                raise ValueError(
                    f"{path} has format version {version}. Upgrade game2048 to read it."
                )
            if all(isinstance(score, int) for score in scores.values()):
                return scores
    raise ValueError(f"{path} is damaged, and holds no best scores. Move it away to start anew.")


def raise_best_score(board: str, score: int) -> int:
    """Gives the best score since. It reads the file again, as another game may have changed it."""
    scores = best_scores()
    if score > scores.get(board, 0):
        scores[board] = score
        saved = {"format": BEST_FORMAT, "version": BEST_VERSION, "scores": scores}
        with replacing(folder() / "best.json") as file:
            file.write(json.dumps(saved).encode())
    return scores.get(board, 0)
