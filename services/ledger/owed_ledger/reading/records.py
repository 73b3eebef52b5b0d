"""Reads the records of many slots a few at a time, so that a page never pays for a slot's history."""

from collections.abc import Collection, Iterator, Sequence

from psycopg import sql

from owed.instants import TICK
from owed.states import OWED, State
from owed_ledger.model.catalogue import Window
from owed_ledger.reading.entries import Entry
from owed_ledger.store.database import Connection

_MOST_ROWS_A_SLOT = 4_096

# Records never overlap, so only the one before a window can reach into it.
_RECORDS = sql.SQL("""
SELECT period, slot, coalesce(last, period), coalesce(count, 1), state, job_version, content_version, reason,
    decided_by, trigger, attempts, stage, reference, policy_version, superseded_by, uncertain, delayed,
    manual, CASE WHEN last IS NOT NULL THEN period END
FROM unnest(%(slots)b::int4[], %(starts)b::timestamptz[], %(ends)b::timestamptz[])
    AS wanted (number, start, stop)
LEFT JOIN LATERAL (
    SELECT period AS reaches_from FROM records
    WHERE slot = number AND period < start AND NOT manual AND %(reach_back)s
    ORDER BY period DESC LIMIT 1
) AS before ON true
CROSS JOIN LATERAL (SELECT * FROM ({branches}) AS any_state ORDER BY period {direction} LIMIT {rows}) AS found
""")
_BRANCH = sql.SQL("""(
    SELECT * FROM records
    WHERE slot = number AND period >= coalesce(reaches_from, start) AND period < stop
        AND coalesce(last, period) >= start AND {condition}
    ORDER BY period {direction} LIMIT {rows}
)""")


class Records:
    """The records that touch some windows, by their first periods. No `states` means any state."""

    def __init__(
        self, connection: Connection, states: Collection[State], *, owed_only: bool, newest_first: bool
    ) -> None:
        self._connection, self._newest_first = connection, newest_first
        # A branch for each state reads its own stretch of a partial index, already in order.
        self._conditions = [
            sql.SQL("state = {} AND open = {} AND NOT (manual AND {})").format(
                state, state in OWED, owed_only
            )
            for state in sorted(states)
        ] or [sql.SQL("true").format()]

    def of(self, windows: Sequence[Window], expected: int) -> list[Iterator[Entry]]:
        """A stream for each window that has any. One query fetches their shares of the expected rows."""
        rows = min(expected // max(len(windows), 1) + 3, _MOST_ROWS_A_SLOT)
        found: dict[int, list[Entry]] = {}
        for entry in self._fetch(windows, rows, reach_back=True):
            found.setdefault(entry.slot, []).append(entry)
        return [self._stream(each, found[each.slot], rows) for each in windows if each.slot in found]

    def _stream(self, window: Window, entries: list[Entry], rows: int) -> Iterator[Entry]:
        yield from entries
        while len(entries) == rows:
            reached, rows = entries[-1].period, min(rows * 4, _MOST_ROWS_A_SLOT)
            rest = (
                window._replace(end=reached) if self._newest_first else window._replace(start=reached + TICK)
            )
            entries = self._fetch([rest], rows, reach_back=self._newest_first)
            yield from entries

    def _fetch(self, windows: Sequence[Window], rows: int, *, reach_back: bool) -> list[Entry]:
        direction = sql.SQL("DESC" if self._newest_first else "ASC")
        branches = sql.SQL(" UNION ALL ").join(
            _BRANCH.format(condition=condition, direction=direction, rows=rows)
            for condition in self._conditions
        )
        values = {
            "slots": [window.slot for window in windows],
            "starts": [window.start for window in windows],
            "ends": [window.end for window in windows],
            "reach_back": reach_back,
        }
        query = _RECORDS.format(branches=branches, direction=direction, rows=rows)
        entries = [Entry(*row) for row in self._connection.execute(query, values, binary=True).fetchall()]
        return sorted(entries, key=lambda entry: entry.period, reverse=self._newest_first)
