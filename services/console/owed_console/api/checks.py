"""The routes that go through the whole ledger: replay and audit."""

import asyncio
from typing import Any
from weakref import WeakValueDictionary

from fastapi import APIRouter, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from owed.api import Line
from owed.fields import Name
from owed.views import AuditReport, ReplayReport
from owed_console.api.callers import TheConsole, needs
from owed_console.api.streaming import LinesResponse
from owed_ledger.reading.audit import audit
from owed_ledger.reading.replay import replay

router = APIRouter(tags=["checks"])

_turns: WeakValueDictionary[tuple[str, str | None], asyncio.Lock] = WeakValueDictionary()


def _turn(task: str, workspace: str | None = None) -> asyncio.Lock:
    """Each task takes a thread and a connection, so those of one kind and one workspace wait in line."""
    return _turns.setdefault((task, workspace), asyncio.Lock())


def _streams(line: type[BaseModel]) -> dict[str, Any]:
    described = {
        "model": line,
        "description": "One JSON object a line: progress, then the report or an error.",
    }
    return {"response_class": LinesResponse, "responses": {200: described}}


@router.post("/replay", dependencies=[needs("installation")], **_streams(Line[ReplayReport]))
async def replay_events(console: TheConsole, verify: bool = False) -> Response:
    """Rebuild the projections, or with `verify` only compare. Hanging up leaves the old ones in use."""
    return LinesResponse(replay(console.settings.database(), verify=verify), _turn("replay"))


@router.post("/audit", dependencies=[needs("installation")], **_streams(Line[AuditReport]))
async def audit_installation(console: TheConsole) -> Response:
    """Check the calendar against the ledger, in every workspace."""
    return LinesResponse(audit(console.settings.database(), console.clock, None), _turn("audit"))


@router.post("/workspaces/{workspace}/audit", dependencies=[needs("viewer")], **_streams(Line[AuditReport]))
async def audit_workspace(console: TheConsole, workspace: Name) -> Response:
    """Check the calendar against the ledger. This changes nothing."""
    await run_in_threadpool(console.workspace, workspace)
    return LinesResponse(
        audit(console.settings.database(), console.clock, workspace), _turn("audit", workspace)
    )
