"""Reading processor time and memory, waiting, and describing the machine. Memory is read as on Linux."""

import os
import platform
import re
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

import psutil

_QUIET_SECONDS = 0.2
_QUIET_SHARE_OF_A_CORE = 0.15


class Failed(Exception):
    """The run went wrong, so it has no figure."""


def say(text):
    """Progress goes to standard error, which leaves standard output to the tables."""
    print(text, file=sys.stderr, flush=True)


def cause_of(error):
    """In one line. What was not foreseen also leaves its traceback."""
    if not isinstance(error, Failed):
        traceback.print_exception(error)
    return str(error).partition("\n")[0] or type(error).__name__


def cpu_seconds(process):
    """Of a process and all its descendants, ended ones included."""
    total = 0.0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])
    return total


def cpu_of(processes):
    return {name: cpu_seconds(process) for name, process in processes.items()}


def cpu_since(before, processes):
    return {name: round(seconds - before[name], 3) for name, seconds in cpu_of(processes).items()}


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def megabytes(process):
    return process.memory_info().rss / 1e6


def until(condition, what, seconds=120, pause_seconds=0.02):
    """The first true value of `condition`. It is asked so seldom that asking takes a tenth of the time."""
    give_up_at = time.monotonic() + seconds
    while True:
        asked_at = time.monotonic()
        if found := condition():
            return found
        if asked_at > give_up_at:
            raise Failed(f"gave up after {seconds:.0f} s of waiting for {what}")
        time.sleep(min(max(pause_seconds, 9 * (time.monotonic() - asked_at)), 20 * pause_seconds))


def until_quiet(processes, seconds=120):
    """Wait until the processes have finished with whatever they were given."""

    def used():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    def is_quiet():
        before = used()
        time.sleep(_QUIET_SECONDS)
        return used() - before <= _QUIET_SECONDS * _QUIET_SHARE_OF_A_CORE

    until(is_quiet, "the processes to fall quiet", seconds, pause_seconds=0)


def sleep_until(instant):
    time.sleep(max(instant - time.time(), 0))


def timed(action, *arguments, **keywords):
    began = time.perf_counter()
    action(*arguments, **keywords)
    return time.perf_counter() - began


def hardware():
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()},"
        f" {psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()},"
        f" Python {platform.python_version()}"
    )
