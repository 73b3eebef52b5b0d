"""A bound on every request's body, which holds before anything parses it."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_BODY_BYTES = 2**20
_LIMIT = "owed.most_body_bytes"


def allow_body(request: Request, most_bytes: int) -> None:
    """Set this request's limit. Call it once the role is checked, and before the body is read."""
    request.scope[_LIMIT]["bytes"] = most_bytes


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit = scope[_LIMIT] = {"bytes": MOST_BODY_BYTES}
        received_bytes = 0

        def check(size: int) -> None:
            if size > limit["bytes"]:
                raise HTTPException(
                    413, f"the request is larger than the limit of {limit['bytes'] >> 20} MiB"
                )

        async def receive_within_limit() -> Message:
            nonlocal received_bytes
            check(int(Headers(scope=scope).get("content-length", 0)))
            message = await receive()
            received_bytes += len(message.get("body", b""))
            check(received_bytes)
            return message

        await self._app(scope, receive_within_limit, send)
