"""Cutting gaps, so that a decision about some of their periods leaves the others as they were."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from owed.events import GapCut, GapRecorded, PeriodDisposed, PeriodOpened
from owed.instants import TICK
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.slot import Slot
from owed_ledger.model.job import Version
from owed_ledger.model.obligation import Obligation
from owed_ledger.model.record import Gap, Record, disposition_of, gap_id, obligation_id


@dataclass(slots=True)
class Piece:
    """Those of a record's periods that a decision is about."""

    slot: Slot
    record: Record
    first: datetime
    last: datetime
    count: int


def new_obligation(slot: Slot, period: datetime) -> Obligation:
    return Obligation(obligation_id(slot.number, period), slot=slot.number, period=period, last=period)


def extent(version: Version, start: datetime, end: datetime) -> tuple[datetime, datetime, int] | None:
    """The first, the last and the count of the version's periods in `[start, end)`."""
    first, last = version.timetable.first_from(start), version.timetable.last_before(end)
    if first is None or last is None or first > last:
        return None
    return first, last, version.timetable.count(first, last + TICK)


def record_gap(
    book: Book, slot: Slot, version: Version, start: datetime, end: datetime, **fate: Any
) -> Gap | None:
    """One record for the version's periods in `[start, end)`, if it has any there."""
    if not (found := extent(version, start, end)):
        return None
    first, last, count = found
    content = version.definition.content_version
    event = GapRecorded(last=last, count=count, job_version=version.number, content_version=content, **fate)
    return _new_gap(book, slot, first, event)


def disposed(book: Book, disposition: PeriodDisposed) -> dict[str, Any]:
    """The fate of a gap that is disposed of from the start."""
    disposition.at = book.now
    return {
        "state": disposition.state,
        "reason": disposition.reason,
        "decisions": (disposition_of(disposition),),
    }


def piece_of(slot: Slot, record: Record, start: datetime, end: datetime) -> Piece | None:
    if start <= record.period and record.last < end:
        return Piece(slot, record, record.period, record.last, record.count)
    if not isinstance(record, Gap):
        return None
    version = slot.job.numbered(record.job_version)
    found = extent(version, max(start, record.period), min(end, record.last + TICK))
    return Piece(slot, record, *found) if found else None


def detach(book: Book, piece: Piece) -> Record:
    """A record of exactly the piece's periods: an obligation, if it is just one."""
    slot, record = piece.slot, piece.record
    if not isinstance(record, Gap):
        return record
    if piece.first > record.period:
        record = _split(book, slot, record, piece.first)
    if piece.last < record.last:
        _split(book, slot, record, piece.last + TICK)
    if piece.count > 1:
        return record
    opened = PeriodOpened(**_fate(record))
    book.change(slot, record, GapCut())
    obligation = new_obligation(slot, piece.first)
    book.change(slot, obligation, opened)
    return obligation


def take(book: Book, slot: Slot, record: Record, period: datetime) -> Obligation:
    """The obligation for one of the record's periods."""
    obligation = detach(book, Piece(slot, record, period, period, 1))
    assert isinstance(obligation, Obligation)
    return obligation


def _split(book: Book, slot: Slot, gap: Gap, at: datetime) -> Gap:
    """The gap keeps its periods before `at`. The new one that comes back has the rest."""
    version = slot.job.numbered(gap.job_version)
    kept, first = extent(version, gap.period, at), version.timetable.first_from(at)
    assert kept is not None
    assert first is not None
    rest = GapRecorded(last=gap.last, count=gap.count - kept[2], **_fate(gap))
    book.change(slot, gap, GapCut(last=kept[1], count=kept[2]))
    return _new_gap(book, slot, first, rest)


def _new_gap(book: Book, slot: Slot, first: datetime, event: GapRecorded) -> Gap:
    gap = Gap(gap_id(slot.number, first), slot=slot.number, period=first, last=first)
    book.change(slot, gap, event)
    return gap


def _fate(gap: Gap) -> dict[str, Any]:
    shared = ("state", "job_version", "content_version", "reason", "trigger", "plan", "doubted", "decisions")
    return {name: getattr(gap, name) for name in shared}
