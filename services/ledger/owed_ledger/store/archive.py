"""What decisions ask of the database. Projections only find records; events say what they are."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import cast

from owed.instants import EARLIEST
from owed.states import IN_HAND, NEXT_ACTIONS, OWED, State
from owed_ledger.model.aggregate import Aggregate
from owed_ledger.model.catalogue import Window
from owed_ledger.model.record import gap_id, obligation_id
from owed_ledger.store.log import Log

_DEBTS = list(NEXT_ACTIONS)

# A window can also begin inside a gap, which is then the last record before it.
_OVERLAPPING = """
SELECT found.slot, found.period, found.last
FROM unnest(%(slots)b::int4[], %(starts)b::timestamptz[], %(ends)b::timestamptz[])
    AS asked (slot, start, until)
CROSS JOIN LATERAL (
    SELECT slot, period, last FROM records
    WHERE slot = asked.slot AND period >= asked.start AND period < asked.until AND {wanted}
    UNION ALL
    SELECT slot, period, last FROM (
        SELECT * FROM records WHERE slot = asked.slot AND period < asked.start AND NOT manual
        ORDER BY period DESC LIMIT 1
    ) AS before
    WHERE last >= asked.start AND {wanted}
) AS found
LIMIT %(limit)s
"""

_FIRST_DEBT = """
SELECT min(first.period) FROM unnest(%s::text[]) AS debt (state)
CROSS JOIN LATERAL (
    SELECT period FROM records WHERE open AND state = debt.state AND slot = %s AND period >= %s AND NOT manual
    ORDER BY period LIMIT 1
) AS first
"""

_LATEST_COMPLETED = """
SELECT asked.slot, latest.period FROM unnest(%b::int4[], %b::timestamptz[]) AS asked (slot, after)
CROSS JOIN LATERAL (
    SELECT period FROM records
    WHERE slot = asked.slot AND period > after AND state = 'completed' AND NOT manual
    ORDER BY period DESC LIMIT 1
) AS latest
"""


class StoredArchive:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._execute = log.connection.execute

    def load(self, ids: Collection[str]) -> list[Aggregate]:
        return self._log.load(ids)

    def record_ids(
        self, windows: Sequence[Window], states: Collection[State] | None, limit: int
    ) -> list[str]:
        wanted = "true" if states is None else "state = ANY(%(states)s)"
        if states is not None and OWED.issuperset(states):
            wanted += " AND open"  # So that the debts are found without a walk through the history.
        slots, starts, ends = map(list, zip(*windows, strict=True)) if windows else ([], [], [])
        values = {
            "slots": slots,
            "starts": starts,
            "ends": ends,
            "states": list(states or ()),
            "limit": limit,
        }
        return [_id(*row) for row in self._execute(_OVERLAPPING.format(wanted=wanted), values, binary=True)]

    def first_debt(self, slot: int, start: datetime) -> datetime | None:
        [(period,)] = self._execute(_FIRST_DEBT, (_DEBTS, slot, start))
        return cast(datetime | None, period)

    def latest_completed(self, after: Mapping[int, datetime]) -> dict[int, datetime]:
        return dict(self._execute(_LATEST_COMPLETED, (list(after), list(after.values())), binary=True))

    def partly_released(self) -> list[tuple[str, str]]:
        return self._execute("SELECT workspace, name FROM plans WHERE state = 'releasing'").fetchall()

    def last_event_before(self, instant: datetime) -> datetime:
        """The log is in the order of time."""
        before = bisect_left(range(1, self._log.head() + 1), instant, key=self.time_of)
        return self.time_of(before)

    def changed_after(self, instant: datetime) -> list[str]:
        after = bisect_right(range(1, self._log.head() + 1), instant, key=self.time_of)
        query = "SELECT DISTINCT originator_id FROM events WHERE notification_id > %s"
        return [each for (each,) in self._execute(query, (after,))]

    def time_of(self, position: int) -> datetime:
        return self._log.read(position - 1, 1)[0][1].at if position else EARLIEST

    def under_way(self) -> list[str]:
        query = (
            "SELECT slot, period, last FROM records WHERE open AND state = ANY(%s)"
            " UNION SELECT slot, period, last FROM records WHERE offer IS NOT NULL AND state <> 'pending'"
        )
        return [_id(*row) for row in self._execute(query, (list(IN_HAND),), binary=True)]

    def oldest_debts(self) -> dict[int, datetime]:
        query = (
            "SELECT slot, min(period) FROM records"
            " WHERE open AND state = ANY(%s) AND NOT manual GROUP BY slot"
        )
        return dict(self._execute(query, (_DEBTS,), binary=True))


def _id(slot: int, period: datetime, last: datetime | None) -> str:
    return gap_id(slot, period) if last else obligation_id(slot, period)
