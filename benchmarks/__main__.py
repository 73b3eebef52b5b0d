"""Runs benchmarks by name, and prints each figure beside its target. For the peers, see benchmarks.burst."""

import argparse
import os
import sys
import time
from dataclasses import asdict

from benchmarks.figures import commands, latency, shapes, steady, upkeep, wide
from benchmarks.histories import Histories
from benchmarks.meters import cause_of, say
from benchmarks.report import RESULTS, Figure, table, write_json
from benchmarks.rig import open_rig

BENCHMARKS = {
    each.__name__: each
    for each in (
        commands.startup,
        commands.apply,
        commands.shell,
        latency.latency,
        latency.feed,
        steady.idle,
        upkeep.restart,
        shapes.shapes,
        latency.urgent,
        upkeep.storage,
        upkeep.replay,
        wide.wide,
        steady.minutely,
    )
}
OTHER_NAMES = {
    "all": "Every benchmark.",
    "keep-histories": "Make the large ledgers now, and keep them in OWED_TEST_HOME for later runs.",
    "drop-histories": "Drop those, as you must after a change to what the ledger stores.",
}


def read_options():
    purposes = {name: each.__doc__ for name, each in BENCHMARKS.items()} | OTHER_NAMES
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="\n".join(f"{name:15} {purpose}" for name, purpose in purposes.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="+", choices=purposes, metavar="NAME")
    for option, default, meaning in (
        ("--jobs", 10_000, "sets the size of every benchmark"),
        ("--repeats", 3, "bursts, restarts and requests for each median"),
        ("--samples", 21, "for each latency"),
        ("--agents", 200, "in `shapes`"),
        ("--minutes", 10, "of `minutely`"),
    ):
        parser.add_argument(option, type=int, default=default, help=f"{meaning} (default: {default})")
    parser.add_argument(
        "--days",
        nargs=2,
        type=int,
        default=[10, 100],
        metavar=("SHORT", "LONG"),
        help="of the two histories, in which each job ran daily (default: 10 100)",
    )
    options = parser.parse_args()
    if "keep-histories" in options.names and not os.environ.get("OWED_TEST_HOME"):
        parser.error("keep-histories needs OWED_TEST_HOME: a throwaway stack keeps nothing")
    if not 3 <= options.days[0] < options.days[1]:
        parser.error("--days needs a short history of 3 or more, and a longer one")
    return options


def run(name, bench):
    """Whether it ran to its end. A benchmark that breaks keeps its figures so far, and stops no other."""
    say(f"{name}...")
    figures, began, whole = [], time.monotonic(), True
    try:
        for figure in BENCHMARKS[name](bench):
            figures.append(figure)
    except Exception as error:
        figures.append(Figure("FAILED", cause_of(error), met=False))
        whole = False
    print(f"## {name} ({time.monotonic() - began:.0f} s)\n")
    print(table(["", "measured", "target", "met"], [figure.row() for figure in figures]), flush=True)
    results = {"hardware": bench.rig.describe(), "figures": [asdict(figure) for figure in figures]}
    write_json(RESULTS / f"{name}.json", results)
    return whole


def main():
    bench = read_options()
    with open_rig() as bench.rig, Histories(bench.rig) as bench.histories:
        if {"drop-histories", "keep-histories"} & set(bench.names):
            bench.histories.drop_kept()
        if "keep-histories" in bench.names:
            for days in bench.days:
                bench.histories.original(bench.jobs, days, keep=True)
        names = BENCHMARKS if "all" in bench.names else [name for name in bench.names if name in BENCHMARKS]
        ran = [run(name, bench) for name in names]
        print(f"{bench.rig.describe()}.")
    sys.exit(not all(ran))


if __name__ == "__main__":
    main()
