"""A job's calendar: the scale that suits it, and what each cell shows and leads to."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from owed.errors import NotFound
from owed.instants import parse_instant
from owed.states import OWED
from owed_console.web.grids import ROWS, Grid, Scale, grid, row_start, rows_on
from owed_console.web.looks import LOOKS, by_urgency
from owed_console.web.visit import Visit
from owed_ledger.reading.catalogue import Job
from owed_ledger.reading.cells import Cell

MOST_PERIODS = 45_000
"""How many periods one page may count. A scale at which a job has more is not offered."""
_MOST_DESTINATIONS = 4
_YEAR = timedelta(days=365)
# The most periods a year that each scale suits: two a month, one a day, one every five minutes.
_SUITS: dict[Scale, int] = {"years": 24, "months": 366, "days": 366 * 288}
_NAMES = {"years": "%B %Y", "months": "%a %-d %b %Y", "days": "%a %-d %b, %H:00", "hours": "%a %-d %b, %H:%M"}


class Square(NamedTuple):
    start: datetime
    shape: str
    icon: str | None
    label: str
    link: str | None
    current: bool


@dataclass(frozen=True, slots=True)
class Calendar:
    grid: Grid
    squares: dict[str, list[list[Square]]]
    """For each destination on show, its rows."""
    scales: list[Scale]
    earlier: datetime
    later: datetime
    other_destinations: list[str]


def calendar_of(
    visit: Visit, job: Job, scale: Scale | None, start: str | None, destination: str | None
) -> Calendar:
    """By default it ends with the present or, for a young job, begins with its creation."""
    chosen = parse_instant(start, job.zone) if start else None
    grids = {each: grid(each, chosen or _opening(each, job, visit.now), job.zone) for each in ROWS}
    loads = {each: _most_periods(job, grids[each]) for each in ROWS}
    scales = [each for each in ROWS if loads[each] <= MOST_PERIODS]
    wanted = list(ROWS).index(scale or suitable_scale(job, visit.now))
    shown = grids[next(each for each in list(ROWS)[wanted:] if each in scales)]

    names = list(dict.fromkeys([*job.latest.definition.destinations, *job.slots]))
    if destination and destination not in names:
        raise NotFound(f"{job.name} has no destination {destination!r}")
    room = min(_MOST_DESTINATIONS, MOST_PERIODS // max(loads[shown.scale], 1))
    on_show = names[names.index(destination) if destination else 0 :][:room]
    if shown.scale != "months":  # Months stand side by side, but rows of the future would only add length.
        shown = shown.until(visit.now)
    cells = visit.reader.cells(visit.workspace, job.name, on_show, shown.edges)
    return Calendar(
        shown,
        {name: _rows(visit, job, name, shown, cells[name]) for name in on_show},
        scales,
        rows_on(shown.scale, shown.start, -ROWS[shown.scale]),
        rows_on(shown.scale, shown.start, len(shown.rows)),
        [name for name in names if name not in on_show],
    )


def suitable_scale(job: Job, now: datetime) -> Scale:
    yearly = job.latest.timetable.count(now, now + _YEAR)
    return next((scale for scale, most in _SUITS.items() if yearly <= most), "hours")


def _opening(scale: Scale, job: Job, now: datetime) -> datetime:
    until = min(now, job.latest.effective) if job.latest.removal else now
    return max(rows_on(scale, row_start(scale, until, job.zone), 1 - ROWS[scale]), job.versions[0].at)


def _most_periods(job: Job, shown: Grid) -> int:
    """A backfill may have recorded periods from before the job began, by its first version."""
    start, end = shown.edges[0], shown.edges[-1]
    tables = {
        job.version_at(start).timetable,
        *(version.timetable for version, _, _ in job.spans(start, end)),
    }
    return max(table.count(start, end) for table in tables)


def _rows(visit: Visit, job: Job, destination: str, shown: Grid, cells: list[Cell]) -> list[list[Square]]:
    contents = zip(cells, pairwise(shown.edges), strict=True)
    rows: list[list[Square]] = []
    for row in shown.rows:
        rows.append([])
        for start, (cell, (opens, closes)) in zip(row, contents, strict=False):
            shape, icon, words = _look(cell)
            label = f"{start.strftime(_NAMES[shown.scale])}: {words}"
            link = _link(visit, job.name, destination, shown.scale, cell, opens, closes)
            rows[-1].append(Square(start, shape, icon, label, link, opens <= visit.now < closes))
    return rows


def _look(cell: Cell) -> tuple[str, str | None, str]:
    if not cell.states:
        return ("coming", None, "still to come") if cell.coming else ("off", None, "no period, nothing owed")
    states, several = by_urgency(cell.states), cell.states.total() > 1
    words = [
        f"{cell.states[each]:,} {LOOKS[each].words}" if several else LOOKS[each].words for each in states
    ]
    words += ["catch-up"] * cell.caught_up + ["uncertain effect"] * cell.uncertain
    shape = LOOKS[states[0]].shape
    return shape, "history" if cell.caught_up and states[0] not in OWED else shape, ", ".join(words)


def _link(
    visit: Visit, job: str, destination: str, scale: Scale, cell: Cell, start: datetime, end: datetime
) -> str | None:
    """To the period if there is one, to a list if there are few, and otherwise to a finer calendar."""
    count = cell.states.total()
    if count <= 1:
        return visit.period_url(job, destination, cell.first) if count else None
    if count <= 6 or scale == "hours":
        return visit.url("jobs", job, "periods", destination=destination, **{"from": start, "to": end})
    finer = list(ROWS)[list(ROWS).index(scale) + 1]
    return visit.url("jobs", job, scale=finer, start=start, destination=destination) + "#calendar"
