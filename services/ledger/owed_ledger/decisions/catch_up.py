"""The three catch-up policies: what follows from missed periods, and from one that is on time."""

from datetime import datetime

from owed.events import RunQueued
from owed.instants import TICK
from owed.states import Trigger
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.gaps import disposed, new_obligation, record_gap
from owed_ledger.decisions.runs import FIRST_RUNS, MINUTE, by_policy, due_at, leave_owed, offer
from owed_ledger.decisions.slot import Slot
from owed_ledger.model.job import Version

Span = tuple[Version, datetime, datetime]


def missed(book: Book, slot: Slot, spans: list[Span]) -> None:
    """Each span is a version and a stretch of its time in which it has periods, all of them missed."""
    once = [(version, end) for version, _, end in spans if version.definition.catch_up == "once"]
    latest = once[-1][0].timetable.last_before(once[-1][1]) if once else None
    for version, start, end in spans:
        match version.definition.catch_up:
            case "off":
                skipped = by_policy(version, "catch_up", "skipped", "missed")
                record_gap(book, slot, version, start, end, **disposed(book, skipped))
            case "once":
                assert latest is not None
                superseded = by_policy(version, "catch_up", "superseded", "missed", latest)
                record_gap(book, slot, version, start, min(end, latest), **disposed(book, superseded))
                if latest < end:
                    first_run(book, slot, version, latest, "catchup")
            case "every":
                record_gap(book, slot, version, start, end, state="waiting", trigger="catchup")


def first_run(book: Book, slot: Slot, version: Version, period: datetime, trigger: Trigger) -> None:
    """Offer the period if nothing is in its way. Otherwise it waits."""
    definition = version.definition
    due = due_at(slot.job, version, period) if trigger == "scheduled" else book.now
    if slot.waiters:
        _replace_waiter(book, slot, period)
    obligation = new_obligation(slot, period)
    if due <= book.now and not (slot.holder or slot.waiters or slot.repeats):
        offer(book, slot, obligation, version, trigger, definition.content_version, counted_from=due)
        return
    queued = RunQueued(
        trigger=trigger,
        job_version=version.number,
        content_version=definition.content_version,
        not_before=due if due > book.now else None,
        deadline=due + MINUTE if definition.catch_up == "off" else None,
    )
    book.change(slot, obligation, queued)


def _replace_waiter(book: Book, slot: Slot, newer: datetime) -> None:
    for waiter in list(slot.waiters):
        version = slot.job.numbered(waiter.job_version)
        # One that is only waiting for its jitter has not found the slot taken.
        if waiter.trigger in FIRST_RUNS and (waiter.not_before or book.now) < book.now + TICK:
            if version.definition.catch_up == "off":
                book.change(slot, waiter, by_policy(version, "catch_up", "skipped", "slot_busy"))
            elif version.definition.catch_up == "once":
                book.change(slot, waiter, by_policy(version, "catch_up", "superseded", "slot_busy", newer))


def hold_long_backlog(book: Book, slot: Slot) -> None:
    """Under `every`, too long a backlog is for a person to look at. Current work goes on."""
    job, current = slot.job, book.references[slot.job.id]
    backlog = [
        waiter
        for waiter in slot.waiters
        if waiter.trigger == "catchup" or (waiter.trigger == "scheduled" and waiter.period < current)
        if job.numbered(waiter.job_version).definition.catch_up == "every"
        if (waiter.not_before or book.now) <= book.now
    ]
    most = job.today(book.now).definition.review_over
    if (count := sum(waiter.count for waiter in backlog)) > most:
        for waiter in backlog:
            leave_owed(book, slot, waiter, f"a backlog of {count:,} is more than review_over ({most:,})")
