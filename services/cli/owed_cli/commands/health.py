"""`owed health`"""

from typing import Annotated, Literal

import typer

from owed.errors import Unavailable
from owed.settings import Settings
from owed_cli.output import choice, emit, say
from owed_ledger.reading.access import connect
from owed_ledger.reading.services import at_work


def health(
    service: Annotated[Literal["scheduler", "ledger", "dispatcher"], typer.Argument(metavar="SERVICE")],
) -> None:
    """Exit 0 if a scheduler, ledger or dispatcher is at work, as PostgreSQL sees it, and 1 if none is.

    It needs only OWED_DATABASE_URL. A standby passes while its leader works. For a console, GET /readyz.

    \b
    Example:
      owed health ledger
    """
    with connect(Settings.load().database(), "health") as connection:
        if not at_work(connection)[service]:
            raise Unavailable(f"no {service} is at work: see its log, or run `owed doctor`")
    if choice.json:
        emit([{"service": service, "at_work": True}])
    say(f"A {service} is at work.")
