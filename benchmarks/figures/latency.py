"""How soon one job starts, and how soon a subscriber hears of it."""

import math
import time
from datetime import UTC, datetime, timedelta
from statistics import median

from benchmarks.installation import AGENT, installed, job, many
from benchmarks.meters import Failed, say, sleep_until
from benchmarks.report import Figure, number, spread, under
from benchmarks.systems import hourly, open_peer

MOST_IDLE_MILLISECONDS = 20
MOST_URGENT_MILLISECONDS = 500
MOST_FEED_MILLISECONDS = 50
EVERY_SECOND = "* * * * * *"
_WARMING_RUNS = 2
_PATIENCE_SECONDS = 180


def _milliseconds(worker, count):
    """From each instant that the worker's notes name to the note, once it has warmed up."""
    if worker.ask("wait", count + _WARMING_RUNS, count + 30) < count + _WARMING_RUNS:
        raise Failed(f"the worker {worker.name} fell behind a job that is due every second")
    return [1_000 * (at - key[0]) for key, at in worker.ask("take")[_WARMING_RUNS:]]


def latency(bench):
    """One job on an idle system, beside DBOS."""
    with installed(bench.rig) as installation:
        [agent] = installation.start_agents([AGENT])
        installation.apply({"only": job(EVERY_SECOND)})
        owed = _milliseconds(agent, bench.samples)
    what = f"one job on an idle system, to its handler's start, {len(owed)} times"
    yield under(what, owed, MOST_IDLE_MILLISECONDS, "ms")
    with open_peer(bench.rig, "dbos", 1) as peer:
        peer.worker.ask("schedule", EVERY_SECOND)
        dbos = _milliseconds(peer.worker, bench.samples)
    yield Figure("the same on DBOS", f"{spread(dbos)} ms", "Owed sooner", median(owed) < median(dbos), dbos)


def feed(bench):
    """From the ledger's decision to a subscriber's loop, on an idle system."""
    with installed(bench.rig) as installation:
        installation.start_agents([AGENT])
        subscriber = installation.start_subscriber()
        installation.apply({"only": job(EVERY_SECOND)})
        installation.until_quiet()
        subscriber.ask("take")
        delays = _milliseconds(subscriber, bench.samples)
    yield under(f"an event reaches a subscriber, {len(delays)} times", delays, MOST_FEED_MILLISECONDS, "ms")


def urgent(bench):
    """A job that is due every second, on its own agent, during a replay, a plan and a burst."""
    days = bench.days[0]
    with installed(bench.rig, bench.histories.copy(bench.jobs, days)) as installation:
        busy, prompt = installation.start_agents([AGENT], ["urgent"])
        installation.apply({"urgent": job(EVERY_SECOND, agent="urgent")})
        _milliseconds(prompt, 1)
        client = installation.client

        def run_all():
            if busy.ask("wait", bench.jobs, _PATIENCE_SECONDS) < bench.jobs:
                raise Failed("the other agent's runs did not all start")
            installation.until_quiet()
            busy.ask("take")

        born = next(client.periods("job-0", limit=1)).period - timedelta(hours=1)
        drafts = []

        def draft(days_back):
            end = born - timedelta(days=days_back)
            drafts.append(client.create_plan("job-*", backfill=True, start=end - timedelta(days=1), end=end))

        def release():
            client.release_plan(drafts[0].id)
            run_all()

        def cancel():
            client.cancel_plan(drafts[1].id)

        yield _worst_during(f"a replay of {days * bench.jobs:,} obligations", prompt, client.replay)
        yield _worst_during(f"drafting a plan of {bench.jobs:,} periods", prompt, lambda: draft(0))
        yield _worst_during("releasing and running it", prompt, release)
        draft(1)
        client.amend_plan(drafts[1].id, pace="1h")
        client.release_plan(drafts[1].id)
        busy.ask("wait", 1, _PATIENCE_SECONDS)
        busy.ask("take")
        yield _worst_during("cancelling another, which is waiting for its pace", prompt, cancel)
        due = math.ceil(time.time() + 3 + 0.0005 * bench.jobs)
        installation.apply(many(bench.jobs, job(hourly(due)), "burst"))
        if time.time() > due - 1:
            raise Failed(f"the jobs were not in place by {datetime.fromtimestamp(due - 1, UTC):%T}")
        sleep_until(due - 0.5)
        yield _worst_during(f"another agent's burst of {bench.jobs:,} jobs", prompt, run_all)


def _worst_during(what, agent, disturb):
    """Each second's wait is to the first start at or after its period, so a skipped one counts too."""
    say(what)
    sleep_until(math.ceil(time.time() + 0.1) - 0.1)
    first = math.ceil(time.time())
    disturb()
    last = math.ceil(time.time())  # What the work leaves behind may hold up the next second too.
    sleep_until(last)
    notes = []
    while not notes or notes[-1][0] < last:
        if not agent.ask("wait", 1, _PATIENCE_SECONDS):
            raise Failed("the urgent job stopped running")
        notes += [(key[0], at) for key, at in agent.ask("take")]
    waits = [
        1_000 * (min(at for period, at in notes if period >= second) - second)
        for second in range(first, last + 1)
    ]
    return Figure(
        f"an urgent job during {what}",
        f"{number(max(waits))} ms at worst; median {number(median(waits))} of {len(waits)}",
        f"under {MOST_URGENT_MILLISECONDS} ms",
        max(waits) < MOST_URGENT_MILLISECONDS,
        waits,
    )
