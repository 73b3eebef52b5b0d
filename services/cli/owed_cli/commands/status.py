"""`owed status`"""

import shlex
from datetime import timedelta
from itertools import groupby
from typing import Annotated

import typer

from owed.client import Client
from owed.states import NextAction
from owed.views import Concern, Status
from owed_cli.options import AnyJobs, Limit
from owed_cli.output import Tinted, choice, emit, say
from owed_cli.wording import age, counted, span, state_of

_JOBS_IN_FULL = 25
_FOR_MANY: dict[NextAction | None, list[str]] = {
    "run": ["plan", "create"],
    "decide": ["plan", "create"],
    "reconcile": ["reconcile"],
}
_KINDS = {"slow": "taking too long", "skipped": "the latest period was skipped"}


def status(
    job: AnyJobs = "*",
    check: Annotated[bool, typer.Option("--check", help="Exit 1 if anything needs a person.")] = False,
    limit: Limit = None,
) -> None:
    """Show what is owed, by job and oldest first, with its age and the next action as a command to paste.

    \b
    Examples:
      owed status
      owed status 'export-*' --check
      owed status --json | jq -r .command
    """
    with Client() as client:
        found = client.status(job, limit=limit)
    if choice.json:
        emit(found.concerns)
    else:
        _describe(found, job, limit or _JOBS_IN_FULL)
    if check and found.needs_person:
        raise typer.Exit(1)


def _describe(found: Status, pattern: str, jobs_in_full: int) -> None:
    by_job = [(job, list(concerns)) for job, concerns in groupby(found.concerns, lambda concern: concern.job)]
    for job, concerns in by_job[:jobs_in_full]:
        say(Tinted(job, "bold"))
        for concern in concerns:
            _describe_concern(concern)
        say("")
    if len(by_job) > jobs_in_full:
        rest = counted(len(by_job) - jobs_in_full, "more job")
        say(f"And {rest}, which --limit {len(by_job)} lists. In all:")
        _sum_up(found, pattern)
    if found.next:
        say("More jobs have concerns than --limit lets through.")
    if found.suspended:
        say(
            Tinted(f"The workspace is suspended. To go on: owed workspace resume {found.workspace}", "yellow")
        )
    owed = f"{counted(found.owed, 'period')} owed" if found.owed else "Nothing is owed"
    uncertain = f", {found.uncertain:,} with an uncertain effect" if found.uncertain else ""
    verdict = (
        Tinted("Something needs you.", "yellow")
        if found.needs_person
        else Tinted("Nothing needs you.", "green")
    )
    say(f"{owed}{uncertain} ({counted(found.jobs, 'job')} in workspace {found.workspace}).", verdict)


def _sum_up(found: Status, pattern: str) -> None:
    """One line for each state, with a command for all of its jobs, so that a bad weekend fits a screen."""
    elsewhere = [] if found.workspace == "default" else ["--workspace", found.workspace]
    for state, group in groupby(sorted(found.concerns, key=lambda each: each.state), lambda each: each.state):
        concerns = list(group)
        periods, jobs = sum(each.count for each in concerns), len({each.job for each in concerns})
        say("  ", state_of(state), f" {counted(periods, 'period')} of {counted(jobs, 'job')}")
        if verb := _FOR_MANY.get(concerns[0].next_action):
            say("     ", Tinted(shlex.join(["owed", *verb, pattern, "--state", state, *elsewhere]), "cyan"))
    say("")


def _describe_concern(concern: Concern) -> None:
    notes = [
        f"{age(timedelta(seconds=concern.age_seconds))} old",
        _KINDS.get(concern.kind),
        concern.reason,
        f"{concern.uncertain:,} uncertain" if concern.uncertain else None,
    ]
    periods = span(concern.period, concern.last, concern.count, concern.timezone)
    say(f"  {concern.destination} ", state_of(concern.state), f" {periods} ", ", ".join(filter(None, notes)))
    if concern.command:
        say("     ", Tinted(concern.command, "cyan"))
