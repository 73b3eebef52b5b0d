"""`owed audit|replay|restored|set-aside`"""

from typing import Annotated

import typer

from owed.client import Client
from owed.views import SetAside
from owed_cli.options import Installation
from owed_cli.output import Cell, choice, complain, emit, listing, say
from owed_cli.progress import progress_bar
from owed_cli.wording import counted, when


def audit(installation: Installation = False) -> None:
    """Check the calendar against the ledger. Exits 1 on a period with no answer, or with two.

    \b
    Example:
      owed audit --installation
    """
    with Client() as client, progress_bar("Auditing") as advance:
        report = client.audit(installation=installation, progress=advance)
    if choice.json:
        emit([report])
    for example in report.examples:
        say(example)
    if report.faults:
        complain(f"{counted(report.faults, 'fault')} in {counted(report.periods, 'period')}.")
        raise typer.Exit(1)
    say(f"Checked {counted(report.periods, 'period')}: each has exactly one answer.")


def replay(
    verify: Annotated[
        bool, typer.Option("--verify", help="Only compare, and exit 1 on a difference.")
    ] = False,
) -> None:
    """Rebuild the projections from the events, while jobs keep running. Interrupting it does no harm.

    \b
    Examples:
      owed replay --verify
      owed replay
    """
    with Client() as client, progress_bar("Verifying" if verify else "Replaying") as advance:
        report = client.replay(verify=verify, progress=advance)
    if choice.json:
        emit([report])
    for example in report.examples:
        say(example)
    replayed = f"Replayed {counted(report.events, 'event')} in {report.seconds:.1f}s"
    if verify and report.differences:
        complain(f"{replayed}: {counted(report.differences, 'difference')}. `owed replay` mends them.")
        raise typer.Exit(1)
    say(f"{replayed}: the projections {'match' if verify else 'are rebuilt'}.")


def restored(
    backup_at: Annotated[
        str, typer.Option(metavar="TIME", help="When the backup was taken; UTC if it has no offset.")
    ],
) -> None:
    """Declare that the database came from a backup, and so may have forgotten effects.

    This concerns every workspace. What was open, or fell due since the backup, becomes `unknown`, and nothing
    is offered until its workspace is resumed.

    \b
    Example:
      owed restored --backup-at 2027-03-01T02:00:00Z
    """
    with Client() as client:
        done = client.restore(backup_at)
    if choice.json:
        emit([done])
    say("The restore is on record, and every workspace is suspended.")
    say("See what is in doubt with `owed status`, then go on with `owed workspace resume NAME`.")


def set_aside(installation: Installation = False) -> None:
    """List the latest messages that the ledger could not use. They block nothing.

    \b
    Example:
      owed set-aside --installation
    """
    with Client() as client:
        messages = client.set_aside(installation=installation)
    listing(
        messages, ("at", "source", "bytes", "cause", "excerpt"), _cells, empty="No message was set aside."
    )


def _cells(message: SetAside) -> list[Cell]:
    return [when(message.at), message.source, f"{message.size:,}", message.cause, message.excerpt]
