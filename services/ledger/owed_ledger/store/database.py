"""Connections to PostgreSQL, and its faults in plain words."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from owed.errors import Invalid, Unavailable

Row = tuple[Any, ...]
Connection = psycopg.Connection[Row]

LOG_CHANNEL = "owed_log"
"""Notified by every commit that adds events."""
CATALOGUE_CHANNEL = "owed_catalogue"
"""Notified by every commit that changes a workspace or a job."""
LOG_IN_USE = "SELECT to_regclass('owed.events')::oid"
"""Its answer changes when a backup is restored in place, which leaves every connection open."""

_MALFORMED = (
    "OWED_DATABASE_URL must read postgresql://USER:PASSWORD@HOST:PORT/DATABASE,"
    " with the password percent-encoded"
)
_SESSION = "SET TimeZone = 'UTC'; SET jit = off; SET search_path = owed, owed_read"


def connection_options(url: str, name: str) -> dict[str, Any]:
    """Keyword arguments for psycopg. Whatever the URL states wins."""
    try:
        stated = conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # Its message quotes the URL, password and all.
        raise Invalid(_MALFORMED) from None
    # A bare @ or / in the password spills it into the parts that a failed connection names.
    if any("@" in str(stated.get(part, "")) for part in ("host", "port", "dbname")):
        raise Invalid(_MALFORMED)
    # A link that is cut without a word must be noticed too.
    patience = {
        "connect_timeout": 5,
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        "tcp_user_timeout": 20_000,
    }
    return {**patience, **stated, "application_name": f"owed {name}", "autocommit": True}


def array(values: Iterable[int | str]) -> str:
    """Numbers or ids, none of which needs quoting, as an array. psycopg's own way is ten times as slow."""
    return "{" + ",".join(map(str, values)) + "}"


def copy_rows(connection: Connection, table: sql.Identifier, types: list[str], rows: Sequence[Row]) -> None:
    if rows:
        with connection.cursor().copy(sql.SQL("COPY {} FROM STDIN (FORMAT BINARY)").format(table)) as copy:
            copy.set_types(types)
            for row in rows:
                copy.write_row(row)


def configure(connection: Connection) -> None:
    connection.execute(_SESSION)


@contextmanager
def plainly() -> Iterator[None]:
    try:
        yield
    except (psycopg.OperationalError, psycopg.InterfaceError) as error:
        raise Unavailable(f"cannot use PostgreSQL: {str(error).strip().splitlines()[0]}") from None
    except (psycopg.errors.UndefinedTable, psycopg.errors.InvalidSchemaName):
        raise Unavailable(
            "the database is not set up for Owed: start `owed serve`, which does that"
        ) from None


@contextmanager
def connect(url: str, name: str) -> Iterator[Connection]:
    """A connection in autocommit mode that finds Owed's tables by their bare names."""
    with plainly(), psycopg.connect(**connection_options(url, name)) as connection:
        configure(connection)
        yield connection
