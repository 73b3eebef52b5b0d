"""The alerts and the heartbeat, as far as the settings ask for them. They share one lookout."""

import asyncio
from functools import partial
from typing import NoReturn

from owed.clock import Clock
from owed.receivers import read_receivers
from owed.running import first_of, keep_running
from owed.settings import Settings
from owed_dispatcher.alerts.sending import Sender
from owed_dispatcher.alerts.service import send_alerts
from owed_ledger.reading.lookout import Lookout
from owed_ledger.reading.reader import Reader


async def keep_watch(settings: Settings, clock: Clock) -> NoReturn:
    url = settings.database()
    senders = {receiver: Sender(address) for receiver, address in read_receivers(settings.receivers).items()}
    with Reader(url, clock) as reader:
        lookout, sessions = Lookout(reader, clock), {}
        if senders:
            sessions["alerts"] = partial(send_alerts, url, senders, lookout, clock)
        if address := settings.heartbeat():
            from owed_dispatcher.heartbeat import send_heartbeats  # httpx is slow to load.

            sessions["heartbeat"] = partial(send_heartbeats, address, settings, lookout, clock)
        if not sessions:
            await asyncio.Future()
        await first_of(*(keep_running(name, session) for name, session in sessions.items()))
