"""What guards a browser: the headers of every answer, the cookie, and the proof that a form is ours."""

import hmac
from typing import Annotated

from fastapi import Depends, Request, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from owed.errors import Denied
from owed_console.web.sessions import LIFETIMES

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
    " connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_MOST_FIELDS = 50


class GuardingHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                # Only assets have a tag. They may be kept, as long as they are checked on each use.
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        await self._app(scope, receive, send_guarded)


def cookie_of(request: Request) -> str:
    """A session's secret or, before signing in, a random value for the sign-in form to be tied to."""
    return request.cookies.get(_cookie_name(request), "")


def set_cookie(request: Request, response: Response, secret: str) -> None:
    """An empty secret removes the cookie."""
    response.set_cookie(
        _cookie_name(request),
        secret,
        max_age=int(LIFETIMES["session"].total_seconds()) if secret else 0,
        secure=_is_https(request),
        httponly=True,
        samesite="lax",
    )


def form_proof(cookie: str) -> str:
    return hmac.new(cookie.encode(), b"form", "sha256").hexdigest()


def from_elsewhere(request: Request) -> bool:
    """Another site led the browser here. Another port of this host counts, though cookies ignore ports."""
    return request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none")


async def posted(request: Request) -> dict[str, str]:
    """The fields of a form that one of our own pages gave to this browser."""
    form = await request.form(max_files=0, max_fields=_MOST_FIELDS)
    values, cookie = {name: str(value) for name, value in form.items()}, cookie_of(request)
    proven = hmac.compare_digest(values.pop("csrf", "").encode(), form_proof(cookie).encode())
    if not (cookie and proven) or from_elsewhere(request):
        raise Denied(
            "this form is out of date or came from another site, so nothing was changed:"
            " go back, reload the page and try again"
        )
    return values


Posted = Annotated[dict[str, str], Depends(posted)]


def _cookie_name(request: Request) -> str:
    """Browsers share a host's cookies among its ports, and each home has a port of its own."""
    port = request.headers.get("host", "").rpartition(":")[2]
    name = f"owed_session_{port}" if port.isascii() and port.isdigit() else "owed_session"
    return f"__Host-{name}" if _is_https(request) else name


def _is_https(request: Request) -> bool:
    """The proxy's header needs no trust: all it can do is make the cookie stricter."""
    forwarded = request.headers.get("x-forwarded-proto", "")
    return request.scope["scheme"] == "https" or forwarded.lower().startswith("https")
