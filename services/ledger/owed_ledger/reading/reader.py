"""The ledger's queries, for any number of threads. Each answers from one snapshot."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from threading import Condition, Lock
from typing import Concatenate, ParamSpec, Self, TypeVar

from psycopg_pool import ConnectionPool, PoolTimeout

from owed import views
from owed.clock import Clock
from owed.commands import Selection
from owed.errors import OwedError, Unavailable
from owed.monitoring import Check
from owed_ledger.model.catalogue import Catalogue
from owed_ledger.reading import agents, cells, checkup, jobs, period, periods, plans, recent, status, survey
from owed_ledger.reading.catalogue import FollowedCatalogue
from owed_ledger.reading.entries import Entry
from owed_ledger.reading.snapshot import Snapshot, one_snapshot
from owed_ledger.store.database import Connection, configure, connect, connection_options, plainly
from owed_ledger.store.log import Log
from owed_ledger.store.projections import LIVE_SCHEMA

P = ParamSpec("P")
T = TypeVar("T")

_MOST_CONNECTIONS = 8
_CONNECTION_WAIT_SECONDS = 5
_TRIES = 3

# An event begins with its time, which tells it from another that takes its position after a restore.
_CATALOGUE_HEAD = """
SELECT coalesce(head, 0),
    (SELECT substr(state, 1, 64) FROM events WHERE notification_id = head),
    (SELECT substr(state, 1, 64) FROM events WHERE notification_id = %s)
FROM (
    SELECT max(notification_id) AS head FROM events
    WHERE originator_id LIKE 'job/%%' OR originator_id LIKE 'workspace/%%'
) AS catalogue
"""


class Reader:
    def __init__(self, url: str, clock: Clock) -> None:
        self._url, self._clock = url, clock
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            # The best plan for one slot is not the best for 10,000, so no statement is prepared.
            kwargs={**connection_options(url, "reader"), "prepare_threshold": None},
            min_size=0,
            max_size=_MOST_CONNECTIONS,
            open=False,
            configure=configure,
            check=self._check,
            timeout=_CONNECTION_WAIT_SECONDS,
            reconnect_timeout=_CONNECTION_WAIT_SECONDS,
        )
        self._reachable = False
        self._catalogue = FollowedCatalogue()
        self._stamp: bytes | None = None
        self._turn, self._quiet, self._readers = Lock(), Condition(), 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """In autocommit mode."""
        if not self._reachable:
            # The pool would only time out. A connection of our own fails at once, and says why.
            with connect(self._url, "reader"):
                self._pool.open()
                self._reachable = True
        try:
            with plainly(), self._pool.connection() as connection:
                yield connection
        except Unavailable as error:
            self._reachable = self._reachable and not isinstance(error.__context__, PoolTimeout)
            raise

    def catalogue(self) -> Catalogue:
        """For looking things up: a later call, from any thread, brings this same object up to date."""
        return self._read(lambda snapshot: snapshot.catalogue)

    def workspaces(self) -> list[views.WorkspaceView]:
        return self._read(jobs.workspaces)

    def jobs(
        self,
        workspace: str,
        pattern: str = "*",
        *,
        removed: bool = False,
        cursor: str | None = None,
        limit: int = 100,
    ) -> views.Page[views.JobView]:
        """With `removed`, the removed jobs too."""
        return self._read(jobs.jobs, workspace, pattern, removed, cursor, limit)

    def job(self, workspace: str, name: str) -> views.JobDetail:
        return self._read(jobs.job, workspace, name)

    def status(
        self, workspace: str, pattern: str = "*", *, cursor: str | None = None, limit: int = 100
    ) -> views.Status:
        """`limit` counts jobs."""
        return self._read(status.status, workspace, pattern, cursor, limit)

    def periods(
        self,
        workspace: str,
        selection: Selection,
        *,
        owed_only: bool = False,
        expand: bool = True,
        newest_first: bool = False,
        cursor: str | None = None,
        limit: int = 100,
    ) -> views.Page[views.PeriodRow]:
        listing = periods.Listing(selection, owed_only, expand, newest_first)
        return self._read(periods.periods, workspace, listing, cursor, limit)

    def period(self, workspace: str, selection: Selection) -> list[views.PeriodDetail]:
        """One for each destination selected."""
        return self._read(period.period, workspace, selection)

    def output(self, workspace: str, selection: Selection, *, attempt: int | None = None) -> views.OutputView:
        """By default, of the latest attempt."""
        return self._read(period.output, workspace, selection, attempt)

    def cells(
        self, workspace: str, job: str, destinations: Sequence[str], edges: Sequence[datetime]
    ) -> dict[str, list[cells.Cell]]:
        """For each destination, its periods counted between each two of the edges."""
        return self._read(cells.cells, workspace, job, destinations, edges)

    def recent(
        self, workspace: str, wanted: Sequence[tuple[str, str]], count: int
    ) -> dict[tuple[str, str], list[Entry]]:
        """The latest periods of each job and destination named."""
        return self._read(recent.recent, workspace, wanted, count)

    def plans(
        self, workspace: str, *, cursor: str | None = None, limit: int = 100
    ) -> views.Page[views.PlanSummary]:
        return self._read(plans.plans, workspace, cursor, limit)

    def plan(self, workspace: str, id: str) -> views.PlanDetail:
        return self._read(plans.plan, workspace, id)

    def agents(self, workspace: str) -> list[views.AgentView]:
        return self._read(agents.agents, workspace)

    def set_aside(self, workspace: str | None) -> list[views.SetAside]:
        """Of one workspace, or of all."""
        return self._read(agents.set_aside, workspace)

    def survey(self) -> survey.Survey:
        """The status of every workspace."""
        return self._read(survey.survey)

    def checkup(self, workspace: str | None) -> list[Check]:
        """Of one workspace, or of all."""
        return self._read(checkup.checkup, workspace)

    def _check(self, connection: Connection) -> None:
        try:
            ConnectionPool.check_connection(connection)
        except Exception:
            # After a restart all are dead, and the pool would back off between one and the next.
            self._pool.check()
            raise

    def _read(self, query: Callable[Concatenate[Snapshot, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Ask again if a replay swapped the projections meanwhile: the snapshot predates their rows."""
        for _ in range(_TRIES):
            with self.connection() as connection, one_snapshot(connection), self._following(connection):
                try:
                    answer = query(Snapshot(connection, self._catalogue, self._clock.now()), *args, **kwargs)
                except OwedError:
                    if not _swapped(connection):
                        raise
                else:
                    if not _swapped(connection):
                        return answer
        raise Unavailable("the projections are missing or being replaced: `owed replay` rebuilds them")

    @contextmanager
    def _following(self, connection: Connection) -> Iterator[None]:
        """Take the snapshot, bring the catalogue to it, and keep it there. Queries wait only on a change."""
        with self._turn:
            [(head, stamp, old_stamp)] = connection.execute(_CATALOGUE_HEAD, (self._catalogue.position,))
            restored = old_stamp != self._stamp
            with self._quiet:
                if restored or head != self._catalogue.position:
                    self._quiet.wait_for(lambda: not self._readers)
                    if restored:
                        self._catalogue = FollowedCatalogue()
                    self._catalogue.refresh(Log(connection))
                    self._stamp = stamp
                self._readers += 1
        try:
            yield
        finally:
            with self._quiet:
                self._readers -= 1
                self._quiet.notify_all()


def _swapped(connection: Connection) -> bool:
    """Names resolve in the present, while the system tables are read as of the snapshot."""
    query = "SELECT FROM pg_namespace WHERE nspname = %(schema)s::text AND oid = to_regnamespace(%(schema)s)"
    return not connection.execute(query, {"schema": LIVE_SCHEMA}).rowcount
