"""Which services are at work, as their connections to PostgreSQL show."""

from owed_ledger.reading.leadership import has_leader
from owed_ledger.store.database import Connection

CHAIN = ("scheduler", "ledger", "dispatcher")
"""No job runs without all of these."""

# Each service queries every few seconds, so a silent one is frozen. Both times are PostgreSQL's own.
# Of another role's sessions only the names are visible.
_HEARD = """
SELECT application_name FROM pg_stat_activity
WHERE datname = current_database() AND (
    state IS DISTINCT FROM 'idle' OR application_name LIKE '% listener'
    OR state_change > statement_timestamp() - interval '30 seconds'
)
"""


def at_work(connection: Connection) -> dict[str, bool]:
    """The scheduler and the dispatcher listen to the log only while their link to the broker holds."""
    heard = {name.removeprefix("owed ") for (name,) in connection.execute(_HEARD) if name}
    return {
        "scheduler": heard >= {"scheduler", "scheduler listener"},
        "ledger": "ledger" in heard and has_leader(connection, "ledger"),
        "dispatcher": heard >= {"dispatcher", "dispatcher listener"} and has_leader(connection, "dispatcher"),
        "feed": "feed" in heard and has_leader(connection, "feed"),
    }
