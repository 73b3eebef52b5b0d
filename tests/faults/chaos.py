"""`make chaos`: many seeded faults under load, the loss of each node of a cluster, and the tally."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from tests.faults import checker, load, plan
from tests.faults.cluster import cluster_site, lose_node
from tests.faults.site import single_node_site

FAILOVER_SECONDS = 5
_FAULTS_BETWEEN_CHECKS = 100


def at_once(site, injections):
    """Inject each with its source of chance, after a delay of its own. Returns what each returned."""

    def one(inject, random):
        time.sleep(random.random())
        return inject(site, random)

    with ThreadPoolExecutor(len(injections)) as threads:
        return list(threads.map(one, *zip(*injections, strict=True)))


def run_faults(folder, count, seed):
    """Returns the longest takeover, in seconds."""
    tally, failovers, checks, began = Counter(), defaultdict(list), 0, time.monotonic()
    with single_node_site(folder) as site:
        for faults in plan.rounds(count, seed):
            kinds = [fault.kind for fault, _ in faults]
            print(f"{time.monotonic() - began:5.0f}s {tally.total():4}  {'; '.join(kinds)}", flush=True)
            targets = {fault.target for fault, _ in faults}
            if plan.EVERYTHING in targets:  # A restore would wipe out the evidence of an earlier breach.
                checker.check(site)
            results = at_once(site, [(fault.inject, random) for fault, random in faults])
            for kind, seconds in zip(kinds, results, strict=True):
                # A standby that is waiting for a server would measure that server's restart.
                if kind.startswith("kill -9 of the leading") and not plan.SERVERS & targets:
                    failovers[kind].append(seconds)
            site.wait_for_work()
            tally.update(kinds)
            if checks < tally.total() // _FAULTS_BETWEEN_CHECKS and tally.total() < count:
                checks += 1
                site.wait_for_jobs(load.JOBS)
                checker.check(site)
        rows = checker.check_at_rest(site)
        print(f"\n{tally.total()} faults with seed {seed}, in {time.monotonic() - began:.0f} seconds")
        for kind, number in sorted(tally.items()):
            print(f"{number:6}  {kind}")
        report(site, rows)
    for kind, seconds in sorted(failovers.items()):
        spread = f"median {median(seconds):.2f} s, longest {max(seconds):.2f} s"
        print(f"takeover after {kind}: {spread}, of {len(seconds)}")
    return max(map(max, failovers.values()), default=0)


def run_cluster(folder):
    """Links move on from a lost node, so most of these losses hit the node that the services are using."""
    with cluster_site(folder) as site:
        print("\nThree nodes with quorum queues")
        for node in [*site.brokers, *site.brokers]:
            print(f"work went on without {node.node}, which held {lose_node(site, node)} links", flush=True)
        report(site, checker.check_at_rest(site))


def report(site, rows):
    effects = Counter((effect.job, effect.period) for effect in site.effects())
    states = Counter(row.state for row in rows)
    long = sum(row.job == load.LONG_JOB and row.state == "completed" for row in rows)
    assert long, "the long job never completed"
    print(f"{len(rows)} periods: {', '.join(f'{number} {state}' for state, number in states.most_common())}")
    print(f"{effects.total()} effects, {effects.total() - len(effects)} of them repeats by idempotent jobs")
    print(f"{long} completed runs of a job that outlasts {load.CONSUMER_TIMEOUT_SECONDS} seconds")
    print(f"{site.client.event_page(limit=1).head} events, all seen in order by the subscriber")
    print("No breach of the promise, and every job ran again by itself.", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=500, help="how many; 0 leaves only the cluster")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cluster", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--keep", action="store_true", help="keep the logs even if all goes well")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped"))
    folder = Path(tempfile.mkdtemp(prefix="owed-chaos-"))
    print(f"Logs and effects are in {folder}, and stay there after a failure.", flush=True)
    takeover_seconds = 0
    if options.faults:
        (folder / "single").mkdir()
        takeover_seconds = run_faults(folder / "single", options.faults, options.seed)
    if options.cluster:
        (folder / "cluster").mkdir()
        run_cluster(folder / "cluster")
    if takeover_seconds > FAILOVER_SECONDS:
        sys.exit(f"A takeover took longer than {FAILOVER_SECONDS} seconds.")
    if not options.keep:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
