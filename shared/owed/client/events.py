"""The workspace's events, and the positions of its subscribers."""

import logging
import time
from collections.abc import Iterable, Iterator
from datetime import datetime

from owed.api import MOST_PER_PAGE
from owed.client.arguments import build
from owed.client.connection import Connection
from owed.errors import Unavailable
from owed.feed.cloudevent import (
    LONGEST_WAIT_SECONDS,
    Bookmark,
    EventPage,
    LedgerEvent,
    Subscriber,
    matching_types,
)

log = logging.getLogger("owed")
Types = str | Iterable[str] | None
"""Event types, or patterns such as `period.*`. None means all."""

_RETRY_SECONDS = 1.0


class Events(Connection):
    def events(
        self, *, after: int = 0, types: Types = None, job: str | None = None, follow: bool = False
    ) -> Iterator[LedgerEvent]:
        """The events after a position, oldest first. `follow` goes on for ever, across console restarts."""
        types = None if types is None else matching_types(types)
        page, warned = self.event_page(after=after, types=types, job=job), False
        yield from page.items
        wait_seconds = LONGEST_WAIT_SECONDS if follow else 0
        # On a busy ledger the log's end keeps moving, so it is where it was at the first call.
        end = page.head
        while follow or page.next < end:
            try:
                page = self.event_page(
                    after=page.next,
                    before=None if follow else end + 1,
                    types=types,
                    job=job,
                    wait_seconds=wait_seconds,
                    as_of=page.as_of,
                )
            except Unavailable as error:
                if not follow:
                    raise
                if not warned:
                    log.warning("%s; trying again", error)
                warned = True
                time.sleep(_RETRY_SECONDS)
            else:
                warned = False
                yield from page.items

    def event_page(
        self,
        *,
        after: int = 0,
        before: int | None = None,
        types: Types = None,
        job: str | None = None,
        newest_first: bool = False,
        limit: int = MOST_PER_PAGE,
        wait_seconds: float = 0,
        as_of: datetime | None = None,
    ) -> EventPage:
        """One page of the events between two positions. At the log's end, it can wait for the next."""
        return self._get(
            EventPage,
            self._path("events"),
            after=after,
            before=before,
            type=None if types is None else sorted(matching_types(types)),
            job=job,
            newest_first=newest_first,
            limit=limit,
            wait=wait_seconds,
            as_of=as_of and as_of.isoformat(),
        )

    def subscribers(self) -> list[Subscriber]:
        return self._all(Subscriber, self._path("subscribers"))

    def subscriber(self, name: str) -> Subscriber:
        """A name that has never handled an event is at position 0."""
        return self._get(Subscriber, self._path("subscribers", name))

    def move_subscriber(self, name: str, position: int, *, as_of: datetime | None = None) -> Subscriber:
        """The name's next subscription begins after this position."""
        body = build(Bookmark, position=position)
        query = {"as_of": as_of and as_of.isoformat()}
        return self._request("PUT", self._path("subscribers", name), Subscriber, body=body, query=query)

    def remove_subscriber(self, name: str) -> Subscriber:
        """Forget the name, and return where it was."""
        return self._request("DELETE", self._path("subscribers", name), Subscriber)
