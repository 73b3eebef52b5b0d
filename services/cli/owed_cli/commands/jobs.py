"""`owed jobs`"""

from datetime import datetime
from typing import Annotated

import typer

from owed.client import Client
from owed.fields import is_pattern
from owed.views import JobDetail, JobView
from owed_cli.options import AnyJobs, Limit
from owed_cli.output import Cell, Tinted, choice, emit, facts, listing, say, table
from owed_cli.wording import relative, when

_HEADINGS = ("job", "state", "schedule", "catch-up", "next period", "", "destinations")
_TINTS = {"active": "green", "paused": "yellow", "suspended": "yellow", "removed": "dim"}


def jobs(
    job: AnyJobs = "*",
    removed: Annotated[bool, typer.Option("--removed", help="Include removed jobs.")] = False,
    limit: Limit = None,
) -> None:
    """List the jobs. With one job's name, show its definition, its next periods and its versions.

    \b
    Examples:
      owed jobs
      owed jobs 'export-*' --removed
      owed jobs daily-update
    """
    with Client() as client:
        if is_pattern(job):
            empty = "No jobs yet: create some with `owed apply FILE`." if job == "*" else "No job matches."
            found = client.jobs(job, removed=removed, limit=limit)
            listing(found, _HEADINGS, lambda each: _cells(each, client.now()), empty=empty)
        elif choice.json:
            emit([client.job(job)])
        else:
            _describe(client.job(job), client.now())


def _cells(job: JobView, now: datetime) -> list[Cell]:
    return [
        job.job,
        Tinted(job.state, _TINTS[job.state]),
        job.schedule,
        job.catch_up,
        when(job.next_period, job.timezone),
        relative(job.next_period, now) if job.next_period else "",
        ", ".join(job.destinations),
    ]


def _describe(job: JobDetail, now: datetime) -> None:
    say(Tinted(job.job, "bold"), Tinted(job.state, _TINTS[job.state]))
    facts(
        {
            "description": job.definition.description,
            "schedule": job.schedule,
            "in words": job.in_words,
            "time zone": job.timezone,
            "catch-up": job.catch_up,
            "content": job.definition.content_version,
            "owner": job.owner,
            "paused": _pause(job),
        }
    )
    say("")
    destinations = (
        (name, each.agent, each.complete_at, (each.command or f"handler {each.handler}").strip())
        for name, each in job.definition.destinations.items()
    )
    table(("destination", "agent", "complete at", "runs"), destinations, indent="  ")
    if job.next_periods:
        say("")
        periods = ((when(period, job.timezone), relative(period, now)) for period in job.next_periods)
        table(("next periods", ""), periods, indent="  ")
    if job.pins:
        say("")
        pins = (
            (when(pin.period, job.timezone), pin.destination, pin.content_version, pin.by, pin.reason)
            for pin in job.pins
        )
        table(("pinned ahead", "destination", "content", "by", "reason"), pins, indent="  ")
    say("")
    versions = (
        (
            str(each.version),
            when(each.effective, job.timezone),
            each.by,
            each.definition.schedule if each.definition else "removed",
            (each.definition.content_version or "") if each.definition else "",
        )
        for each in job.versions
    )
    table(("version", "in force from", "by", "schedule", "content"), versions, indent="  ")


def _pause(job: JobView) -> str | None:
    if not (pause := job.pause):
        return None
    parts = [
        f"since {when(pause.since, job.timezone)} by {pause.by}",
        f"until {when(pause.until, job.timezone)}" if pause.until else None,
        "periods stay owed" if pause.hold else None,
        pause.reason,
    ]
    return "; ".join(filter(None, parts))
