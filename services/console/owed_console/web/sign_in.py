"""Signing in, with a token or with a link that works once, and signing out."""

import re

from fastapi import APIRouter, Request, Response

from owed.errors import Denied
from owed.tokens import SignInLink, Token
from owed_console.api.bodies import json_response
from owed_console.api.callers import Caller, TheConsole
from owed_console.console import Console
from owed_console.web import sessions
from owed_console.web.addresses import ROOT, address, go_to
from owed_console.web.browser import Posted, cookie_of, form_proof, from_elsewhere, set_cookie
from owed_console.web.rendering import render
from owed_console.web.visit import SignedIn, session_token

router = APIRouter()
api_router = APIRouter(tags=["tokens"])

_A_PAGE = re.compile(rf"{ROOT}/w/[\w.:@+%/?&=*~-]{{1,2000}}", re.ASCII)
_SPENT = "this link has been used or has expired: `owed console` prints a new one"


@api_router.post("/sign-in-links", response_model=SignInLink)
def create_sign_in_link(console: TheConsole, token: Caller) -> Response:
    """A link that signs one browser in as the caller's token. It works once, within an hour."""
    now = console.clock.now()
    with console.reader.connection() as connection:
        path = address("sign-in", link=sessions.begin(connection, "link", token, now))
    return json_response(SignInLink(path=path, expires_at=now + sessions.LIFETIMES["link"]))


@router.get("/")
def home(token: SignedIn, console: TheConsole) -> Response:
    return go_to(address("w", token.workspace or console.settings.workspace))


@router.get("/sign-in")
def sign_in_page(request: Request, console: TheConsole, link: str = "", next: str = "") -> Response:
    if not link:
        return _form(request, next)
    if from_elsewhere(request):  # Or any site could sign its visitors in, under a token of its choosing.
        return _form(request, next, link=link)
    return _follow(request, console, link, next)


@router.post("/sign-in")
def sign_in(request: Request, console: TheConsole, form: Posted) -> Response:
    onward = form.get("next", "")
    if link := form.get("link"):
        return _follow(request, console, link, onward)
    try:
        token = console.authenticate(form.get("token", "").strip())
    except Denied as refusal:
        return _form(request, onward, refusal=str(refusal))
    return _admit(request, console, token, onward)


@router.post("/sign-out")
def sign_out(request: Request, console: TheConsole, _: Posted) -> Response:
    with console.reader.connection() as connection:
        sessions.end(connection, "session", cookie_of(request), console.clock.now())
    response = go_to(address("sign-in"))
    set_cookie(request, response, "")
    return response


def _follow(request: Request, console: Console, link: str, onward: str) -> Response:
    with console.reader.connection() as connection:
        token = sessions.end(connection, "link", link, console.clock.now())
    if token:
        return _admit(request, console, token, onward)
    # People click the link in their terminal again to get back to the console.
    return go_to(address()) if session_token(request, console) else _form(request, onward, refusal=_SPENT)


def _admit(request: Request, console: Console, token: Token, onward: str) -> Response:
    response, now = go_to(onward if _A_PAGE.fullmatch(onward) else address()), console.clock.now()
    with console.reader.connection() as connection:
        sessions.end(connection, "session", cookie_of(request), now)
        set_cookie(request, response, sessions.begin(connection, "session", token, now))
    return response


def _form(request: Request, onward: str, *, link: str = "", refusal: str = "") -> Response:
    cookie = cookie_of(request) or sessions.new_secret()
    status = 403 if refusal else 200
    response = render("sign_in", status, csrf=form_proof(cookie), onward=onward, link=link, refusal=refusal)
    if cookie != cookie_of(request):
        set_cookie(request, response, cookie)
    return response
