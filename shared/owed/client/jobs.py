"""Defining, listing, pausing and running jobs. `job` may be a pattern wherever many jobs make sense."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from owed.api import API_OWNER, MOST_JOBS_PER_STATUS
from owed.client.arguments import When, build
from owed.client.connection import Connection
from owed.commands import ApplyJobs, PauseJobs, RemoveJobs, ResumeJobs, RunNow
from owed.jobs import JobDefinition
from owed.results import JobChange, JobChanges, PeriodChanges
from owed.views import JobDetail, JobView, Status

if TYPE_CHECKING:
    from owed.jobfile import JobFile


class Jobs(Connection):
    def apply(
        self,
        file: "str | PathLike[str] | JobFile",
        *,
        prune: bool = False,
        take_over: bool = False,
        effective: When | None = None,
        dry_run: bool = False,
    ) -> JobChanges:
        """Create and update a job file's jobs, all or none. `effective` may be "now" or "tomorrow"."""
        from owed.jobfile import JobFile, read_job_file  # Only this call pays for loading YAML.

        if not isinstance(file, JobFile):
            file = read_job_file(Path(file))
        command = build(
            ApplyJobs,
            owner=file.owner,
            jobs={},
            prune=prune,
            take_over=take_over,
            effective=effective,
            dry_run=dry_run,
        )
        command.jobs = file.jobs  # They were checked as the file was read.
        return self._command(command, JobChanges)

    def put_job(
        self,
        name: str,
        definition: JobDefinition | Mapping[str, Any] | None = None,
        /,
        *,
        owner: str = API_OWNER,
        take_over: bool = False,
        effective: When | None = None,
        dry_run: bool = False,
        **keys: Any,
    ) -> JobChange:
        """Make the job exist as defined, by a definition or by the job file's keys. A repeat is harmless."""
        definition = build(JobDefinition, **{**dict(definition or {}), **keys})
        options = build(ApplyJobs, owner=owner, jobs={}, effective=effective)
        return self._once(
            "PUT",
            self._path("jobs", name),
            JobChanges,
            definition,
            owner=options.owner,
            take_over=take_over,
            effective=options.effective,
            dry_run=dry_run,
        ).jobs[0]

    def remove_job(self, name: str) -> bool:
        """Make the one job not exist. Returns whether this call removed it."""
        changes = self._once("DELETE", self._path("jobs", name), JobChanges)
        return any(change.change == "removed" for change in changes.jobs)

    def jobs(self, job: str = "*", *, removed: bool = False, limit: int | None = None) -> Iterator[JobView]:
        return self._pages(JobView, self._path("jobs"), job=job, removed=removed, limit=limit)

    def job(self, name: str) -> JobDetail:
        return self._get(JobDetail, self._path("jobs", name))

    def status(self, job: str = "*", *, limit: int | None = None, cursor: str | None = None) -> Status:
        """What is owed. With `limit`, one page with that many jobs' concerns; the totals count all."""
        path = self._path("status")
        status = self._get(Status, path, job=job, limit=limit or MOST_JOBS_PER_STATUS, cursor=cursor)
        while limit is None and status.next:
            more = self._get(Status, path, job=job, limit=MOST_JOBS_PER_STATUS, cursor=status.next)
            status.concerns += more.concerns
            status.next = more.next
        return status

    def run(
        self, job: str, *, destination: str | None = None, extra: bool = False, dry_run: bool = False
    ) -> PeriodChanges:
        """A manual run, which settles no period. To run a period that is owed, use `recover`."""
        command = build(RunNow, job=job, destination=destination, extra=extra, dry_run=dry_run)
        return self._command(command, PeriodChanges)

    def pause(
        self,
        job: str,
        *,
        until: When | None = None,
        hold: bool = False,
        reason: str | None = None,
        dry_run: bool = False,
    ) -> JobChanges:
        """With `hold`, the paused periods stay owed."""
        command = build(PauseJobs, job=job, until=until, hold=hold, reason=reason, dry_run=dry_run)
        return self._command(command, JobChanges)

    def resume(self, job: str, *, dry_run: bool = False) -> JobChanges:
        return self._command(build(ResumeJobs, job=job, dry_run=dry_run), JobChanges)

    def remove(self, job: str, *, missing_ok: bool = False, dry_run: bool = False) -> JobChanges:
        """A removed job keeps its history and its debts."""
        return self._command(build(RemoveJobs, job=job, missing_ok=missing_ok, dry_run=dry_run), JobChanges)
