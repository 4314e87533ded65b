"""A game in a person's hands: what the widget and the terminal both do with it."""

import math
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from .._common.types import Policy
from .._envs.registry import classes_of
from .._envs.single import SingleEnv
from .._games.game2048.envs import Game2048
from ..agents import Agent, Expectimax, Expert
from ..agents._agent import check_agent


class Hint(NamedTuple):
    action: int
    values: list[float] | None
    """What each move is worth, with -inf for the illegal ones. A policy has none."""
    is_percent: bool = False

    def labels(self) -> list[str]:
        """The values as text."""
        values = self.values or []
        largest = max((abs(v) for v in values if math.isfinite(v)), default=0)
        decimals, unit = (3, "%") if self.is_percent else (0 if largest >= 100 else 1, "")
        values = [round(value, decimals) + 0.0 for value in values]  # never "-0"
        return [f"{v:,.{decimals}f}{unit}" if math.isfinite(v) else "illegal" for v in values]


def ask_agent(agent: Agent, cells: Any) -> Hint:
    values = agent._checked_action_values(cells)
    plays_best = agent._PLAYS_BEST_VALUE and not agent._overrides("act")
    is_plain = plays_best and len(set(values[np.isfinite(values)])) > 1
    # Asked a second time, an agent that samples could contradict its own values.
    action = values.argmax() if is_plain else agent.act(cells)
    if isinstance(agent, Expectimax) and agent.value is None:
        values = values - values.max()  # only their differences mean something
    return Hint(int(action), values.tolist(), isinstance(agent, Expert))


def has_values(agent: Agent) -> bool:
    """False for an agent of the user's that defines only `act`."""
    return type(agent)._native is not Agent._native or agent._overrides("action_values")


class Controller:
    def __init__(self, env: gymnasium.Env[Any, Any] | None, agent: Agent | Policy | None) -> None:
        if agent is not None:
            check_agent(agent)
        if env is None and isinstance(agent, Agent):
            env = classes_of(agent.game).single(**agent._env_arguments())
        game = Game2048() if env is None else getattr(env, "unwrapped", env)
        if not isinstance(game, SingleEnv):
            hint = ": give an agent as agent=" if isinstance(env, Agent) or callable(env) else ""
            raise TypeError(
                f"env must be a Game2048, a Match3 or None, got {type(env).__name__}{hint}"
            )
        self.env, self._agent, self.has_agent = game, agent, agent is not None
        self.agent  # noqa: B018 (it fails now if it cannot play this game)
        game._record()
        self._abandoned: tuple[str, str] | None = None

    @property
    def agent(self) -> Agent | Policy | None:
        """Under the rules in force, which a reset can change."""
        return self._agent._fitted(self.env) if isinstance(self._agent, Agent) else self._agent

    def move(self, action: int) -> bool:
        """Plays a move if it is legal. A wrong key must not count against the episode."""
        if self.env.done or action not in self.env.legal_actions():
            return False
        self.env.step(action)
        return True

    def restart(self) -> None:
        old = self.env._save() if self.env.moves else self._game_to_bring_back()
        self._abandoned = None
        self.env.reset()
        if old is not None:
            self._abandoned = old, self.env._save()

    def _game_to_bring_back(self) -> str | None:
        """The game that `restart` left, while the new one is still as it was dealt."""
        if self._abandoned and not self.env.moves and self._abandoned[1] == self.env._save():
            return self._abandoned[0]
        return None

    def can_undo(self) -> bool:
        return self.env._can_undo() or self._game_to_bring_back() is not None

    def undo(self) -> bool:
        """Takes back the last move, or else the restart."""
        if self.env._can_undo():
            self.env._undo()
        elif (old := self._game_to_bring_back()) is not None:
            self.env._load(self.env._GAME, old)
        else:
            return False
        self.env._changed()
        return True

    def hint(self) -> Hint:
        if isinstance(agent := self.agent, Agent) and has_values(agent):
            return ask_agent(agent, self.env._cells())
        return Hint(self.choose(), None)

    def choose(self) -> int:
        """The agent's move, which is legal."""
        if (agent := self.agent) is None:
            raise ValueError("there is no agent to ask")
        if isinstance(agent, Agent):
            answer = agent.act(self.env._cells())
        else:
            obs = self.env.observation()
            batch = {k: v[None] for k, v in obs.items()} if isinstance(obs, dict) else obs[None]
            answer = agent(batch, self.env.action_masks()[None])
        actions = np.asarray(answer)
        if actions.size != 1 or actions.dtype.kind not in "iu":
            raise ValueError(f"the policy must return one integer action, got {answer!r:.60}")
        if actions.item() not in self.env.legal_actions():
            raise ValueError(f"the policy chose {actions.item()}, which is not a legal move here")
        return int(actions.item())
