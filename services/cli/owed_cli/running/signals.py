"""The signals that ask a long-lived command to stop."""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def stoppable() -> Iterator[None]:
    """While starting up, either signal unwinds the command, which then ends as if it were done."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield
    ignore_stops()


async def until_stopped() -> None:
    stopped = asyncio.Event()
    for number in _STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    await stopped.wait()


def ignore_stops() -> None:
    """For a last step that must not be left half done."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
