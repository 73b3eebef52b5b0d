"""One life of an agent: from reading its journal, over any number of links, to an orderly exit."""

import asyncio
import logging
import time
from contextlib import suppress

from owed.agent.attempts import Attempts, Work
from owed.agent.claims import Claims
from owed.agent.journal import Journal
from owed.agent.session import Session
from owed.broker.link import Link
from owed.broker.topology import agent_key
from owed.running import first_of, keep_running
from owed.settings import Settings

log = logging.getLogger("owed.agent")

DELIVERY_SECONDS = 10.0
"""How long an agent that has finished its work waits for the ledger's answers before it exits."""
_GOODBYE_SECONDS = 2.0
_LOOK_SECONDS = 0.02
_SHUT_DOWN = "stopped because its agent was shut down"


class Serving:
    def __init__(self, settings: Settings, workspace: str, name: str, concurrency: int, work: Work) -> None:
        settings.broker()  # With no broker named there is nothing to wait for.
        self._settings = settings
        self._workspace, self._name = workspace, name
        self._journal = Journal(
            settings.home / "agents" / f"{agent_key(workspace, name).replace('/', '~')}.sqlite3"
        )
        self._claims = Claims(concurrency)
        self._attempts = Attempts(self._claims, self._journal, work)
        self._session: Session | None = None
        self._stopping = asyncio.Event()

    async def run(self) -> None:
        try:
            entries, self._claims.witness = await self._journal.read()
            for entry in entries:
                self._claims.inherit(entry.report, entry.output)
            links = keep_running(f"agent {self._name}", self._link)
            await first_of(self._until_finished(), links, self._journal.keep_writing())
        finally:
            await self._wind_up()

    def stop(self, interrupt: bool) -> None:
        """May be called from any thread."""
        self._attempts.loop.call_soon_threadsafe(self._stop, interrupt)

    def _stop(self, interrupt: bool) -> None:
        self._stopping.set()
        if self._session:
            self._session.claiming = False
        if interrupt:
            self._attempts.stop_all(_SHUT_DOWN)
        self._attempts.news.set()

    async def _link(self) -> None:
        # The address is read each time, since a local stack may come back on another port.
        await Link(self._settings.broker(), f"agent {self._name}").run(self._converse)

    async def _converse(self, link: Link) -> None:
        claiming = not self._stopping.is_set()
        self._session = Session(link, self._workspace, self._name, self._attempts, claiming=claiming)
        try:
            await self._session.run()
        finally:
            self._session = None

    async def _until_finished(self) -> None:
        await self._stopping.wait()
        worked_at = time.monotonic()
        while self._claims and time.monotonic() < worked_at + DELIVERY_SECONDS:
            await asyncio.sleep(_LOOK_SECONDS)
            if self._attempts.busy:
                worked_at = time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(_GOODBYE_SECONDS):
                while self._session:
                    self._session.end()
                    await asyncio.sleep(_LOOK_SECONDS)

    async def _wind_up(self) -> None:
        """Also after a cancellation: no work is left running unwatched, and no report unwritten."""
        try:
            for report in self._claims.give_up("its agent was shut down"):
                self._journal.keep(report)
            self._attempts.stop_all(_SHUT_DOWN)
            while self._attempts.busy:  # Each attempt ends or is reported overdue within STOP_SECONDS.
                await asyncio.sleep(_LOOK_SECONDS)
            if self._claims:
                log.warning("agent %s: its next start will send %d report(s)", self._name, len(self._claims))
        finally:
            await self._journal.close()
