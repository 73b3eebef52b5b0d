"""`owed import crontab` and `owed schema`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from owed.crontab import import_crontab
from owed.jobfile import job_file_schema
from owed_cli.output import choice, complain, emit, write


def crontab(
    file: Annotated[Path, typer.Argument(metavar="FILE", readable=False)],
    agent: Annotated[str, typer.Option(metavar="NAME", help="The agent that will run the commands.")],
    timezone: Annotated[
        str | None, typer.Option("--timezone", "--tz", metavar="ZONE", help="Default: this host's.")
    ] = None,
    system: Annotated[
        bool | None, typer.Option("--system/--user", help="Whether the file has a user column.")
    ] = None,
) -> None:
    """Print a job file made from a crontab. What cannot carry over is reported by line. Nothing is changed.

    \b
    Examples:
      crontab -l | owed import crontab /dev/stdin --agent web-1 --user > jobs.yaml
      owed import crontab /etc/cron.d/backups --agent db-1 > backups.yaml
    """
    imported = import_crontab(file, agent=agent, timezone=timezone, system=system)
    if choice.json:
        emit([{"job_file": imported.job_file, "notes": imported.notes}])
        return
    write(imported.job_file)
    for note in imported.notes:
        complain(note)


def schema() -> None:
    """Print the job file's JSON Schema, with which an editor completes and checks job files.

    \b
    Example:
      owed schema > job-file.schema.json
    """
    write(json.dumps(job_file_schema(), indent=None if choice.json else 2) + "\n")
