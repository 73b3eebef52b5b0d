"""The `owed` command, and the commands that an agent runs."""

import shlex
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.installation import AGENT, CONCURRENCY, OWED, installed, job, many
from benchmarks.meters import Failed, sleep_until, timed, until
from benchmarks.report import Figure, noted, spread, under
from benchmarks.rig import environment
from benchmarks.systems import Owed, hourly
from benchmarks.timing import Burst, time_bursts

MOST_APPLY_SECONDS = 2
MOST_START_MILLISECONDS = 300
MOST_SHELL_RATIO = 1.5


def startup(bench):
    """`owed --help` and `owed next`, which need no server."""
    for arguments in (["--help"], ["next", "0 6 * * 1-5", "--tz", "Europe/Prague"]):
        options = {"env": environment(), "check": True, "stdout": subprocess.DEVNULL}
        times = [1_000 * timed(subprocess.run, [OWED, *arguments], **options) for _ in range(bench.samples)]
        yield under(f"`owed {arguments[0]}`", times, MOST_START_MILLISECONDS, "ms")


def write_job_file(path, count):
    """As a person would write it, with many schedules and no two commands alike. None is due for months."""
    month = (time.gmtime().tm_mon + 5) % 12 + 1
    jobs = (
        f"  export-{number}:\n"
        f'    schedule: "{number % 60} {number // 60 % 24} * {month} *"\n'
        f"    timezone: Europe/Prague\n"
        f"    agent: {AGENT}\n"
        f"    command: ./export.sh --customer {number}\n"
        for number in range(count)
    )
    path.write_text("jobs:\n" + "".join(jobs))
    return path


def apply(bench):
    """`owed apply` of one large file, new and then unchanged."""
    times = {"new": [], "unchanged": []}
    for _ in range(bench.repeats):
        with installed(bench.rig) as installation:
            file = write_job_file(installation.home / "jobs.yaml", bench.jobs)
            for seconds in times.values():
                seconds.append(timed(installation.command, "apply", file))
                installation.until_quiet()
            if (count := installation.client.workspaces()[0].jobs) != bench.jobs:
                raise Failed(f"{count} of {bench.jobs} jobs were applied")
    for kind, seconds in times.items():
        yield under(f"`owed apply` of {bench.jobs:,} jobs, {kind}", seconds, MOST_APPLY_SECONDS, "s")


class _Marks:
    """A file to which each command adds the time at which it began."""

    def __init__(self, path, count):
        self._path, self._count = path, count
        self.command = f"echo $EPOCHREALTIME >> {shlex.quote(str(path))}"
        self.clear()

    def clear(self):
        self._path.write_text("")

    def until_all(self):
        until(lambda: self._path.read_text().count("\n") >= self._count, "the commands", pause_seconds=0.05)

    def take(self, since):
        times = [float(line.replace(",", ".")) - since for line in self._path.read_text().splitlines()]
        self.clear()
        if len(times) != self._count:
            raise Failed(f"{self._count} commands were due, and {len(times)} ran")
        return times


def shell(bench):
    """A tenth as many shell commands due at once, against starting them from a plain loop."""
    count = max(bench.jobs // 10, 1)
    with TemporaryDirectory(prefix="owed-bench-") as folder:
        marks = _Marks(Path(folder) / "marks", count)

        @contextmanager
        def open_system():
            marks.clear()
            with installed(bench.rig) as installation:
                installation.start_command_agent(AGENT, CONCURRENCY)
                command = {"agent": AGENT, "command": marks.command}
                yield Owed(installation, {None: count}, lambda due: many(count, job(hourly(due), **command)))

        def measure(_, system, due):
            sleep_until(due)
            marks.until_all()
            until(lambda: system.completed(due) == count, "the completions", pause_seconds=0.01)
            done, times = time.time() - due, marks.take(due)
            return Burst(min(times), max(times), done, {}, {})

        direct = [_start_directly(marks, count) for _ in range(bench.repeats)]
        bursts = time_bursts(bench.rig, "shell commands", open_system, bench.repeats, measure)
    owed = [burst.last_start for burst in bursts]
    ratio = median(owed) / median(direct)
    yield noted(f"{count:,} shell commands started directly, to the last start", direct, "s")
    measured, target = f"{spread(owed)} s: {ratio:.2f}x", f"within {MOST_SHELL_RATIO}x"
    yield Figure("the same as jobs due at once", measured, target, ratio <= MOST_SHELL_RATIO, owed)
    yield noted("and to the last durable completion", [burst.last_completion for burst in bursts], "s")


def _start_directly(marks, count):
    command, variables, began = ["bash", "-o", "pipefail", "-c", marks.command], environment(), time.time()
    for process in [subprocess.Popen(command, env=variables) for _ in range(count)]:
        process.wait()
    return max(marks.take(began))
