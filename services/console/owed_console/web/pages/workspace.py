"""What a workspace still owes, its agents, and its own state."""

from itertools import groupby

from fastapi import APIRouter, Response

from owed_console.api.bodies import Cursor
from owed_console.web.pages.jobs import job_list
from owed_console.web.paging import Offset, stretch
from owed_console.web.visit import Visiting

router = APIRouter()

_OWING_JOBS, _GLANCE_JOBS, _ROWS = 25, 8, 100


@router.get("")
def status(visit: Visiting, cursor: Cursor = None) -> Response:
    found = visit.reader.status(visit.workspace, cursor=cursor, limit=_OWING_JOBS)
    return visit.page(
        "status",
        status=found,
        groups=[(job, list(each)) for job, each in groupby(found.concerns, lambda concern: concern.job)],
        glance=None if cursor or found.next else job_list(visit, limit=_GLANCE_JOBS),
    )


@router.get("/agents")
def agents(visit: Visiting, cursor: Offset = 0) -> Response:
    """Those that are missed come first."""
    found = sorted(
        visit.reader.agents(visit.workspace), key=lambda each: each.online or not each.destinations
    )
    return visit.page(
        "agents",
        agents=stretch(found, cursor, _ROWS),
        set_aside=visit.reader.set_aside(visit.workspace)[:_ROWS],
    )


@router.get("/workspace")
def workspace(visit: Visiting, cursor: Offset = 0) -> Response:
    return visit.page("workspace", listed=stretch(list(visit.workspaces.values()), cursor, _ROWS))
