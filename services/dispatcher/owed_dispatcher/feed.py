"""Publishes every event of the log to the feed, in order and out of the offers' way."""

import asyncio
import time
from collections import deque
from typing import NoReturn

from owed.broker.topology import FEED
from owed.clock import Clock
from owed.errors import Unavailable
from owed.feed.link import FeedLink
from owed.feed.routing import BURST_EVENTS, LONGEST_DELAY_SECONDS, message_body, routing_key
from owed.running import first_of, nap
from owed.settings import Settings
from owed_dispatcher.audience import Audience
from owed_ledger.reading.access import LOG_CHANNEL, LOG_IN_USE, Connection, Database, listen, open_database
from owed_ledger.reading.feed import Feed
from owed_ledger.reading.leadership import lead

QUIET_SECONDS = 0.5
_SLICE_EVENTS = 200
_UNHEARD_EVENTS = 5_000
_LOOK_SECONDS = 0.1
_IDLE_SECONDS = 4.0
_YIELD_SECONDS = 0.015
"""Long enough for a run that was just offered to start first."""


class Courtesy:
    """Holds the feed back, for a bounded time, while the log grows fast: runs are starting then."""

    def __init__(self, head: int) -> None:
        self._allowed = self._mark = head
        self._marked_at = self._busy_until = float("-inf")
        self._held: deque[tuple[float, int]] = deque()

    def allowed(self, head: int, now_seconds: float) -> int:
        """The position up to which to publish."""
        fast = head - self._mark >= BURST_EVENTS
        if fast:
            self._busy_until = now_seconds + QUIET_SECONDS
        if fast or now_seconds - self._marked_at >= QUIET_SECONDS:
            self._mark, self._marked_at = head, now_seconds
        self._held.append((now_seconds, head))
        delay_seconds = LONGEST_DELAY_SECONDS if now_seconds < self._busy_until else 0
        while self._held and self._held[0][0] <= now_seconds - delay_seconds:
            self._allowed = self._held.popleft()[1]
        return self._allowed


async def publish_feed(settings: Settings, clock: Clock) -> NoReturn:
    """One session, which ends at any fault. It paces itself by real time, whatever the clock says."""
    url, grown, link = settings.database(), asyncio.Event(), FeedLink(settings.broker(), "feed")

    async def session(_: object) -> NoReturn:
        await link.declare_exchange(FEED)
        async with open_database(url, "feed") as database, lead(database, "feed"):
            await first_of(_follow(settings, database, link, grown), listen(url, "feed", LOG_CHANNEL, grown))

    await link.run(session)


async def _follow(settings: Settings, database: Database, link: FeedLink, grown: asyncio.Event) -> NoReturn:
    feed, connection, audience = Feed(), database.connection, Audience(settings)
    [(log_in_use,)] = await database.call(connection.execute, LOG_IN_USE)
    latest = await database.call(_published, connection)
    cursor = max(latest.values(), default=0)
    courtesy = Courtesy(await database.call(feed.refresh, connection))
    while True:
        head = await database.call(feed.refresh, connection)
        allowed = courtesy.allowed(head, time.monotonic())
        if allowed > cursor:
            unheard = allowed - cursor > _SLICE_EVENTS and await audience.is_empty()
            through, events = min(allowed, cursor + (_UNHEARD_EVENTS if unheard else _SLICE_EVENTS)), []
            if unheard:
                reached = await database.call(feed.last_positions, connection, cursor, through)
                latest.update(reached)
            else:
                events = await database.call(feed.read, connection, cursor, through, latest)
                reached = {event.workspace: event.position for event in events}
            # Events of a restored log would seem to follow on from the lost one's.
            if not reached or list(await database.call(connection.execute, LOG_IN_USE)) != [(log_in_use,)]:
                raise Unavailable("the database was restored from a backup")
            if events:
                await link.publish_in_order([(routing_key(event), message_body(event)) for event in events])
            await database.call(_advance, connection, reached, log_in_use)
            cursor = through
        elif head > cursor:
            await asyncio.sleep(_LOOK_SECONDS)
        if cursor >= head:
            await nap(grown, _IDLE_SECONDS)
            await asyncio.sleep(_YIELD_SECONDS)


def _published(connection: Connection) -> dict[str, int]:
    # A cursor that a crash sets back costs only repeats, so its commits need not wait for the disk.
    connection.execute("SET synchronous_commit = off")
    return dict(connection.execute("SELECT workspace, position FROM feed_published"))


def _advance(connection: Connection, latest: dict[str, int], log_in_use: int) -> None:
    """A cursor into a lost log must not land in a restored one, whose events it would skip."""
    connection.execute(
        f"INSERT INTO feed_published SELECT * FROM unnest(%s::text[], %s::bigint[]) WHERE ({LOG_IN_USE}) = %s"
        " ON CONFLICT (workspace) DO UPDATE SET position = excluded.position",
        (list(latest), list(latest.values()), log_in_use),
    )
