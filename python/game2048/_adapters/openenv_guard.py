"""What stands between the network and OpenEnv's server."""

import json
from urllib.parse import urlsplit

from openenv.core.env_server.types import WSErrorCode, WSErrorResponse
from pydantic_core import from_json
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Guard:
    """Refuses other sites' pages, and answers the messages over which OpenEnv would end a game."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_checked() -> Message:
            while (message := await receive())["type"] == "websocket.receive":
                try:
                    return {**message, "text": _checked(message.get("text"))}
                except (ValueError, RecursionError) as error:
                    data = {"message": f"Invalid JSON: {error}", "code": WSErrorCode.INVALID_JSON}
                    reply = WSErrorResponse(data=data).model_dump_json()
                    await send({"type": "websocket.send", "text": reply})
            return message

        if scope["type"] == "lifespan" or not _is_from_another_site(scope):
            await self._app(scope, receive_checked, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            refusal = JSONResponse({"detail": "pages of another origin cannot play here"}, 403)
            await refusal(scope, receive, send)


def _is_from_another_site(scope: Scope) -> bool:
    """Browsers name a page's origin. Other programs need not."""
    headers = Headers(scope=scope)
    if "origin" not in headers:
        return False
    try:
        origin = urlsplit(headers["origin"])
    except ValueError:
        return True
    # Any site can point a name of its own at this machine, so matching `Host` is not enough.
    own_names = ("localhost", "127.0.0.1", "::1", (scope.get("server") or [""])[0])
    return origin.netloc != headers.get("host") or origin.hostname not in own_names


def _checked(text: str | None) -> str:
    """The message in a form that pydantic can quote in an error: shallow, of whole characters."""
    if text is None or not isinstance(message := json.loads(text), dict):
        raise ValueError("a message must be one object, in a text frame")
    whole = json.dumps(message, ensure_ascii=False).encode(errors="replace")
    from_json(whole)
    return whole.decode()
