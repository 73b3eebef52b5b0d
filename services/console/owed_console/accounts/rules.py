"""RabbitMQ forgets the rules on an exchange's routing keys when it is deleted, and then allows every key."""

import asyncio
import logging
from typing import NoReturn

from owed.errors import Unavailable
from owed.settings import Settings
from owed_console.accounts.register import Register

log = logging.getLogger("owed")

CHECK_SECONDS = 10.0


async def keep_rules(settings: Settings) -> NoReturn:
    """Raises `Invalid` at once for a setting that cannot be read."""
    try:
        register = Register(settings)
    except Unavailable:  # This console has no part in accounts.
        await asyncio.Future()
    while True:
        await asyncio.sleep(CHECK_SECONDS)
        for user in await asyncio.to_thread(register.mend):
            log.warning("accounts: %s had lost the rule on its routing keys, which is now back", user)
