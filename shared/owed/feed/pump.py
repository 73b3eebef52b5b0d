"""A subscription's own thread, which keeps its connections alive however long a handler takes."""

import asyncio
import logging
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import NoReturn, TypeVar

from owed.client import Client
from owed.errors import Denied, NotFound, OwedError, Refused
from owed.feed.follower import Stretch, follow
from owed.feed.inbox import Inbox
from owed.running import first_of, keep_running
from owed.settings import Settings
from owed.threads import in_thread

T = TypeVar("T")
log = logging.getLogger("owed")

_SAVE_SECONDS = 1.0
_LAST_SAVE_SECONDS = 5.0


def _promise() -> Future[T]:
    """A future that is not cancelled when somebody gives up waiting for it."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()
    return future


@dataclass
class Handover:
    """The pump hands over the next stretch once this one is `taken`, so it is never far ahead."""

    stretch: Stretch
    taken: Future[None] = field(default_factory=_promise)
    following: "Future[Handover | None]" = field(default_factory=_promise)


class Pump:
    def __init__(
        self,
        settings: Settings,
        name: str,
        after: int | None,
        as_of: datetime | None,
        types: frozenset[str] | None,
    ) -> None:
        self.handled: int | None = None
        """Set by the subscriber: every event up to here has been handled."""
        self.as_of = as_of
        """The time of the log that was followed, which tells it from one that was restored."""
        self._settings, self._name, self._types = settings, name, types
        self._reached = self._saved = after
        self._saving = threading.Lock()
        self._stopping: Future[None] = _promise()
        self._stopped: Future[None] = _promise()
        self._next: Future[Handover | None] = _promise()
        self._taken: Future[None] | None = None

    def start(self) -> Future[Handover | None]:
        """Returns the first link of the chain of handovers, which ends with None or with an error."""
        first = self._next
        threading.Thread(target=self._run, name=f"owed-subscriber-{self._name}", daemon=True).start()
        return first

    def stop(self) -> Future[None]:
        with suppress(InvalidStateError):
            self._stopping.set_result(None)
        return self._stopped

    def _run(self) -> None:
        try:
            asyncio.run(self._serve())
        except Exception as error:
            self._next.set_exception(error)
        else:
            self._next.set_result(None)
        self._stopped.set_result(None)

    async def _serve(self) -> None:
        inbox = Inbox(self._settings, self._name)
        refusal: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        async def session() -> None:
            try:
                # A client for each session, since a local console may come back on another port.
                with Client(settings=self._settings) as client:
                    await first_of(self._hand_over(client, inbox), self._keep_saving(client))
            except (Denied, NotFound, Refused) as error:  # Asking again would not help.
                refusal.set_exception(error)

        async def until_over() -> None:
            await asyncio.wait([refusal, asyncio.wrap_future(self._stopping)], return_when="FIRST_COMPLETED")
            if refusal.done():
                refusal.result()

        try:
            await first_of(until_over(), inbox.run(), keep_running(f"subscriber {self._name}", session))
        finally:
            await self._save_at_last()

    async def _hand_over(self, client: Client, inbox: Inbox) -> None:
        if self._reached is None:
            self._reached = self._saved = (await in_thread(partial(client.subscriber, self._name))).position
        if self._taken:
            await asyncio.wrap_future(self._taken)
        async for stretch in follow(client, inbox, self._reached, self.as_of, self._types):
            if stretch.through > self._reached:
                handover, waiting = Handover(stretch), self._next
                self._reached, self._next = stretch.through, handover.following
                self.as_of = stretch.as_of
                waiting.set_result(handover)
                self._taken = handover.taken
                await asyncio.wrap_future(self._taken)

    async def _keep_saving(self, client: Client) -> NoReturn:
        while True:
            await asyncio.sleep(_SAVE_SECONDS)
            if self._unsaved():
                await in_thread(partial(self._save, client))

    async def _save_at_last(self) -> None:
        if self._unsaved():
            try:
                with Client(settings=self._settings) as client:
                    await asyncio.wait_for(in_thread(partial(self._save, client)), _LAST_SAVE_SECONDS)
            except (OwedError, TimeoutError):
                log.warning("subscriber %s: its position is not stored, so events will repeat", self._name)

    def _unsaved(self) -> bool:
        return self.handled not in (None, self._saved)

    def _save(self, client: Client) -> None:
        with self._saving:  # A slow write must not land on top of a later one.
            if (position := self.handled) is not None:
                self._saved = client.move_subscriber(self._name, position, as_of=self.as_of).position
