"""Queueing, offering and withdrawing runs, and how long each may wait to be claimed."""

from datetime import datetime, timedelta
from zlib import crc32

from owed.events import PeriodDisposed, PeriodLeftOwed, RunOffered, RunQueued
from owed.states import Disposition, Trigger
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.slot import Slot
from owed_ledger.model.job import Job, Version
from owed_ledger.model.obligation import Obligation
from owed_ledger.model.record import Record

MINUTE = timedelta(minutes=1)
DAY = timedelta(hours=24)
FIRST_RUNS = ("scheduled", "catchup")


def long_wait(book: Book, job: Job) -> timedelta:
    return book.catalogue.workspaces[job.workspace].run_time_limit or DAY


def claim_wait(book: Book, job: Job, version: Version, trigger: Trigger) -> timedelta:
    if version.definition.catch_up == "off" and trigger in ("scheduled", "manual"):
        return MINUTE
    return long_wait(book, job)


def due_at(job: Job, version: Version, period: datetime) -> datetime:
    """The period's instant plus the job's jitter, which is the same offset every time."""
    if jitter := version.definition.jitter:
        return period + timedelta(seconds=crc32(job.id.encode()) % int(jitter.total_seconds()))
    return period


def offer(
    book: Book,
    slot: Slot,
    obligation: Obligation,
    version: Version,
    trigger: Trigger,
    content_version: str | None,
    counted_from: datetime,
) -> None:
    wait = claim_wait(book, slot.job, version, trigger)
    if counted_from + wait <= book.now:  # A run time limit can be shorter than the minute a tick may be late.
        counted_from = book.now
    event = RunOffered(
        trigger=trigger,
        agent=slot.job.delivery(slot.destination, book.now)[1].agent,
        deadline=counted_from + wait,
        job_version=version.number,
        content_version=content_version,
    )
    book.change(slot, obligation, event)


def offer_again(book: Book, slot: Slot, obligation: Obligation, counted_from: datetime) -> None:
    """Offer a run that is already on record, as waiting or as pending for another agent."""
    assert obligation.trigger is not None
    version = slot.job.numbered(obligation.job_version)
    offer(book, slot, obligation, version, obligation.trigger, obligation.content_version, counted_from)


def repeat(
    book: Book,
    slot: Slot,
    record: Record,
    trigger: Trigger,
    *,
    not_before: datetime | None = None,
    plan: str | None = None,
    by: str | None = None,
) -> None:
    """Queue a retry or a recovery."""
    assert record.may_repeat(book.now), f"{record.id} may have had its effect"
    event = RunQueued(
        trigger=trigger,
        job_version=record.job_version,
        content_version=record.content_version,
        not_before=not_before,
        plan=plan,
        by=by,
    )
    book.change(slot, record, event)


def by_policy(
    version: Version, key: str, state: Disposition, reason: str, superseded_by: datetime | None = None
) -> PeriodDisposed:
    """A disposition made by the job's own rule: `key` is the rule's name in the job file."""
    return PeriodDisposed(
        state=state,
        by=f"policy:{key}",
        reason=reason,
        policy_version=version.number,
        superseded_by=superseded_by,
    )


def leave_owed(book: Book, slot: Slot, record: Record, reason: str | None = None) -> None:
    """Put the record in the state that its evidence gives. Its last attempt says why, if it has one."""
    if isinstance(record, Obligation) and record.attempts and not record.doubted:
        reason = record.attempts[-1].detail
    book.change(slot, record, PeriodLeftOwed(state=record.verdict(), reason=reason))


def withdraw(book: Book, slot: Slot, record: Record, reason: str, by: str) -> None:
    """End a run that has not started. A period stays owed; a manual run was never owed."""
    if record.trigger == "manual":
        book.change(slot, record, PeriodDisposed(state="skipped", by=by, reason=reason))
    else:
        leave_owed(book, slot, record, reason)


def give_up(book: Book, slot: Slot, record: Record, reason: str) -> None:
    """End a run that is past its deadline."""
    version = slot.job.numbered(record.job_version)
    if record.trigger == "manual" or (record.trigger == "scheduled" and version.definition.catch_up == "off"):
        book.change(slot, record, by_policy(version, "catch_up", "skipped", reason))
    else:
        leave_owed(book, slot, record, reason)
