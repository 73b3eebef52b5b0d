"""Whether any queue is bound to the feed. Publishing to none would cost more than running the jobs."""

import asyncio
import time
from contextlib import suppress
from urllib.parse import quote

from owed.broker.address import virtual_host
from owed.broker.management import call_management
from owed.broker.topology import FEED
from owed.errors import OwedError
from owed.settings import Settings

_ASSUME_SECONDS = 5.0
_PATIENCE_SECONDS = 2.0


class Audience:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._assumed_until = 0.0

    async def is_empty(self) -> bool:
        """Only the broker's HTTP API can tell. Without it, or in any doubt, somebody is listening.

        A yes is never remembered: it holds only for events that were committed before the question.
        """
        if time.monotonic() >= self._assumed_until:
            with suppress(OwedError, ValueError):
                if await asyncio.to_thread(self._bindings) == []:
                    return True
            self._assumed_until = time.monotonic() + _ASSUME_SECONDS
        return False

    def _bindings(self) -> object:
        vhost = quote(virtual_host(self._settings.broker()), safe="")
        path = f"exchanges/{vhost}/{FEED.name}/bindings/source"
        url = self._settings.broker_management()
        return call_management(url, "GET", path, timeout_seconds=_PATIENCE_SECONDS).json()
