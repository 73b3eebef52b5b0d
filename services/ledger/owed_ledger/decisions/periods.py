"""Recording a job's periods, from its reference point to now, as one decision."""

from datetime import datetime

from owed.events import ContentReplaced, FloorRaised, JobResumed, PeriodDisposed
from owed.instants import EARLIEST, TICK
from owed_ledger.decisions import catch_up
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.catch_up import Span
from owed_ledger.decisions.gaps import disposed, record_gap, take
from owed_ledger.decisions.runs import MINUTE
from owed_ledger.decisions.slot import Slot
from owed_ledger.decisions.turns import end_overdue, review
from owed_ledger.model.catalogue import Halt, Window
from owed_ledger.model.job import Job

OWED = "owed"
"""The actor on record where the ledger acts by itself."""


def record_due(book: Book, job: Job, running_since: datetime = EARLIEST) -> None:
    """Answer for every period up to now. No scheduler saw those before `running_since`."""
    end_pause_if_over(book, job)
    _record_before(book, job, book.now + TICK, running_since)


def end_pause_if_over(book: Book, job: Job) -> None:
    if job.pause and (until := job.pause.until) and until <= book.now:
        _record_before(book, job, until, EARLIEST)
        book.enter(job, JobResumed(by=OWED))
        raise_floor(book, job, until - TICK)


def raise_floor(book: Book, job: Job, floor: datetime) -> None:
    book.enter(job, FloorRaised(floor=floor))
    book.references[job.id] = max(book.references[job.id], floor)


def unrecorded(book: Book, job: Job, end: datetime) -> list[Span]:
    """The stretches after the reference point and before `end` that hold periods, from the first of each."""
    spans = []
    for version, start, until in job.spans(book.references[job.id] + TICK, end):
        if (first := version.timetable.first_from(start)) and first < until:
            spans.append((version, first, until))
    return spans


def move_reference(book: Book, job: Job, recorded: list[Span]) -> None:
    version, first, end = recorded[-1]
    book.references[job.id] = version.timetable.last_before(end) or first
    if job.pins:
        _apply_pins(book, job, recorded[0][1], end)


def _record_before(book: Book, job: Job, end: datetime, running_since: datetime) -> None:
    if not (spans := unrecorded(book, job, end)):
        return
    halt = book.catalogue.halt_of(job)
    on_time_from = max(running_since, book.now - MINUTE + TICK)
    for destination, number in job.slots.items():
        slot = book.slots[number]
        own = [span for span in spans if destination in span[0].definition.destinations]
        if halt:
            _record_halted(book, slot, own, halt)
        elif own:
            _record_live(book, slot, own, on_time_from)
    move_reference(book, job, spans)


def _record_live(book: Book, slot: Slot, spans: list[Span], on_time_from: datetime) -> None:
    if slot.holder or slot.waiters:
        # Yesterday's unclaimed run never costs today's, and a waiter gets a slot that has just come free.
        end_overdue(book, slot)
        if not slot.holder and slot.waiters and slot.waiters[-1].last >= on_time_from:
            review(book, slot)
    if spans[0][1] < on_time_from:
        late = [
            (version, first, min(end, on_time_from)) for version, first, end in spans if first < on_time_from
        ]
        catch_up.missed(book, slot, late)
    for version, first, end in spans:
        period = first if first >= on_time_from else version.timetable.first_from(on_time_from)
        while period and period < end:
            catch_up.first_run(book, slot, version, period, "scheduled")
            period = version.timetable.first_from(period + TICK)


def _record_halted(book: Book, slot: Slot, spans: list[Span], halt: Halt) -> None:
    for version, start, end in spans:
        if halt.hold:
            record_gap(book, slot, version, start, end, state="awaiting_person", reason=halt.reason)
        else:
            skipped = PeriodDisposed(state="skipped", by=halt.by, reason=halt.reason)
            record_gap(book, slot, version, start, end, **disposed(book, skipped))


def _apply_pins(book: Book, job: Job, start: datetime, end: datetime) -> None:
    for (destination, period), pin in job.pins.items():
        if start <= period < end:
            slot = book.slots[job.slots[destination]]
            if not job.version_at(period).owes(destination, period):
                continue  # An edit took the period away after it was pinned.
            for record in book.records([Window(slot.number, period, period + TICK)]):
                replaced = ContentReplaced(by=pin.by, reason=pin.reason, content_version=pin.content_version)
                book.change(slot, take(book, slot, record, period), replaced)
