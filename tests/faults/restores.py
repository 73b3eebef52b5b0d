"""Going back to a `pg_dump` while every service keeps running."""

import shutil
from contextlib import contextmanager

import psycopg

from tests.faults import load
from tests.faults.site import AGENTS, now, until

_FORGOTTEN = "forgotten"
_NEW_YEAR = load.NEWCOMER | {"schedule": "0 0 1 1 *"}


def restore_with_witness(site, random, *, in_place):
    """Nobody tells the ledger: it learns from an agent."""
    with _going_back(site, random):
        _restore(site, in_place)
        until("an agent's word suspends the workspace", lambda: site.client.status().suspended)


def restore_and_declare(site, random, *, in_place):
    """The agents' hosts are lost too, with their journals, so only the operator knows."""
    with _going_back(site, random) as backup_at:
        for name in AGENTS:
            site.processes[name].kill()
            shutil.rmtree(site.folder / name)
        _restore(site, in_place)
        until("the ledger answers", site.client.resume_workspace)  # Nothing is suspended: this is a probe.
        site.owed("restored", "--backup-at", backup_at.isoformat())
        for name in AGENTS:
            site.processes[name].start()


@contextmanager
def _going_back(site, random):
    """The subscriber sleeps through it all, and wakes to a log that is longer than the one it knew."""
    backup_at = now()
    site.postgres.program("pg_dump").run("--format=custom", "--compress=0", "--file", site.folder / "backup")
    site.wait_for_work(AGENTS)
    site.define(_FORGOTTEN, _NEW_YEAR)
    until("the job is listed", lambda: _FORGOTTEN in _jobs(site))
    known = f"\n{_head(site)} "
    until("the subscriber is past the backup", lambda: known in (site.folder / load.EVENTS).read_text())
    with site.processes["subscriber"].frozen():
        old_head = _head(site)
        yield backup_at
        until("the workspace is resumed", site.client.resume_workspace)
        newcomer = f"newcomer-{random.getrandbits(32):x}"
        site.define(newcomer, load.NEWCOMER)
        site.wait_for_jobs([newcomer])
        until("the newcomer is removed", lambda: site.client.remove(newcomer, missing_ok=True))
        until("the log is longer than it was", lambda: _head(site) > old_head)
    assert _FORGOTTEN not in until("the jobs are listed", lambda: _jobs(site))


def _restore(site, in_place):
    restore, backup = site.postgres.program("pg_restore"), site.folder / "backup"
    if in_place:  # Every connection lives through this. It may lose a deadlock to one, and is then repeated.
        options = "--clean", "--if-exists", "--single-transaction", "--dbname=owed"
        until("the backup is restored", lambda: restore.run(*options, backup) == "")
        return
    with psycopg.connect(site.postgres.url, dbname="postgres", autocommit=True) as connection:
        connection.execute("CREATE DATABASE restored")
        restore.run("--dbname=restored", backup)
        connection.execute("DROP DATABASE owed WITH (FORCE)")
        connection.execute("ALTER DATABASE restored RENAME TO owed")


def _head(site):
    return until("the log is read", lambda: site.client.event_page(limit=1)).head


def _jobs(site):
    return [view.job for view in site.client.jobs()]
