"""The scheduler service: sleep to the next due instant, publish, and check that it was recorded."""

import asyncio
import logging
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from typing import NoReturn

from owed.broker import topology
from owed.broker.link import Link
from owed.clock import Clock
from owed.errors import Unavailable
from owed.protocol import TICK_CODEC
from owed.running import first_of, keep_running, nap
from owed.settings import Settings
from owed_ledger.reading.access import CATALOGUE_CHANNEL, Database, listen, open_database
from owed_ledger.reading.catalogue import FollowedCatalogue, Job, reference_points
from owed_scheduler.agenda import Agenda

log = logging.getLogger("owed")

_CHECK_BACK_SECONDS = 2.0
_JOBS_PER_QUERY = 2_000
_TICK_TTL_SECONDS = 60
_HEAD_START_SECONDS = 0.2


async def serve(settings: Settings, clock: Clock) -> NoReturn:
    running_since = clock.now()
    # If another scheduler saw the instant just gone, its tick must arrive before this one calls it missed.
    await asyncio.sleep(_HEAD_START_SECONDS)

    async def session() -> None:
        async with open_database(settings.database(), "scheduler") as database:
            scheduler = _Scheduler(database, clock, running_since)
            await Link(settings.broker(), "scheduler").run(partial(scheduler.run, settings.database()))

    await keep_running("scheduler", session)


class _Scheduler:
    def __init__(self, database: Database, clock: Clock, running_since: datetime) -> None:
        self._database, self._clock = database, clock
        self._catalogue = FollowedCatalogue()
        self._agenda = Agenda(self._catalogue, running_since)
        self._edited, self._replanned, self._ticked = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._unconfirmed: set[str] = set()

    async def run(self, database_url: str, link: Link) -> None:
        await link.declare_queue(topology.TICKS)
        log.info("scheduler: watching the time")
        await first_of(
            listen(database_url, "scheduler listener", CATALOGUE_CHANNEL, self._edited),
            self._follow_edits(),
            self._tick(link),
            self._check_back(link),
        )

    async def _follow_edits(self) -> None:
        while True:
            await nap(self._edited, 10)
            events = await self._database.call(self._database.log.read_catalogue, self._catalogue.position)
            job_ids: set[str] = set()
            for changed in self._catalogue.absorb(events):
                jobs = (
                    [changed] if isinstance(changed, Job) else self._catalogue.jobs_of(changed.name).values()
                )
                job_ids.update(job.id for job in jobs)
            await self._plan_from_reference(job_ids)

    async def _tick(self, link: Link) -> None:
        while True:
            now = self._clock.now()
            ticks = list(self._agenda.take_due(now))
            sent = (
                link.publish(TICK_CODEC.encode(tick), topology.TICKS.name, ttl_seconds=_TICK_TTL_SECONDS)
                for tick in ticks
            )
            if not all(await asyncio.gather(*sent)):
                raise Unavailable("the ledger's queue is gone")
            for tick in ticks:
                for job_id in tick.jobs:
                    self._agenda.plan(job_id, after=now)
                self._unconfirmed.update(tick.jobs)
                self._ticked.set()
            await nap(self._replanned, self._clock.nap_seconds(self._agenda.next_due()))

    async def _check_back(self, link: Link) -> None:
        """Planning a job from its reference point makes it due again if its tick was not recorded."""
        while True:
            if not self._unconfirmed:
                await nap(self._ticked, 60)
            ticked, self._unconfirmed = self._unconfirmed, set()
            await asyncio.sleep(_CHECK_BACK_SECONDS)
            if ticked and (await link.declare_queue(topology.TICKS))[0]:
                self._unconfirmed |= ticked  # The ledger has not even read them yet.
            else:
                await self._plan_from_reference(ticked - self._unconfirmed)

    async def _plan_from_reference(self, job_ids: Iterable[str]) -> None:
        ids = sorted(job_ids)
        for start in range(0, len(ids), _JOBS_PER_QUERY):
            some = ids[start : start + _JOBS_PER_QUERY]
            references = await self._database.call(reference_points, self._database.connection, some)
            for job_id, reference in references.items():
                self._agenda.plan(job_id, after=reference)
            self._replanned.set()
