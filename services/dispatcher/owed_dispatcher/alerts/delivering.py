"""Emptying the outbox. Each receiver goes at its own pace, and a message is marked sent only once it is."""

import asyncio
import logging
from datetime import timedelta
from typing import NoReturn

from owed.clock import Clock
from owed_dispatcher.alerts.sending import Sender
from owed_ledger.reading import outbox
from owed_ledger.reading.access import Database

log = logging.getLogger("owed")

_ROUND_SECONDS = 2.0
_FIRST_PAUSE = timedelta(seconds=10)
_LONGEST_PAUSE = timedelta(minutes=15)


def pause_after(tries: int) -> timedelta:
    return min(_FIRST_PAUSE * (1 << min(tries - 1, 20)), _LONGEST_PAUSE)


async def deliver(database: Database, senders: dict[str, Sender], clock: Clock) -> NoReturn:
    """Its rounds also show a standby that this leader is alive."""
    under_way: dict[str, asyncio.Task[None]] = {}
    try:
        while True:
            for receiver in [receiver for receiver, task in under_way.items() if task.done()]:
                under_way.pop(receiver).result()
            for unsent in await database.call(outbox.due, database.connection, clock.now()):
                if unsent.receiver not in under_way:
                    one_try = _try(database, senders[unsent.receiver], unsent, clock)
                    under_way[unsent.receiver] = asyncio.create_task(one_try)
            await asyncio.sleep(clock.paced(_ROUND_SECONDS))
    finally:
        for task in under_way.values():
            task.cancel()
        await asyncio.gather(*under_way.values(), return_exceptions=True)


async def _try(database: Database, sender: Sender, unsent: outbox.Unsent, clock: Clock) -> None:
    fault, again_at = await sender.send(unsent.message), None
    if fault and unsent.message.kind != "test":
        again_at = clock.now() + pause_after(unsent.tries + 1)
    await database.call(outbox.record_try, database.connection, unsent, fault, clock.now(), again_at)
    if fault:
        log.warning("alerts: the receiver %s did not take a message: %s", unsent.receiver, fault)
    else:
        log.info("alerts: told the receiver %s: %s", unsent.receiver, unsent.message.title)
