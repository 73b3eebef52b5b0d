"""The services: the checks before they start, and running one in this process."""

import asyncio
import gc
from importlib import import_module
from typing import Literal, NoReturn, get_args

import uvloop

from owed.clock import Clock
from owed.running import first_of
from owed.settings import Settings
from owed_cli.running.signals import until_stopped

Service = Literal["scheduler", "ledger", "dispatcher", "console"]
SERVICES: tuple[Service, ...] = get_args(Service)
_COLLECT_SECONDS = 20


def prepare(settings: Settings) -> None:
    """See that both servers answer, and only then migrate."""
    from owed.broker import topology
    from owed.broker.link import Link
    from owed_ledger import service

    async def greet(link: Link) -> None:
        # An agent that starts along with the ledger would otherwise warn that this is missing.
        await link.declare_exchange(topology.FROM_AGENTS)

    async def reach_broker() -> None:
        await Link(settings.broker(), "start").run(greet)

    settings.database()
    uvloop.run(reach_broker())
    service.prepare(settings)


def run_service(name: str, settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT."""
    serve = import_module(f"owed_{name}.service").serve
    gc.freeze()  # What was imported lasts, so no collection needs to look at it again.
    uvloop.run(first_of(until_stopped(), serve(settings, Clock()), _collect_garbage()))


async def _collect_garbage() -> NoReturn:
    """Collections are set to wait for many objects, but the few that an HTTP call leaves hold much memory."""
    while True:
        await asyncio.sleep(_COLLECT_SECONDS)
        gc.collect(0)
