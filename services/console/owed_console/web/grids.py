"""The geometry of a calendar: which stretch of time each cell stands for, at each scale."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import accumulate
from typing import Literal

from owed.errors import Invalid

Scale = Literal["years", "months", "days", "hours"]
"""What a row is. Its cells are the next smaller unit: months, days, hours and minutes."""

ROWS: dict[Scale, int] = {"years": 4, "months": 3, "days": 14, "hours": 6}
"""The coarsest first."""

_YEARS = range(1971, 8990)
_CELLS = {"years": 12, "days": 24, "hours": 60}


@dataclass(frozen=True, slots=True)
class Grid:
    """Times are local. A row lists where each of its cells starts."""

    scale: Scale
    rows: list[list[datetime]]
    edges: list[datetime]
    """In UTC and in order: the start of every cell, then the end of the last."""

    @property
    def start(self) -> datetime:
        return self.rows[0][0]

    def until(self, now: datetime) -> "Grid":
        """With no more than one row after the present one. A grid that lies wholly ahead stays whole."""
        begun = sum(row[0] <= now for row in self.rows)
        rows = self.rows[: begun + 1] if begun else self.rows
        return Grid(self.scale, rows, self.edges[: sum(map(len, rows)) + 1])


def grid(scale: Scale, instant: datetime, zone: tzinfo) -> Grid:
    """The grid whose first row holds the instant."""
    if instant.year not in _YEARS:
        raise Invalid(f"a calendar shows the years {_YEARS[0]} to {_YEARS[-1]}")
    first = row_start(scale, instant, zone)
    rows = [_cells(scale, rows_on(scale, first, count)) for count in range(ROWS[scale])]
    starts = [*(cell for row in rows for cell in row), rows_on(scale, first, ROWS[scale])]
    # A time that the clock jumped over converts to one after the jump. Its cell is left with no length.
    edges = list(accumulate((each.astimezone(UTC) for each in reversed(starts)), min))[::-1]
    return Grid(scale, rows, edges)


def row_start(scale: Scale, instant: datetime, zone: tzinfo) -> datetime:
    hour = instant.astimezone(zone).replace(minute=0, second=0, microsecond=0)
    day = hour.replace(hour=0, fold=0)
    return {"hours": hour, "days": day, "months": day.replace(day=1), "years": day.replace(month=1, day=1)}[
        scale
    ]


def rows_on(scale: Scale, start: datetime, count: int) -> datetime:
    """The start of the row that is `count` rows later. An hour that happens twice has two rows."""
    match scale:
        case "hours":
            return _elapsed(start, timedelta(hours=count))
        case "days":
            return start + timedelta(days=count)
        case "months":
            year, month = divmod(start.year * 12 + start.month - 1 + count, 12)
            return start.replace(year=year, month=month + 1)
    return start.replace(year=start.year + count)


def _cells(scale: Scale, start: datetime) -> list[datetime]:
    match scale:
        case "hours":
            return [_elapsed(start, timedelta(minutes=count)) for count in range(_CELLS[scale])]
        case "days":
            return [start.replace(hour=hour) for hour in range(_CELLS[scale])]
        case "months":
            return [rows_on("days", start, day) for day in range((rows_on(scale, start, 1) - start).days)]
    return [rows_on("months", start, count) for count in range(_CELLS[scale])]


def _elapsed(start: datetime, length: timedelta) -> datetime:
    return (start.astimezone(UTC) + length).astimezone(start.tzinfo)
