"""How another service reaches the ledger's database."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from typing import NoReturn, ParamSpec, TypeVar

import psycopg

from owed.errors import Unavailable
from owed_ledger.store.database import (
    CATALOGUE_CHANNEL,
    LOG_CHANNEL,
    Connection,
    configure,
    connect,
    connection_options,
    plainly,
)
from owed_ledger.store.log import Log

__all__ = [
    "CATALOGUE_CHANNEL",
    "LOG_CHANNEL",
    "Connection",
    "Database",
    "Log",
    "configure",
    "connect",
    "connection_options",
    "listen",
    "open_database",
    "plainly",
]

P = ParamSpec("P")
T = TypeVar("T")


class Database:
    """One connection with a thread of its own, so that a slow query never stalls the event loop."""

    def __init__(self, connection: Connection, thread: ThreadPoolExecutor) -> None:
        self.connection = connection
        self.log = Log(connection)
        self._thread = thread

    async def call(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        with plainly():
            return await asyncio.wrap_future(self._thread.submit(work, *args, **kwargs))


@asynccontextmanager
async def open_database(url: str, name: str) -> AsyncIterator[Database]:
    thread, stack = ThreadPoolExecutor(1, f"owed-{name}"), ExitStack()
    try:
        connection = await asyncio.wrap_future(thread.submit(stack.enter_context, connect(url, name)))
        yield Database(connection, thread)
    finally:
        thread.submit(stack.close)  # After whatever is still running there.
        thread.shutdown(wait=False)


async def listen(url: str, name: str, channel: str, wake: asyncio.Event) -> NoReturn:
    """Set the event on every notification, and once at the start for those that came before."""
    with plainly():
        async with await psycopg.AsyncConnection.connect(**connection_options(url, name)) as connection:
            await connection.execute(f"LISTEN {channel}".encode())
            wake.set()
            async for _ in connection.notifies():
                wake.set()
    raise Unavailable("PostgreSQL stopped sending notifications")
