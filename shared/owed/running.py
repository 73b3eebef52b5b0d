"""How a long-lived part runs: its loops live and die together, and it starts again after any fault."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, NoReturn, TypeVar

from owed.errors import Invalid, OwedError, Unavailable

T = TypeVar("T")
log = logging.getLogger("owed")

_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 2.0


async def first_of(*loops: Coroutine[Any, Any, T]) -> T:
    """Run the loops until one returns or raises, then cancel the others and do as it did."""
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        first = next(task for task in tasks if task in done)
        if first.cancelled():  # The AMQP client cancels whatever waits on a channel that it closes.
            raise Unavailable("a connection was closed while in use")
        return first.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def keep_running(name: str, session: Callable[[], Awaitable[object]]) -> NoReturn:
    """Run the session again whenever it ends. Only cancellation and a bad setting get out."""
    pause_seconds, last_complaint = _FIRST_PAUSE_SECONDS, None
    while True:
        began = time.monotonic()
        try:
            await session()
        except Invalid:
            raise
        except Exception as error:
            if time.monotonic() - began > 15:
                pause_seconds, last_complaint = _FIRST_PAUSE_SECONDS, None
            if str(error) != last_complaint:
                log.warning("%s: %s; trying again", name, error, exc_info=not isinstance(error, OwedError))
            last_complaint = str(error)
        else:
            pause_seconds, last_complaint = _FIRST_PAUSE_SECONDS, None
        await asyncio.sleep(pause_seconds)
        pause_seconds = min(pause_seconds * 2, _LONGEST_PAUSE_SECONDS)


async def nap(wake: asyncio.Event, seconds: float) -> None:
    """Sleep until the event is set or the time is up, and clear the event."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await wake.wait()
    wake.clear()
