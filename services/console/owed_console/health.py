"""For load balancers and supervisors. These need no token, so they name no address and no cause."""

import asyncio

from fastapi import APIRouter
from pydantic import BaseModel

from owed.errors import Unavailable
from owed_console.api.callers import TheConsole
from owed_console.console import Console
from owed_console.tokens import find_token

router = APIRouter(tags=["health"])


class Health(BaseModel):
    alive: bool = True


class Readiness(BaseModel):
    """What the console can reach. Commands need all three."""

    database: bool = True
    broker: bool
    ledger: bool


@router.get("/healthz")
async def health() -> Health:
    """The process answers."""
    return Health()


@router.get("/readyz")
async def readiness(console: TheConsole) -> Readiness:
    """Fails only without the database: without the broker or the ledger, reads still work."""
    try:
        await asyncio.to_thread(_try_database, console)
    except Unavailable:
        raise Unavailable("the console cannot use its database") from None
    return Readiness(broker=console.courier.connected, ledger=await _ledger_is_there(console))


def _try_database(console: Console) -> None:
    with console.reader.connection() as connection:
        find_token(connection, "")


async def _ledger_is_there(console: Console) -> bool:
    try:
        await console.courier.reach_ledger()
    except Unavailable:
        return False
    return True
