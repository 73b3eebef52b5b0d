"""Running for minutes on end, under load and at rest."""

import math
import time
from collections import defaultdict
from datetime import UTC, datetime

from benchmarks.installation import AGENT, installed, job, many
from benchmarks.meters import cpu_of, cpu_since, megabytes, peak_megabytes, say, sleep_until
from benchmarks.report import Figure, noted, number, under

MOST_MEGABYTES = 1_000
MOST_GROWTH = 1.05
MOST_IDLE_PERCENT = 1
_APPLYING_SECONDS_PER_JOB = 0.0003
_LOOK_SECONDS = 2
_COMPLETED = "SELECT count(*) FROM owed_read.records WHERE state = 'completed' AND period BETWEEN %s AND %s"
_UNFINISHED = "SELECT EXISTS (SELECT FROM owed_read.records WHERE open AND period = %s)"


def minutely(bench):
    """Ten times the jobs, every minute: is each period run inside its minute, and does memory grow?"""
    jobs = 10 * bench.jobs
    with installed(bench.rig) as installation:
        [agent] = installation.start_agents([AGENT])
        first = math.ceil(time.time() + 3 + jobs * _APPLYING_SECONDS_PER_JOB)
        installation.apply(many(jobs, job(f"{first % 60} * * * * *")))
        first += 60 * max(math.ceil((time.time() - first) / 60), 0)  # The first period of every job.
        periods = [first + 60 * minute for minute in range(bench.minutes)]
        started = defaultdict(list)
        last_starts, on_time, repeated, memory = [], 0, 0, defaultdict(list)
        for minute, period in enumerate(periods, 1):
            _follow(installation, agent, started, period, jobs)
            notes = started.pop(period, [])
            on_time += len({name for name, at in notes if at < period + 60})
            repeated += len(notes) - len({name for name, _ in notes})
            last_starts.append(max((at - period for _, at in notes), default=60))
            for name, process in installation.processes().items():
                memory[name].append(round(megabytes(process)))
            sizes = ", ".join(f"{name} {each[-1]}" for name, each in memory.items())
            say(f"minute {minute}: {len(notes):,} started, the last at {last_starts[-1]:.1f} s; MB: {sizes}")
        completed = installation.value(_COMPLETED, _instant(periods[0]), _instant(periods[-1]))
        peaks = {name: peak_megabytes(process) for name, process in installation.processes().items()}

    due = jobs * len(periods)
    yield Figure(
        f"{jobs:,} minutely jobs for {len(periods)} minutes: periods run inside their minute",
        f"{on_time:,} of {due:,}; {completed:,} on record as completed, {repeated:,} repeated",
        "all",
        on_time == completed == due and not repeated,
    )
    yield noted("the last handler start of each minute", last_starts, "s")
    for name, sizes in memory.items():
        half = len(sizes) // 2
        steady = max(sizes[half:]) <= MOST_GROWTH * max(sizes[: max(half, 1)])
        yield Figure(
            f"{name}: memory at the end of each minute's work",
            f"{', '.join(map(str, sizes))} MB; peak {number(peaks[name])}",
            "under 1 GB, and the second half within 5% of the first",
            peaks[name] < MOST_MEGABYTES and steady,
            sizes,
        )


def _follow(installation, agent, started, period, jobs):
    """Gather the agent's notes until the period's runs are all on record, or its minute is over."""
    sleep_until(period)
    while time.time() < period + 60:
        time.sleep(_LOOK_SECONDS)
        for (of_period, name, _), at in agent.ask("take"):
            started[of_period].append((name, at))
        if len(started[period]) >= jobs and not installation.value(_UNFINISHED, _instant(period)):
            return


def _instant(seconds):
    return datetime.fromtimestamp(seconds, UTC)


def idle(bench):
    """Processor time with daily jobs that are not due."""
    hour = datetime.now(UTC).hour
    schedules = [
        job(f"{minute} {(hour + later) % 24} * * *") for later in range(2, 22) for minute in range(60)
    ]
    with installed(bench.rig) as installation:
        installation.start_agents([AGENT])
        installation.apply({f"job-{each}": schedules[each % len(schedules)] for each in range(bench.jobs)})
        installation.until_quiet()
        time.sleep(_LOOK_SECONDS)
        processes = installation.processes() | bench.rig.processes | {"all": installation.supervisor}
        before = cpu_of(processes)
        time.sleep(seconds := bench.samples + 10)
        percent = {name: 100 * used / seconds for name, used in cpu_since(before, processes).items()}
    what = f"idle with {bench.jobs:,} daily jobs, over {seconds} s: the services together"
    yield under(what, [percent.pop("all")], MOST_IDLE_PERCENT, "% of a core")
    yield Figure("by process", ", ".join(f"{name} {share:.2f}%" for name, share in percent.items()))
