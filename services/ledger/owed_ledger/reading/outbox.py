"""The receivers, what each was told, and the messages on their way to them."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from owed.receivers import Receiver
from owed_ledger.reading.leadership import has_leader
from owed_ledger.store.database import Connection

ALERTS = "alerts"
"""The name under which one dispatcher leads the alerts."""
_KEPT = timedelta(days=30)

_DUE = """
SELECT DISTINCT ON (receiver) id, receiver, tries, kind, title, body FROM alerts
WHERE due_at <= %s ORDER BY receiver, kind <> 'test', id
"""


class Message(NamedTuple):
    """A `notice` holds good news only."""

    kind: Literal["alert", "notice", "test"]
    title: str
    body: str


class Unsent(NamedTuple):
    id: int
    receiver: str
    tries: int
    message: Message


def enrol(connection: Connection, faults: dict[Receiver, str | None], now: datetime) -> dict[str, str | None]:
    """Make these the receivers, and return what each was told. A URL may have been mended: all is due."""
    with connection.transaction():
        connection.execute("DELETE FROM receivers WHERE id <> ALL(%s)", ([each.id for each in faults],))
        connection.cursor().executemany(
            "INSERT INTO receivers VALUES (%s, %s, %s, %s) ON CONFLICT (id) DO UPDATE"
            " SET name = excluded.name, workspaces = excluded.workspaces, fault = excluded.fault",
            [(each.id, each.name, list(each.workspaces), fault) for each, fault in faults.items()],
        )
        connection.execute("UPDATE alerts SET due_at = %s WHERE due_at IS NOT NULL", (now,))
        return dict(connection.execute("SELECT id, told FROM receivers"))


def receivers(connection: Connection) -> dict[Receiver, str | None]:
    """Each with its fault, if it has one. There are none while no dispatcher is alerting."""
    if not has_leader(connection, ALERTS):
        return {}
    rows = connection.execute("SELECT id, name, workspaces, fault FROM receivers ORDER BY id")
    return {Receiver(id, name, tuple(workspaces)): fault for id, name, workspaces, fault in rows}


def tell(connection: Connection, receiver: str, told: str, message: Message | None, now: datetime) -> None:
    with connection.transaction():
        connection.execute("UPDATE receivers SET told = %s WHERE id = %s", (told, receiver))
        if message:
            post(connection, receiver, message, now)


def post(connection: Connection, receiver: str, message: Message, now: datetime) -> int:
    connection.execute("DELETE FROM alerts WHERE due_at IS NULL AND created_at < %s", (now - _KEPT,))
    ((id,),) = connection.execute(
        "INSERT INTO alerts (receiver, kind, title, body, created_at, due_at)"
        " VALUES (%s, %s, %s, %s, %s, %s) RETURNING id",
        (receiver, *message, now, now),
    )
    return int(id)


def waiting(connection: Connection) -> dict[str, int]:
    """How many messages each receiver has yet to take."""
    query = "SELECT receiver, count(*) FROM alerts WHERE due_at IS NOT NULL GROUP BY receiver"
    return dict(connection.execute(query))


def due(connection: Connection, now: datetime) -> list[Unsent]:
    """One for each receiver at most."""
    rows = connection.execute(_DUE, (now,))
    return [Unsent(id, receiver, tries, Message(*message)) for id, receiver, tries, *message in rows]


def record_try(
    connection: Connection, unsent: Unsent, fault: str | None, now: datetime, again_at: datetime | None
) -> None:
    with connection.transaction():
        connection.execute(
            "UPDATE alerts SET tries = tries + 1, fault = %s, sent_at = %s, due_at = %s WHERE id = %s",
            (fault, None if fault else now, again_at, unsent.id),
        )
        connection.execute("UPDATE receivers SET fault = %s WHERE id = %s", (fault, unsent.receiver))


def tried(connection: Connection, ids: Collection[int]) -> dict[int, str | None]:
    """The fault, or None, of those that have had a try."""
    query = "SELECT id, fault FROM alerts WHERE id = ANY(%s) AND tries > 0"
    return dict(connection.execute(query, (list(ids),)))


def withdraw(connection: Connection, ids: Collection[int]) -> None:
    connection.execute("DELETE FROM alerts WHERE id = ANY(%s)", (list(ids),))
