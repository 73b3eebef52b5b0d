"""One listener for the whole console, which wakes the requests that wait for the log to grow."""

import asyncio
from typing import NoReturn

from owed.running import first_of, keep_running
from owed_ledger.reading.access import LOG_CHANNEL, listen


class Growth:
    def __init__(self) -> None:
        self.next = asyncio.Event()
        """Set at the next commit, and then replaced. Take it before reading the log, and wait after."""
        self.stopping = False

    async def watch(self, url: str) -> NoReturn:
        notified = asyncio.Event()
        listening = keep_running("console", lambda: listen(url, "console", LOG_CHANNEL, notified))
        try:
            await first_of(listening, self._relay(notified))
        finally:
            self.stopping = True
            self.next.set()

    async def _relay(self, notified: asyncio.Event) -> NoReturn:
        while True:
            await notified.wait()
            notified.clear()
            self.next.set()
            self.next = asyncio.Event()
