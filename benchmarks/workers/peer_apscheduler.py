"""APScheduler with its SQLAlchemy store on PostgreSQL, and a pool of threads."""

import gc
import os
import pickle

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
    store = SQLAlchemyJobStore(engine=engine)
    scheduler = BackgroundScheduler(
        jobstores={"default": store},
        executors={"default": ThreadPoolExecutor(THREADS)},
        job_defaults={"misfire_grace_time": None},  # Or it drops the runs that it reaches a second late.
        timezone="UTC",
    )
    scheduler.start()

    names = []

    def arm(due):
        """One job is added and then copied, since adding each would take longer than the burst."""
        second, minute = hourly_at(due)
        scheduler.pause()
        model = scheduler.add_job(work, CronTrigger(second=second, minute=minute, timezone="UTC"), args=[""])
        scheduler.remove_all_jobs()
        states = ({**model.__getstate__(), "id": name, "args": (name,)} for name in names)
        rows = [{"id": each["id"], "next_run_time": due, "job_state": pickle.dumps(each)} for each in states]
        with engine.connect().execution_options(isolation_level="READ COMMITTED") as connection:
            connection.execute(store.jobs_t.insert(), rows)
            connection.commit()
        with engine.connect() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE apscheduler_jobs")
        scheduler.resume()

    gc.freeze()
    obey(create=lambda jobs: names.extend(f"job-{number}" for number in range(jobs)), arm=arm)


if __name__ == "__main__":
    main()
