"""A job's periods, counted for each cell of a calendar. A gap costs a step a cell, whatever its length."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from owed.instants import TICK
from owed.states import State
from owed_ledger.model.job import Job
from owed_ledger.reading.catalogue import reference_points
from owed_ledger.reading.entries import Entry, derived
from owed_ledger.reading.snapshot import Snapshot

# Records never overlap, so one that crosses an edge is alone in its group, and can be cut there.
_GROUPS = """
SELECT min(period), slot, max(coalesce(last, period)), sum(coalesce(count, 1))::int8, state, min(job_version),
    bool_or(trigger = 'catchup'), bool_or(uncertain)
FROM records
WHERE slot = %(slot)s AND NOT manual AND period < %(end)s AND coalesce(last, period) >= %(start)s
    AND period >= coalesce(
        (
            SELECT period FROM records WHERE slot = %(slot)s AND NOT manual AND period < %(start)s
            ORDER BY period DESC LIMIT 1
        ),
        %(start)s
    )
GROUP BY slot, state, width_bucket(period, %(edges)b), width_bucket(coalesce(last, period), %(edges)b)
"""


@dataclass(slots=True)
class Cell:
    """The periods of one destination between two edges. `first` is the earliest of those that are due."""

    states: Counter[State] = field(default_factory=Counter)
    first: datetime | None = None
    coming: int = 0
    caught_up: bool = False
    uncertain: bool = False

    def add(self, entry: Entry) -> None:
        self.states[entry.state] += entry.periods
        self.first = min(self.first or entry.period, entry.period)
        self.caught_up |= entry.trigger == "catchup"
        self.uncertain |= entry.uncertain


def cells(
    snapshot: Snapshot, workspace: str, name: str, destinations: Sequence[str], edges: Sequence[datetime]
) -> dict[str, list[Cell]]:
    """For each destination, a cell between each two of the edges, which are in order."""
    (job,) = snapshot.catalogue.matching(workspace, name)
    found = {job.slots[destination]: [Cell() for _ in edges[1:]] for destination in destinations}
    reference = reference_points(snapshot.connection, [job.id]).get(job.id)
    entries = list(derived(job, reference, snapshot.now, snapshot.catalogue.halt_of(job)))
    for slot, row in found.items():
        for entry in (*_recorded(snapshot, slot, edges), *(each for each in entries if each.slot == slot)):
            for index in _touched(edges, entry.period, entry.last):
                if part := entry.within(edges[index], edges[index + 1], job.numbered(entry.job_version)):
                    row[index].add(part)
    for slot, index, count in _coming(job, snapshot.now + TICK, edges):
        if slot in found:
            found[slot][index].coming += count
    return {destination: found[job.slots[destination]] for destination in destinations}


def _recorded(snapshot: Snapshot, slot: int, edges: Sequence[datetime]) -> Iterator[Entry]:
    values = {"slot": slot, "start": edges[0], "end": edges[-1], "edges": list(edges)}
    for *extent, caught_up, uncertain in snapshot.connection.execute(_GROUPS, values, binary=True).fetchall():
        yield Entry(*extent)._replace(trigger="catchup" if caught_up else None, uncertain=uncertain)


def _coming(job: Job, since: datetime, edges: Sequence[datetime]) -> Iterator[tuple[int, int, int]]:
    for version, start, end in job.spans(max(since, edges[0]), edges[-1]):
        for index in _touched(edges, start, end - TICK):
            count = version.timetable.count(max(start, edges[index]), min(end, edges[index + 1]))
            for destination in version.definition.destinations:
                yield job.slots[destination], index, count


def _touched(edges: Sequence[datetime], first: datetime, last: datetime) -> range:
    return range(max(bisect_right(edges, first) - 1, 0), min(bisect_right(edges, last), len(edges) - 1))
