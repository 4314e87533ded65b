"""The text game in OpenEnv's form, and its server."""

import contextlib
import functools
import threading
import uuid
from typing import Annotated, Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from openenv.core import env_server
from openenv.core.env_server.mcp_types import JsonRpcErrorCode, JsonRpcRequest, JsonRpcResponse
from openenv.core.env_server.types import EnvironmentMetadata
from pydantic import BeforeValidator, Field, ValidationError
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from .._common.numbers import check_count
from .._common.types import Info, Size
from .._core import __version__
from ..text import TextGame2048, parse_move
from ..text._prompts import MOVE_NAMES
from .openenv_guard import Guard

MAX_ANSWER_CHARACTERS = 100_000
MAX_MESSAGE_BYTES = 2**20
MAX_GAMES = 4096
IDLE_SECONDS = 3600

# Reading an answer holds the GIL. Long ones take turns, so that many cannot crowd out a short one.
_LONG_ANSWER_CHARACTERS = 2000
_TURN_TO_READ = threading.Lock()


def _whole_characters(answer: object) -> object:
    # An answer can be cut off inside a surrogate pair, which pydantic would refuse.
    return answer.encode(errors="replace").decode() if isinstance(answer, str) else answer


class Action(env_server.Action):
    """A model's answer."""

    answer: Annotated[str, BeforeValidator(_whole_characters)] = Field(
        max_length=MAX_ANSWER_CHARACTERS, description="Text that names a move."
    )


class Observation(env_server.Observation):
    """A position, as a prompt and as data."""

    prompt: str = Field(description="The position, for a model to read.")
    instructions: str = Field(description="The rules and the form of an answer.")
    board: list[list[int]] = Field(description="The tiles' values, with 0 for an empty cell.")
    score: int
    legal_moves: list[str]
    action: int = Field(description="The move that was read from the answer, or -1.")
    illegal: bool = Field(description="Whether that answer was illegal or unreadable.")
    truncated: bool = Field(description="Whether a limit has ended the game.")


class Environment(env_server.Environment[Action, Observation, env_server.State]):
    """One client's game. It takes the arguments of `TextGame2048`."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, size: Size = 4, **arguments: Any) -> None:
        super().__init__()
        self._env = TextGame2048(size, **arguments)
        self._state = env_server.State()
        self._is_closed = False

    def reset(
        self,
        seed: int | None = None,
        episode_id: str | None = None,
        board: list[list[int]] | None = None,
        **others: Any,
    ) -> Observation:
        """Start a game, from `board` if that is given."""
        self._check_open()
        if others:
            raise ValueError(
                f"reset takes seed, episode_id and board, got {next(iter(others))!r:.60}. "
                "The size and the rules are chosen when the server is started."
            )
        state = env_server.State(episode_id=str(uuid.uuid4()) if episode_id is None else episode_id)
        prompt, info = self._env.reset(seed=seed, options={} if board is None else {"board": board})
        self._state = state
        return self._observation(prompt, None, False, info)

    def step(self, action: Action, timeout_s: float | None = None, **_: Any) -> Observation:
        """Play the move that the answer names."""
        self._check_open()
        # OpenEnv's client connects again by itself, and must not play on in a different game.
        if self._state.episode_id is None:
            raise ValueError("this connection has no game yet: call reset first, over a WebSocket")
        is_long = len(action.answer) > _LONG_ANSWER_CHARACTERS
        with _TURN_TO_READ if is_long else contextlib.nullcontext():
            move = parse_move(action.answer)
        name = "" if move is None else MOVE_NAMES[move]
        prompt, reward, _terminated, truncated, info = self._env.step(name)
        self._state.step_count += 1
        return self._observation(prompt, reward, truncated, info)

    @property
    def state(self) -> env_server.State:
        """The episode's id and its number of steps."""
        return self._state.model_copy()

    def get_metadata(self) -> EnvironmentMetadata:
        """What the server says about itself."""
        description = self._env.instructions
        return EnvironmentMetadata(name="game2048", description=description, version=__version__)

    def close(self) -> None:
        """End the game. OpenEnv gives an idle game's place away, but keeps it connected."""
        self._is_closed = True

    def _check_open(self) -> None:
        if self._is_closed:
            raise ValueError("this game is closed, as it is after an idle hour: connect again")

    def _observation(
        self, prompt: str, reward: float | None, truncated: bool, info: Info
    ) -> Observation:
        return Observation(
            prompt=prompt,
            instructions=self._env.instructions,
            board=info["board"].tolist(),
            score=info["score"],
            legal_moves=[MOVE_NAMES[move] for move in self._env.game.legal_actions()],
            action=info["action"],
            illegal=info["illegal"],
            truncated=truncated,
            reward=reward,
            done=self._env.done,
        )


def create_app(max_games: int = 64, **arguments: Any) -> FastAPI:
    """A server for this many games at once, with these arguments of `TextGame2048`."""
    check_count("max_games", max_games, 1, MAX_GAMES)
    factory = functools.partial(Environment, **arguments)
    # Bad arguments fail now, and no client waits for the teacher to be built.
    factory()
    limits = env_server.ConcurrencyConfig(
        max_concurrent_envs=max_games, session_timeout=IDLE_SECONDS
    )
    app: FastAPI = env_server.create_app(
        factory, Action, Observation, env_name="game2048", concurrency_config=limits
    )
    # A session of MCP would hold a game's place, though it cannot play. `openenv validate` only
    # asks that the route answers.
    app.router.routes[:] = [each for each in app.routes if getattr(each, "path", "") != "/mcp"]
    app.add_api_route("/mcp", _refuse_mcp, methods=["POST"])
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_MESSAGE_BYTES)
    app.add_middleware(Guard)
    for error in (ValueError, TypeError):
        app.add_exception_handler(error, _refusal)
    return app


async def _refuse_mcp(request: Request) -> JSONResponse:
    """This server has no tools or sessions of MCP."""
    try:
        call = JsonRpcRequest.model_validate_json(await request.body())
    except ValidationError:
        reply = JsonRpcResponse.error_response(JsonRpcErrorCode.INVALID_REQUEST)
    else:
        reason = "this server has no tools or sessions of MCP: play over the WebSocket /ws"
        reply = JsonRpcResponse.error_response(
            JsonRpcErrorCode.METHOD_NOT_FOUND, reason, request_id=call.id
        )
    return JSONResponse(reply.model_dump())


def _refusal(_request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, status_code=422)
