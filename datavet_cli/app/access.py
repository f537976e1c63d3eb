"""Who may open the page: a browser that uses one of its host names, and has its token."""

import secrets

from filelock import FileLock
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from datavet.settings import private_folder
from datavet.storage.local_server import HOST
from datavet.storage.secret_files import read_secret, write_secret

HOST_NAMES = (HOST, "localhost")
YEAR = 365 * 24 * 3600
REFUSAL = "Open the address that `datavet app` printed, with its token."


def page_token() -> str:
    """Return the page's token. It is kept, so that a bookmark outlasts a restart."""
    path = private_folder("page") / "token"
    with FileLock(path.with_suffix(".lock")):
        if not (token := read_secret(path)):
            write_secret(path, token := secrets.token_hex(24))
    return token


class Guard:
    """Middleware that refuses every other request. A cookie carries the token on the page's own requests."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        request = HTTPConnection(scope)
        host = request.headers.get("host", "")
        name, __, port = host.partition(":")
        # A browser sends a host's cookies to all its ports, and also for a page on another port.
        cookie = f"datavet-{port}"
        is_our_page = name in HOST_NAMES and request.headers.get("origin") in (None, f"http://{host}")
        is_in_address = self._is_token(request.query_params.get("token"))

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                value = f"{cookie}={self._token}; Max-Age={YEAR}; Path=/; HttpOnly; SameSite=Strict"
                MutableHeaders(scope=message).append("set-cookie", value)
            await send(message)

        if is_our_page and (is_in_address or self._is_token(request.cookies.get(cookie))):
            await self._app(scope, receive, send_with_cookie if is_in_address else send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse(REFUSAL, 403)(scope, receive, send)

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self._token.encode())
