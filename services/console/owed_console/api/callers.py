"""Who is calling, and the role that a route asks of them."""

from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from owed.errors import Denied, OwedError, Unavailable
from owed.tokens import Token
from owed_console.api.errors import error_response
from owed_console.console import Console
from owed_console.roles import Need, require


class BearerGuard:
    """Lets nothing under /api past without a token, so no route can forget, and no body is read before."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["path"].startswith(("/api/", "/metrics")):
            request = Request(scope)
            try:
                request.state.token = await authenticate(request)
            except Denied as error:
                answer = error_response(error, 401, {"WWW-Authenticate": "Bearer"})
            except Unavailable as error:
                answer = error_response(Unavailable(f"{error}. Nothing was changed"))
            except OwedError as error:
                answer = error_response(error)
        await answer(scope, receive, send)


async def authenticate(request: Request) -> Token:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Denied("this needs a token: send the header `Authorization: Bearer TOKEN`")
    return await run_in_threadpool((await _console(request)).authenticate, secret.strip())


async def _console(request: Request) -> Console:
    console: Console = request.app.state.console
    return console


async def _token(request: Request) -> Token:
    token: Token = request.state.token
    return token


TheConsole = Annotated[Console, Depends(_console)]
Caller = Annotated[Token, Depends(_token)]


def needs(need: Need) -> Any:
    """A dependency that refuses a token without this role in the path's `{workspace}`."""

    async def check(request: Request, token: Caller) -> None:
        require(token, need, request.path_params.get("workspace"))

    return Depends(check)
