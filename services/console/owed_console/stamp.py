"""Tells the console's time with every answer, so that a client never shows an age by another clock."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from owed.api import TIME_HEADER
from owed.clock import Clock
from owed.instants import format_instant


class TimeStamp:
    def __init__(self, app: ASGIApp, clock: Clock) -> None:
        self._app, self._clock = app, clock

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)[TIME_HEADER] = format_instant(self._clock.now())
            await send(message)

        await self._app(scope, receive, send_stamped)
