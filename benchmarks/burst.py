"""Owed beside its peers, with many cron jobs due at one instant and a handler that does nothing."""

import argparse
import re
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.installation import CONCURRENCY
from benchmarks.meters import cause_of, say
from benchmarks.report import RESULTS, number, spread, table, write_json
from benchmarks.rig import ROOT, open_rig
from benchmarks.systems import PEERS, TITLES, open_owed, open_peer
from benchmarks.timing import time_bursts

MEASURES = {
    "last_start": ("Seconds from the due instant to the last handler start", "4x from 1,000 jobs"),
    "last_completion": ("Seconds from the due instant to the last durable completion", "8x from 1,000 jobs"),
}
MOST_SERVICE_MEGABYTES = 250


def title_of(system):
    pinned = re.search(rf"^{system}==(\S+)", (ROOT / "benchmarks" / "peers.lock").read_text(), re.MULTILINE)
    return f"{TITLES[system]} {pinned[1]}" if pinned else TITLES[system]


def measure(rig, options):
    """One system at a time. One that fails is reported, and costs the others nothing."""
    cases, failures = [], []
    for jobs in options.jobs:
        for system in options.systems:
            label = f"{TITLES[system]}, {jobs:,} jobs"
            if system in PEERS:
                open_system = partial(open_peer, rig, system, jobs)
            else:
                open_system = partial(open_owed, rig, jobs, options.concurrency)
            try:
                bursts = [asdict(each) for each in time_bursts(rig, label, open_system, options.bursts)]
                cases.append({"system": system, "title": title_of(system), "jobs": jobs, "bursts": bursts})
            except Exception as error:
                failures.append(f"{label}: {cause_of(error)}")
                say(failures[-1])
    return {
        "hardware": rig.describe(),
        "concurrency": options.concurrency,
        "cases": cases,
        "failures": failures,
    }


def seconds_of(results, name):
    """By system's title and then by size, where the system has this measure."""
    found = {}
    for case in results["cases"]:
        if None not in (values := [burst[name] for burst in case["bursts"]]):
            found.setdefault(case["title"], {})[case["jobs"]] = values
    return found


def as_markdown(results):
    sizes = sorted({case["jobs"] for case in results["cases"]})
    parts = [_comparison(results, name, sizes) for name in MEASURES]
    if owed := [case for case in results["cases"] if case["system"] == "owed"]:
        parts.append(_by_process(owed, "cpu_seconds", "Owed's CPU seconds in a burst, median", median))
        caption = f"Owed's peak memory in MB (target: under {MOST_SERVICE_MEGABYTES} for each service)"
        parts.append(_by_process(owed, "peak_megabytes", caption, max))
    failures = [f"FAILED: {failure}\n" for failure in results["failures"]]
    return "\n".join([*parts, *failures, f"{results['hardware']}."])


def _comparison(results, name, sizes):
    caption, target = MEASURES[name]
    seconds = seconds_of(results, name)
    rows = [
        [title, *(spread(by_size[size]) if size in by_size else "" for size in sizes)]
        for title, by_size in seconds.items()
    ]
    owed = seconds.pop(TITLES["owed"], {})
    if owed and seconds:
        ratios = []
        for size in sizes:
            peers = [median(by_size[size]) for by_size in seconds.values() if size in by_size]
            ratios.append(f"{min(peers) / median(owed[size]):.1f}x" if peers and size in owed else "")
        rows.append([f"fastest peer / Owed (target: {target})", *ratios])
    return f"{caption}, median (range):\n\n" + table(["", *(f"N = {size:,}" for size in sizes)], rows)


def _by_process(cases, key, caption, summary):
    names = list(cases[0]["bursts"][0][key])
    rows = [
        [
            f"N = {case['jobs']:,}",
            *(number(summary(each[key][name] for each in case["bursts"])) for name in names),
        ]
        for case in cases
    ]
    return f"{caption}:\n\n" + table(["", *names], rows)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.burst", description=__doc__)
    parser.add_argument("--systems", nargs="+", choices=TITLES, default=list(TITLES))
    parser.add_argument("--jobs", nargs="+", type=int, default=[1, 1_000, 10_000], metavar="N")
    parser.add_argument("--bursts", type=int, default=3)
    parser.add_argument("--concurrency", type=int, default=CONCURRENCY, help="of Owed's agent")
    parser.add_argument(
        "--output", type=Path, help="default: burst.json in benchmarks/results, if all systems run"
    )
    options = parser.parse_args()
    with open_rig() as rig:
        results = measure(rig, options)
    print(as_markdown(results))
    if options.output or set(options.systems) == set(TITLES):
        write_json(options.output or RESULTS / "burst.json", results)
    sys.exit(bool(results["failures"]))


if __name__ == "__main__":
    main()
