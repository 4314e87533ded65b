"""The environments of 2048."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import DTypeLike, NDArray

from ... import _core
from ..._common.types import Encoding, IllegalPolicy, Reward, Size, Spawn
from ..._envs.base import NativeEnv
from ..._envs.batch import BatchEnv
from ..._envs.single import SingleEnv
from .rules import Rules, RulesLike, native_rules


class _Of2048(NativeEnv):
    _GAME = "2048"
    _SETTINGS: ClassVar[Mapping[str, str]] = {
        name: f"give reset the option {option!r}"
        for option, names in {
            "target": ("target", "targets"),
            "four_probability": ("four_probability", "four_probabilities"),
        }.items()
        for name in names
    }

    @property
    def _rule_set(self) -> Rules:
        return Rules(**self._saved_settings()["rules"])

    def _reset_options(self) -> tuple[str, ...]:
        has_streak = "combo" in self._saved_settings()["rules"]
        return (
            "board",
            "exponents",
            "score",
            "four_probability",
            "target",
            *["streak"] * has_streak,
        )

    def _choose_tiles_by(self, spawn: Spawn | None) -> None:
        if spawn is not None:
            if not callable(spawn) or isinstance(spawn, type):
                raise TypeError(f"spawn must be None or a function, got {spawn!r:.60}")
            if self._rule_set.combo:
                raise ValueError("spawn cannot serve combo rules, where the streak decides a tile")
            # An agent that places the tiles takes the game's rules, as one that moves does.
            agent: Any = getattr(spawn, "__self__", None)
            if hasattr(agent, "_fitted") and spawn == agent.worst_tiles:
                spawn = agent._fitted(self).worst_tiles
        self._set_spawn(spawn)

    def _agent_arguments(self) -> dict[str, Any]:
        return {"rules": self._rule_set}


class Game2048(_Of2048, SingleEnv):  # type: ignore[override]
    """A game of 2048 as a Gymnasium environment. A new one is started, and unseeded.

    Args:
        size: The side, or `(rows, columns)`; 2 to 16 each.
        rules: `"classic"`, `"coinflip"`, `"chain"`, `"combo"`, a `Rules` object or a dict of its
            fields.
        spawn: Chooses the new tiles in place of chance. It gets the uint8 afterstates
            `(N, rows, columns)` of a step's legal moves, and returns N outcomes, as `place`
            takes them. If it fails, no game has moved.
        obs: `"exponents"` (each tile's log2), `"onehot"` or `"values"`.
        flatten: Give the observation as one axis.
        dtype: `"float32"` gives the same numbers ready for a network.
        mask_in_obs: Give a dict with `"observations"` and `"action_mask"`.
        reward: `"score"` (points gained), `"log2"` (the exponents of the tiles made),
            `"survival"` (1 a legal move), or a sequence whose entry `e` is paid for each tile
            of exponent `e` made, and whose last entry for higher ones.
        illegal: What follows a move that changes nothing: `"noop"`, `"terminate"` or `"raise"`.
        illegal_reward: The reward of such a move.
        max_illegal: Truncate on this many illegal moves in a row; `None` never does.
        target: The tile that sets `won`.
        stop_at_target: Terminate on reaching it.
        max_episode_steps: Truncate after this many steps, illegal ones included.
        render_mode: `"ansi"` (text), `"rgb_array"` (pixels), or `"human"`, which shows each
            step in the terminal or the notebook.
        record: Keep the episode for `replay`.
    """

    def __init__(
        self,
        size: Size = 4,
        *,
        rules: RulesLike = "classic",
        spawn: Spawn | None = None,
        obs: Encoding = "exponents",
        flatten: bool = False,
        dtype: DTypeLike | None = None,
        mask_in_obs: bool = False,
        reward: Reward = "score",
        illegal: IllegalPolicy = "noop",
        illegal_reward: float = 0.0,
        max_illegal: int | None = 100,
        target: int = 2048,
        stop_at_target: bool = False,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        record: bool = False,
    ) -> None:
        settings = _core.settings_of_2048(
            size=size,
            rules=native_rules(rules),
            target=target,
            stop_at_target=stop_at_target,
            obs=obs,
            flatten=flatten,
            dtype=dtype,
            mask_in_obs=mask_in_obs,
            reward=reward,
            illegal=illegal,
            illegal_reward=illegal_reward,
            max_illegal=max_illegal,
            max_episode_steps=max_episode_steps,
            render_mode=render_mode,
        )
        self._set_up(settings, record)
        self._choose_tiles_by(spawn)

    @property
    def rules(self) -> Rules:
        """The rules in force."""
        return self._rule_set

    @property
    def target(self) -> int:
        """The tile that sets `won`."""
        return int(self._saved_settings()["target"])

    @property
    def four_probability(self) -> float:
        """How often a new tile is a 4."""
        return self.rules.four_probability

    @property
    def max_tile(self) -> int:
        """The value of the largest tile."""
        return _core.max_tile(self)

    @property
    def won(self) -> bool:
        """Whether the board holds the `target` tile or a larger one."""
        return _core.won(self)

    @property
    def streak(self) -> int:
        """The merging moves in a row that count towards a combo; 0 under rules without one."""
        return int(self._observe()[1].get("streak", 0))

    def _status_counter(self) -> tuple[str, str] | None:
        combo = self._rule_set.combo
        return ("Streak", f"{self.streak} of {combo}") if combo else None

    def _scene_details(self) -> dict[str, Any]:
        return {"victory": f"You reached {self.target}!"} if self.won else {}


class VecGame2048(_Of2048, BatchEnv):  # type: ignore[override]
    """Many games of 2048, stepped natively, as a Gymnasium vector environment.

    Given the same seeds, it plays as `SyncVectorEnv` does over single `Game2048`s. The
    arguments are those of `Game2048` except `record`, and:

    Args:
        num_envs: The number of games, from 1 to 2**24.
        autoreset_mode: When a finished game restarts: `"next_step"`, `"same_step"`,
            `"disabled"`, or Gymnasium's `AutoresetMode`.
        threads: How many threads step the games. `None` uses them only where they pay.
        copy: `False` lets each `step` and `reset` overwrite the last observations.
    """

    _single_class = Game2048

    def __init__(
        self,
        num_envs: int,
        size: Size = 4,
        *,
        rules: RulesLike = "classic",
        spawn: Spawn | None = None,
        obs: Encoding = "exponents",
        flatten: bool = False,
        dtype: DTypeLike | None = None,
        mask_in_obs: bool = False,
        reward: Reward = "score",
        illegal: IllegalPolicy = "noop",
        illegal_reward: float = 0.0,
        max_illegal: int | None = 100,
        target: int = 2048,
        stop_at_target: bool = False,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        autoreset_mode: str | AutoresetMode = "next_step",
        threads: int | None = None,
        copy: bool = True,
    ) -> None:
        settings = _core.settings_of_2048(
            size=size,
            rules=native_rules(rules),
            target=target,
            stop_at_target=stop_at_target,
            obs=obs,
            flatten=flatten,
            dtype=dtype,
            mask_in_obs=mask_in_obs,
            reward=reward,
            illegal=illegal,
            illegal_reward=illegal_reward,
            max_illegal=max_illegal,
            max_episode_steps=max_episode_steps,
            render_mode=render_mode,
        )
        self._set_up(settings, num_envs, autoreset_mode, threads, copy)
        self._choose_tiles_by(spawn)

    @property
    def targets(self) -> NDArray[np.int64]:
        """Each game's `target`."""
        return _core.targets(self)

    @property
    def four_probabilities(self) -> NDArray[np.float64]:
        """Each game's `four_probability`."""
        return _core.four_probabilities(self)
