"""The routes that read the ledger."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from owed.api import MOST_JOBS_PER_STATUS
from owed.commands import Pattern, Selection, Time
from owed.fields import Id, Name
from owed.states import State
from owed.validation import validating
from owed.views import (
    AgentView,
    JobDetail,
    JobView,
    OutputView,
    Page,
    PeriodDetail,
    PeriodRow,
    PlanDetail,
    PlanSummary,
    SetAside,
    Status,
    WorkspaceView,
)
from owed_console.api.bodies import Cursor, Limit, json_response
from owed_console.api.callers import Caller, TheConsole, needs

router = APIRouter(tags=["queries"])
_viewed = APIRouter(prefix="/workspaces/{workspace}", dependencies=[needs("viewer")])


async def _selection(
    job: Pattern = "*",
    period: Time | None = None,
    destination: Name | None = None,
    start: Annotated[Time | None, Query(alias="from")] = None,
    end: Annotated[Time | None, Query(alias="to")] = None,
    state: Annotated[tuple[State, ...], Query()] = (),
) -> Selection:
    with validating():
        return Selection(job=job, period=period, destination=destination, start=start, end=end, states=state)


Selected = Annotated[Selection, Depends(_selection)]


@router.get("/workspaces", response_model=Page[WorkspaceView])
def list_workspaces(console: TheConsole, token: Caller) -> Response:
    """Those that the token may see."""
    return json_response(Page[WorkspaceView](items=console.workspaces(token)))


@router.get("/set-aside", response_model=Page[SetAside], dependencies=[needs("installation")])
def list_all_set_aside(console: TheConsole) -> Response:
    """The latest messages that the ledger could not use, whatever their workspace."""
    return json_response(Page[SetAside](items=console.reader.set_aside(None)))


@_viewed.get("", response_model=WorkspaceView)
def get_workspace(console: TheConsole, workspace: Name) -> Response:
    return json_response(console.workspace(workspace))


@_viewed.get("/jobs", response_model=Page[JobView])
def list_jobs(
    console: TheConsole,
    workspace: Name,
    job: Pattern = "*",
    removed: bool = False,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Response:
    return json_response(console.reader.jobs(workspace, job, removed=removed, cursor=cursor, limit=limit))


@_viewed.get("/jobs/{job}", response_model=JobDetail)
def get_job(console: TheConsole, workspace: Name, job: Name) -> Response:
    return json_response(console.reader.job(workspace, job))


@_viewed.get("/status", response_model=Status)
def get_status(
    console: TheConsole,
    workspace: Name,
    job: Pattern = "*",
    cursor: Cursor = None,
    limit: Annotated[int, Query(ge=1, le=MOST_JOBS_PER_STATUS)] = 100,
) -> Response:
    """What is owed. `limit` counts jobs."""
    return json_response(console.reader.status(workspace, job, cursor=cursor, limit=limit))


@_viewed.get("/periods", response_model=Page[PeriodRow])
def list_periods(
    console: TheConsole,
    workspace: Name,
    selection: Selected,
    owed: bool = False,
    expand: bool = True,
    newest_first: bool = False,
    cursor: Cursor = None,
    limit: Limit = 100,
) -> Response:
    """One row for each period and destination. Without `expand`, a gap is one row."""
    page = console.reader.periods(
        workspace,
        selection,
        owed_only=owed,
        expand=expand,
        newest_first=newest_first,
        cursor=cursor,
        limit=limit,
    )
    return json_response(page)


@_viewed.get("/period", response_model=Page[PeriodDetail])
def get_period(console: TheConsole, workspace: Name, selection: Selected) -> Response:
    """One period of one job at each destination, with every attempt and decision."""
    return json_response(Page[PeriodDetail](items=console.reader.period(workspace, selection)))


@_viewed.get("/output", response_model=OutputView)
def get_output(
    console: TheConsole,
    workspace: Name,
    selection: Selected,
    attempt: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
) -> Response:
    """The output of one attempt at one period, by default the latest."""
    return json_response(console.reader.output(workspace, selection, attempt=attempt))


@_viewed.get("/plans", response_model=Page[PlanSummary])
def list_plans(console: TheConsole, workspace: Name, cursor: Cursor = None, limit: Limit = 100) -> Response:
    return json_response(console.reader.plans(workspace, cursor=cursor, limit=limit))


@_viewed.get("/plans/{plan}", response_model=PlanDetail)
def get_plan(console: TheConsole, workspace: Name, plan: Id) -> Response:
    return json_response(console.reader.plan(workspace, plan))


@_viewed.get("/agents", response_model=Page[AgentView])
def list_agents(console: TheConsole, workspace: Name) -> Response:
    return json_response(Page[AgentView](items=console.reader.agents(workspace)))


@_viewed.get("/set-aside", response_model=Page[SetAside])
def list_set_aside(console: TheConsole, workspace: Name) -> Response:
    """The latest of this workspace's messages that the ledger could not use."""
    return json_response(Page[SetAside](items=console.reader.set_aside(workspace)))


router.include_router(_viewed)
