"""A request every minute while the whole chain works. A dead Owed cannot alert, but its silence can."""

import asyncio
import logging
from typing import NoReturn

import httpx

from owed.api import is_loopback
from owed.broker.checkup import check_broker
from owed.clock import Clock
from owed.settings import Settings
from owed_dispatcher.alerts.service import lull
from owed_ledger.reading.access import Database, open_database
from owed_ledger.reading.lookout import Lookout
from owed_ledger.reading.services import CHAIN, at_work
from owed_ledger.reading.survey import LONG_UNRECORDED

log = logging.getLogger("owed")

_INTERVAL_SECONDS = 60.0
_RETRY_SECONDS = 10.0
_PATIENCE_SECONDS = 10.0


async def send_heartbeats(url: str, settings: Settings, lookout: Lookout, clock: Clock) -> NoReturn:
    address, complaint = httpx.URL(url), None
    async with (
        open_database(settings.database(), "heartbeat") as database,
        httpx.AsyncClient(timeout=None, trust_env=not is_loopback(address.host)) as http,
    ):
        while True:
            await lull(database, clock)
            cause = await _broken_link(database, settings, lookout) or await _beat(http, address)
            if cause and cause != complaint:
                log.warning("heartbeat: not sent: %s", cause)
            elif complaint and not cause:
                log.info("heartbeat: sent again")
            complaint = cause
            await asyncio.sleep(clock.paced(_RETRY_SECONDS if cause else _INTERVAL_SECONDS))


async def _broken_link(database: Database, settings: Settings, lookout: Lookout) -> str | None:
    if (broker := await check_broker(settings.broker())).verdict == "fault":
        return broker.detail
    working = await database.call(at_work, database.connection)
    if absent := [service for service in CHAIN if not working[service]]:
        return f"no {' and no '.join(absent)} is at work"
    survey = await asyncio.to_thread(lookout.survey)
    if any(totals.scheduler_lag >= LONG_UNRECORDED for totals in survey.workspaces.values()):
        return "periods have fallen due and are not being recorded"
    return None


async def _beat(http: httpx.AsyncClient, address: httpx.URL) -> str | None:
    """The URL is a secret, and an error's own words may quote it."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS), http.stream("GET", address) as response:
            return None if response.is_success else f"OWED_HEARTBEAT_URL answered HTTP {response.status_code}"
    except (httpx.HTTPError, TimeoutError) as error:
        return f"OWED_HEARTBEAT_URL cannot be reached ({type(error).__name__})"
