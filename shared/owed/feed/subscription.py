"""`owed.subscribe`: a workspace's events in order, at least once, with none missing."""

import asyncio
import sys
from collections import deque
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, wait
from datetime import datetime
from typing import Self

from owed.client.arguments import build
from owed.client.events import Types
from owed.feed.cloudevent import Bookmark, LedgerEvent, matching_types
from owed.feed.pump import Handover, Pump
from owed.fields import check_name
from owed.settings import Settings

_CLOSE_SECONDS = 15


def subscribe(
    name: str,
    after: int | None = None,
    types: Types = None,
    *,
    workspace: str | None = None,
    url: str | None = None,
    token: str | None = None,
    settings: Settings | None = None,
) -> "Subscription":
    """Follow the ledger's events under a name, with `for` or `async for`.

        for event in owed.subscribe("billing", types=["period.completed"]):
            invoice(event.job, event.period)

    It begins after `after` if that is given, or else where the name left off; a new name begins with the
    first event. An event counts as handled when the next is asked for, so one whose handler raises or
    breaks out of the loop comes again.
    """
    given = {"workspace": workspace, "url": url, "token": token}
    settings = (settings or Settings.load()).model_copy(
        update={key: value for key, value in given.items() if value is not None}
    )
    check_name(settings.workspace)
    settings.api()  # With no console named there is nothing to wait for.
    return Subscription(
        settings,
        check_name(name),
        None if after is None else build(Bookmark, position=after).position,
        None if types is None else matching_types(types),
    )


def _wait_for(stopped: Future[None]) -> None:
    # An abandoned loop may be closed as the interpreter exits, when the pump's thread no longer runs.
    wait([stopped], timeout=0 if sys.is_finalizing() else _CLOSE_SECONDS)


class _Reading:
    """One run of a pump, as its subscriber sees it."""

    def __init__(self, pump: Pump) -> None:
        self.pump = pump
        self.in_loop = False
        self.coming: Future[Handover | None] = pump.start()
        self._events: deque[LedgerEvent] = deque()
        self._given: int | None = None
        self._through: int | None = None

    def step(self) -> LedgerEvent | None:
        """Count what was given out as handled, and give out the next event if one is at hand."""
        self.pump.handled = self._given if self._events else self._through
        if not self._events:
            return None
        event = self._events.popleft()
        self._given = event.position
        return event

    def accept(self, handover: Handover) -> None:
        self._given, self._through = self._through, handover.stretch.through
        self._events.extend(handover.stretch.events)
        self.coming = handover.following
        handover.taken.set_result(None)


class Subscription:
    """Connects when first read. A loop closes it on its way out, and another loop goes on from there."""

    def __init__(
        self, settings: Settings, name: str, after: int | None, types: frozenset[str] | None
    ) -> None:
        self.name = name
        self._settings, self._after, self._types = settings, after, types
        self._as_of: datetime | None = None
        self._reading: _Reading | None = None

    def __iter__(self) -> Iterator[LedgerEvent]:
        if self._reading and self._reading.in_loop:
            self.close()
        reading = self._open()
        reading.in_loop = True
        try:
            while event := self._next(reading):
                yield event
        finally:
            _wait_for(self._stop(reading))

    async def __aiter__(self) -> AsyncIterator[LedgerEvent]:
        # An asynchronous loop that was left is closed only later, and its last event must come again now.
        if self._reading and self._reading.in_loop:
            await self.aclose()
        reading = self._open()
        reading.in_loop = True
        try:
            while event := await self._anext(reading):
                yield event
        finally:
            await asyncio.wrap_future(self._stop(reading))

    def __next__(self) -> LedgerEvent:
        if event := self._next(self._open()):
            return event
        raise StopIteration

    async def __anext__(self) -> LedgerEvent:
        if event := await self._anext(self._open()):
            return event
        raise StopAsyncIteration

    def close(self) -> None:
        """Store the position and disconnect. From another thread, this ends the loop."""
        if reading := self._reading:
            _wait_for(self._stop(reading))

    async def aclose(self) -> None:
        if reading := self._reading:
            await asyncio.wrap_future(self._stop(reading))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _open(self) -> _Reading:
        if not self._reading:
            self._reading = _Reading(Pump(self._settings, self.name, self._after, self._as_of, self._types))
        return self._reading

    def _stop(self, reading: _Reading) -> Future[None]:
        if reading is self._reading:
            self._reading = None
            if reading.pump.handled is not None:
                self._after, self._as_of = reading.pump.handled, reading.pump.as_of
        return reading.pump.stop()

    def _next(self, reading: _Reading) -> LedgerEvent | None:
        while reading is self._reading:
            if event := reading.step():
                return event
            if handover := reading.coming.result():
                reading.accept(handover)
        return None

    async def _anext(self, reading: _Reading) -> LedgerEvent | None:
        while reading is self._reading:
            if event := reading.step():
                return event
            if handover := await asyncio.wrap_future(reading.coming):
                reading.accept(handover)
        return None
