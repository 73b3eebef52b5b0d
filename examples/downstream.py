"""A downstream service: it keeps a table of what was delivered where, from the ledger's feed.

    python examples/downstream.py deliveries.sqlite3

Stop it for as long as you like. When it starts again it goes on where it left off.
"""

import sqlite3
import sys
from contextlib import closing, suppress

import owed
from owed.events import PeriodCompleted

TABLE = """
CREATE TABLE IF NOT EXISTS deliveries (
    job TEXT, destination TEXT, period TEXT, stage TEXT, reference TEXT,
    PRIMARY KEY (job, destination, period)
)
"""


def main(path: str = "deliveries.sqlite3") -> None:
    with closing(sqlite3.connect(path)) as database:
        database.execute(TABLE)
        for event in owed.subscribe("deliveries", types=["period.completed"]):
            assert isinstance(event.data, PeriodCompleted)
            assert event.period
            period = event.period.isoformat()
            # An event may come twice, and the table's key makes the second time harmless.
            with database:
                database.execute(
                    "INSERT OR REPLACE INTO deliveries VALUES (?, ?, ?, ?, ?)",
                    (event.job, event.destination, period, event.data.stage, event.data.reference),
                )
            print(f"{event.job} {period} is {event.data.stage} at {event.destination}", flush=True)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main(*sys.argv[1:])
