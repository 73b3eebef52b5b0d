"""PgQueuer's schedules, on an asyncpg pool and uvloop."""

import asyncio
import gc
import os

import asyncpg
import uvloop
from pgqueuer import AsyncpgPoolDriver, Queries
from pgqueuer.core.sm import SchedulerManager

from benchmarks.workers.control import hourly_at, obey, starts

POOL_SIZE = 10


async def work(schedule):
    starts.note(schedule.entrypoint)


class Peer:
    def __init__(self, pool):
        self._pool, self._running, self._jobs = pool, None, 0

    def create(self, jobs):
        self._jobs = jobs

    async def arm(self, due):
        """PgQueuer reads its schedules as it starts, so each burst has a scheduler of its own."""
        if self._running:
            scheduler, task = self._running
            scheduler.shutdown.set()
            await task
        queries = Queries(AsyncpgPoolDriver(self._pool))
        await queries.clear_schedule()
        scheduler = SchedulerManager(queries)
        second, minute = hourly_at(due)
        for number in range(self._jobs):
            scheduler.schedule(f"job-{number}", f"{minute} * * * * {second}")(work)
        task = asyncio.create_task(scheduler.run())
        self._running = scheduler, task
        while await self._pool.fetchval("SELECT count(*) FROM pgqueuer_schedules") < self._jobs:
            if task.done():
                task.result()
            await asyncio.sleep(0.05)
        await self._pool.execute("ANALYZE pgqueuer_schedules")


async def main():
    url, loop = os.environ["BENCH_DATABASE_URL"], asyncio.get_running_loop()
    async with asyncpg.create_pool(url, min_size=POOL_SIZE, max_size=POOL_SIZE) as pool:
        await Queries(AsyncpgPoolDriver(pool)).install()
        peer = Peer(pool)
        gc.freeze()
        await asyncio.to_thread(
            obey,
            create=peer.create,
            arm=lambda due: asyncio.run_coroutine_threadsafe(peer.arm(due), loop).result(),
        )


if __name__ == "__main__":
    uvloop.run(main())
