"""The home's admin token, and the file that tells this host's commands where the console is."""

import logging
import re
from datetime import datetime
from pathlib import Path

from dotenv import dotenv_values

from owed.errors import Invalid
from owed.files import write_private
from owed.settings import CONSOLE_FILE
from owed.tokens import HOME_TOKEN_NAME, SECRET_PATTERN, Token, TokenRequest
from owed_console.tokens import find_token, new_secret, register_token, revoke_token
from owed_ledger.reading.access import Connection

log = logging.getLogger("owed")

_LEAST_CHARACTERS = 32
_LEAST_DIFFERENT_CHARACTERS = 8


def check_strength(secret: str) -> str:
    secret = secret.strip()
    if (
        len(secret) < _LEAST_CHARACTERS
        or len(set(secret)) < _LEAST_DIFFERENT_CHARACTERS
        or not re.fullmatch(SECRET_PATTERN, secret)
    ):
        raise Invalid(
            f"OWED_TOKEN is too weak or malformed for an admin token: use {_LEAST_CHARACTERS} or more"
            " random letters and digits, as from `openssl rand -hex 32`"
        )
    return secret


def remembered(home: Path, name: str) -> str | None:
    return dotenv_values(home / CONSOLE_FILE).get(name)


def remember(home: Path, url: str, secret: str) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(home / CONSOLE_FILE, f"OWED_URL={url}\nOWED_TOKEN={secret}\n")
    except OSError as error:
        raise Invalid(f"cannot write {home / CONSOLE_FILE} ({error.strerror}): check OWED_HOME") from None


def ensure_admin(connection: Connection, stated: str | None, kept: str | None, now: datetime) -> str:
    """The secret of a live installation-wide token: the stated one, else the kept one, else a new one.

    A kept secret that the database does not know is not registered again: it may have been revoked in
    a part of the past that a restore has lost.
    """
    with connection.transaction():
        previous = _live_admin(connection, kept)
        if stated:
            if _register(connection, stated, now) and previous and previous.name == HOME_TOKEN_NAME:
                revoke_token(connection, previous.id, None, at=now)  # A new OWED_TOKEN replaces it.
            if _live_admin(connection, stated):
                return stated
            log.warning("console: OWED_TOKEN is revoked or is for one workspace, so it is not made an admin")
        if kept and previous:
            return kept
        secret = new_secret()
        _register(connection, secret, now)
        return secret


def _live_admin(connection: Connection, secret: str | None) -> Token | None:
    token = find_token(connection, secret) if secret else None
    return token if token and token.workspace is None else None


def _register(connection: Connection, secret: str, now: datetime) -> Token | None:
    request = TokenRequest(name=HOME_TOKEN_NAME, role="admin")
    return register_token(connection, secret, request, None, by="owed", at=now)
