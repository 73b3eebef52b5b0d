"""API tokens in the database. Each function needs only a connection."""

import hashlib
import secrets
from datetime import datetime
from typing import Any

from owed.errors import Invalid, NotFound, Refused
from owed.fields import check_name
from owed.tokens import HOME_TOKEN_NAME, NewToken, Token, TokenRequest
from owed.views import Page
from owed_ledger.reading.access import Connection

_COLUMNS = ", ".join(Token.model_fields)


def new_secret() -> str:
    return f"owed_{secrets.token_hex(24)}"


def create_token(
    connection: Connection, request: TokenRequest, workspace: str | None, *, by: str, at: datetime
) -> NewToken:
    """With no workspace, the token is for the whole installation."""
    if workspace is None and request.role != "admin":
        raise Invalid(f"only an admin token can be installation-wide: give the {request.role} a workspace")
    if request.name.lower() == HOME_TOKEN_NAME:
        raise Invalid(f"the name {request.name!r} is kept for the installation's own token: choose another")
    secret = new_secret()
    token = register_token(connection, secret, request, workspace and check_name(workspace), by=by, at=at)
    if token is None:
        raise Refused(f"there is already a token named {request.name!r}: revoke it, or choose another name")
    return NewToken(**dict(token), token=secret)


def register_token(
    connection: Connection,
    secret: str,
    request: TokenRequest,
    workspace: str | None,
    *,
    by: str,
    at: datetime,
) -> Token | None:
    """None where the name is taken, or the secret has been registered before."""
    rows = connection.execute(
        "INSERT INTO owed.tokens (id, secret_hash, name, role, workspace, created_at, created_by)"
        f" VALUES (%s, %s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING RETURNING {_COLUMNS}",
        (secrets.token_hex(8), hash_secret(secret), request.name, request.role, workspace, at, by),
    )
    return next(map(_token, rows), None)


def find_token(connection: Connection, secret: str) -> Token | None:
    """The token with this secret, unless it is revoked."""
    rows = connection.execute(
        f"SELECT {_COLUMNS} FROM owed.tokens WHERE secret_hash = %s AND revoked_at IS NULL",
        (hash_secret(secret),),
    )
    return next(map(_token, rows), None)


def live_token(connection: Connection, token_id: str) -> Token | None:
    rows = connection.execute(
        f"SELECT {_COLUMNS} FROM owed.tokens WHERE id = %s AND revoked_at IS NULL", (token_id,)
    )
    return next(map(_token, rows), None)


def list_tokens(
    connection: Connection, workspace: str | None, *, cursor: str | None = None, limit: int = 1_000
) -> Page[Token]:
    """The tokens that are not revoked, by name: of one workspace, or with None, all."""
    name, _, token_id = (cursor or "").partition("/")
    rows = connection.execute(
        f"SELECT {_COLUMNS} FROM owed.tokens WHERE revoked_at IS NULL AND (name, id) > (%(name)s, %(id)s)"
        " AND (workspace = %(workspace)s OR %(workspace)s IS NULL) ORDER BY name, id LIMIT %(limit)s",
        {"workspace": workspace, "name": name, "id": token_id, "limit": limit + 1},
    ).fetchall()
    items = [_token(row) for row in rows[:limit]]
    return Page[Token](items=items, next=f"{items[-1].name}/{items[-1].id}" if len(rows) > limit else None)


def revoke_token(connection: Connection, name: str, workspace: str | None, *, at: datetime) -> list[Token]:
    """Revoke by name or by id. With no workspace, that means an installation-wide token."""
    rows = connection.execute(
        "UPDATE owed.tokens SET revoked_at = %s WHERE revoked_at IS NULL AND %s IN (name, id)"
        f" AND workspace IS NOT DISTINCT FROM %s RETURNING {_COLUMNS}",
        (at, name, workspace),
    ).fetchall()
    if not rows:  # The name is not repeated: it may be a secret, given here by mistake.
        scope = f"token of workspace {workspace!r}" if workspace else "installation-wide token"
        raise NotFound(f"no {scope} has that name or id: see `owed token list`")
    return [_token(row) for row in rows]


def hash_secret(secret: str) -> bytes:
    """A secret is random and long, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).digest()


def _token(row: tuple[Any, ...]) -> Token:
    return Token(**dict(zip(Token.model_fields, row, strict=True)))
