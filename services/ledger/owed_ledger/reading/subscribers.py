"""How far each named subscriber has got. A bookmark is no part of the ledger, and is not an event."""

from owed.errors import NotFound, Refused
from owed.feed import Subscriber
from owed_ledger.store.database import Connection

MOST_SUBSCRIBERS = 1_000
"""In one workspace."""


def subscribers(connection: Connection, workspace: str) -> list[Subscriber]:
    query = "SELECT name, position FROM subscribers WHERE workspace = %s ORDER BY name"
    return [Subscriber(name=name, position=at) for name, at in connection.execute(query, (workspace,))]


def subscriber(connection: Connection, workspace: str, name: str) -> Subscriber:
    query = "SELECT position FROM subscribers WHERE workspace = %s AND name = %s"
    row = connection.execute(query, (workspace, name)).fetchone()
    return Subscriber(name=name, position=row[0] if row else 0)


def move(connection: Connection, workspace: str, name: str, position: int) -> Subscriber:
    written = connection.execute(
        "INSERT INTO subscribers SELECT %(workspace)s, %(name)s, %(position)s"
        " WHERE (SELECT count(*) FROM subscribers WHERE workspace = %(workspace)s AND name <> %(name)s)"
        " < %(most)s ON CONFLICT (workspace, name) DO UPDATE SET position = excluded.position",
        {"workspace": workspace, "name": name, "position": position, "most": MOST_SUBSCRIBERS},
    )
    if not written.rowcount:
        raise Refused(
            f"workspace {workspace} already has {MOST_SUBSCRIBERS} subscribers: keep one name for each"
            " service, and forget the others with `Client.remove_subscriber`"
        )
    return Subscriber(name=name, position=position)


def remove(connection: Connection, workspace: str, name: str) -> Subscriber:
    query = "DELETE FROM subscribers WHERE workspace = %s AND name = %s RETURNING position"
    if not (row := connection.execute(query, (workspace, name)).fetchone()):
        raise NotFound(f"there is no subscriber {name!r} in workspace {workspace}")
    return Subscriber(name=name, position=row[0])
