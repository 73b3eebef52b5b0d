"""`owed dispose|reopen|content`"""

from typing import Annotated

import typer

from owed.client import Client
from owed.states import Disposition
from owed_cli.changes import report_periods
from owed_cli.options import (
    AnyPeriod,
    Destination,
    DryRun,
    End,
    Jobs,
    Period,
    Reason,
    Start,
    States,
    chosen_periods,
)


def dispose(
    job: Jobs,
    period: AnyPeriod = None,
    *,
    disposition: Annotated[Disposition, typer.Option("--as", help="The state that the periods end in.")],
    reason: Reason,
    superseded_by: Annotated[
        str | None,
        typer.Option(metavar="PERIOD", help="With --as superseded. Default: the latest completed."),
    ] = None,
    destination: Destination = None,
    start: Start = None,
    end: End = None,
    states: States = None,
    dry_run: DryRun = False,
) -> None:
    """Record a decision not to perform periods. They are then no longer owed.

    \b
    Examples:
      owed dispose daily-update 2025-09-02 --as cancelled --reason 'no news that day'
      owed dispose 'export-*' --to 2025-09-01 --as expired --reason 'last quarter' --dry-run
    """
    where = chosen_periods(period, destination, start, end, states)
    with Client() as client:
        changes = client.dispose(
            job,
            period,
            disposition=disposition,
            reason=reason,
            superseded_by=superseded_by,
            dry_run=dry_run,
            **where,
        )
        report_periods(changes, disposition)


def reopen(
    job: Jobs,
    period: AnyPeriod = None,
    *,
    reason: Reason,
    destination: Destination = None,
    start: Start = None,
    end: End = None,
    states: States = None,
    dry_run: DryRun = False,
) -> None:
    """Take back a disposition, so that the periods are owed again. This runs nothing.

    \b
    Examples:
      owed reopen daily-update 2025-09-02 --reason 'cancelled by mistake'
      owed reopen export --from 2025-09-01 --to 2025-09-03 --state skipped --reason 'finance needs them'
    """
    where = chosen_periods(period, destination, start, end, states)
    with Client() as client:
        changes = client.reopen(job, period, reason=reason, dry_run=dry_run, **where)
        report_periods(changes, "reopened")


def content(
    job: Jobs,
    period: Period,
    version: Annotated[str, typer.Argument(metavar="VERSION", help="The content version to deliver.")],
    reason: Reason,
    destination: Destination = None,
    dry_run: DryRun = False,
) -> None:
    """Pin the content of a period that is still to come, or replace that of one that is owed.

    \b
    Example:
      owed content daily-update 2025-09-02 t2 --reason 'fixed a typo'
    """
    with Client() as client:
        changes = client.content(
            job, period, version, reason=reason, destination=destination, dry_run=dry_run
        )
        report_periods(changes, f"given content {version}")
