"""Timing bursts, in the same way for every system."""

import json
import math
import time
from collections import Counter
from dataclasses import dataclass

from benchmarks.meters import Failed, cpu_of, cpu_since, say, sleep_until, until, until_quiet

_CALM_SECONDS = 0.5
"""Between the end of the preparations and the due instant."""
_FIRST_LEAD_SECONDS = 1.5
_MOST_SESSIONS = 4
_PATIENCE_SECONDS = 20
_PATIENCE_SECONDS_PER_RUN = 0.006
_POLL_SECONDS = 0.002


@dataclass
class Burst:
    """Seconds from the due instant."""

    first_start: float
    last_start: float
    last_completion: float | None
    cpu_seconds: dict[str, float]
    peak_megabytes: dict[str, int]


class Late(Exception):
    """The jobs were not in place before their instant."""


class Lead:
    """How far ahead a due instant must be: a guess at first, and then what preparing really took."""

    def __init__(self, guess_seconds):
        self.seconds = _FIRST_LEAD_SECONDS + guess_seconds

    def arm(self, prepare):
        """Have `prepare` make jobs due at a whole second soon, and return that."""
        began = time.time()
        due = math.ceil(began + self.seconds)
        prepare(due)
        took = time.time() - began
        if began + took > due - _CALM_SECONDS:
            self.seconds = 2 * took + _FIRST_LEAD_SECONDS
            raise Late
        self.seconds = 1.5 * took + _FIRST_LEAD_SECONDS
        return due


def time_bursts(rig, label, open_system, count, measure=None):
    """Several bursts on one running system. If preparing one overruns, the system is started afresh."""
    bursts, lead = [], None
    for _ in range(_MOST_SESSIONS):
        with open_system() as system:
            lead = lead or Lead(system.arming_seconds_per_run * system.runs)
            try:
                while len(bursts) < count:
                    burst = (measure or time_burst)(rig, system, lead.arm(system.arm))
                    say(f"{label}: {_in_words(burst)}")
                    bursts.append(burst)
                    until_quiet(system.processes().values())
                return bursts
            except Late:
                say(f"{label}: preparing took too long; starting again, {lead.seconds:.0f} s ahead")
    raise Failed(f"{label}: the jobs were never in place in time")


def time_burst(rig, system, due):
    processes = system.processes() | rig.processes
    patience = _PATIENCE_SECONDS + system.runs * _PATIENCE_SECONDS_PER_RUN
    sleep_until(due - _CALM_SECONDS / 2)
    cpu_before = cpu_of(processes)
    for worker, runs in system.workers.items():
        worker.send("wait", runs, patience)
    started = sum(worker.answer() for worker in system.workers)
    if started < system.runs:
        raise Failed(f"only {started} of {system.runs} handlers started in {patience:.0f} s")

    # No run completes before its handler starts, so the database is left alone until the last has.
    last_completion = None
    if system.records_runs:
        until(lambda: not system.has_unfinished(due), "the completions", patience, _POLL_SECONDS)
        last_completion = time.time() - due
    cpu = cpu_since(cpu_before, processes)

    until_quiet(system.processes().values())  # A repeated run would show by now.
    times = _each_once([note for worker in system.workers for note in worker.ask("take")], system.runs, due)
    if system.records_runs and (completed := system.completed(due)) != system.runs:
        raise Failed(f"{completed} of {system.runs} runs are on record as completed")
    return Burst(min(times), max(times), last_completion, cpu, system.peak_megabytes())


def _each_once(notes, runs, due):
    counts = Counter(json.dumps(key) for key, _ in notes)
    if not len(notes) == len(counts) == runs:
        raise Failed(f"{runs} runs were due, but {len(counts)} started, {len(notes)} times in all")
    times = [at - due for _, at in notes]
    if min(times) < 0:
        raise Failed(f"a handler started {-min(times):.3f} s before its instant")
    return times


def _in_words(burst):
    completion = f", last completion {burst.last_completion:.3f} s" if burst.last_completion else ""
    cpu = ", ".join(f"{name} {seconds:.2f}" for name, seconds in burst.cpu_seconds.items())
    times = f"first start {burst.first_start:.3f} s, last {burst.last_start:.3f} s{completion}"
    return f"{times}\n  CPU s: {cpu}" if cpu else times
