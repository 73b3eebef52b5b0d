"""What a command did to jobs or to periods."""

from collections import Counter, defaultdict
from datetime import datetime

import typer

from owed.client import Client
from owed.results import JobChange, JobChanges, PeriodChanges
from owed_cli.output import Cell, Tinted, choice, complain, emit, say, table
from owed_cli.wording import counted, relative, span, state_of, when

_MOST_JOBS_LISTED = 50
_MOST_JOBS_NAMED = 10
_MOST_WARNINGS = 20
_DRY_RUN = "This was a dry run: nothing was changed."
_TINTS = {
    "removed": "red",
    "updated": "yellow",
    "paused": "yellow",
    "created": "green",
    "resumed": "green",
    "unchanged": "dim",
}
"""In the order of what a reader must not miss."""


def report_jobs(client: Client, changes: JobChanges) -> None:
    if choice.json:
        emit(changes.jobs)
        return
    listed = changes.jobs
    if len(listed) > _MOST_JOBS_LISTED:
        changed = (job for job in listed if job.change != "unchanged")
        listed = sorted(changed, key=lambda job: list(_TINTS).index(job.change))[:_MOST_JOBS_LISTED]
    table(
        ("job", "change", "version", "next period", "", ""), (_job_cells(job, client.now()) for job in listed)
    )
    if unlisted := len(changes.jobs) - len(listed):
        say(Tinted(f"{counted(unlisted, 'job')} not listed; --json lists all.", "dim"))
    _warn(changes.jobs)
    totals = Counter(job.change for job in changes.jobs)
    summary = ", ".join(f"{count:,} {change}" for change, count in totals.items()) or "No jobs"
    say(f"{summary}.", _DRY_RUN if changes.dry_run else "")


def _job_cells(job: JobChange, now: datetime) -> list[Cell]:
    notes = []
    if job.changed_keys:
        notes.append(f"changed: {', '.join(job.changed_keys)}")
    if job.effective and job.effective > now:
        notes.append(f"in force from {when(job.effective, job.timezone)}")
    return [
        job.job,
        Tinted(job.change, _TINTS[job.change]),
        str(job.version),
        when(job.next_period, job.timezone),
        relative(job.next_period, now) if job.next_period else "",
        "; ".join(notes),
    ]


def _warn(jobs: list[JobChange]) -> None:
    """Each warning once, with the jobs that it concerns."""
    concerned = defaultdict(list)
    for job in jobs:
        for warning in job.warnings:
            concerned[warning].append(job.job)
    for warning, names in list(concerned.items())[:_MOST_WARNINGS]:
        more = f" and {len(names) - _MOST_JOBS_NAMED:,} more" if len(names) > _MOST_JOBS_NAMED else ""
        say(Tinted("warning:", "yellow"), f"{', '.join(names[:_MOST_JOBS_NAMED])}{more}: {warning}")
    if len(concerned) > _MOST_WARNINGS:
        say(f"{counted(len(concerned) - _MOST_WARNINGS, 'more warning')}; --json lists all.")


def report_periods(changes: PeriodChanges, done: str) -> None:
    """`done` says what became of them, as in "3 periods reopened". Exits 1 if any was refused."""
    if choice.json:
        emit(changes.periods)
    elif changes.periods:
        rows = (
            (
                row.job,
                row.destination,
                span(row.period, row.last, row.count, row.timezone),
                state_of(row.state) if row.state else "still to come",
                Tinted(f"refused: {row.refusal}" if row.refusal else "", "red"),
            )
            for row in changes.periods
        )
        table(("job", "destination", "period", "state", ""), rows)
    unlisted = changes.changed + changes.refused - sum(row.count for row in changes.periods)
    if unlisted > 0:
        complain(f"{counted(unlisted, 'more period')} not listed.")
    if not (changes.changed or changes.refused):
        say("No period matches, so nothing was changed.")
    elif changes.dry_run:
        say(f"{counted(changes.changed, 'period')} would be {done}. {_DRY_RUN}")
    else:
        say(f"{counted(changes.changed, 'period')} {done}.")
    if changes.refused:
        complain(f"{counted(changes.refused, 'period')} refused and left alone.")
        raise typer.Exit(1)
