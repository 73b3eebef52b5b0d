"""The list of jobs, and one job with its calendar."""

from typing import Annotated, NamedTuple

from fastapi import APIRouter, Query, Response

from owed.commands import Selection
from owed.fields import Name
from owed.views import JobView, Page
from owed_console.api.bodies import Cursor
from owed_console.web.calendar import calendar_of
from owed_console.web.grids import Scale
from owed_console.web.visit import Visit, Visiting
from owed_ledger.reading.entries import Entry

router = APIRouter()

_JOBS, _STRIPS_A_JOB, _PERIODS_A_STRIP = 30, 3, 14
_LATEST_PERIODS, _VERSIONS = 8, 10


class JobList(NamedTuple):
    page: Page[JobView]
    words: dict[str, str]
    strips: dict[tuple[str, str], list[Entry]]


def job_list(
    visit: Visit, pattern: str = "*", *, removed: bool = False, cursor: str | None = None, limit: int = _JOBS
) -> JobList:
    page = visit.reader.jobs(visit.workspace, pattern, removed=removed, cursor=cursor, limit=limit)
    jobs = visit.reader.catalogue().jobs_of(visit.workspace)
    wanted = [(each.job, name) for each in page.items for name in each.destinations[:_STRIPS_A_JOB]]
    words = {each.job: jobs[each.job].latest.timetable.describe() for each in page.items}
    return JobList(page, words, visit.reader.recent(visit.workspace, wanted, _PERIODS_A_STRIP))


@router.get("/jobs")
def jobs(
    visit: Visiting,
    search: Annotated[str, Query(max_length=100)] = "",
    removed: bool = False,
    cursor: Cursor = None,
) -> Response:
    search = search.strip()
    pattern = search if "*" in search else f"*{search}*" if search else "*"
    found = job_list(visit, pattern, removed=removed, cursor=cursor)
    return visit.page("jobs", found=found, search=search, removed=removed)


@router.get("/jobs/{name}")
def job(
    visit: Visiting,
    name: Name,
    scale: Scale | None = None,
    start: Annotated[str | None, Query(max_length=60)] = None,
    destination: Name | None = None,
    version: Annotated[int | None, Query(ge=1)] = None,
) -> Response:
    reader, workspace = visit.reader, visit.workspace
    detail = reader.job(workspace, name)
    latest = reader.periods(workspace, Selection(job=name), newest_first=True, limit=_LATEST_PERIODS)
    return visit.page(
        "job",
        job=detail,
        concerns=[each for each in reader.status(workspace, name).concerns if each.needs_person],
        calendar=calendar_of(visit, visit.job(name), scale, start, destination),
        latest=latest.items,
        versions=detail.versions[:version][-_VERSIONS:][::-1],
    )
