"""The doctor's checks of PostgreSQL, which report a failure and never raise it."""

from owed.clock import Clock
from owed.errors import OwedError
from owed.monitoring import Check, clock_check, fault, ok
from owed_ledger.reading.reader import Reader
from owed_ledger.store.database import Connection, connect
from owed_ledger.store.projections import FINGERPRINT, LIVE_SCHEMA
from owed_ledger.store.schema import OLDEST_POSTGRESQL, migrations

_DURABILITY = """
SELECT name FROM pg_settings
WHERE name IN ('fsync', 'full_page_writes', 'synchronous_commit') AND setting = 'off' ORDER BY name
"""
_SCHEMA = (
    "SELECT to_regclass('owed.migrations') IS NOT NULL, obj_description(to_regnamespace(%s), 'pg_namespace')"
)


def check_database(url: str, clock: Clock, host: str) -> list[Check]:
    """`host` says whose clock this is."""
    try:
        with connect(url, "doctor") as connection:
            asked = clock.now()
            ((its_time,),) = connection.execute("SELECT clock_timestamp()")
            skew = clock_check(f"{host} and PostgreSQL", its_time, asked, clock.now())
            return [_version(connection), _durability(connection), _schema(connection), skew]
    except OwedError as error:
        return [fault("postgresql", str(error), "start it (`owed infra up`), or check OWED_DATABASE_URL")]


def check_ledger(reader: Reader) -> list[Check]:
    try:
        return reader.checkup(None)
    except OwedError as error:
        return [fault("services", f"the ledger cannot be read: {error}")]


def _version(connection: Connection) -> Check:
    major, minor = divmod(connection.info.server_version, 10_000)
    if major < OLDEST_POSTGRESQL:
        return fault(
            "postgresql", f"PostgreSQL {major} is too old", f"upgrade to {OLDEST_POSTGRESQL} or later"
        )
    if connection.execute("SHOW transaction_read_only").fetchone() == ("on",):
        return fault("postgresql", "the database is read-only", "point OWED_DATABASE_URL at the primary")
    return ok("postgresql", f"PostgreSQL {major}.{minor} answers")


def _durability(connection: Connection) -> Check:
    if off := ", ".join(name for (name,) in connection.execute(_DURABILITY)):
        detail = f"PostgreSQL runs without {off}: a crash can lose a claim, and so repeat an effect"
        return fault("fsync", detail, f"set {off} to on, for the server, the database and the role")
    return ok("fsync", "commits reach the disk before they are confirmed")


def _schema(connection: Connection) -> Check:
    ((set_up, fingerprint),) = connection.execute(_SCHEMA, (LIVE_SCHEMA,))
    if not set_up:
        return fault("schema", "the database is not set up for Owed", "run `owed serve`, which does that")
    applied, known = (
        {number for (number,) in connection.execute("SELECT number FROM migrations")},
        migrations(),
    )
    if newer := applied - known.keys():
        return fault(
            "schema", f"schema {max(newer)} is newer than this release's {max(known)}", "upgrade Owed"
        )
    if applied != known.keys() or fingerprint != FINGERPRINT:
        return fault("schema", "the schema is not this release's", "restart `owed serve`, which migrates it")
    return ok("schema", f"schema {max(applied)} is current")
