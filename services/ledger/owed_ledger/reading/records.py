"""Reads the records of many slots a few at a time, so that a page never pays for a slot's history."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

from psycopg import sql

from owed.instants import EARLIEST, TICK
from owed.states import OWED, State
from owed_ledger.model.catalogue import Window
from owed_ledger.reading.entries import Entry
from owed_ledger.store.database import Connection

_MOST_ROWS_A_SLOT = 4_096

_ENTRY = sql.SQL("""
period, slot, coalesce(last, period), coalesce(count, 1), state, job_version, content_version, reason,
decided_by, trigger, attempts, stage, reference, policy_version, superseded_by, uncertain, delayed, manual,
CASE WHEN last IS NOT NULL THEN period END
""")
_OLDEST = sql.SQL("greatest(period, start), slot")
# A manual run may lie inside a gap that ends after it.
_NEWEST = sql.SQL("CASE WHEN manual THEN stop ELSE least(coalesce(last, period), stop) END, slot")

# Records never overlap, so only the one before a window can reach into it.
_RECORDS = sql.SQL("""
SELECT {columns}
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
_OPEN_SLOTS = "SELECT DISTINCT slot FROM records WHERE open AND state = ANY(%s)"


class Records:
    """The records that touch some windows, by their first periods. No `states` means any state."""

    def __init__(
        self, connection: Connection, states: Collection[State], *, owed_only: bool, newest_first: bool
    ) -> None:
        self._connection, self._states, self._newest_first = connection, states, newest_first
        # A branch for each state reads its own stretch of a partial index, already in order.
        branch = sql.SQL("state = {} AND open = {} AND NOT (manual AND {})")
        self._conditions = [branch.format(state, state in OWED, owed_only) for state in sorted(states)]

    def edges(self, windows: Sequence[Window]) -> list[tuple[datetime, int]]:
        """For each slot that has any: an instant that none of its periods is listed ahead of."""
        if self._states and OWED.issuperset(self._states):  # Most slots owe nothing.
            owing = {slot for (slot,) in self._connection.execute(_OPEN_SLOTS, (list(self._states),))}
            windows = [window for window in windows if window.slot in owing]
        return self._select(_NEWEST if self._newest_first else _OLDEST, windows, 1, reach_back=True)

    def of(self, windows: Sequence[Window], expected: int) -> list[Iterator[Entry]]:
        """A stream for each window that has any. One query fetches their shares of the expected rows."""
        rows = min(expected // max(len(windows), 1) + 3, _MOST_ROWS_A_SLOT)
        found: dict[int, list[Entry]] = {}
        for entry in self._entries(windows, rows, reach_back=True):
            found.setdefault(entry.slot, []).append(entry)
        return [self._stream(each, found[each.slot], rows) for each in windows if each.slot in found]

    def _stream(self, window: Window, entries: list[Entry], rows: int) -> Iterator[Entry]:
        yield from entries
        while len(entries) == rows:
            (slot, start, end), reached = window, entries[-1].period
            rest = Window(slot, start, reached) if self._newest_first else Window(slot, reached + TICK, end)
            rows = min(rows * 4, _MOST_ROWS_A_SLOT)
            entries = self._entries([rest], rows, reach_back=self._newest_first)
            yield from entries

    def _entries(self, windows: Sequence[Window], rows: int, *, reach_back: bool) -> list[Entry]:
        entries = [Entry(*row) for row in self._select(_ENTRY, windows, rows, reach_back=reach_back)]
        return sorted(entries, key=lambda entry: entry.period, reverse=self._newest_first)

    def _select(
        self, columns: sql.SQL, windows: Sequence[Window], rows: int, *, reach_back: bool
    ) -> list[Any]:
        direction = sql.SQL("DESC" if self._newest_first else "ASC")
        branches = sql.SQL(" UNION ALL ").join(
            [
                _BRANCH.format(condition=condition, direction=direction, rows=rows)
                for condition in self._conditions or [sql.SQL("true").format()]
            ]
        )
        values = {
            "slots": [window.slot for window in windows],
            "starts": [window.start for window in windows],
            "ends": [window.end for window in windows],
            "reach_back": reach_back and any(window.start > EARLIEST for window in windows),
        }
        query = _RECORDS.format(columns=columns, branches=branches, direction=direction, rows=rows)
        return self._connection.execute(query, values, binary=True).fetchall()
