"""`owed periods`"""

from typing import Annotated

import typer

from owed.client import Client
from owed.views import PeriodRow
from owed_cli.options import Destination, End, Jobs, Limit, Start, States
from owed_cli.output import Cell, choice, listing
from owed_cli.wording import counted, state_of, trigger_of, when

_HEADINGS = ("job", "period", "destination", "state", "trigger", "attempts", "content", "stage", "notes")


def periods(
    job: Jobs,
    destination: Destination = None,
    start: Start = None,
    end: End = None,
    states: States = None,
    owed: Annotated[bool, typer.Option("--owed", help="Only what is still owed.")] = False,
    expand: Annotated[
        bool, typer.Option("--expand", help="List each period of a gap, as --json does.")
    ] = False,
    newest_first: Annotated[bool, typer.Option("--newest-first", help="Reverse the order.")] = False,
    limit: Limit = None,
) -> None:
    """List the ledger, oldest first: the answer for each period at each destination. ↺ marks a catch-up.

    \b
    Examples:
      owed periods daily-update --from 2025-09-01 --to 2025-09-08
      owed periods '*' --owed
      owed periods health --newest-first -n 20
    """
    with Client() as client:
        rows = client.periods(
            job,
            destination=destination,
            start=start,
            end=end,
            states=states,
            owed=owed,
            expand=expand or choice.json,
            newest_first=newest_first,
            limit=limit,
        )
        listing(rows, _HEADINGS, _cells, empty="Nothing is owed here." if owed else "No period matches.")


def _cells(row: PeriodRow) -> list[Cell]:
    notes = [
        f"{counted(row.count, 'period')} to {when(row.last, row.timezone)}" if row.count > 1 else None,
        row.reason,
        f"by {row.decided_by}" if row.decided_by else None,
        "uncertain" if row.uncertain else None,
        "delayed" if row.delayed else None,
        f"reference {row.reference}" if row.reference else None,
        f"next: {row.next_action}" if row.next_action else None,
    ]
    return [
        row.job,
        when(row.period, row.timezone),
        row.destination,
        state_of(row.state),
        trigger_of(row.trigger),
        str(row.attempts or ""),
        row.content_version or "",
        row.stage or "",
        ", ".join(filter(None, notes)),
    ]
