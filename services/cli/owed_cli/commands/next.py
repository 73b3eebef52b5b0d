"""`owed next`"""

from itertools import islice
from typing import Annotated

import typer

from owed.calendar import timetable
from owed.clock import Clock
from owed.instants import LATEST, TICK, format_instant, parse_instant
from owed_cli.output import Tinted, choice, emit, say, table
from owed_cli.wording import relative, when

_MOST_PERIODS = 100_000


def preview(
    expression: Annotated[str, typer.Argument(metavar="EXPR", help="A cron expression, in quotes.")],
    timezone: Annotated[
        str, typer.Option("--tz", "--timezone", metavar="ZONE", help="An IANA zone.")
    ] = "UTC",
    after: Annotated[str | None, typer.Option(metavar="TIME", help="Default: now.")] = None,
    count: Annotated[
        int, typer.Option("-n", "--count", metavar="N", min=1, max=_MOST_PERIODS, help="How many periods.")
    ] = 5,
) -> None:
    """Say a schedule in words, and list its next periods. This needs no server.

    \b
    Examples:
      owed next '0 6 * * mon-fri' --tz Europe/Prague
      owed next '30 2 * * *' --tz America/New_York --after 2027-03-13 -n 3
    """
    schedule, now = timetable(expression, timezone), Clock().now()
    start = now if after is None else parse_instant(after, schedule.zone)
    periods = islice(schedule.between(start + TICK, LATEST), count)
    if choice.json:
        emit(
            {"period": format_instant(period), "local": period.astimezone(schedule.zone).isoformat()}
            for period in periods
        )
        return
    say(Tinted(f"{schedule.describe()} ({schedule.zone.key})", "bold"))
    rows = ((when(period, timezone), format_instant(period), relative(period, now)) for period in periods)
    if not table((), rows, indent="  "):
        say("It has no period after that time.")
