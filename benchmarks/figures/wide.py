"""The time of every endpoint, page, command and client call, on ledgers of three sizes."""

import re
import shlex
import time
from collections import defaultdict
from statistics import median

import httpx

from benchmarks.figures.calls import COMMANDS, ENDPOINTS, PAGES, client_calls
from benchmarks.figures.commands import write_job_file
from benchmarks.histories import HOURLY_JOB, SPECIMENS
from benchmarks.installation import AGENT, installed
from benchmarks.meters import Failed, say, timed
from benchmarks.report import Figure, number
from owed.errors import OwedError

MOST_MILLISECONDS = 200
FEW_JOBS = 10
_RECENT_EVENTS = 100
_REQUEST_SECONDS = 60
_IN_WORKSPACE = re.compile(r".*/default(?=/)")


def wide(bench):
    """Every endpoint, page, command and client call, with few jobs and with many, and with a long past."""
    cases = [(FEW_JOBS, bench.days[0]), *((bench.jobs, days) for days in bench.days)]
    times = defaultdict(list)
    for jobs, days in cases:
        say(f"{jobs:,} jobs, {days} days")
        for what, milliseconds in _time_everything(bench, jobs, days):
            times[what].append(milliseconds)
    sizes = " / ".join(f"{jobs:,} jobs and {jobs * days:,} obligations" for jobs, days in cases)
    yield Figure("milliseconds, the worst first, with", sizes)
    for what, values in sorted(times.items(), key=lambda row: -_worst(row[1])):
        measured = " / ".join("failed" if each is None else number(each) for each in values)
        if None in values:
            yield Figure(what, measured, "works", False, values)
        elif what.startswith("page") or (what.startswith("GET") and "/status" in what):
            met = max(values) < MOST_MILLISECONDS
            yield Figure(what, measured, f"under {MOST_MILLISECONDS} ms", met, values)
        else:
            yield Figure(what, measured, values=values)


def _worst(values):
    return max(float("inf") if each is None else each for each in values)


def _time_everything(bench, jobs, days):
    with installed(bench.rig, bench.histories.copy(jobs, days), serve=False) as installation:
        began = time.perf_counter()
        installation.launch()
        installation.until_ready()
        yield "`owed serve`, until it answers and is at rest", 1_000 * (time.perf_counter() - began)
        installation.start_agents([AGENT])
        by_hand, by_client = (_blanks(installation, job) for job in SPECIMENS)
        url, token = installation.settings.api()
        with httpx.Client(base_url=url, timeout=_REQUEST_SECONDS, trust_env=False) as http:
            http.headers["Authorization"] = f"Bearer {token}"
            http.get(installation.client.sign_in_link())  # For its cookie.
            for kind, paths in (("GET", ENDPOINTS), ("page", PAGES)):
                for path in paths:
                    what = f"{kind} {_IN_WORKSPACE.sub('...', path)}"
                    yield what, _milliseconds(what, bench.repeats, _get, http, path.format(**by_hand))
        for line in COMMANDS:
            arguments = [word.format(**by_hand) for word in shlex.split(line)]
            may_exit = (0, 1) if "--check" in arguments or "doctor" in arguments else (0,)
            what = f"`owed {line}`"
            yield what, _milliseconds(what, 1, installation.command, *arguments, may_exit=may_exit)
        for name, call in client_calls(installation.client, **by_client).items():
            yield f"`client.{name}`", _milliseconds(name, 1, call)


def _blanks(installation, job):
    client = installation.client
    periods = [f"{row.period:%Y-%m-%dT%H:%M:%SZ}" for row in client.periods(job)]
    head = installation.value("SELECT max(notification_id) FROM owed.events")
    return {
        "job": job,
        "hourly": HOURLY_JOB,
        "first": periods[0],
        "second": periods[1],
        "middle": periods[len(periods) // 2],
        "recent": max(head - _RECENT_EVENTS, 0),
        "plan": client.create_plan(job, end=periods[1]).id,
        "spare_plan": client.create_plan(job).id,
        "file": write_job_file(installation.home / "few.yaml", FEW_JOBS),
    }


def _get(http, path):
    http.get(path).raise_for_status()


def _milliseconds(what, repeats, action, *arguments, **keywords):
    """None if it fails: one broken call must not cost the others their figures."""
    try:
        return 1_000 * median(timed(action, *arguments, **keywords) for _ in range(repeats))
    except (Failed, OwedError, httpx.HTTPError) as error:
        say(f"  {what}: {str(error).splitlines()[0] if str(error) else type(error).__name__}")
        return None
