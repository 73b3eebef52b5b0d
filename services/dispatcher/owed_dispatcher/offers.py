"""Sending offers: each once as the log records it, and again while an agent that could take it has not."""

import asyncio
import logging
import time
from datetime import datetime, timedelta
from functools import partial
from math import inf
from typing import get_args

from owed.broker.link import Link
from owed.broker.topology import offers_queue
from owed.clock import Clock
from owed.protocol import OFFER_CODEC, DeadlineClass, Offer
from owed.running import first_of, nap
from owed.settings import Settings
from owed_dispatcher.packing import Address, deadline_class, pack
from owed_ledger.reading.access import LOG_CHANNEL, Database, listen, open_database
from owed_ledger.reading.leadership import lead
from owed_ledger.reading.offers import (
    Capacity,
    OnOffer,
    agents_with_offers,
    capacities,
    new_offers,
    standing_offers,
    suspended_among,
    workspaces_of_slots,
)

log = logging.getLogger("owed")

_EVENTS_PER_READ = 5_000
_OFFERS_IN_FLIGHT = 200
_SWEEP_SECONDS = 1.5
_IDLE_SECONDS = 4
_IDLE_SWEEP_SECONDS = 30
_PRESENT = timedelta(seconds=20)


async def send_offers(settings: Settings, clock: Clock) -> None:
    async with open_database(settings.database(), "dispatcher") as database, lead(database, "dispatcher"):
        await Link(settings.broker(), "dispatcher").run(partial(_session, settings, clock, database))


async def _session(settings: Settings, clock: Clock, database: Database, link: Link) -> None:
    offers, wake = _Offers(database, link, clock), asyncio.Event()
    # No cursor is kept: what was offered before now and is still pending, the sweep finds.
    position = await database.call(database.log.head)
    log.info("dispatcher: sending offers")
    await first_of(
        listen(settings.database(), "dispatcher listener", LOG_CHANNEL, wake),
        offers.follow(position, wake),
        offers.sweep(),
    )


class _Offers:
    def __init__(self, database: Database, link: Link, clock: Clock) -> None:
        self._database, self._link, self._clock = database, link, clock
        self._workspaces: dict[int, str] = {}
        """By slot. Slots are numbered from 1 without a gap, and never change hands."""
        self._capacities: dict[tuple[str, str], Capacity] = {}
        self._capacities_read_at = -inf
        self._offered = asyncio.Event()

    async def follow(self, position: int, wake: asyncio.Event) -> None:
        while True:
            await nap(wake, _IDLE_SECONDS)
            offers, through = await self._database.call(
                new_offers, self._database.log, position, _EVENTS_PER_READ
            )
            if offers:
                await self._send(offers)
                self._offered.set()
            elif through > position:  # Now, so that the next burst need not wait for it.
                await self._learn_slots()
            if through - position == _EVENTS_PER_READ:
                wake.set()
            position = through

    async def sweep(self) -> None:
        """Offer again what an agent with room and an empty queue left unclaimed for a whole round."""
        # What was offered while no dispatcher ran must reach even an agent that is away.
        left: set[str] | None = None
        while True:
            self._offered.clear()
            agents, unclaimed = await self._database.call(agents_with_offers, self._database.connection), []
            suspended: set[str] = set()
            if agents:
                await self._read_capacities()
                workspaces = {workspace for workspace, _ in agents}
                suspended = await self._database.call(suspended_among, self._database.log, workspaces)
            for workspace, agent in agents:
                capacity = self._capacities.get((workspace, agent))
                if workspace not in suspended and (left is None or (capacity and capacity.room)):
                    unclaimed += await self._unclaimed(workspace, agent)
            again = [offer for offer in unclaimed if left is None or offer.run in left]
            left = {offer.run for offer in unclaimed} - {offer.run for offer in again}
            await self._send(again)
            if not agents:
                await nap(self._offered, _IDLE_SWEEP_SECONDS)
            await asyncio.sleep(_SWEEP_SECONDS)

    async def _read_capacities(self) -> None:
        if time.monotonic() - self._capacities_read_at >= _SWEEP_SECONDS:
            self._capacities_read_at, seen_since = time.monotonic(), self._clock.now() - _PRESENT
            self._capacities = await self._database.call(capacities, self._database.connection, seen_since)

    async def _unclaimed(self, workspace: str, agent: str) -> list[OnOffer]:
        """The agent's offers, of the queues that have none waiting."""
        drained = set()
        for kind in get_args(DeadlineClass):
            if await self._link.declare_foreign_queue(offers_queue(workspace, agent, kind)) == 0:
                drained.add(kind)
        if not drained:
            return []
        standing = await self._database.call(standing_offers, self._database.connection, workspace, agent)
        return [offer for offer in standing if deadline_class(offer) in drained]

    async def _learn_slots(self) -> None:
        known = len(self._workspaces)
        self._workspaces |= await self._database.call(workspaces_of_slots, self._database.connection, known)

    async def _send(self, offers: list[OnOffer]) -> None:
        if any(offer.slot not in self._workspaces for offer in offers):
            await self._learn_slots()
        if len(offers) > 1:
            await self._read_capacities()
        packed = list(pack(offers, self._workspaces, self._capacities))
        for start in range(0, len(packed), _OFFERS_IN_FLIGHT):
            await asyncio.gather(
                *(self._publish(*each) for each in packed[start : start + _OFFERS_IN_FLIGHT])
            )

    async def _publish(self, to: Address, deadline: datetime, offer: Offer) -> None:
        queue, body = offers_queue(to.workspace, to.agent, to.deadline_class), OFFER_CODEC.encode(offer)
        for _ in range(2):
            seconds_left = (deadline - self._clock.now()).total_seconds()
            if seconds_left <= 0 or await self._link.publish(body, queue.name, ttl_seconds=seconds_left):
                return
            # The agent has never connected, or its queue was deleted.
            await self._link.declare_foreign_queue(queue)
