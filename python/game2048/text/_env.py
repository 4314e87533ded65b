"""The game as a Gymnasium environment over text."""

import copy
import math
import string
from collections.abc import Mapping
from typing import Any

import gymnasium
from gymnasium import spaces

from .._common.types import Info, Seed, Size
from .._games.game2048.envs import Game2048
from ..agents import Agent, Solution
from ._answers import parse_move
from ._prompts import ANSWER_FORM, MOVE_NAMES, Format, check_format, prompt, rules_in_words
from ._spaces import PromptSpace
from ._teachers import ILLEGAL_REWARD, judge, teacher_for

UNREADABLE = -1
# The prompt of the largest board fits. A longer answer is read too.
_SPACE_LENGTH = 8192


class TextGame2048(gymnasium.Env[str, str]):
    """2048 with a prompt as the observation, and a model's answer as the action.

    A seed gives the games of `Game2048`. An answer that names no move is an illegal move.

    Args:
        size: The side, or `(rows, columns)`.
        format: How a prompt shows the board: `"grid"`, `"json"` or `"markdown"`.
        teacher: The agent that judges the moves under `reward="regret"`. The default is perfect
            play on up to nine cells, and otherwise a search.
        arguments: Those of `Game2048`, except `illegal="raise"`. `reward="regret"` pays 0 for the
            teacher's best move, -0.5 for its worst legal one, the others in proportion to their
            regret, and -1 for an illegal move.

    Attributes:
        game: The `Game2048` within, for its `board`, `score`, `replay` and `set_start_boards`.
        instructions: The rules in force and the form of an answer, for a system prompt.
    """

    metadata = Game2048.metadata

    def __init__(
        self,
        size: Size = 4,
        *,
        format: Format = "grid",
        teacher: Agent | None = None,
        **arguments: Any,
    ) -> None:
        check_format(format)
        reward = arguments.get("reward")
        self._pays_regret = isinstance(reward, str) and reward == "regret"
        if self._pays_regret:
            arguments = {"illegal_reward": ILLEGAL_REWARD} | arguments | {"reward": "score"}
        elif teacher is not None:
            raise ValueError("a teacher is only asked under reward='regret': give that too")
        self.game = Game2048(size, **arguments)
        self._settings = self.game._arguments()
        if self._settings["illegal"] == "raise":
            raise ValueError("illegal must be 'noop' or 'terminate': no answer raises an error")
        fitted = teacher_for(self.game, teacher) if self._pays_regret else None
        # The default teacher is looked up for each move, so that copies and pickles share it.
        self._teacher = None if teacher is None else fitted

        self._format = format
        self.instructions = f"{rules_in_words(self.game)}\n{ANSWER_FORM}"
        self.observation_space = PromptSpace(_SPACE_LENGTH, charset=string.printable)
        self.action_space = spaces.Text(_SPACE_LENGTH, min_length=0, charset=string.printable)
        self.metadata, self.render_mode = dict(self.metadata), self.game.render_mode
        self._start_counting()

    def _start_counting(self) -> None:
        # The engine never hears of an unreadable answer, so its limits are also applied here.
        self._steps = self._illegal_in_a_row = 0
        self._done = False

    @property
    def done(self) -> bool:
        """Whether the episode has ended."""
        return self._done

    def reset(
        self, *, seed: Seed | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[str, Info]:
        """Start an episode as `Game2048.reset` does, and return `(prompt, info)`."""
        for name in ("four_probability", "target"):
            if isinstance(options, Mapping) and options.get(name) is not None:
                raise ValueError(
                    f"the option {name!r} does not apply: the instructions and the teacher follow "
                    "the settings that the environment was made with"
                )
        if options and self._pays_regret and isinstance(teacher := self._its_teacher(), Solution):
            # It knows only the positions that play reaches. Any other would fail at every step.
            trial = copy.copy(self.game)
            trial.reset(seed=seed, options=options)
            judge(teacher, trial._cells())
        _, info = self.game.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        self._start_counting()
        return self._shown(info, UNREADABLE, "")

    def step(self, action: str) -> tuple[str, float, bool, bool, Info]:
        """Play the move that this answer names. `info["action"]` is that move, or else -1."""
        if self._done:
            raise gymnasium.error.ResetNeeded("the episode has ended: call reset() first")
        move, settings = parse_move(action), self._settings
        if move is None:
            reward, terminated = settings["illegal_reward"], settings["illegal"] == "terminate"
            info = self.game._observe()[1] | {"illegal": True}
            note = "Your answer did not name one move."
        else:
            regret_reward = self._regret_reward(move)
            _, reward, terminated, _, info = self.game.step(move)
            reward = reward if regret_reward is None else regret_reward
            note = f"Moving {MOVE_NAMES[move]} changes nothing." if info["illegal"] else ""

        self._steps += 1
        self._illegal_in_a_row = self._illegal_in_a_row + 1 if info["illegal"] else 0
        is_stuck = self._illegal_in_a_row >= (settings["max_illegal"] or math.inf)
        truncated = is_stuck or self._steps >= (settings["max_episode_steps"] or math.inf)
        self._done = terminated or truncated
        text, info = self._shown(info, UNREADABLE if move is None else int(move), note)
        return text, reward, terminated, truncated, info

    def _regret_reward(self, move: int) -> float | None:
        """None where the engine's reward stands."""
        if not (self._pays_regret and self.game.action_masks()[move]):
            return None
        return float(judge(self._its_teacher(), self.game._cells())[0][move])

    def _its_teacher(self) -> Agent:
        return teacher_for(self.game, None) if self._teacher is None else self._teacher

    def _shown(self, info: Info, action: int, note: str) -> tuple[str, Info]:
        board = self.game.board
        legal = [False] * 4 if self._done else info["action_mask"].tolist()
        facts: Info = {name: info[name] for name in ("score", "streak") if name in info}
        if note or self._done:
            facts["note"] = f"{note} The game is over.".lstrip() if self._done else note
        text = prompt(self._format, board.tolist(), legal, **facts)
        return text, info | {"board": board, "action": action}

    def render(self) -> Any:
        """What `Game2048.render` gives."""
        return self.game.render()
