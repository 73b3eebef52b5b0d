"""The alerts' loop. Of several dispatchers that have receivers, one runs it."""

import asyncio
import logging
from typing import NoReturn

from owed.clock import Clock
from owed.feed.routing import BURST_EVENTS
from owed.receivers import Receiver
from owed.running import first_of
from owed_dispatcher.alerts.delivering import deliver
from owed_dispatcher.alerts.sending import Sender
from owed_dispatcher.alerts.telling import Teller
from owed_ledger.reading.access import Database, open_database
from owed_ledger.reading.leadership import lead
from owed_ledger.reading.lookout import Lookout
from owed_ledger.reading.outbox import ALERTS

log = logging.getLogger("owed")

_ROUND_SECONDS = 10.0
_GLANCE_SECONDS = 1.0
_MOST_GLANCES = 30


async def send_alerts(url: str, senders: dict[Receiver, Sender], lookout: Lookout, clock: Clock) -> NoReturn:
    faults = {receiver: await sender.check() for receiver, sender in senders.items()}
    async with open_database(url, ALERTS) as database, lead(database, ALERTS):
        teller = await database.call(Teller, database.connection, faults, clock.now())
        log.info("alerts: sending to %s", ", ".join(receiver.id for receiver in senders))
        for receiver in filter(faults.get, faults):  # A bad URL is no reason to stop the jobs.
            log.error("alerts: %s cannot be used: %s", receiver.variable, faults[receiver])
        by_id = {receiver.id: sender for receiver, sender in senders.items()}
        await first_of(_watch(database, teller, lookout, clock), deliver(database, by_id, clock))


async def _watch(database: Database, teller: Teller, lookout: Lookout, clock: Clock) -> NoReturn:
    while True:
        await lull(database, clock)
        survey = await asyncio.to_thread(lookout.survey)
        await database.call(teller.tell, survey, clock.now())
        await asyncio.sleep(clock.paced(_ROUND_SECONDS))


async def lull(database: Database, clock: Clock) -> None:
    """Wait, for a bounded time, while runs are starting or are about to: offers need this process then."""
    head = await database.call(database.log.head)
    for _ in range(_MOST_GLANCES):
        await asyncio.sleep(clock.paced(_GLANCE_SECONDS))
        before, head = head, await database.call(database.log.head)
        if head - before < BURST_EVENTS and 2 <= clock.now().second < 58:
            return
