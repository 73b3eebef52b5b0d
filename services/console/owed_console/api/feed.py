"""The routes for a workspace's events, and for its subscribers' positions."""

import asyncio
import time
from contextlib import suppress
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import AwareDatetime
from starlette.concurrency import run_in_threadpool

from owed.events import EVENT_TYPES
from owed.feed import Bookmark, EventPage, Subscriber, matching_types
from owed.feed.cloudevent import LAST_POSITION, LONGEST_WAIT_SECONDS
from owed.fields import Name
from owed.views import Page
from owed_console.api.bodies import Limit, json_response, read_body, takes
from owed_console.api.callers import TheConsole, authenticate, needs
from owed_ledger.reading import subscribers
from owed_ledger.reading.feed import check_position

_LOOK_SECONDS = 1.0
"""A waiting request looks this often even unprompted, since a notification can be lost."""

AsOf = Annotated[
    AwareDatetime | None,
    Query(description="From the page that gave the position, which is refused if a restore has replaced it."),
]


def _known(console: TheConsole, workspace: Name) -> None:
    console.reader.catalogue().workspace(workspace)


async def _bookmark(request: Request) -> Bookmark:
    return await read_body(request, Bookmark)


router = APIRouter(
    tags=["feed"], prefix="/workspaces/{workspace}", dependencies=[needs("viewer"), Depends(_known)]
)


@router.get("/events", response_model=EventPage)
async def list_events(
    request: Request,
    console: TheConsole,
    workspace: Name,
    after: Annotated[int, Query(ge=0, le=LAST_POSITION)] = 0,
    before: Annotated[int | None, Query(ge=0, le=LAST_POSITION)] = None,
    patterns: Annotated[
        tuple[str, ...],
        Query(alias="type", max_length=4 * len(EVENT_TYPES), description="Such as `period.*`. May repeat."),
    ] = (),
    job: Name | None = None,
    newest_first: bool = False,
    limit: Limit = 100,
    wait: Annotated[
        float, Query(ge=0, le=LONGEST_WAIT_SECONDS, description="Seconds to wait at the log's end.")
    ] = 0,
    as_of: AsOf = None,
) -> Response:
    """The workspace's events between two positions of the log, both left out, as CloudEvents."""
    types = matching_types(patterns)
    until = time.monotonic() + (0 if newest_first or before is not None else wait)

    def read(start: int, as_of: datetime | None) -> EventPage:
        if job:
            console.reader.catalogue().matching(workspace, job)
        with console.reader.connection() as connection:
            return console.feed.page(
                connection,
                workspace,
                after=start,
                before=before,
                types=types,
                job=job,
                newest_first=newest_first,
                limit=limit,
                as_of=as_of,
            )

    while True:
        grown = console.growth.next
        page = await run_in_threadpool(read, after, as_of)
        left_seconds = until - time.monotonic()
        if page.items or page.more or left_seconds <= 0 or console.growth.stopping:
            return await run_in_threadpool(json_response, page)
        with suppress(TimeoutError):
            await asyncio.wait_for(grown.wait(), min(left_seconds, _LOOK_SECONDS))
        await authenticate(request)  # A token that was revoked meanwhile gets nothing more.
        after, as_of = page.next, page.as_of


@router.get("/subscribers", response_model=Page[Subscriber])
def list_subscribers(console: TheConsole, workspace: Name) -> Response:
    with console.reader.connection() as connection:
        return json_response(Page[Subscriber](items=subscribers.subscribers(connection, workspace)))


@router.get("/subscribers/{name}", response_model=Subscriber)
def get_subscriber(console: TheConsole, workspace: Name, name: Name) -> Response:
    """A name that has never handled an event is at position 0."""
    with console.reader.connection() as connection:
        return json_response(subscribers.subscriber(connection, workspace, name))


@router.put("/subscribers/{name}", response_model=Subscriber, openapi_extra=takes(Bookmark))
def move_subscriber(
    console: TheConsole,
    workspace: Name,
    name: Name,
    bookmark: Annotated[Bookmark, Depends(_bookmark)],
    as_of: AsOf = None,
) -> Response:
    with console.reader.connection() as connection, connection.transaction():  # No restore comes between.
        check_position(connection, bookmark.position, console.feed.refresh(connection), as_of)
        return json_response(subscribers.move(connection, workspace, name, bookmark.position))


@router.delete("/subscribers/{name}", response_model=Subscriber, dependencies=[needs("operator")])
def remove_subscriber(console: TheConsole, workspace: Name, name: Name) -> Response:
    with console.reader.connection() as connection:
        return json_response(subscribers.remove(connection, workspace, name))
