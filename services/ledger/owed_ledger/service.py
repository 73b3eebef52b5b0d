"""The ledger service: messages in, one commit for whatever has arrived, replies out."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from aio_pika import IncomingMessage

from owed.broker import topology
from owed.broker.link import Link
from owed.clock import Clock
from owed.protocol import LEASE_SECONDS
from owed.running import first_of, keep_running, nap
from owed.settings import Settings
from owed_ledger.inbox import Inbox
from owed_ledger.keeper import Keeper, Mail
from owed_ledger.postmarks import objection, tolerate_unreadable_properties
from owed_ledger.reading.access import Database, connect, open_database
from owed_ledger.reading.leadership import lead
from owed_ledger.reading.replay import ensure_current
from owed_ledger.store.schema import migrate

log = logging.getLogger("owed")

_PREFETCH = 100
_MOST_WAITING = 1_000
"""Messages in the inbox. Past that, the rest wait in the broker."""


def prepare(settings: Settings) -> None:
    """Migrate the database, and rebuild projections that another release made."""
    with connect(settings.database(), "migration") as connection:
        migrate(connection)
    ensure_current(settings.database())


async def serve(settings: Settings, clock: Clock) -> NoReturn:
    tolerate_unreadable_properties()
    await keep_running("ledger", partial(_lead, settings, clock))


async def _lead(settings: Settings, clock: Clock) -> None:
    async with open_database(settings.database(), "ledger") as database, lead(database, "ledger"):
        await Link(settings.broker(), "ledger").run(partial(_session, settings, clock, database))


async def _session(settings: Settings, clock: Clock, database: Database, link: Link) -> None:
    keeper = await database.call(Keeper, database.log, clock, settings.output_retention)
    inbox, wake, has_room = Inbox(), asyncio.Event(), asyncio.Event()
    outgoing: asyncio.Queue[Mail] = asyncio.Queue(maxsize=100)

    async def receive(put: Callable[[bytes, str], None], delivery: IncomingMessage) -> None:
        while len(inbox) >= _MOST_WAITING:
            has_room.clear()
            await has_room.wait()
        if cause := objection(delivery.headers):
            inbox.put_doubtful(delivery.body, cause)
        else:
            put(delivery.body, delivery.routing_key or "")
        wake.set()
        # Senders repeat what is not answered, so the broker need not hold on to it.
        await link.acknowledge(delivery)

    async def keep() -> None:
        while True:
            if not inbox:
                await nap(wake, clock.nap_seconds(keeper.next_alarm()))
            batch = inbox.take()
            has_room.set()
            if mail := await database.call(keeper.keep, batch):
                await outgoing.put(mail)

    async def reply() -> None:
        while True:
            mail = await outgoing.get()
            await asyncio.gather(
                *(link.publish(body, queue, ttl_seconds=LEASE_SECONDS) for queue, body in mail)
            )

    # The latest leader's consumers come first, so a frozen one that is still connected gets nothing.
    consume = partial(link.consume, prefetch=_PREFETCH, priority=int(time.time()) % 2**31)
    await link.declare_exchange(topology.FROM_AGENTS)
    await consume(
        topology.AGENT_MESSAGES, partial(receive, inbox.put_from_agent), exchange=topology.FROM_AGENTS
    )
    await consume(topology.TICKS, partial(receive, inbox.put_tick))
    await consume(topology.COMMANDS, partial(receive, inbox.put_command))
    log.info("ledger: keeping the books")
    wake.set()
    await first_of(keep(), reply())
