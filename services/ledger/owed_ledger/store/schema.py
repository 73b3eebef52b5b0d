"""Brings a database to the schema that this release needs."""

from importlib.resources import files

from owed.errors import Invalid
from owed_ledger.store import projections
from owed_ledger.store.database import Connection

_LOCK = 0x6F7765640001
OLDEST_POSTGRESQL = 15


def migrations() -> dict[int, str]:
    """The files `NNNN_name.sql`, by number. One that has been released is never edited."""
    folder = files("owed_ledger.store").joinpath("migrations")
    return {int(file.name[:4]): file.read_text() for file in folder.iterdir() if file.name.endswith(".sql")}


def migrate(connection: Connection) -> None:
    """Apply the missing migrations, all or none. A schema from a newer release is refused."""
    if connection.info.server_version // 10_000 < OLDEST_POSTGRESQL:
        raise Invalid(f"Owed needs PostgreSQL {OLDEST_POSTGRESQL} or later")
    known = migrations()
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(%s)", (_LOCK,))
        connection.execute("CREATE SCHEMA IF NOT EXISTS owed")
        connection.execute("CREATE TABLE IF NOT EXISTS owed.migrations (number integer PRIMARY KEY)")
        applied = {number for (number,) in connection.execute("SELECT number FROM owed.migrations")}
        if newer := applied - known.keys():
            raise Invalid(
                f"the database has schema {max(newer)}; this release knows only {max(known)}: upgrade Owed"
            )
        for number in sorted(known.keys() - applied):
            connection.execute(known[number].encode())
            connection.execute("INSERT INTO owed.migrations VALUES (%s)", (number,))
        if not applied:
            projections.create(connection, projections.LIVE_SCHEMA)
