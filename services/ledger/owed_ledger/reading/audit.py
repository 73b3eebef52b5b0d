"""Checks the ledger against the calendar: every period has one answer. It counts, and never walks a gap."""

from collections.abc import Generator, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from owed.clock import Clock
from owed.instants import EARLIEST, TICK, format_instant
from owed.views import AuditReport, Progress
from owed_ledger.model.catalogue import Place
from owed_ledger.model.job import Job
from owed_ledger.reading.catalogue import FollowedCatalogue, reference_points
from owed_ledger.reading.differences import MOST_EXAMPLES
from owed_ledger.reading.entries import derived
from owed_ledger.reading.replay import replays_kept_out
from owed_ledger.reading.snapshot import Snapshot, one_snapshot, streamed
from owed_ledger.store.database import connect
from owed_ledger.store.log import Log

_LONGEST_UNRECORDED = timedelta(minutes=1)
_SLOTS_A_STEP = 100

_RECORDS = """
SELECT slot, period, coalesce(last, period), coalesce(count, 1), job_version FROM records
WHERE slot = ANY(%b::int4[]) AND NOT manual ORDER BY slot, period
"""
_STRAYS = "SELECT DISTINCT slot FROM records WHERE slot <> ALL(%b::int4[])"


class _Record(NamedTuple):
    slot: int
    first: datetime
    last: datetime
    periods: int
    job_version: int


def audit(url: str, clock: Clock, workspace: str | None) -> Generator[Progress | AuditReport, None, None]:
    """Of one workspace, or of all."""
    with connect(url, "audit") as connection, replays_kept_out(connection):
        now, catalogue = clock.now(), FollowedCatalogue()
        with one_snapshot(connection):
            catalogue.refresh(Log(connection))
            report = yield from _Audit(Snapshot(connection, catalogue, now)).run(workspace)
    yield report


class _Audit:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._references = reference_points(snapshot.connection)
        self._report = AuditReport(periods=0, faults=0, examples=[])

    def run(self, workspace: str | None) -> Generator[Progress, None, AuditReport]:
        connection, catalogue = self._snapshot.connection, self._snapshot.catalogue
        jobs = catalogue.jobs.values() if workspace is None else self._snapshot.matching(workspace, "*")
        slots = sorted(slot for job in jobs for slot in job.slots.values())
        for done in range(0, len(slots), _SLOTS_A_STEP):
            yield Progress(done=done, total=len(slots))
            step = slots[done : done + _SLOTS_A_STEP]
            empty = set(step)
            with streamed(connection, _RECORDS, step) as rows:
                for slot, records in groupby(rows, itemgetter(0)):
                    empty.remove(slot)
                    self._check(slot, map(_Record._make, records))
            for slot in sorted(empty):
                self._check(slot, ())
        if workspace is None:
            for (slot,) in connection.execute(_STRAYS, (slots,)):
                self._fault(f"slot {slot} has records, but is no job's destination")
        yield Progress(done=len(slots), total=len(slots))
        return self._report

    def _check(self, slot: int, records: Iterable[_Record]) -> None:
        job, destination = self._snapshot.catalogue.places[slot]
        for fault in self._faults(slot, records):
            self._fault(f"{job.id} {destination}: {fault}")

    def _fault(self, text: str) -> None:
        self._report.faults += 1
        if len(self._report.examples) < MOST_EXAMPLES:
            self._report.examples.append(text)

    def _faults(self, slot: int, records: Iterable[_Record]) -> Iterator[str]:
        catalogue, now = self._snapshot.catalogue, self._snapshot.now
        place = catalogue.places[slot]
        job, answered, periods = place.job, EARLIEST - TICK, 0
        for record in records:
            periods += record.periods
            if record.first <= answered:
                yield f"two records answer for {_span(record.first, min(record.last, answered))}"
            yield from _hole(place, answered + TICK, record.first)
            yield from _misfit(place, record)
            answered = max(answered, record.last)
        self._report.periods += periods
        if (reference := self._references.get(job.id)) is None:
            yield "the job has no reference point"
            return
        yield from _hole(place, answered + TICK, reference + TICK)
        for entry in derived(job, reference, now, catalogue.halt_of(job)):
            if entry.slot == slot:
                self._report.periods += entry.periods
                if entry.state == "unrecorded" and now - entry.period > _LONGEST_UNRECORDED:
                    span = _span(entry.period, entry.last)
                    yield f"{span} fell due and went unrecorded: are the scheduler and the ledger running?"


def _hole(place: Place, start: datetime, end: datetime) -> Iterator[str]:
    """The periods that the destination has in a range with no record. A job owes none up to its creation."""
    job, destination = place
    for version, piece_start, piece_end in job.spans(max(start, job.versions[0].at + TICK), end):
        timetable = version.timetable
        if destination in version.definition.destinations:
            first = timetable.first_from(piece_start)
            if first and first < piece_end:
                span = _span(first, timetable.last_before(piece_end) or first)
                yield f"no answer for {span} ({timetable.count(piece_start, piece_end):,} in all)"


def _misfit(place: Place, record: _Record) -> Iterator[str]:
    """How a record disagrees with the calendar of the version that it names."""
    first, last = record.first, record.last
    if not _is_of_version(place.job, place.destination, record):
        yield f"the record of {_span(first, last)} is of no period of version {record.job_version}"
        return
    timetable = place.job.numbered(record.job_version).timetable
    if (count := 1 if first == last else timetable.count(first, last + TICK)) != record.periods:
        yield f"the gap of {_span(first, last)} counts {record.periods:,} periods, and the calendar {count:,}"


def _is_of_version(job: Job, destination: str, record: _Record) -> bool:
    if not 1 <= record.job_version <= len(job.versions):
        return False
    version = job.numbered(record.job_version)
    # The version "at" a time before the job began is its first, which backfilled periods follow.
    return (
        job.version_at(record.first) is version
        and record.first <= record.last < version.until
        and not version.removal
        and destination in version.definition.destinations
        and all(period in version.timetable for period in {record.first, record.last})
    )


def _span(first: datetime, last: datetime) -> str:
    return format_instant(first) + ("" if first == last else f" through {format_instant(last)}")
