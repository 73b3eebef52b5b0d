"""`owed workspace list|create|set|suspend|resume`"""

from typing import Annotated

import typer

from owed.client import Client
from owed.instants import format_duration
from owed.results import Done
from owed.views import WorkspaceView
from owed_cli.options import AnyReason
from owed_cli.output import Cell, Tinted, choice, emit, listing, say
from owed_cli.wording import when

_Name = Annotated[str, typer.Argument(metavar="NAME")]
_LIMIT = typer.Option(metavar="DURATION", help="How long a run may wait, and an attempt may take; or `none`.")


def workspaces() -> None:
    """List the workspaces that your token may see.

    \b
    Example:
      owed workspace list
    """
    with Client() as client:
        headings = ("workspace", "jobs", "run time limit", "state", "")
        listing(client.workspaces(), headings, _cells, empty="No workspaces.")


def create(name: _Name, run_time_limit: Annotated[str, _LIMIT] = "none") -> None:
    """Create a workspace: a tenant with its own jobs, agents and tokens.

    \b
    Example:
      owed workspace create acme --run-time-limit 6h
    """
    with Client() as client:
        _report(client.create_workspace(name, run_time_limit=_limit(run_time_limit)), "created")


def set_limit(name: _Name, run_time_limit: Annotated[str, _LIMIT]) -> None:
    """Change a workspace's run time limit.

    \b
    Examples:
      owed workspace set acme --run-time-limit 6h
      owed workspace set acme --run-time-limit none
    """
    with Client() as client:
        done = client.set_workspace(name, run_time_limit=_limit(run_time_limit))
    _report(done, f"has the run time limit: {run_time_limit}")


def suspend(name: _Name, reason: AnyReason = None) -> None:
    """Stop all of a workspace's jobs. Periods of the suspension are skipped, and never caught up.

    \b
    Example:
      owed workspace suspend acme --reason 'unpaid invoice'
    """
    with Client() as client:
        _report(client.suspend_workspace(name, reason=reason), "suspended")


def resume(name: _Name) -> None:
    """End a suspension. Each job goes on from its next period.

    \b
    Example:
      owed workspace resume acme
    """
    with Client() as client:
        _report(client.resume_workspace(name), "resumed")


def _limit(text: str) -> str | None:
    return None if text.lower() == "none" else text


def _report(done: Done, what: str) -> None:
    if choice.json:
        emit([done])
    say(f"Workspace {done.id} {what}.")


def _cells(workspace: WorkspaceView) -> list[Cell]:
    since = workspace.suspended_since
    because = f": {workspace.reason}" if workspace.reason else ""
    return [
        workspace.name,
        f"{workspace.jobs:,}",
        format_duration(workspace.run_time_limit) if workspace.run_time_limit else "none",
        Tinted("suspended", "yellow") if since else Tinted("active", "green"),
        f"since {when(since)} by {workspace.suspended_by}{because}" if since else "",
    ]
