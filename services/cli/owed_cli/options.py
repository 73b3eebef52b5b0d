"""The arguments and options that several commands share."""

from typing import Annotated

import typer

from owed.client.arguments import Where
from owed.states import State

_JOBS_HELP = "A job, or a quoted pattern such as 'export-*'."
_PERIOD_HELP = "An ISO instant, or a date on which the job has one period."
_REASON = typer.Option("--reason", metavar="TEXT", help="Why. This goes on record with your token's name.")

Job = Annotated[str, typer.Argument(metavar="JOB")]
Jobs = Annotated[str, typer.Argument(metavar="JOB", help=_JOBS_HELP)]
AnyJobs = Annotated[str, typer.Argument(metavar="JOB", help=_JOBS_HELP)]
Period = Annotated[str, typer.Argument(metavar="PERIOD", help=_PERIOD_HELP)]
AnyPeriod = Annotated[str | None, typer.Argument(metavar="PERIOD", help=_PERIOD_HELP)]
Destination = Annotated[
    str | None, typer.Option("--destination", "-d", metavar="NAME", help="One of the job's destinations.")
]
Start = Annotated[str | None, typer.Option("--from", metavar="TIME", help="Periods from this time on.")]
End = Annotated[str | None, typer.Option("--to", metavar="TIME", help="Periods before this time.")]
States = Annotated[
    list[State] | None, typer.Option("--state", metavar="STATE", help="Periods in this state. Repeatable.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would happen, and change nothing.")]
Reason = Annotated[str, _REASON]
AnyReason = Annotated[str | None, _REASON]
Limit = Annotated[int | None, typer.Option("--limit", "-n", metavar="N", min=1, help="At most this many.")]
Installation = Annotated[
    bool, typer.Option("--installation", help="The whole installation, in place of one workspace.")
]


def chosen_periods(
    period: str | None,
    destination: str | None,
    start: str | None,
    end: str | None,
    states: list[State] | None,
) -> Where:
    """For a command that changes periods. A forgotten PERIOD must not mean all of them."""
    if period is None and start is None and end is None and not states:
        raise typer.BadParameter(
            "name a period, or select some with --from, --to or --state", param_hint="PERIOD"
        )
    return Where(destination=destination, start=start, end=end, states=states)
