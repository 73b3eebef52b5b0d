"""The routes for tokens: a workspace's own, and the installation's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from owed.errors import Unavailable
from owed.fields import Name
from owed.tokens import NewToken, Token, TokenRequest
from owed.views import Page
from owed_console import tokens
from owed_console.api.bodies import Cursor, Limit, json_response, read_body, takes
from owed_console.api.callers import Caller, TheConsole, needs
from owed_console.console import Console
from owed_ledger.reading.access import Connection

router = APIRouter(tags=["tokens"])
_workspace = APIRouter(prefix="/workspaces/{workspace}/tokens", dependencies=[needs("admin")])
_installation = APIRouter(prefix="/tokens", dependencies=[needs("installation")])


async def _wanted(request: Request) -> TokenRequest:
    return await read_body(request, TokenRequest)


Wanted = Annotated[TokenRequest, Depends(_wanted)]


@router.get("/me", response_model=Token)
async def get_own_token(token: Caller) -> Response:
    return json_response(token)


@_workspace.get("", response_model=Page[Token])
def list_tokens(console: TheConsole, workspace: Name, cursor: Cursor = None, limit: Limit = 100) -> Response:
    console.workspace(workspace)
    return _list(console, workspace, cursor, limit)


@_workspace.post("", response_model=NewToken, openapi_extra=takes(TokenRequest))
def create_token(console: TheConsole, caller: Caller, workspace: Name, wanted: Wanted) -> Response:
    """The answer holds the secret, which cannot be shown again."""
    console.workspace(workspace)
    return _create(console, caller, workspace, wanted)


@_workspace.delete("/{name}", response_model=Page[Token])
def revoke_token(console: TheConsole, workspace: Name, name: Name) -> Response:
    """By name or by id."""
    return _revoke(console, workspace, name)


@_installation.get("", response_model=Page[Token])
def list_all_tokens(console: TheConsole, cursor: Cursor = None, limit: Limit = 100) -> Response:
    """The installation-wide tokens and those of every workspace."""
    return _list(console, None, cursor, limit)


@_installation.post("", response_model=NewToken, openapi_extra=takes(TokenRequest))
def create_installation_token(console: TheConsole, caller: Caller, wanted: Wanted) -> Response:
    """The role must be `admin`."""
    return _create(console, caller, None, wanted)


@_installation.delete("/{name}", response_model=Page[Token])
def revoke_installation_token(console: TheConsole, name: Name) -> Response:
    """By name or by id. The name `admin` means the token of every home."""
    return _revoke(console, None, name)


def _list(console: Console, workspace: str | None, cursor: str | None, limit: int) -> Response:
    with console.reader.connection() as connection:
        return json_response(tokens.list_tokens(connection, workspace, cursor=cursor, limit=limit))


def _create(console: Console, caller: Token, workspace: str | None, wanted: TokenRequest) -> Response:
    with _changing(console) as connection:
        token = tokens.create_token(connection, wanted, workspace, by=caller.name, at=console.clock.now())
    return json_response(token)


def _revoke(console: Console, workspace: str | None, name: str) -> Response:
    with _changing(console) as connection:
        revoked = tokens.revoke_token(connection, name, workspace, at=console.clock.now())
    return json_response(Page[Token](items=revoked))


@contextmanager
def _changing(console: Console) -> Iterator[Connection]:
    try:
        with console.reader.connection() as connection:
            yield connection
    except Unavailable as error:
        raise Unavailable(f"{error}. The change may have been made: see `owed token list`") from None


router.include_router(_workspace)
router.include_router(_installation)
