"""`game2048 serve`."""

from typing import Any

from .._common.extras import require
from . import options


def add_to(commands: options.Commands) -> None:
    add = options.add_command(
        commands,
        "serve",
        run,
        "Serve 2048 in text to language models, as an OpenEnv environment.",
        "serve",
        "serve --reward regret --max-episode-steps 50 --port 8001",
    )
    add(
        "--host",
        default="127.0.0.1",
        help="Listen on this address. Anyone who can reach it can play.",
    )
    add(
        "--port",
        type=options.whole(0, 65535),
        default=8000,
        help="Listen on this port, or with 0 on a free one.",
    )
    add(
        "--max-games",
        type=int,
        default=64,
        help="Serve this many clients at once, each with its own game.",
    )
    options.add_size(add)
    options.add_rules(add)
    add(
        "--format",
        choices=["grid", "json", "markdown"],
        default="grid",
        help="Show boards in this form.",
    )
    add(
        "--reward",
        choices=["score", "log2", "survival", "regret"],
        default="score",
        help="Pay this reward for each move.",
    )
    add(
        "--max-episode-steps",
        type=options.whole(1, 2**31 - 1),
        metavar="STEPS",
        help="End each game after this many answers.",
    )


def run(host: str, port: int, **arguments: Any) -> None:
    require("openenv", "openenv")
    import uvicorn

    from .._adapters.openenv import IDLE_SECONDS, MAX_MESSAGE_BYTES, create_app

    app = create_app(**options.given(**arguments))
    uvicorn.run(
        app,
        host=host,
        port=port,
        ws_max_size=MAX_MESSAGE_BYTES,
        # A client answers no ping while a model in its own thread is thinking.
        ws_ping_timeout=IDLE_SECONDS,
        access_log=False,
    )
