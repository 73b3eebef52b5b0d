"""Run many seeds and print the tally, or run one and show its log."""

import time
from argparse import ArgumentParser
from collections import Counter
from itertools import groupby

from tests.simulation.simulation import Failed, Simulation, simulate


def soak(seeds):
    tally, failures, began = Counter(), 0, time.process_time()
    for seed in seeds:
        try:
            tally += simulate(seed).world.tally
        except Failed as failure:
            failures += 1
            print(failure, flush=True)
    print(f"seeds: {len(seeds):,} run, {failures:,} failed, in {time.process_time() - began:.0f} s of CPU")
    for heading, rows in groupby(sorted(tally.items()), key=lambda row: row[0][0]):
        counts = {name: number for (_, name), number in rows}
        print(f"{heading}: {sum(counts.values()):,}")
        for name, number in counts.items():
            print(f"  {name:<30}{number:>12,}")
    return failures


def show(seed):
    simulation = Simulation(seed)
    try:
        simulation.run()
    finally:
        for stream, _, topic, body in simulation.database.stored:
            print(stream, topic, body.decode())


if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("--seeds", type=int, default=10_000, help="how many to run")
    parser.add_argument("--first", type=int, default=0, help="the seed to start from")
    parser.add_argument("--seed", type=int, help="run this one alone, and print its events")
    options = parser.parse_args()
    if options.seed is not None:
        show(options.seed)
    elif soak(range(options.first, options.first + options.seeds)):
        raise SystemExit(1)
