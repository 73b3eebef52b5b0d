"""A subscriber's fast path: what the broker delivers, with no promise that it is whole."""

import asyncio
from contextlib import suppress
from typing import NoReturn

from aio_pika import IncomingMessage

from owed.broker.topology import FEED
from owed.errors import Unavailable
from owed.feed.link import FeedLink
from owed.feed.routing import subscriber_queue, workspace_key
from owed.running import keep_running, nap
from owed.settings import Settings

_PREFETCH = 500


class Inbox:
    def __init__(self, settings: Settings, name: str) -> None:
        self.connected = False
        self._settings, self._name = settings, name
        self._deliveries: list[IncomingMessage] = []
        self._news = asyncio.Event()
        self._taken = asyncio.Event()
        self._last_taken: IncomingMessage | None = None

    async def run(self) -> NoReturn:
        await keep_running(f"subscriber {self._name}", self._connect)

    async def wait(self, seconds: float) -> bool:
        """Wait for a delivery, or for the link to break. False means that the time was up first."""
        if self.connected and not self._deliveries:
            self._news.clear()
            await nap(self._news, seconds)
        return bool(self._deliveries) or not self.connected

    def take(self) -> list[bytes]:
        deliveries, self._deliveries = self._deliveries, []
        if deliveries:
            self._last_taken = deliveries[-1]
            self._taken.set()
        return [delivery.body for delivery in deliveries]

    async def _connect(self) -> None:
        if not (url := self._url()):
            await asyncio.Event().wait()
            return
        link = FeedLink(url, f"subscriber {self._name}")
        try:
            await link.run(lambda _: self._consume(link))
        finally:
            self.connected, self._deliveries, self._last_taken = False, [], None
            self._news.set()

    def _url(self) -> str | None:
        """The local stack's broker is of no use beside a console that was named outright."""
        if self._settings.url:
            return self._settings.broker_url
        with suppress(Unavailable):
            return self._settings.broker()
        return None

    async def _consume(self, link: FeedLink) -> NoReturn:
        # Every type is bound, since it takes the events that are not wanted too to see that none is missing.
        workspace = self._settings.workspace
        queue, key = subscriber_queue(workspace, self._name), workspace_key(workspace)
        await link.consume(queue, self._receive, prefetch=_PREFETCH, exchange=FEED, binding_key=key)
        self.connected = True
        while True:
            await self._taken.wait()
            self._taken.clear()
            if last := self._last_taken:
                self._last_taken = None
                await link.acknowledge_through(last)

    async def _receive(self, delivery: IncomingMessage) -> None:
        self._deliveries.append(delivery)
        self._news.set()
