"""Throwaway databases and virtual hosts on a running stack, for tests and benchmarks."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
from psycopg.sql import SQL, Identifier

from owed.broker.management import call_management
from owed_infra.stack import Servers


@contextmanager
def scratch_database(servers: Servers) -> Iterator[str]:
    """The URL of an empty database, dropped afterwards even if somebody is still connected."""
    name = _new_name()
    _execute(servers, SQL("CREATE DATABASE {}"), name)
    try:
        yield _with_path(servers.database_url, name)
    finally:
        _execute(servers, SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)"), name)


@contextmanager
def scratch_vhost(servers: Servers) -> Iterator[str]:
    """The URL of an empty virtual host, deleted afterwards with its queues and connections."""
    name = _new_name()
    # RabbitMQ gives the user who makes a virtual host every permission in it.
    call_management(servers.management_url, "PUT", f"vhosts/{name}", {})
    try:
        yield _with_path(servers.broker_url, name)
    finally:
        call_management(servers.management_url, "DELETE", f"vhosts/{name}")


def _new_name() -> str:
    return f"scratch_{secrets.token_hex(6)}"


def _with_path(url: str, name: str) -> str:
    return urlsplit(url)._replace(path=f"/{name}").geturl()


def _execute(servers: Servers, statement: SQL, database: str) -> None:
    with psycopg.connect(servers.database_url, autocommit=True) as connection:
        connection.execute(statement.format(Identifier(database)))
