"""The routes for the doctor, and for the test of the alerts."""

import asyncio
from collections.abc import Collection

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from owed.broker.checkup import check_broker
from owed.errors import NotFound, Refused
from owed.fields import Name
from owed.monitoring import Checkup, Delivery
from owed.receivers import PREFIX, named
from owed.views import Page
from owed_console.api.bodies import json_response
from owed_console.api.callers import Caller, TheConsole, needs
from owed_console.console import Console
from owed_ledger.reading import outbox
from owed_ledger.reading.server_checkup import check_database, check_ledger

router = APIRouter(tags=["monitoring"])

_TEST_SECONDS = 70
"""Longer than the dispatcher waits for a receiver, and shorter than the client waits for this."""
_LOOK_SECONDS = 0.2
_MOST_WAITING = 5


@router.get("/doctor", dependencies=[needs("installation")], response_model=Checkup)
async def check_installation(console: TheConsole) -> Response:
    """Both servers, the services, and every workspace."""
    settings, clock = console.settings, console.clock
    database, broker, ledger = await asyncio.gather(
        run_in_threadpool(check_database, settings.database(), clock, "the console"),
        check_broker(settings.broker()),
        run_in_threadpool(check_ledger, console.reader),
    )
    return json_response(Checkup(at=clock.now(), checks=[*database, broker, *ledger]))


@router.get("/workspaces/{workspace}/doctor", dependencies=[needs("viewer")], response_model=Checkup)
def check_workspace(console: TheConsole, workspace: Name) -> Response:
    """The services, and this workspace."""
    checks = console.reader.checkup(workspace)
    return json_response(Checkup(checks=checks, at=console.clock.now()))


@router.post(
    "/workspaces/{workspace}/alerts/test", dependencies=[needs("operator")], response_model=Page[Delivery]
)
async def send_test_alert(
    console: TheConsole, caller: Caller, workspace: Name, receiver: Name | None = None
) -> Response:
    """The dispatcher sends it, as it would a real alert. By default, to every receiver of the workspace."""
    posted = await run_in_threadpool(_post, console, workspace, receiver, caller.name)
    faults: dict[int, str | None] = {}
    for _ in range(round(_TEST_SECONDS / _LOOK_SECONDS)):
        await asyncio.sleep(_LOOK_SECONDS)
        if len(faults := await run_in_threadpool(_tried, console, posted)) == len(posted):
            break
    else:
        await run_in_threadpool(_withdraw, console, posted.keys() - faults.keys())
    untried = f"the dispatcher gave no result in {_TEST_SECONDS} seconds"
    outcomes = ((name, faults.get(id, untried)) for id, name in posted.items())
    return json_response(
        Page[Delivery](items=[Delivery(receiver=name, sent=not why, fault=why) for name, why in outcomes])
    )


def _post(console: Console, workspace: str, name: str | None, by: str) -> dict[int, str]:
    """The receivers' names, by the ids of their messages."""
    console.workspace(workspace)
    body = f"{by} asked for this test. Alerts of the workspace {workspace} can reach you here."
    message = outbox.Message("test", "Owed: a test", body)
    with console.reader.connection() as connection:
        known = [each for each in outbox.receivers(connection) if each.serves(workspace)]
        names = sorted({each.name for each in known})
        chosen = [each for wanted in ([name] if name else names) for each in named(known, workspace, wanted)]
        if not chosen:
            which = f" {name!r}, only {', '.join(names)}" if name and names else ""
            raise NotFound(
                f"the workspace {workspace} has no receiver{which}:"
                f" start the dispatcher with {PREFIX}<NAME> set to an Apprise URL"
            )
        waiting = outbox.waiting(connection)
        if any(waiting.get(each.id, 0) >= _MOST_WAITING for each in chosen):
            raise Refused("earlier tests are still waiting for the receiver: try again in a minute")
        return {outbox.post(connection, each.id, message, console.clock.now()): each.name for each in chosen}


def _tried(console: Console, ids: Collection[int]) -> dict[int, str | None]:
    with console.reader.connection() as connection:
        return outbox.tried(connection, ids)


def _withdraw(console: Console, ids: Collection[int]) -> None:
    with console.reader.connection() as connection:
        outbox.withdraw(connection, ids)
