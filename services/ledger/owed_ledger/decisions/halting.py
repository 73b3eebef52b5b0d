"""Pausing jobs and suspending workspaces. Nothing of a halt runs afterwards."""

from collections.abc import Iterable
from heapq import heappush

from owed.commands import (
    CreateWorkspace,
    PauseJobs,
    ResumeJobs,
    ResumeWorkspace,
    SetWorkspace,
    SuspendWorkspace,
)
from owed.errors import Invalid, Refused
from owed.events import JobPaused, JobResumed, WorkspaceConfigured, WorkspaceResumed, WorkspaceSuspended
from owed.instants import TICK, parse_instant
from owed.results import Done, JobChange, JobChanges
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.periods import raise_floor, record_due
from owed_ledger.decisions.runs import withdraw
from owed_ledger.model.job import Job
from owed_ledger.model.workspace import Workspace


def create_workspace(book: Book, name: str, actor: str, command: CreateWorkspace) -> Done:
    if name in book.catalogue.workspaces:
        raise Refused(f"workspace {name} exists already: change it with `owed workspace set`")
    if len(name) > 60:  # With an agent's name it must fit a queue's.
        raise Invalid("a workspace's name has 60 characters at most")
    book.enter(Workspace.named(name), WorkspaceConfigured(by=actor, run_time_limit=command.run_time_limit))
    return Done(id=name)


def set_workspace(book: Book, name: str, actor: str, command: SetWorkspace) -> Done:
    book.enter(
        book.catalogue.workspace(name), WorkspaceConfigured(by=actor, run_time_limit=command.run_time_limit)
    )
    return Done(id=name)


def suspend_workspace(book: Book, name: str, actor: str, command: SuspendWorkspace) -> Done:
    workspace, jobs = book.catalogue.workspace(name), book.catalogue.jobs_of(name).values()
    if not workspace.suspension:
        _stop(book, jobs, "suspended", actor)
        book.enter(workspace, WorkspaceSuspended(by=actor, reason=command.reason))
    return Done(id=name)


def resume_workspace(book: Book, name: str, actor: str, _: ResumeWorkspace) -> Done:
    workspace = book.catalogue.workspace(name)
    if workspace.suspension:
        for job in book.catalogue.jobs_of(name).values():
            _close_halt(book, job)
        book.enter(workspace, WorkspaceResumed(by=actor))
    return Done(id=name)


def pause_jobs(book: Book, workspace: str, actor: str, command: PauseJobs) -> JobChanges:
    pauses = []
    for job in _living(book, workspace, command.job):
        until = parse_instant(command.until, job.zone) if command.until else None
        if until and until <= book.now:
            raise Invalid(f"the pause would end in the past ({command.until})")
        pauses.append((job, JobPaused(by=actor, reason=command.reason, until=until, hold=command.hold)))
    for job, pause in () if command.dry_run else pauses:
        _stop(book, [job], "paused", actor)
        book.enter(job, pause)
        if pause.until:
            heappush(book.pause_alarms, (pause.until, job.id))
    changes = [
        JobChange(
            job=job.name,
            change="paused",
            version=job.latest.number,
            next_period=job.first_from(pause.until) if pause.until else None,
            timezone=job.zone.key,
        )
        for job, pause in pauses
    ]
    return JobChanges(dry_run=command.dry_run, jobs=changes)


def resume_jobs(book: Book, workspace: str, actor: str, command: ResumeJobs) -> JobChanges:
    changes = []
    for job in _living(book, workspace, command.job):
        change = JobChange(
            job=job.name,
            change="resumed" if job.pause else "unchanged",
            version=job.latest.number,
            next_period=job.first_from(book.now + TICK),
            timezone=job.zone.key,
        )
        if book.catalogue.workspaces[workspace].suspension:
            change.warnings = (f"nothing runs until `owed workspace resume {workspace}`",)
        changes.append(change)
        if job.pause and not command.dry_run:
            _close_halt(book, job)
            book.enter(job, JobResumed(by=actor))
    return JobChanges(dry_run=command.dry_run, jobs=changes)


def _living(book: Book, workspace: str, pattern: str) -> list[Job]:
    """And those whose pause outlasted them, or their debts could never be run."""
    matching = book.catalogue.matching(workspace, pattern)
    if jobs := [job for job in matching if job.pause or not job.today(book.now).removal]:
        return jobs
    raise Refused(f"{pattern} has been removed: apply it again first")


def _stop(book: Book, jobs: Iterable[Job], reason: str, actor: str) -> None:
    """Attempts in progress finish. What has not started stays visible, for a person."""
    for job in jobs:
        record_due(book, job)
        for slot in book.slots_of(job):
            for record in slot.under_way():
                withdraw(book, slot, record, reason, actor)


def _close_halt(book: Book, job: Job) -> None:
    """Record the halt's periods while it still holds, and put the floor over them."""
    record_due(book, job)
    raise_floor(book, job, book.now)
