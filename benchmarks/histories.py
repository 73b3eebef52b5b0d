"""Large ledgers. Each is made once, and every benchmark that needs it gets a copy."""

import random
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import psycopg

from benchmarks.installation import job, many
from benchmarks.meters import say
from benchmarks.past import open_past
from owed_infra.scratch import scratch_database

HOURLY_JOB = "hourly"
"""One job with a much longer history than the others."""
SPECIMENS = ("job-0", "job-1")
"""Each failed before any effect on its first day, and failed on its second."""

_PREFIX = "bench_history_"
_FAILED_SHARE = 0.002
_MISSED_SHARE = 0.003
_HELD_ONE_IN = 10
_VACUUM_SHARE = 0.2
"""Autovacuum's own rule, applied here by hand since a day of this past lasts a moment."""
_DEAD_ROWS_PER_RUN = 2


def _make(url, jobs, days):
    """Daily jobs that last ran an hour or so ago, so that none falls due during a benchmark."""
    last = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(hours=1)
    first = last - timedelta(days=days - 1)
    schedule = f"0 {last.hour} * * *"
    daily = many(jobs, job(schedule))
    daily |= dict.fromkeys(list(daily)[9::_HELD_ONE_IN], job(schedule, catch_up="every", review_over=0))
    chance, unvacuumed = random.Random(0), 0

    def outcome_on(day):
        def outcome_of(name):
            failures = ("failed_before_effect", "failed")
            if name in SPECIMENS:
                return failures[day] if day < len(failures) else "succeeded"
            return chance.choice(failures) if chance.random() < 2 * _FAILED_SHARE else "succeeded"

        return outcome_of

    with open_past(url, first - timedelta(minutes=30)) as past:
        past.apply(daily | {HOURLY_JOB: job("0 * * * *")})
        for day in range(days):
            instant, is_last = first + timedelta(days=day), day == days - 1
            names = [
                each for each in daily if is_last or each in SPECIMENS or chance.random() > _MISSED_SHARE
            ]
            past.run(instant, names, outcome_on(day))
            for hour in range(2 if is_last else 24):
                past.run(instant + timedelta(hours=hour, seconds=0 if hour else 1), [HOURLY_JOB])
            unvacuumed += _DEAD_ROWS_PER_RUN
            if unvacuumed > _VACUUM_SHARE * (day + 1):
                past.connection.execute("VACUUM owed_read.records")
                unvacuumed = 0
            if day % 10 == 9:
                say(f"  day {day + 1} of {days}")
        # As a dispatcher would have left it. Or each start would first go through the whole feed.
        past.connection.execute(
            "INSERT INTO feed_published SELECT 'default', max(notification_id) FROM events"
        )
        past.connection.execute("VACUUM ANALYZE")


class Histories:
    """Those made here go at the end, unless kept. One that an earlier run kept is used as it is."""

    def __init__(self, rig):
        self._servers, self._exits = rig.servers, ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._exits.close()

    def original(self, jobs, days, *, keep=False):
        """Its URL. Only read it, and hang up: a database cannot be copied while it is in use."""
        name = f"{_PREFIX}{jobs}_{days}"
        if name not in self._names():
            say(f"making {days} days of {jobs:,} jobs")
            began = time.monotonic()
            with scratch_database(self._servers) as url:
                _make(url, jobs, days)
                self._execute(f"ALTER DATABASE {_name_in(url)} RENAME TO {name}")
            if not keep:
                self._exits.callback(self._drop, name)
            say(f"  made in {time.monotonic() - began:.0f} s")
        return urlsplit(self._servers.database_url)._replace(path=f"/{name}").geturl()

    @contextmanager
    def copy(self, jobs, days):
        original = _name_in(self.original(jobs, days))
        with scratch_database(self._servers) as url:
            self._drop(_name_in(url))  # Its name and its clearing away are what is wanted.
            self._execute(f"CREATE DATABASE {_name_in(url)} TEMPLATE {original} STRATEGY file_copy")
            yield url

    def drop_kept(self):
        for name in self._names():
            self._drop(name)

    def _names(self):
        with psycopg.connect(self._servers.database_url) as connection:
            rows = connection.execute("SELECT datname FROM pg_database")
            return [name for (name,) in rows if name.startswith(_PREFIX)]

    def _drop(self, name):
        self._execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self._servers.database_url, autocommit=True) as connection:
            connection.execute(statement)


def _name_in(url):
    return urlsplit(url).path.lstrip("/")
