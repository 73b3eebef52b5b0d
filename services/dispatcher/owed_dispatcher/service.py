"""The dispatcher service. Its parts run side by side, and a fault in one delays no other."""

from functools import partial
from typing import NoReturn

from owed.clock import Clock
from owed.running import first_of, keep_running
from owed.settings import Settings
from owed_dispatcher.alerts.watch import keep_watch
from owed_dispatcher.feed import publish_feed
from owed_dispatcher.offers import send_offers


async def serve(settings: Settings, clock: Clock) -> NoReturn:
    await first_of(
        keep_running("dispatcher", partial(send_offers, settings, clock)),
        keep_running("feed", partial(publish_feed, settings, clock)),
        keep_watch(settings, clock),
    )
