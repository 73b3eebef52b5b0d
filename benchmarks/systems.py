"""Owed and its peers behind one face: make jobs due at an instant, and say what became of them."""

from contextlib import contextmanager
from datetime import UTC, datetime

import psycopg

from benchmarks.installation import AGENT, CONCURRENCY, installed, job, many
from benchmarks.meters import Failed, peak_megabytes, until, until_quiet
from benchmarks.rig import ROOT, environment, worker
from benchmarks.workers.control import hourly_at
from owed_infra.scratch import scratch_database

PEERS_PYTHON = ROOT / ".venv-bench" / "bin" / "python"
TITLES = {"owed": "Owed", "pgqueuer": "PgQueuer", "apscheduler": "APScheduler", "dbos": "DBOS"}
# Looking for unfinished runs must stay a glance at an index, whatever the statistics say.
_BY_INDEX = "SET enable_seqscan = off; SET enable_bitmapscan = off"
_AT_WORK = """SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend'
        AND state = 'active' AND pid <> pg_backend_pid()"""


def hourly(due):
    return "{} {} * * * *".format(*hourly_at(due))


def _until_at_rest(processes, value):
    """A process that waits for a long query is quiet, but not at rest."""

    def is_at_rest():
        until_quiet(processes.values())
        return not value(_AT_WORK)

    until(is_at_rest, "the system to rest")


class Owed:
    records_runs = True

    def __init__(self, installation, workers, define, arming_seconds_per_run=0.0004):
        """`workers` maps each process to the runs that it gets. `define` gives the jobs for an instant."""
        self.installation, self.workers, self._define = installation, workers, define
        self.runs, self.arming_seconds_per_run = sum(workers.values()), arming_seconds_per_run
        installation.database.execute(_BY_INDEX)

    def processes(self):
        return self.installation.processes()

    def arm(self, due):
        self.installation.apply(self._define(due))
        _until_at_rest(self.processes(), self.installation.value)

    def has_unfinished(self, due):
        query = "SELECT EXISTS (SELECT FROM owed_read.records WHERE state IN ('pending', 'claimed') AND open)"
        return self.installation.value(query)

    def completed(self, due):
        query = """SELECT count(*) FROM owed_read.records
            WHERE period = %s AND state = 'completed' AND attempts = 1"""
        return self.installation.value(query, datetime.fromtimestamp(due, UTC))

    def peak_megabytes(self):
        return {name: round(peak_megabytes(process)) for name, process in self.processes().items()}


class Peer:
    records_runs = False

    def __init__(self, process, database, runs):
        self.worker, self.workers, self.runs, self._database = process, {process: runs}, runs, database
        database.execute(_BY_INDEX)

    def processes(self):
        return {"worker": self.worker.process}

    def arm(self, due):
        self.worker.ask("arm", due)
        _until_at_rest(self.processes(), self._value)

    def peak_megabytes(self):
        return {"worker": round(peak_megabytes(self.worker.process))}

    def _value(self, query, *parameters):
        return self._database.execute(query, parameters or None).fetchone()[0]


class PgQueuer(Peer):
    arming_seconds_per_run = 0.0006


class APScheduler(Peer):
    arming_seconds_per_run = 0.0003


class Dbos(Peer):
    records_runs = True
    arming_seconds_per_run = 0.0004

    def has_unfinished(self, due):
        return self._value("SELECT EXISTS (SELECT FROM dbos.workflow_status WHERE status = 'PENDING')")

    def completed(self, due):
        query = "SELECT count(*) FROM dbos.workflow_status WHERE status = 'SUCCESS' AND workflow_uuid LIKE %s"
        return self._value(query, f"%{datetime.fromtimestamp(due, UTC).isoformat()}")


PEERS = {"pgqueuer": PgQueuer, "apscheduler": APScheduler, "dbos": Dbos}


@contextmanager
def open_owed(rig, jobs, concurrency=CONCURRENCY):
    with installed(rig) as installation:
        [agent] = installation.start_agents([AGENT], concurrency=concurrency)
        yield Owed(installation, {agent: jobs}, lambda due: many(jobs, job(hourly(due))))


@contextmanager
def open_peer(rig, name, jobs):
    if not PEERS_PYTHON.exists():
        raise Failed("the peers are not installed: run `make bench-peers`")
    with (
        scratch_database(rig.servers) as url,
        psycopg.connect(url, autocommit=True) as database,
        worker(f"peer_{name}", variables=environment(BENCH_DATABASE_URL=url), python=PEERS_PYTHON) as process,
    ):
        process.ask("create", jobs)
        yield PEERS[name](process, database, jobs)
