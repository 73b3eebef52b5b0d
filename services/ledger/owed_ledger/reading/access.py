"""How another service reaches the ledger's database."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from typing import NoReturn, ParamSpec, TypeVar

import psycopg

from owed.errors import Unavailable
from owed.running import nap
from owed_ledger.store.database import (
    CATALOGUE_CHANNEL,
    LOG_CHANNEL,
    LOG_IN_USE,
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
    "LOG_IN_USE",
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

_RESTORE_CHECK_SECONDS = 3.0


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
    """Set the event on every notification, and once at the start for those that came before.

    Connections outlive a restore in place, but what their service remembers of the log must not.
    So this fails then, and takes the service's session with it.
    """
    with plainly():
        async with await psycopg.AsyncConnection.connect(**connection_options(url, name)) as connection:
            await connection.execute(f"LISTEN {channel}".encode())
            followed = await _log_in_use(connection)
            wake.set()
            while await _log_in_use(connection) == followed:
                check_at = time.monotonic() + _RESTORE_CHECK_SECONDS
                while (seconds_left := check_at - time.monotonic()) > 0:
                    async for _ in connection.notifies(timeout=0):
                        wake.set()
                    await _until_readable(connection.fileno(), seconds_left)
    raise Unavailable("the database was restored from a backup")


async def _until_readable(socket: int, seconds: float) -> None:
    """psycopg's own wait wakes ten times a second, which would be most of an idle service's cost."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(socket, readable.set)
    try:
        await nap(readable, seconds)
    finally:
        loop.remove_reader(socket)


async def _log_in_use(connection: psycopg.AsyncConnection) -> object:
    return await (await connection.execute(LOG_IN_USE)).fetchone()
