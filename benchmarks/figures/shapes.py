"""Bursts of other shapes, each against the plain one."""

import itertools
import json
from collections import Counter, defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from importlib.resources import files
from statistics import median

from benchmarks.burst import seconds_of
from benchmarks.installation import AGENT, installed, job, many
from benchmarks.meters import Failed
from benchmarks.report import RESULTS, Figure, noted, spread
from benchmarks.systems import TITLES, Owed, hourly, open_owed
from benchmarks.timing import time_bursts
from owed.calendar import zone

MOST_RATIO = 1.5
LEAST_LEAD_OVER_PEERS = 4
_ROUNDS = 3
"""The shapes take turns, so that a drift in the machine's speed falls on all of them."""
_AGENT_PROCESSES = 4
_FEED_SECONDS = 120


def _all_different(count, due):
    """Each job has a zone and days of the month of its own, and all of them meet at this instant."""
    regions = ("Africa/", "America/", "Asia/", "Australia/", "Europe/", "Pacific/")
    names = (
        files("tzdata").joinpath("zones").read_text().split()
    )  # Owed's zones, which may not be the host's.
    zones = itertools.cycle(sorted(name for name in names if name.startswith(regions)))
    today = {datetime.fromtimestamp(due + hours * 3_600, UTC).day for hours in (-24, 0, 24)}
    other_days = itertools.cycle(itertools.combinations(sorted(set(range(1, 29)) - today), 5))
    jobs = {}
    for number, place, days in zip(range(count), zones, other_days, strict=False):
        local = datetime.fromtimestamp(due, zone(place))
        schedule = f"{local.second} {local.minute} {local.hour} {','.join(map(str, (local.day, *days)))} * *"
        jobs[f"job-{number}"] = job(schedule, timezone=place)
    return jobs


@contextmanager
def _different_schedules(bench):
    with installed(bench.rig) as installation:
        [agent] = installation.start_agents([AGENT])
        yield Owed(installation, {agent: bench.jobs}, partial(_all_different, bench.jobs), 0.001)


@contextmanager
def _three_destinations(bench):
    destinations = {name: {"agent": AGENT, "handler": "work"} for name in ("site", "mail", "archive")}
    with installed(bench.rig) as installation:
        [agent] = installation.start_agents([AGENT])
        yield Owed(
            installation,
            {agent: len(destinations) * bench.jobs},
            lambda due: many(bench.jobs, job(hourly(due), destinations=destinations)),
            0.00025,
        )


@contextmanager
def _many_agents(bench):
    names = [f"agent-{number}" for number in range(bench.agents)]
    groups = [names[start::_AGENT_PROCESSES] for start in range(min(_AGENT_PROCESSES, len(names)))]
    agent_of = {f"job-{number}": names[number % len(names)] for number in range(bench.jobs)}
    runs = Counter(agent_of.values())

    def define(due):
        definitions = {name: job(hourly(due), agent=name) for name in names}
        return {name: definitions[agent] for name, agent in agent_of.items()}

    with installed(bench.rig) as installation:
        workers = installation.start_agents(*groups)
        shares = [sum(runs[name] for name in group) for group in groups]
        yield Owed(installation, dict(zip(workers, shares, strict=True)), define, 0.0005)


@contextmanager
def _with_subscriber(bench):
    with open_owed(bench.rig, bench.jobs) as system:
        subscriber = system.installation.start_subscriber()
        system.arming_seconds_per_run *= 2
        yield system
        events = system.installation.value("SELECT max(notification_id) FROM owed.events")
        if (seen := subscriber.ask("wait", events, _FEED_SECONDS)) < events:
            raise Failed(f"the subscriber saw {seen} of {events} events")


def shapes(bench):
    """Bursts with all-different schedules, 3 destinations a job, many agents, and a subscriber."""
    others = (
        ("with all-different schedules and zones", _different_schedules, 1),
        ("with 3 destinations a job", _three_destinations, 3),
        (f"with {bench.agents} agents", _many_agents, 1),
    )
    systems = {"plain": partial(open_owed, bench.rig, bench.jobs)}
    systems |= {label: partial(open_shape, bench) for label, open_shape, _ in others}
    systems["with a subscriber"] = partial(_with_subscriber, bench)
    last_starts = defaultdict(list)
    for _ in range(_ROUNDS):
        for label, open_system in systems.items():
            bursts = time_bursts(bench.rig, label, open_system, bench.repeats)
            last_starts[label] += [burst.last_start for burst in bursts]

    plain = last_starts["plain"]
    yield noted(f"{bench.jobs:,} jobs due at once, to the last handler start", plain, "s")
    for label, _, runs_per_job in others:
        seconds = last_starts[label]
        ratio = median(seconds) / runs_per_job / median(plain)
        measured = f"{spread(seconds)} s: {ratio:.2f}x per run"
        yield Figure(f"the same {label}", measured, f"within {MOST_RATIO}x", ratio <= MOST_RATIO, seconds)

    seconds = last_starts["with a subscriber"]
    measured, met = f"{spread(seconds)} s: {median(seconds) / median(plain):.2f}x", None
    if peer_seconds := _fastest_peer(bench.jobs):
        lead = peer_seconds / median(seconds)
        measured += f", and {lead:.1f}x sooner than the fastest peer in the last `make bench`"
        met = lead >= LEAST_LEAD_OVER_PEERS
    target = f"{LEAST_LEAD_OVER_PEERS}x sooner than the fastest peer"
    yield Figure("the same with a subscriber attached", measured, target, met, seconds)


def _fastest_peer(jobs):
    if not (path := RESULTS / "burst.json").exists():
        return None
    seconds = seconds_of(json.loads(path.read_text()), "last_start")
    seconds.pop(TITLES["owed"], None)
    return min((median(by_size[jobs]) for by_size in seconds.values() if jobs in by_size), default=None)
