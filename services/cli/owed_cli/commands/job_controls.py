"""`owed pause|resume|remove`"""

from typing import Annotated

import typer

from owed.client import Client
from owed_cli.changes import report_jobs
from owed_cli.options import AnyReason, DryRun, Jobs


def pause(
    job: Jobs,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Resume by itself at this time.")] = None,
    hold: Annotated[bool, typer.Option("--hold", help="Keep the paused periods owed.")] = False,
    reason: AnyReason = None,
    dry_run: DryRun = False,
) -> None:
    """Pause jobs. Their periods are skipped, and do not run afterwards. Attempts in progress finish.

    \b
    Examples:
      owed pause daily-update --until 2027-01-04
      owed pause 'export-*' --hold --reason 'warehouse migration'
    """
    with Client() as client:
        report_jobs(client, client.pause(job, until=until, hold=hold, reason=reason, dry_run=dry_run))


def resume(job: Jobs, dry_run: DryRun = False) -> None:
    """Resume paused jobs, from their next period on.

    \b
    Example:
      owed resume 'export-*'
    """
    with Client() as client:
        report_jobs(client, client.resume(job, dry_run=dry_run))


def remove(
    job: Jobs,
    missing_ok: Annotated[bool, typer.Option("--missing-ok", help="Succeed if no job matches.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Remove jobs. Their history stays, and what they owe can still be recovered.

    \b
    Example:
      owed remove 'trial-*' --dry-run
    """
    with Client() as client:
        report_jobs(client, client.remove(job, missing_ok=missing_ok, dry_run=dry_run))
