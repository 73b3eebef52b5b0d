"""Applying and removing job definitions."""

import json
from contextlib import suppress
from datetime import datetime
from functools import partial

from owed.calendar import holiday_dates
from owed.commands import ApplyJobs, RemoveJobs
from owed.errors import Invalid, NotFound, Refused
from owed.events import JobDefined, JobRemoved, JobResumed
from owed.instants import TICK, format_instant
from owed.jobs import JobDefinition
from owed.results import JobChange, JobChanges
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.effective import check_not_past, check_once_a_day, effective_instant
from owed_ledger.decisions.periods import OWED, record_due
from owed_ledger.decisions.runs import withdraw
from owed_ledger.model.job import Job, Version

_HOLIDAY_YEARS_BACK, _HOLIDAY_YEARS_AHEAD, _LEAST_HOLIDAY_YEARS_AHEAD = 5, 10, 5
_MOST_REFUSALS = 20
_json = partial(json.dumps, sort_keys=True)


def apply_jobs(book: Book, workspace: str, actor: str, command: ApplyJobs) -> JobChanges:
    known = book.catalogue.jobs_of(workspace)
    edits: list[tuple[Job, JobDefined | None]] = []
    refusals = []
    for name, definition in command.jobs.items():
        job = known.get(name) or Job.named(workspace, name)
        try:
            edits.append((job, _edit(book, job, definition, actor, command)))
        except (Refused, Invalid) as refusal:
            refusals.append(f"{name}: {refusal}")
    if refusals:
        more = [f"and {len(refusals) - _MOST_REFUSALS:,} more"] * (len(refusals) > _MOST_REFUSALS)
        raise Refused("\n".join(refusals[:_MOST_REFUSALS] + more))
    pruned = [
        (job, check_not_past(book, effective_instant(book, job, job.latest.definition, command.effective)))
        for name, job in (known.items() if command.prune else ())
        if name not in command.jobs and job.owner == command.owner and not job.latest.removal
    ]
    changes = [_describe(book, job, event) for job, event in edits] + [_removal(*each) for each in pruned]
    if not command.dry_run:
        for job, event in edits:
            if event:
                _define(book, job, event)
        for job, effective in pruned:
            _remove(book, job, actor, effective)
    return JobChanges(dry_run=command.dry_run, jobs=changes)


def remove_jobs(book: Book, workspace: str, actor: str, command: RemoveJobs) -> JobChanges:
    try:
        jobs = [job for job in book.catalogue.matching(workspace, command.job) if not job.latest.removal]
    except NotFound:
        if not command.missing_ok:
            raise
        jobs = []
    if not jobs and not command.missing_ok:
        raise Refused(f"{command.job} has been removed already")
    changes = [_removal(job, book.now + TICK) for job in jobs]
    for job in () if command.dry_run else jobs:
        _remove(book, job, actor, book.now + TICK)
    return JobChanges(dry_run=command.dry_run, jobs=changes)


def renew_holidays(book: Book, job: Job) -> None:
    """Holidays are recorded with a version for some years ahead. Add a version before they run out."""
    latest = job.latest
    if latest.holiday_years and latest.holiday_years[1] < book.now.year + _LEAST_HOLIDAY_YEARS_AHEAD:
        with suppress(Invalid):  # If the library no longer knows the code, those on record go on.
            event = _defined(book, latest.definition, OWED, job.owner)
            event.effective = max(event.effective, latest.effective)
            _define(book, job, event)


def _edit(
    book: Book, job: Job, definition: JobDefinition, actor: str, command: ApplyJobs
) -> JobDefined | None:
    """The event that makes the job so, or None if it is so already."""
    event = _defined(book, definition, actor, command.owner)
    event.effective = effective_instant(book, job, definition, command.effective)
    alive = job.versions and not job.latest.removal
    if alive and job.owner != command.owner and not command.take_over:
        raise Refused(
            f"it belongs to {job.owner!r}, not to {command.owner!r}: pass --take-over to make it yours"
        )
    if alive and not _changed_keys(book, job, event):
        still_to_come = job.latest.effective > book.now + TICK
        if not (command.effective and still_to_come and job.latest.effective != event.effective):
            return None
    check_not_past(book, event.effective)
    definition.check_calendar(book.now.year)
    if alive and not command.effective:
        check_once_a_day(book, job, job.version_from(event))
    return event


def _defined(book: Book, definition: JobDefinition, actor: str, owner: str) -> JobDefined:
    event = JobDefined(by=actor, owner=owner, effective=book.now + TICK, definition=definition)
    if definition.calendar and (code := definition.calendar.holidays):
        event.holiday_years = (book.now.year - _HOLIDAY_YEARS_BACK, book.now.year + _HOLIDAY_YEARS_AHEAD)
        event.holidays = holiday_dates(code, *event.holiday_years)
    return event


def _changed_keys(book: Book, job: Job, event: JobDefined) -> tuple[str, ...]:
    old, new = job.latest, event.definition
    keys = (
        [] if old.definition == new else [key for key, value in new if getattr(old.definition, key) != value]
    )
    # To Python, 1 and true are equal.
    if new.params and "params" not in keys and _json(old.definition.params) != _json(new.params):
        keys.append("params")
    if old.holiday_years and "calendar" not in keys:
        years = range(book.now.year, old.holiday_years[1] + 1)
        if {day for day in set(old.holidays) ^ set(event.holidays) if day.year in years}:
            keys.append("holidays")
    return (*keys, "owner") if job.owner != event.owner else tuple(keys)


def _describe(book: Book, job: Job, event: JobDefined | None) -> JobChange:
    soon = book.now + TICK
    if not event:
        zone = job.latest.definition.timezone
        return JobChange(
            job=job.name,
            change="unchanged",
            version=job.latest.number,
            next_period=job.first_from(soon),
            timezone=zone,
        )
    new, alive = job.version_from(event), job.versions and not job.latest.removal
    before = job.first_from(soon) if job.versions else None
    return JobChange(
        job=job.name,
        change="updated" if alive else "created",
        version=new.number,
        effective=event.effective,
        next_period=before
        if before and before < event.effective
        else new.timetable.first_from(event.effective),
        timezone=event.definition.timezone,
        changed_keys=_changed_keys(book, job, event) if alive else (),
        warnings=(*event.definition.warnings(), *(_lost_pins(book, job, new) if job.pins else ())),
    )


def _lost_pins(book: Book, job: Job, new: Version) -> list[str]:
    return [
        f"content {pin.content_version} is pinned to {format_instant(pin.period)} at {pin.destination},"
        " which this edit takes away: pin it to another period with `owed content`"
        for pin in job.pins_after(book.now)
        if pin.period >= new.effective and not new.owes(pin.destination, pin.period)
    ][:_MOST_REFUSALS]


def _removal(job: Job, effective: datetime) -> JobChange:
    return JobChange(job=job.name, change="removed", version=job.latest.number + 1, effective=effective)


def _define(book: Book, job: Job, event: JobDefined) -> None:
    if job.versions:
        record_due(book, job)
    added = [name for name in event.definition.destinations if name not in job.slots]
    event.slots = {name: number for number, name in enumerate(added, len(book.slots) + 1)}
    book.references.setdefault(job.id, book.now)
    book.enter(job, event)
    _withdraw_removed(book, job, event.by)


def _remove(book: Book, job: Job, actor: str, effective: datetime) -> None:
    record_due(book, job)
    book.enter(job, JobRemoved(by=actor, effective=effective))
    if job.pause and effective == book.now + TICK:  # Or a job made later under this name would be paused.
        book.enter(job, JobResumed(by=actor))
    _withdraw_removed(book, job, actor)


def _withdraw_removed(book: Book, job: Job, actor: str) -> None:
    """What has not started stays owed if its destination is gone now. Before a later cut-over, it runs."""
    version = job.today(book.now)
    for slot in book.slots_of(job):
        if version.removal or slot.destination not in version.definition.destinations:
            for record in slot.under_way():
                if record.trigger != "recovery":
                    withdraw(book, slot, record, "removed", actor)
