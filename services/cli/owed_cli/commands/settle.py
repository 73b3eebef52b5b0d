"""`owed run|kill|reconcile`"""

import time
from typing import Annotated, Literal

import typer

from owed.client import Client
from owed.results import PeriodChanges
from owed.states import Stage
from owed_cli.changes import report_periods
from owed_cli.options import (
    AnyPeriod,
    AnyReason,
    Destination,
    DryRun,
    End,
    Jobs,
    Start,
    States,
    chosen_periods,
)
from owed_cli.output import say

_ANSWERS = {
    "found": "The agent found it",
    "not_found": "The agent found nothing",
    "cannot_tell": "The agent cannot tell",
}
_ANSWER_SECONDS = 5
_LOOK_SECONDS = 0.1


def run(
    job: Jobs,
    period: AnyPeriod = None,
    destination: Destination = None,
    start: Start = None,
    end: End = None,
    states: States = None,
    extra: Annotated[
        bool, typer.Option("--extra", help="Start a manual run although a failed or held period is owed.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Recover periods that are owed. With no period, range or state: a manual run, which settles nothing.

    \b
    Examples:
      owed run daily-update 2025-09-02 -d site
      owed run 'export-*' --state failed_before_effect --dry-run
      owed run health
    """
    manual = period is None and start is None and end is None and not states
    if extra and not manual:
        raise typer.BadParameter("it goes only with a manual run, which has no period", param_hint="--extra")
    with Client() as client:
        if manual:
            changes = client.run(job, destination=destination, extra=extra, dry_run=dry_run)
            say(
                "A manual run settles nothing that is owed. To recover a period, name it: owed run JOB PERIOD"
            )
        else:
            where = chosen_periods(period, destination, start, end, states)
            changes = client.recover(job, period, dry_run=dry_run, **where)
        report_periods(changes, "queued to run")


def kill(
    job: Jobs,
    period: AnyPeriod = None,
    destination: Destination = None,
    start: Start = None,
    end: End = None,
    states: States = None,
    dry_run: DryRun = False,
) -> None:
    """Stop an attempt, whose effect is then uncertain, or withdraw a run that has not been claimed.

    \b
    Examples:
      owed kill nightly-backup 2025-09-02
      owed kill 'export-*' --state claimed
    """
    where = chosen_periods(period, destination, start, end, states)
    with Client() as client:
        report_periods(client.kill(job, period, dry_run=dry_run, **where), "told to stop")


def reconcile(
    job: Jobs,
    period: AnyPeriod = None,
    destination: Destination = None,
    found: Annotated[
        str | None, typer.Option(metavar="REF", help="You found the effect, under this reference.")
    ] = None,
    stage: Annotated[Stage | None, typer.Option(help="With --found: the stage that it reached.")] = None,
    not_found: Annotated[bool, typer.Option("--not-found", help="You looked, and nothing is there.")] = False,
    looked_at: Annotated[
        str | None, typer.Option(metavar="T", help="Refuse --not-found if an attempt began after this time.")
    ] = None,
    reason: AnyReason = None,
    start: Start = None,
    end: End = None,
    states: States = None,
    dry_run: DryRun = False,
) -> None:
    """State whether an uncertain effect happened. With neither finding, ask the destination's `reconcile`.

    \b
    Examples:
      owed reconcile daily-update 2025-09-02 -d newsletter
      owed reconcile daily-update 2025-09-02 -d newsletter --found msg-4711 --stage accepted
      owed reconcile 'export-*' --state unknown --not-found --reason 'the bucket is empty'
    """
    if found is not None and not_found:
        raise typer.BadParameter("it contradicts --found", param_hint="--not-found")
    if stage and found is None:
        raise typer.BadParameter("it goes only with --found", param_hint="--stage")
    where = chosen_periods(period, destination, start, end, states)
    finding: Literal["found", "not_found"] | None = None
    if found is not None or not_found:
        finding = "not_found" if not_found else "found"
    with Client() as client:
        changes = client.reconcile(
            job,
            period,
            finding=finding,
            reference=found,
            stage=stage,
            looked_at=looked_at,
            reason=reason,
            dry_run=dry_run,
            **where,
        )
        answer = None if finding or dry_run or changes.changed != 1 else _await_answer(client, changes)
        report_periods(changes, "reconciled" if finding else "handed to an agent to look for")
        if answer:
            say(answer)


def _await_answer(client: Client, changes: PeriodChanges) -> str:
    """Give the agent a moment to look for the one period, whose row then gets the state that follows."""
    row = next((row for row in changes.periods if not row.refusal), None)
    give_up_at = time.monotonic() + _ANSWER_SECONDS
    while row and time.monotonic() < give_up_at:
        [period] = client.show(row.job, row.period, destination=row.destination)
        findings = [each for each in period.decisions if each.what in _ANSWERS]
        if findings and not period.reconciling:
            row.state = period.state
            return ": ".join(filter(None, [_ANSWERS[findings[-1].what], findings[-1].reason]))
        time.sleep(_LOOK_SECONDS)
    return "No answer yet: `owed show` will have it."
