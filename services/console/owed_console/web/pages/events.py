"""The event log, newest first."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from owed.events import EVENT_TYPES
from owed.feed.cloudevent import LAST_POSITION, matching_types
from owed_console.web.visit import Visiting

router = APIRouter()

_EVENTS = 50


@router.get("/events")
def events(
    visit: Visiting,
    job: str = "",
    type: str = "",
    cursor: Annotated[int | None, Query(ge=1, le=LAST_POSITION)] = None,
) -> Response:
    with visit.reader.connection() as connection:
        page = visit.console.feed.page(
            connection,
            visit.workspace,
            before=cursor,
            types=matching_types(type or None),
            job=job.strip() or None,
            newest_first=True,
            limit=_EVENTS,
        )
    return visit.page("events", page=page, job=job, type=type, types=sorted(EVENT_TYPES))
