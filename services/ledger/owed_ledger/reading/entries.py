"""An entry answers for consecutive periods of one slot, whether a record holds it or it is derived."""

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from owed.calendar import Timetable
from owed.errors import Unavailable
from owed.instants import TICK
from owed.states import NEXT_ACTIONS, OWED, Stage, State, Trigger
from owed.views import PeriodRow
from owed_ledger.decisions.gaps import extent
from owed_ledger.model.catalogue import Halt, Place
from owed_ledger.model.job import Job, Version


class Entry(NamedTuple):
    period: datetime
    slot: int
    last: datetime
    periods: int
    state: State
    job_version: int
    content_version: str | None = None
    reason: str | None = None
    decided_by: str | None = None
    trigger: Trigger | None = None
    attempts: int = 0
    stage: Stage | None = None
    reference: str | None = None
    policy_version: int | None = None
    superseded_by: datetime | None = None
    uncertain: bool = False
    delayed: bool = False
    manual: bool = False
    gap_start: datetime | None = None
    """The first period of the gap that holds these, however the entry is clipped."""
    derived: bool = False

    def within(self, start: datetime, end: datetime, version: Version) -> "Entry | None":
        """The part in `[start, end)`."""
        if start <= self.period and self.last < end:
            return self
        if self.periods == 1:
            return None
        found = extent(version, max(start, self.period), min(end, self.last + TICK))
        return found and self._replace(period=found[0], last=found[1], periods=found[2])

    def one_by_one(self, timetable: Timetable, *, newest_first: bool) -> Iterator["Entry"]:
        """Lazily, so that a page costs the same whatever the length of a gap."""
        if self.periods == 1:
            yield self
            return
        period: datetime | None = self.last if newest_first else self.period
        while period and self.period <= period <= self.last:
            yield self._replace(period=period, last=period, periods=1)
            period = timetable.last_before(period) if newest_first else timetable.first_from(period + TICK)

    def row(self, place: Place) -> PeriodRow:
        return PeriodRow(
            job=place.job.name,
            period=self.period,
            destination=place.destination,
            state=self.state,
            owed=self.state in OWED and not self.manual,
            trigger=self.trigger,
            reason=self.reason,
            attempts=self.attempts,
            content_version=self.content_version,
            job_version=self.job_version,
            stage=self.stage,
            reference=self.reference,
            decided_by=self.decided_by,
            policy_version=self.policy_version,
            next_action=None if self.manual else NEXT_ACTIONS.get(self.state),
            uncertain=self.uncertain,
            delayed=self.delayed,
            superseded_by=self.superseded_by,
            timezone=place.job.numbered(self.job_version).definition.timezone,
            last=self.last if self.periods > 1 else None,
            count=self.periods,
        )


def derived(job: Job, reference: datetime | None, now: datetime, halt: Halt | None) -> Iterator[Entry]:
    """The periods after the job's reference point and up to now: oldest first, for every destination."""
    if reference is None:
        raise Unavailable(f"the projections have lost the job {job.name}: `owed replay` rebuilds them")
    for version, start, end in job.spans(reference + TICK, now + TICK):
        if (version.timetable.first_from(start) or end) >= end:
            continue
        cuts = [start, end]
        if halt or job.pins:
            changes = {edge for _, period in job.pins for edge in (period, period + TICK)}
            changes.add(halt.until if halt else end)
            cuts[1:1] = sorted(cut for cut in changes if start < cut < end)
        for piece_start, piece_end in pairwise(cuts):
            if not (found := extent(version, piece_start, piece_end)):
                continue
            first, last, count = found
            state, reason, by = _fate(first, halt)
            for destination in version.definition.destinations:
                content = (job.pins.get((destination, first)) or version.definition).content_version
                slot = job.slots[destination]
                yield Entry(
                    first, slot, last, count, state, version.number, content, reason, by, derived=True
                )


def _fate(period: datetime, halt: Halt | None) -> tuple[State, str | None, str | None]:
    """A halted job gets no ticks, so its periods read as the ledger will later record them."""
    if halt is None or period >= halt.until:
        return "unrecorded", None, None
    return ("awaiting_person", halt.reason, None) if halt.hold else ("skipped", halt.reason, halt.by)
