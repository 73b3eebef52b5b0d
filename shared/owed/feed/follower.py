"""Makes one unbroken sequence of a workspace's events, out of the broker's deliveries and the API."""

from collections.abc import AsyncIterator, Iterable
from datetime import datetime
from functools import partial
from typing import NamedTuple

from pydantic import ValidationError

from owed.api import MOST_PER_PAGE
from owed.client import Client
from owed.feed.cloudevent import LedgerEvent
from owed.feed.inbox import Inbox
from owed.feed.routing import BURST_EVENTS, LONGEST_DELAY_SECONDS
from owed.threads import in_thread

IDLE_SECONDS = 2.0
"""How long the broker may be silent before the log is checked, and how long one poll of the API waits."""


class Stretch(NamedTuple):
    """All the wanted events from the end of the stretch before, up to the position `through`."""

    events: list[LedgerEvent]
    through: int
    as_of: datetime | None
    """No event up to `through` is later than this, unless a restore has put another in its place."""


def unbroken(
    bodies: Iterable[bytes], after: int, source: str, as_of: datetime | None = None
) -> tuple[list[LedgerEvent], bool]:
    """The messages that go on from a position with no hole, and whether the API must supply more."""
    events: list[LedgerEvent] = []
    for body in bodies:
        try:
            event = LedgerEvent.model_validate_json(body)
        except ValidationError:  # It was too large to come with its data.
            return events, True
        if event.source != source or event.previous > after:
            return events, True
        if event.position > after:
            events.append(event)
            after, as_of = event.position, event.time
        elif as_of and event.time > as_of:  # No repeat: the log has been restored, as the API will say.
            return events, True
    return events, False


async def follow(
    client: Client, inbox: Inbox, after: int, as_of: datetime | None, types: frozenset[str] | None
) -> AsyncIterator[Stretch]:
    """Goes on for ever. The API has the last word: the broker only spares it the asking."""
    idle = False
    while True:
        listening = inbox.connected
        page = await in_thread(
            partial(
                client.event_page,
                after=after,
                types=types,
                limit=1 if idle else MOST_PER_PAGE,
                wait_seconds=0 if listening else IDLE_SECONDS,
                as_of=as_of,
            )
        )
        after, as_of = page.next, page.as_of
        yield Stretch(page.items, after, as_of)
        # The feed is silent while it lets a burst of runs start, and reading round it would slow them.
        held_back = idle and page.head - after >= BURST_EVENTS
        idle = False
        if not listening or (page.more and not held_back):
            continue
        patience_seconds = LONGEST_DELAY_SECONDS if held_back else IDLE_SECONDS
        hole = False
        while inbox.connected and not hole:
            if not await inbox.wait(patience_seconds):
                idle = not held_back
                break
            events, hole = unbroken(inbox.take(), after, page.source, as_of)
            if events:
                after, as_of = events[-1].position, events[-1].time
                yield Stretch([each for each in events if types is None or each.type in types], after, as_of)
