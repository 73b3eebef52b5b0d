"""What a long past costs: restarting, storing and replaying it."""

import time
from datetime import UTC, datetime, timedelta

import psycopg

from benchmarks.installation import installed, job, many
from benchmarks.meters import Failed, megabytes, peak_megabytes, timed, until
from benchmarks.past import open_past
from benchmarks.report import Figure, noted, number, under

MOST_RESTART_SECONDS = 5
MOST_BYTES_PER_RUN = 1_000
LEAST_EVENTS_PER_SECOND = 50_000
MOST_GROWTH = 1.25
_DOWN = timedelta(days=30)

_ANSWERED = "SELECT coalesce(sum(coalesce(count, 1)), 0) FROM owed_read.records WHERE period > %s"
_SIZES = """
SELECT relname, pg_relation_size(oid) + coalesce(pg_total_relation_size(nullif(reltoastrelid, 0)), 0)
FROM pg_class WHERE relnamespace::regnamespace::text IN ('owed', 'owed_read') AND relkind IN ('r', 'i')
"""


def restart(bench):
    """`owed serve` after 30 days down, with minutely jobs."""
    periods = bench.jobs * (_DOWN // timedelta(minutes=1))
    seconds = [_restart(bench, periods) for _ in range(bench.repeats)]
    what = (
        f"30 days down with {bench.jobs:,} minutely jobs: from `owed serve` to {periods:,} periods answered"
    )
    yield under(what, seconds, MOST_RESTART_SECONDS, "s")


def _restart(bench, periods):
    with installed(bench.rig, serve=False) as installation:
        last_run = datetime.now(UTC).replace(microsecond=0) - _DOWN
        jobs = many(bench.jobs, job(f"{last_run.second} * * * * *"))
        with open_past(installation.settings.database(), last_run - timedelta(seconds=30)) as past:
            past.apply(jobs)
            past.run(last_run, list(jobs))
            past.connection.execute("VACUUM ANALYZE")
        began = time.perf_counter()
        installation.launch()
        until(lambda: installation.value(_ANSWERED, last_run) >= periods, "every answer", pause_seconds=0.005)
        return time.perf_counter() - began


def storage(bench):
    """Bytes for each completed run, indexes included: what the long history has more than the short."""
    (few, small), (runs, large) = (_sizes(bench.histories.original(bench.jobs, days)) for days in bench.days)
    growth = {name: (size - small.get(name, 0)) / (runs - few) for name, size in large.items()}
    what = f"storage for each completed run, from {few:,} runs to {runs:,}"
    yield under(what, [sum(growth.values())], MOST_BYTES_PER_RUN, "bytes")
    parts = sorted(growth.items(), key=lambda part: -part[1])
    yield Figure("by table and index", ", ".join(f"{name} {size:.0f}" for name, size in parts if size >= 1))
    yield noted("the whole ledger, jobs included, for each run", [sum(large.values()) / runs], "bytes")


def _sizes(url):
    with psycopg.connect(url) as connection:
        [(runs,)] = connection.execute("SELECT count(*) FROM owed_read.records WHERE state = 'completed'")
        return runs, dict(connection.execute(_SIZES).fetchall())


def replay(bench):
    """Replay's speed and memory at two sizes of log, and the audit's time."""
    peaks = []
    for days in bench.days:
        with installed(bench.rig, bench.histories.copy(bench.jobs, days)) as installation:
            console = installation.services["console"]
            before, began = megabytes(console), time.perf_counter()
            events = installation.client.replay().events
            rate = events / (time.perf_counter() - began)
            peaks.append(peak_megabytes(console))
            target = f"{LEAST_EVENTS_PER_SECOND:,} or more"
            met = rate >= LEAST_EVENTS_PER_SECOND
            yield Figure(f"replay of {events:,} events", f"{number(rate)} a second", target, met, [rate])
            yield Figure(
                "the console's peak memory", f"{number(peaks[-1])} MB, from {number(before)} at rest"
            )
            yield noted("audit of the same ledger", [timed(_audit, installation.client)], "s")
    growth = peaks[-1] / peaks[0]
    target = f"no growth (within {MOST_GROWTH}x)"
    yield Figure("replay's memory, long log / short", f"{growth:.2f}x", target, growth <= MOST_GROWTH, peaks)


def _audit(client):
    if (report := client.audit()).faults:
        raise Failed(f"the audit found {report.faults} faults: {report.examples[0]}")
