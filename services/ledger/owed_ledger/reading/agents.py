"""Who is there to do the work, and which of their messages the ledger could not use."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from psycopg.rows import class_row

from owed.views import AgentView, SetAside
from owed_ledger.reading.paging import MOST_ITEMS
from owed_ledger.reading.snapshot import Snapshot
from owed_ledger.store.database import Connection

ONLINE_FOR = timedelta(seconds=20)
"""How long after its last word an agent's process still counts as online."""

_PENDING = """
SELECT agent, count(*) FROM records JOIN slots USING (slot) JOIN jobs ON jobs.id = slots.job_id
WHERE open AND state = 'pending' AND workspace = %s
GROUP BY agent
"""


@dataclass(frozen=True, slots=True)
class _Process:
    agent: str
    host: str
    concurrency: int
    room: int
    gone: bool
    seen_at: datetime


def agents(snapshot: Snapshot, workspace: str) -> list[AgentView]:
    """Those that have spoken lately, and those that a destination or a pending run names."""
    destinations = Counter(
        destination.agent
        for job in snapshot.matching(workspace, "*")
        if not job.latest.removal
        for destination in job.latest.definition.destinations.values()
    )
    pending: dict[str, int] = dict(snapshot.connection.execute(_PENDING, (workspace,)))
    processes = defaultdict(list)
    for process in snapshot.connection.cursor(row_factory=class_row(_Process)).execute(
        "SELECT agent, host, concurrency, room, gone, seen_at FROM presence WHERE workspace = %s",
        (workspace,),
    ):
        processes[process.agent].append(process)
    views = []
    for name in sorted({*destinations, *pending, *processes}):
        online = [
            each for each in processes[name] if not each.gone and snapshot.now - each.seen_at <= ONLINE_FOR
        ]
        views.append(
            AgentView(
                agent=name,
                online=bool(online),
                replicas=len(online),
                hosts=sorted({each.host for each in online}),
                concurrency=sum(each.concurrency for each in online),
                room=sum(each.room for each in online),
                last_seen=max((each.seen_at for each in processes[name]), default=None),
                destinations=destinations[name],
                pending=pending.get(name, 0),
            )
        )
    return views


def online_counts(connection: Connection, now: datetime) -> dict[str, int]:
    """By workspace."""
    query = (
        "SELECT workspace, count(DISTINCT agent) FROM presence WHERE NOT gone AND seen_at >= %s GROUP BY 1"
    )
    return dict(connection.execute(query, (now - ONLINE_FOR,)))


def set_aside(snapshot: Snapshot, workspace: str | None) -> list[SetAside]:
    """The newest first. A message of no known workspace shows only among those of all."""
    name = None if workspace is None else snapshot.catalogue.workspace(workspace).name
    found = snapshot.connection.cursor(row_factory=class_row(SetAside)).execute(
        "SELECT at, source, cause, size, excerpt FROM set_aside"
        " WHERE %(name)s::text IS NULL OR workspace = %(name)s ORDER BY id DESC LIMIT %(rows)s",
        {"name": name, "rows": MOST_ITEMS},
    )
    return found.fetchall()
