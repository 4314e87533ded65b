from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Final, SupportsIndex, TypeAlias, TypeVar, final

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from typing_extensions import Self, disjoint_base

from ._common.types import Seed, Size

__all__ = [
    "MAX_SAVE_BYTES",
    "Agent",
    "Env",
    "Expectimax",
    "GameSettings",
    "Games",
    "IllegalMoveError",
    "Mcts",
    "NTuple",
    "PlayRequest",
    "Question",
    "Replay",
    "Solution",
    "VecEnv",
    "__version__",
    "afterstates",
    "check_rules",
    "check_size",
    "decode",
    "discounted_returns",
    "encode",
    "four_probabilities",
    "game_seeds",
    "legal_moves",
    "match3_moves",
    "match3_points",
    "match3_random_games",
    "max_tile",
    "orient",
    "place",
    "play_policy",
    "presets",
    "read_tensor_header",
    "settings_of_2048",
    "settings_of_match3",
    "simd_backend",
    "slide",
    "spawn",
    "spawn_outcomes",
    "symmetries",
    "targets",
    "tensor_header",
    "won",
    "xla_step_handler",
]

__version__: str
MAX_SAVE_BYTES: int

_Progress: TypeAlias = Callable[[int], object]
_Spawn: TypeAlias = Callable[[NDArray[np.uint8]], Any]
_Layout: TypeAlias = tuple[str, str, list[int]]
_Rules: TypeAlias = str | dict[str, Any]
_Reward: TypeAlias = str | Sequence[float] | NDArray[Any]
_Env = TypeVar("_Env", bound=Env)

class IllegalMoveError(ValueError): ...

@final
class GameSettings: ...

@disjoint_base
class Env:
    def __new__(cls, *args: Any, **kwargs: Any) -> Self: ...
    def step(self, action: SupportsIndex) -> tuple[Any, float, bool, bool, dict[str, Any]]: ...
    def observation(self) -> Any: ...
    def action_masks(self) -> NDArray[np.bool_]: ...
    def legal_actions(self) -> list[int]: ...
    def clone(self, seed: SupportsIndex) -> Self: ...
    def __copy__(self) -> Self: ...
    @property
    def board(self) -> NDArray[np.int64]: ...
    @property
    def score(self) -> int: ...
    @property
    def moves(self) -> int: ...
    @property
    def done(self) -> bool: ...
    @property
    def from_start_board(self) -> bool: ...
    @property
    def start_board_index(self) -> int: ...
    def _start(self, settings: GameSettings, record: bool) -> None: ...
    def _load(self, game: str, saved: str) -> None: ...
    def _save(self) -> str: ...
    def _settings(self) -> str: ...
    def _spaces(self) -> tuple[list[int], np.dtype[Any], int, bool, int]: ...
    def _grid(self) -> str: ...
    def _expect_spawn(self, has_spawn: bool) -> None: ...
    def _watch(self, watched: bool) -> None: ...
    def _record(self) -> None: ...
    def _can_undo(self) -> bool: ...
    def _undo(self) -> None: ...
    def _last_motion(self) -> str: ...
    def _cells(self) -> NDArray[np.uint8]: ...
    def _observe(self) -> tuple[Any, dict[str, Any]]: ...
    def _reset(
        self, seed: object, options: dict[str, Any] | None
    ) -> tuple[Any, dict[str, Any]]: ...
    def _set_start_boards(
        self,
        boards: ArrayLike | None,
        probability: float,
        weights: list[float] | None,
        encoding: str,
    ) -> None: ...

@disjoint_base
class VecEnv:
    def __new__(cls, *args: Any, **kwargs: Any) -> Self: ...
    def step(
        self, actions: ArrayLike
    ) -> tuple[Any, NDArray[np.float32], NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]: ...
    def action_masks(self) -> NDArray[np.bool_]: ...
    def sample_actions(self) -> NDArray[np.int64]: ...
    @property
    def boards(self) -> NDArray[np.int64]: ...
    @property
    def scores(self) -> NDArray[np.int64]: ...
    @property
    def from_start_board(self) -> NDArray[np.bool_]: ...
    @property
    def start_board_index(self) -> NDArray[np.int64]: ...
    def _start(
        self,
        settings: GameSettings,
        num_envs: int,
        autoreset_mode: str,
        threads: int | None,
        copy: bool,
    ) -> None: ...
    def _load(self, game: str, saved: tuple[str, bool]) -> None: ...
    def _save(self) -> tuple[str, bool]: ...
    def _expect_spawn(self, has_spawn: bool) -> None: ...
    def _watch(self, watched: bool) -> None: ...
    def _copy_into(self, other: VecEnv) -> None: ...
    def _settings(self) -> str: ...
    def _spaces(self) -> tuple[list[int], np.dtype[Any], int, bool, int]: ...
    def _games(self, template: _Env, count: int) -> tuple[list[_Env], int]: ...
    def _set_games(self, games: Sequence[Env], revision: int) -> None: ...
    def _reset(
        self, seed: object, options: dict[str, Any]
    ) -> tuple[tuple[Any, dict[str, Any]], int | None]: ...
    def _set_start_boards(
        self,
        boards: ArrayLike | None,
        probability: float,
        weights: list[float] | None,
        encoding: str,
    ) -> None: ...

@final
class Replay:
    def __new__(cls, text: str) -> Self: ...
    @staticmethod
    def of(env: Env) -> Replay: ...
    def to_json(self) -> str: ...
    def totals(self) -> tuple[int, int, bool]: ...
    def game(self) -> str: ...
    def frames(self) -> list[NDArray[Any]]: ...
    def values(self) -> list[int]: ...
    def motions(self) -> bytes: ...

@final
class Question:
    def __new__(
        cls,
        exponents: ArrayLike,
        rules: _Rules,
        *,
        seed: int | None = None,
        games: NDArray[np.int64] | None = None,
        threads: int | None = None,
        progress: _Progress | None = None,
    ) -> Self: ...
    @property
    def exponents(self) -> ArrayLike: ...
    @property
    def seed(self) -> int | None: ...

@final
class PlayRequest:
    def __new__(
        cls,
        *,
        games: int | None,
        transitions: int | None,
        seed: SupportsIndex,
        first_game: int,
        start_boards: ArrayLike | None,
        epsilon: float,
        spawn: _Spawn | None,
        keeps_steps: bool,
        action_values: bool,
        threads: int | None,
        progress: _Progress,
    ) -> Self: ...
    seed: Final[int]
    first_game: Final[int]
    start_boards: Final[ArrayLike | None]
    epsilon: Final[float]
    spawn: Final[_Spawn | None]
    action_values: Final[bool]
    threads: Final[int | None]

@final
class Games:
    cells: Final[NDArray[np.uint8]]
    masks: Final[NDArray[np.uint8]]
    action_values: Final[NDArray[np.float32]]
    actions: Final[NDArray[np.int64]]
    rewards: Final[NDArray[np.float32]]
    final_cells: Final[NDArray[np.uint8]]
    scores: Final[NDArray[np.int64]]
    steps: Final[NDArray[np.int64]]
    illegal_steps: Final[NDArray[np.int64]]
    largest_cells: Final[NDArray[np.uint8]]
    seeds: Final[NDArray[np.uint64]]
    truncated: Final[NDArray[np.bool_]]
    seconds: Final[NDArray[np.float64]]

@final
class Agent:
    EXPERT_STEPS: ClassVar[int]
    @staticmethod
    def random() -> Agent: ...
    @staticmethod
    def greedy() -> Agent: ...
    @staticmethod
    def monte_carlo(playouts: object, horizon: object) -> Agent: ...
    @staticmethod
    def expert(level: str, cache: Path, progress: _Progress) -> Agent: ...
    def act(self, question: Question) -> NDArray[np.int64]: ...
    def action_values(self, question: Question) -> NDArray[np.float64]: ...
    def play(self, like: Env, request: PlayRequest, rules: _Rules) -> Games: ...

@final
class Expectimax:
    def __new__(
        cls,
        *,
        depth: int | None,
        seconds: float | None,
        cutoff: float,
        downgrade: int | None,
        reward: _Reward,
        discount: float,
        batch_size: int,
    ) -> Self: ...
    def agent(self, value: NTuple | None) -> Agent: ...
    def action_values(
        self, value: Callable[[NDArray[np.uint8]], NDArray[np.float64]], question: Question
    ) -> NDArray[np.float64]: ...

@final
class Mcts:
    def __new__(
        cls,
        *,
        simulations: int,
        value_scale: float,
        reward: _Reward,
        discount: float,
        batch_size: int,
    ) -> Self: ...
    def search(
        self,
        network: Callable[[NDArray[np.uint8]], tuple[NDArray[np.float64], NDArray[np.float64]]],
        question: Question,
        seed: SupportsIndex | None,
    ) -> list[NDArray[Any]]: ...

@final
class NTuple:
    def __new__(
        cls,
        network: str | Sequence[Sequence[int]],
        *,
        size: Size,
        rules: object,
        short_tuples: bool,
        stages: Sequence[int],
        initial_value: float,
        coherence: bool,
    ) -> Self: ...
    def agent(self) -> Agent: ...
    def design(self) -> str: ...
    def record(self) -> str: ...
    def history(self, last: int) -> NDArray[np.float64]: ...
    def train(
        self,
        *,
        seconds: float | None,
        episodes: int | None,
        seed: Seed | None,
        threads: int | None,
        learning_rate: float | None,
        td_lambda: float | None,
        restarts: bool | None,
        progress: _Progress,
    ) -> None: ...
    def values(self, afterstates: object) -> NDArray[np.float64]: ...
    def update(self, afterstates: object, errors: NDArray[np.float64]) -> None: ...
    def weights(self) -> list[NDArray[np.float32]]: ...
    def file_bytes(self, weights_only: bool) -> int: ...
    def write(self, write: Callable[[bytes], object], weights_only: bool) -> None: ...
    @staticmethod
    def read(read: Callable[[int], bytes], length: int) -> NTuple: ...

@final
class Solution:
    def __new__(cls, size: object, rules: object, progress: _Progress) -> Self: ...
    @staticmethod
    def steps(size: object) -> int: ...
    def agent(self) -> Agent: ...
    def totals(self) -> tuple[int, int, float]: ...

def settings_of_2048(
    *,
    size: int | Sequence[int],
    rules: _Rules,
    target: int,
    stop_at_target: bool,
    obs: str,
    flatten: bool,
    dtype: DTypeLike | None,
    mask_in_obs: bool,
    reward: _Reward,
    illegal: str,
    illegal_reward: float,
    max_illegal: int | None,
    max_episode_steps: int | None,
    render_mode: str | None,
) -> GameSettings: ...
def settings_of_match3(
    *,
    size: int | Sequence[int],
    kinds: int,
    gravity: bool,
    max_moves: int | None,
    obs: str,
    flatten: bool,
    dtype: DTypeLike | None,
    mask_in_obs: bool,
    reward: _Reward,
    illegal: str,
    illegal_reward: float,
    max_illegal: int | None,
    max_episode_steps: int | None,
    render_mode: str | None,
) -> GameSettings: ...
def slide(
    exponents: object, actions: object, rules: object
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
def afterstates(
    exponents: object, rules: object
) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.bool_]]: ...
def legal_moves(exponents: object, rules: object) -> NDArray[np.bool_]: ...
def spawn_outcomes(
    after: object, rules: object
) -> tuple[NDArray[np.uint8], NDArray[np.float64]]: ...
def spawn(after: object, seed: object, rules: object) -> NDArray[np.uint8]: ...
def place(after: object, outcomes: object) -> NDArray[np.uint8]: ...
def orient(exponents: object, symmetry: object) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
def targets(envs: VecEnv) -> NDArray[np.int64]: ...
def four_probabilities(envs: VecEnv) -> NDArray[np.float64]: ...
def symmetries(exponents: object, rules: object) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
def encode(
    exponents: object, obs: object, flatten: object, dtype: object, rules: object
) -> NDArray[Any]: ...
def decode(observation: object, obs: object, size: object, rules: object) -> NDArray[np.uint8]: ...
def game_seeds(seed: SupportsIndex, num_envs: SupportsIndex) -> list[int]: ...
def simd_backend() -> str: ...
def xla_step_handler() -> object: ...
def check_size(size: object) -> tuple[int, int]: ...
def check_rules(rules: object) -> dict[str, Any]: ...
def max_tile(env: Env) -> int: ...
def won(env: Env) -> bool: ...
def presets() -> list[str]: ...
def match3_moves(size: object, gravity: bool) -> list[list[tuple[int, int]]]: ...
def match3_points(boards: object, gravity: object) -> NDArray[np.int64]: ...
def match3_random_games(like: Env, request: PlayRequest) -> Games: ...
def play_policy(
    like: Env,
    request: PlayRequest,
    policy: Callable[[Any, NDArray[np.bool_], NDArray[np.int64]], tuple[Any, Any]],
) -> Games: ...
def discounted_returns(
    rewards: NDArray[np.float32], lengths: Sequence[int], discount: object
) -> NDArray[np.float64]: ...
def tensor_header(
    format: tuple[str, int], texts: dict[str, str], tensors: Sequence[_Layout]
) -> bytes: ...
def read_tensor_header(
    format: tuple[str, int], read: Callable[[int], bytes], length: int
) -> tuple[dict[str, str], list[_Layout]]: ...
