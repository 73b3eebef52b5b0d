"""DBOS's schedules, on a queue of their own that is polled ten times as often as by default."""

import gc
import os
import threading

import psycopg
from dbos import DBOS, _scheduler

from benchmarks.workers.control import hourly_at, obey, starts

THREADS = 16
QUEUE = "bench"
QUEUE_POLL_SECONDS = 0.1
_REREAD_PATIENCE_SECONDS = 120
_SELDOM = "0 0 0 29 2 *"


@DBOS.workflow()
def work(scheduled_at, name):
    starts.note((scheduled_at, name))


def reread_only_when_asked():
    """DBOS rereads every schedule now and then, and each second in its first minute.

    That would slow a burst which it happened to meet, so here it is done only between bursts.
    """
    asked, done, poll = threading.Event(), threading.Event(), _scheduler._Scheduler.poll

    def poll_if_asked(scheduler):
        if asked.is_set():
            asked.clear()
            poll(scheduler)
            done.set()

    def reread():
        done.clear()
        asked.set()
        if not done.wait(_REREAD_PATIENCE_SECONDS):
            raise TimeoutError("DBOS did not read its schedules")

    _scheduler._Scheduler.poll = poll_if_asked
    return reread


def main():
    reread = reread_only_when_asked()
    DBOS(
        config={
            "name": "bench",
            "system_database_url": os.environ["BENCH_DATABASE_URL"],
            "log_level": "WARNING",
            "max_executor_threads": THREADS,
            "sys_db_pool_size": THREADS + 8,
            "scheduler_polling_interval_sec": 0.25,
        }
    )
    DBOS.launch()
    DBOS.register_queue(QUEUE, polling_interval_sec=QUEUE_POLL_SECONDS)

    def create(jobs):
        shared = {"workflow_fn": work, "schedule": _SELDOM, "queue_name": QUEUE}
        names = (f"job-{number}" for number in range(jobs))
        DBOS.apply_schedules([{"schedule_name": name, "context": name, **shared} for name in names])

    def schedule(cron):
        """In one statement, since `apply_schedules` would take longer than the burst. It is not timed."""
        with psycopg.connect(os.environ["BENCH_DATABASE_URL"], autocommit=True) as connection:
            connection.execute("UPDATE dbos.workflow_schedules SET schedule = %s", (cron,))
            connection.execute("VACUUM ANALYZE dbos.workflow_schedules")
        reread()

    gc.freeze()
    obey(create=create, schedule=schedule, arm=lambda due: schedule("{} {} * * * *".format(*hourly_at(due))))


if __name__ == "__main__":
    main()
