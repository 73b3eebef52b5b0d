"""APScheduler with its SQLAlchemy store on PostgreSQL, and a pool of threads."""

import gc
import os

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.sqlalchemy import SQLAlchemyJobStore
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.cron import CronTrigger
from sqlalchemy import create_engine

from benchmarks.workers.control import hourly_at, obey, starts

THREADS = 20


def work(name):
    starts.note(name)


def main():
    url = os.environ["BENCH_DATABASE_URL"].replace("postgresql:", "postgresql+psycopg:", 1)
    # Each of the store's transactions is one statement, so autocommit spares it two round trips.
    engine = create_engine(url, isolation_level="AUTOCOMMIT")
    scheduler = BackgroundScheduler(
        jobstores={"default": SQLAlchemyJobStore(engine=engine)},
        executors={"default": ThreadPoolExecutor(THREADS)},
        job_defaults={"misfire_grace_time": None},  # Or it drops the runs that it reaches a second late.
        timezone="UTC",
    )
    scheduler.start()

    def arm(due, jobs):
        second, minute = hourly_at(due)
        trigger = CronTrigger(second=second, minute=minute, timezone="UTC")
        scheduler.pause()
        scheduler.remove_all_jobs()
        for number in range(jobs):
            scheduler.add_job(work, trigger, args=[f"job-{number}"], id=f"job-{number}")
        with engine.connect() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE apscheduler_jobs")
        scheduler.resume()

    gc.freeze()
    obey(arm=arm)


if __name__ == "__main__":
    main()
