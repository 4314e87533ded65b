"""The steps of whole games."""

import operator
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._common.extras import require
from .._common.pickles import CHOSEN_TILES_VERSION, PICKLE_VERSION, check_pickle
from .._common.types import PathLike
from .._envs.registry import classes_of
from .._envs.replay import Replay
from .._envs.single import SingleEnv
from . import _trajectories_file as file
from ._repeats import refuse_repeats
from ._report import Endings, Report

if TYPE_CHECKING:
    from minari import MinariDataset


class Trajectories:
    """What `rollout` returns: T steps in G whole games, one game after another. `len` gives T.

    Attributes:
        exponents: uint8 `(T, rows, columns)`: the position before each move. In match-3, the kinds.
        actions: int64 `(T,)`.
        rewards: float32 `(T,)`.
        action_masks: bool `(T, actions)`.
        action_values: float32 `(T, actions)` with -inf for illegal moves, or `None`.
        offsets: int64 `(G + 1,)`: game `g` is the steps `offsets[g]:offsets[g + 1]`.
        final_exponents: uint8 `(G, rows, columns)`: each game's last position.
        scores: int64 `(G,)`.
        truncated: bool `(G,)`: a limit ended the game before it was over.
    """

    # Its pickles name it by its public home, even before that has been asked for it.
    __module__ = "game2048"

    # For each game, or None if chance placed all the tiles. The positions say which were chosen.
    _chosen_tiles: NDArray[np.bool_] | None = None

    def __init__(self, contents: file.Contents) -> None:
        if not isinstance(contents, file.Contents):
            raise TypeError("Trajectories come from rollout() or Trajectories.load(path)")
        self._game, self._arguments, arrays = contents
        self.exponents: NDArray[np.uint8] = arrays["exponents"]
        self.actions: NDArray[np.int64] = arrays["actions"]
        self.rewards: NDArray[np.float32] = arrays["rewards"]
        self.action_masks: NDArray[np.bool_] = arrays["action_masks"]
        self.action_values: NDArray[np.float32] | None = arrays.get("action_values")
        self.offsets: NDArray[np.int64] = arrays["offsets"]
        self.final_exponents: NDArray[np.uint8] = arrays["final_exponents"]
        self.scores: NDArray[np.int64] = arrays["scores"]
        self.truncated: NDArray[np.bool_] = arrays["truncated"]
        self._seeds, self._seconds = arrays["seeds"], arrays["seconds"]
        self._from_start_board = arrays["from_start_board"]
        self._chosen_tiles = arrays.get("chosen_tiles")

    @classmethod
    def _of_games(
        cls, env: SingleEnv, played: _core.Games, from_start_board: bool
    ) -> "Trajectories":
        """Of games that were played under `env`'s settings."""
        steps, games = len(played.actions), len(played.scores)
        arrays: dict[str, NDArray[Any]] = {
            "exponents": played.cells.reshape(steps, *env._board_shape),
            "actions": played.actions,
            "rewards": played.rewards,
            "action_masks": played.masks.view(np.bool_).reshape(steps, -1),
            "action_values": played.action_values.reshape(steps, -1),
            "offsets": _offsets(played.steps),
            "final_exponents": played.final_cells.reshape(games, *env._board_shape),
            "scores": played.scores,
            "truncated": played.truncated,
            "seeds": played.seeds,
            "seconds": played.seconds,
            "from_start_board": np.full(games, from_start_board),
        }
        if not arrays["action_values"].size:
            del arrays["action_values"]
        if env._spawn is not None:
            arrays["chosen_tiles"] = np.ones(games, bool)
        return cls(file.Contents(env._GAME, env._arguments(), arrays))

    def _contents(self) -> file.Contents:
        found = {name: vars(self).get(name, vars(self).get(f"_{name}")) for name in file.TENSORS}
        arrays = {name: array for name, array in found.items() if array is not None}
        return file.Contents(self._game, self._arguments, arrays)

    def _make_env(self, **more: Any) -> SingleEnv:
        return classes_of(self._game).single(**self._arguments, **more)

    def _start_of(self, game: int) -> dict[str, Any]:
        """The arguments of `reset` that begin this game."""
        start: dict[str, Any] = {"seed": int(self._seeds[game]), "options": None}
        if self._from_start_board[game]:
            option = "exponents" if "exponents" in self._make_env()._reset_options() else "board"
            start["options"] = {option: self.exponents[self.offsets[game]]}
        return start

    def _steps_of(self, game: int) -> slice:
        return slice(self.offsets[game], self.offsets[game + 1])

    def _play_again(self, env: SingleEnv, game: int) -> Iterator[tuple[Any, ...]]:
        """What `env.reset` returns for this game, and then what each `env.step` does."""
        steps, count = self._steps_of(game), 0

        def tile_that_came(after: NDArray[np.uint8]) -> list[int]:
            is_last = steps.start + count == steps.stop
            board = self.final_exponents[game] if is_last else self.exponents[steps.start + count]
            cell = int((board != after[0]).argmax())
            return [2 * cell + int(board.flat[cell] == 2)]

        is_chosen = self._chosen_tiles is not None and self._chosen_tiles[game]
        env._set_spawn(tile_that_came if is_chosen else None)
        yield env.reset(**self._start_of(game))
        actions = self.actions[steps].tolist()
        for count, action in enumerate(actions, 1):
            yield env.step(action)
            if env.done:
                if count == len(actions) and (env._cells() == self.final_exponents[game]).all():
                    return
                break
        raise ValueError(f"game {game} has been changed: its actions do not lead to its end")

    def _fingerprints(self) -> list[NDArray[Any]]:
        """Columns that tell games apart, the seeds and the lengths first."""
        action_sums = np.add.reduceat(self.actions, self.offsets[:-1])
        return [self._seeds, np.diff(self.offsets), self.scores, action_sums]

    def __len__(self) -> int:
        return len(self.actions)

    def returns(self, discount: float = 1.0) -> NDArray[np.float64]:
        """The discounted rewards from each step to its game's end, that step's own included.

        Nothing is added for what would have followed in a truncated game.
        """
        rewards = np.asarray(self.rewards, np.float32)
        return _core.discounted_returns(rewards, np.diff(self.offsets).tolist(), discount)

    def report(self) -> Report:
        """The games' scores, as `evaluate` reports them."""
        is_illegal = ~np.take_along_axis(self.action_masks, self.actions[:, None], 1)[:, 0]
        games = Endings(
            seeds=self._seeds,
            scores=self.scores,
            steps=np.diff(self.offsets),
            illegal_steps=np.diff(np.flatnonzero(is_illegal).searchsorted(self.offsets)),
            largest_cells=self.final_exponents.max((1, 2)),
            truncated=self.truncated,
            seconds=self._seconds,
        )
        return Report._of_games(self._make_env(), games)

    def replay(self, g: SupportsIndex) -> Replay:
        """Game `g`, to watch or to save."""
        game, games = operator.index(g), len(self.scores)
        if not -games <= game < games:
            raise ValueError(f"g must be the index of one of the {games:,} games, got {game}")
        env = self._make_env(record=True)
        for _ in self._play_again(env, game % games):
            pass
        return env.replay()

    def save(self, path: PathLike, *, progress: bool = True) -> None:
        """Write them as a safetensors file, whole or not at all."""
        file.write(path, self._contents(), progress)

    @classmethod
    def load(cls, path: PathLike, *, progress: bool = True) -> "Trajectories":
        """What `save` wrote. A damaged file raises a `ValueError` that says what is wrong."""
        try:
            return cls(file.read(path, progress))
        except ValueError as error:
            raise ValueError(f"cannot load the trajectories {path}: {error}") from None

    @classmethod
    def concatenate(cls, parts: Iterable["Trajectories"]) -> "Trajectories":
        """All these parts' games in order, such as the shards of a rollout.

        Parts that repeat one another's games are refused.
        """
        shards = list(parts)
        if not all(isinstance(shard, Trajectories) for shard in shards):
            raise TypeError("parts must be a list of Trajectories")
        if not shards:
            raise ValueError("parts must hold at least one Trajectories, got none")
        first, *_ = contents = [shard._contents() for shard in shards]
        for index, (game, arguments, arrays) in enumerate(contents):
            if (game, arguments) != first[:2]:
                raise ValueError(f"parts[{index}] has other environment arguments than parts[0]")
            if arrays.keys() != first.arrays.keys():
                odd = min(arrays.keys() ^ first.arrays.keys()).replace("_", " ")
                raise ValueError(f"either all parts must have {odd}, or none")
        refuse_repeats("parts", [shard._fingerprints() for shard in shards])
        joined = {
            name: np.concatenate([each.arrays[name] for each in contents]) for name in first.arrays
        }
        lengths = [np.diff(each.arrays["offsets"]) for each in contents]
        return cls(first._replace(arrays=joined | {"offsets": _offsets(np.concatenate(lengths))}))

    def to_minari(self, dataset_id: str, **metadata: Any) -> "MinariDataset":
        """Store the same episodes as a local Minari dataset. It needs the extra `minari`.

        The observations are those of the environment's arguments that `rollout` was given.
        `metadata`, such as `author` or `algorithm_name`, goes on to Minari. The dataset appears
        whole or not at all, and never replaces another.
        """
        require("minari", "minari")
        from .._adapters.minari import create_dataset, episode

        env, games = self._make_env(), len(self.scores)
        episodes = (
            episode(
                # A seed promises the same episode again, which chosen tiles would break.
                self._start_of(game) | ({} if self._chosen_tiles is None else {"seed": None}),
                self._play_again(env, game),
                self.actions[self._steps_of(game)].tolist(),
                self.rewards[self._steps_of(game)].tolist(),
            )
            for game in range(games)
        )
        return create_dataset(dataset_id, env, episodes, games, metadata)

    def __repr__(self) -> str:
        return (
            f"<Trajectories of {len(self):,} steps in {len(self.scores):,} games, "
            f"mean score {self.scores.mean():,.0f}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        version = PICKLE_VERSION if self._chosen_tiles is None else CHOSEN_TILES_VERSION
        return {"version": version, "attributes": vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_pickle(state, CHOSEN_TILES_VERSION)
        vars(self).update(state["attributes"])


def _offsets(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.concatenate([np.zeros(1, np.int64), lengths.cumsum()])
