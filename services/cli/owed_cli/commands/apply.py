"""`owed apply`"""

import gc
from pathlib import Path
from typing import Annotated

import typer

from owed.client import Client
from owed.jobfile import read_job_file
from owed_cli.changes import report_jobs
from owed_cli.options import DryRun


def apply(
    file: Annotated[Path, typer.Argument(metavar="FILE", readable=False, help="A job file.")],
    dry_run: DryRun = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Remove the jobs of this file's owner that it no longer lists.")
    ] = False,
    take_over: Annotated[bool, typer.Option("--take-over", help="Take jobs from another owner.")] = False,
    effective: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="When the change takes effect: now, tomorrow or an ISO instant."),
    ] = None,
) -> None:
    """Create and update the jobs of a job file, all or none. Applying a file again changes nothing.

    \b
    Examples:
      owed apply jobs.yaml --dry-run
      owed apply jobs.yaml --prune
      owed apply from-cron.yaml --effective 2027-03-01T00:00:00Z
    """
    gc.disable()  # A large file is a million objects, all in use until this process ends.
    jobs = read_job_file(file)  # First, so that a file's errors show without a server.
    with Client() as client:
        report_jobs(
            client, client.apply(jobs, prune=prune, take_over=take_over, effective=effective, dry_run=dry_run)
        )
