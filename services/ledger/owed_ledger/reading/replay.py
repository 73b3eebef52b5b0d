"""Rebuilds the projections from the log, beside the live ones and while the ledger keeps writing.

A replay reads events and writes projections, and nothing else: it cannot repeat an offer or an alert.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from time import monotonic
from typing import TypeVar

import psycopg
from psycopg import sql

from owed.errors import Refused
from owed.views import Progress, ReplayReport
from owed_ledger.model.streams import blank, fold
from owed_ledger.reading.differences import differences
from owed_ledger.reading.snapshot import one_snapshot, streamed
from owed_ledger.store import projections
from owed_ledger.store.database import Connection, configure, connect
from owed_ledger.store.log import Log, decode
from owed_ledger.store.projections import FINGERPRINT, LIVE_SCHEMA

T = TypeVar("T")

_LOCK = 0x6F7765640052
_NEW, _OLD = "owed_read_new", "owed_read_old"
_CHUNK_AGGREGATES = 2_000
_MOST_ROUNDS = 20
_FEW_EVENTS = 2_000
"""A round this small is short enough for the ledger to wait out the next."""

_EVENTS = "SELECT originator_id, originator_version, topic, state FROM events ORDER BY 1, 2"
_TOUCHED = "SELECT DISTINCT originator_id FROM events WHERE notification_id > %s"


def replay(url: str, *, verify: bool) -> Generator[Progress | ReplayReport, None, None]:
    """Rebuild the projections or, with `verify`, only compare. Closing it early changes nothing."""
    started = monotonic()
    with connect(url, "replay") as connection, replays_kept_out(connection, alone=not verify):
        events, count, examples = yield from (_verify if verify else _rebuild)(connection)
    yield ReplayReport(events=events, seconds=monotonic() - started, differences=count, examples=examples)


def ensure_current(url: str) -> None:
    """Rebuild the projections if they are missing, or were made under another definition."""
    with connect(url, "replay") as connection:
        if _fingerprint(connection) != FINGERPRINT:
            connection.execute("SELECT pg_advisory_lock(%s)", (_LOCK,))
            with replays_kept_out(connection, alone=True):
                if _fingerprint(connection) != FINGERPRINT:  # Whoever we waited for may have done it.
                    deque(_rebuild(connection), maxlen=0)


@contextmanager
def replays_kept_out(connection: Connection, *, alone: bool = False) -> Iterator[None]:
    """Audits and verifications may run together, but a rebuild runs alone."""
    take = "SELECT pg_try_advisory_lock(%s)" if alone else "SELECT pg_try_advisory_lock_shared(%s)"
    if connection.execute(take, (_LOCK,)).fetchone() != (True,):
        running = "another replay or an audit" if alone else "a replay"
        raise Refused(f"{running} is running: try again when it has finished")
    try:
        yield
    finally:
        # Closing the connection frees the lock too, but a moment after the next command may ask for it.
        with suppress(psycopg.OperationalError):
            connection.execute("SELECT pg_advisory_unlock_all()")


def _verify(connection: Connection) -> Generator[Progress, None, tuple[int, int, list[str]]]:
    schema = f"owed_read_{connection.info.backend_pid}"
    with one_snapshot(connection), connection.transaction(force_rollback=True):
        head = yield from _build(connection, schema)
        if _fingerprint(connection) != FINGERPRINT:
            return head, 1, ["the live projections are missing, or were made by another release"]
        return head, *differences(connection, schema)


def _rebuild(connection: Connection) -> Generator[Progress, None, tuple[int, int, list[str]]]:
    connection.execute("SET lock_timeout = '30s'")
    _drop_leftovers(connection)
    try:
        with one_snapshot(connection):
            position = yield from _build(connection, _NEW)
        for table in projections.COLUMN_TYPES:
            connection.execute(sql.SQL("ANALYZE {}").format(sql.Identifier(_NEW, table)))
        for _ in range(_MOST_ROUNDS):
            with one_snapshot(connection):
                before, position = position, _catch_up(connection, position)
            yield Progress(done=position, total=position)
            if position - before <= _FEW_EVENTS:
                break
        with one_snapshot(connection):
            # The ledger writes the log before the projections, so this lock stops it short of both.
            connection.execute("LOCK TABLE owed.events IN EXCLUSIVE MODE")
            position = _catch_up(connection, position)
            _swap(connection)
    finally:
        with suppress(psycopg.OperationalError):  # The next replay clears what this one cannot.
            _drop_leftovers(connection)
    return position, 0, []


def _build(connection: Connection, schema: str) -> Generator[Progress, None, int]:
    """Project the log, as the transaction sees it, into a new schema. Returns the log's head."""
    head, done = Log(connection).head(), 0
    projections.create(connection, schema)
    configure(connection)  # That left the search path on the new schema.
    yield Progress(done=0, total=head)
    with streamed(connection, _EVENTS) as rows:
        for aggregates in _chunks(fold(decode(*row) for row in rows)):
            projections.insert(connection, aggregates, schema)
            done += sum(each.version for each in aggregates)
            yield Progress(done=done, total=head)
    return head


def _catch_up(connection: Connection, position: int) -> int:
    """Project again whatever has had an event since that position. Returns the log's head."""
    log = Log(connection)
    with streamed(connection, _TOUCHED, position) as rows:
        for chunk in _chunks(rows):
            projections.delete(connection, [blank(each) for (each,) in chunk], _NEW)
    with streamed(connection, _TOUCHED, position) as rows:
        for chunk in _chunks(rows):
            projections.insert(connection, log.load([each for (each,) in chunk]), _NEW)
    return log.head()


def _swap(connection: Connection) -> None:
    """Renaming a schema locks none of its tables, so no reader can hold this up."""
    rename = sql.SQL("ALTER SCHEMA {} RENAME TO {}")
    if _fingerprint(connection) is not None:
        connection.execute(rename.format(sql.Identifier(LIVE_SCHEMA), sql.Identifier(_OLD)))
    connection.execute(rename.format(sql.Identifier(_NEW), sql.Identifier(LIVE_SCHEMA)))


def _drop_leftovers(connection: Connection) -> None:
    names = sql.Identifier(_NEW), sql.Identifier(_OLD)
    connection.execute(sql.SQL("DROP SCHEMA IF EXISTS {}, {} CASCADE").format(*names))


def _fingerprint(connection: Connection) -> str | None:
    """Of the live schema, if there is one."""
    query = "SELECT coalesce(obj_description(oid, 'pg_namespace'), '') FROM pg_namespace WHERE nspname = %s"
    found = connection.execute(query, (LIVE_SCHEMA,)).fetchone()
    return str(found[0]) if found else None


def _chunks(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    while chunk := list(islice(rest, _CHUNK_AGGREGATES)):
        yield chunk
