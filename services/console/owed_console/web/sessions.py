"""Sessions and sign-in links in the database. Each lasts no longer than the token that it stands for."""

import secrets
from datetime import datetime, timedelta
from typing import Literal

from owed.tokens import Token
from owed_console.tokens import hash_secret, live_token
from owed_ledger.reading.access import Connection

Kind = Literal["session", "link"]
LIFETIMES: dict[Kind, timedelta] = {"session": timedelta(days=14), "link": timedelta(hours=1)}

_LIVE = "FROM owed.sessions WHERE secret_hash = %s AND kind = %s AND expires_at > %s"


def new_secret() -> str:
    return secrets.token_hex(20)


def begin(connection: Connection, kind: Kind, token: Token, now: datetime) -> str:
    """The secret of a new session or link. Only its hash is stored."""
    secret = new_secret()
    connection.execute("DELETE FROM owed.sessions WHERE expires_at <= %s", (now,))
    connection.execute(
        "INSERT INTO owed.sessions VALUES (%s, %s, %s, %s)",
        (hash_secret(secret), kind, token.id, now + LIFETIMES[kind]),
    )
    return secret


def token_of(connection: Connection, kind: Kind, secret: str, now: datetime) -> Token | None:
    row = connection.execute(f"SELECT token_id {_LIVE}", (hash_secret(secret), kind, now)).fetchone()
    return live_token(connection, row[0]) if row else None


def end(connection: Connection, kind: Kind, secret: str, now: datetime) -> Token | None:
    """The token that it stood for. Of several callers at once, only one gets it."""
    query = f"DELETE {_LIVE} RETURNING token_id"
    row = connection.execute(query, (hash_secret(secret), kind, now)).fetchone()
    return live_token(connection, row[0]) if row else None
