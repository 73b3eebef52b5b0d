"""What the dispatcher reads: runs on offer, and the agents that could take them."""

from collections.abc import Iterable
from datetime import datetime
from sys import intern
from typing import NamedTuple

from owed.events import ReconcileRequested, RunOffered
from owed_ledger.model.record import slot_of
from owed_ledger.model.workspace import Workspace
from owed_ledger.store.database import Connection
from owed_ledger.store.log import Log

_ON_OFFER = """(
    SELECT offer, slot, true, agent, deadline, since FROM records WHERE open AND state = 'pending'
    UNION ALL
    SELECT offer, slot, false, agent, deadline, NULL FROM records
    WHERE offer IS NOT NULL AND state <> 'pending'
) AS offers JOIN slots USING (slot) JOIN jobs ON jobs.id = job_id"""


class OnOffer(NamedTuple):
    run: str
    slot: int
    is_attempt: bool
    """Otherwise it is a reconciliation, which takes no slot."""
    agent: str
    deadline: datetime
    since: datetime | None


class Capacity(NamedTuple):
    """Of an agent's replicas together. `concurrency` is that of the smallest."""

    replicas: int
    concurrency: int
    room: int


def new_offers(log: Log, after: int, most_events: int) -> tuple[list[OnOffer], int]:
    """The offers in the next stretch of the log, and the position where that stretch ends."""
    through = min(log.head(), after + most_events)
    events = log.read(
        after, most_events, through=through, topics=(RunOffered.TOPIC, ReconcileRequested.TOPIC)
    )
    offers = [
        OnOffer(
            f"{event.originator_id}.{event.originator_version}",
            slot_of(event.originator_id),
            isinstance(event, RunOffered),
            event.agent,
            event.deadline,
            event.at,
        )
        for _, event in events
        if isinstance(event, RunOffered | ReconcileRequested)
    ]
    return offers, through


def workspaces_of_slots(connection: Connection, after: int) -> dict[int, str]:
    query = "SELECT slot, workspace FROM slots JOIN jobs ON jobs.id = job_id WHERE slot > %s"
    return {slot: intern(workspace) for slot, workspace in connection.execute(query, (after,), binary=True)}


def suspended_among(log: Log, workspaces: Iterable[str]) -> set[str]:
    stored = log.load([Workspace.named(name).id for name in workspaces])
    return {each.name for each in stored if isinstance(each, Workspace) and each.suspension}


def agents_with_offers(connection: Connection) -> list[tuple[str, str]]:
    """Workspaces and agents."""
    return connection.execute(f"SELECT DISTINCT workspace, agent FROM {_ON_OFFER}").fetchall()


def standing_offers(connection: Connection, workspace: str, agent: str) -> list[OnOffer]:
    query = f"SELECT offers.* FROM {_ON_OFFER} WHERE workspace = %s AND agent = %s"
    return [OnOffer(*row) for row in connection.execute(query, (workspace, agent), binary=True)]


def capacities(connection: Connection, seen_since: datetime) -> dict[tuple[str, str], Capacity]:
    """By workspace and agent, of those that are present."""
    rows = connection.execute(
        "SELECT workspace, agent, count(*), min(concurrency), sum(room) FROM presence"
        " WHERE NOT gone AND seen_at >= %s GROUP BY workspace, agent",
        (seen_since,),
    )
    return {(workspace, agent): Capacity(*figures) for workspace, agent, *figures in rows}
