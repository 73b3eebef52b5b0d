"""A catalogue that keeps up with the log, for the services that do not write it."""

from collections.abc import Collection, Iterable
from datetime import datetime

from owed.events import Event
from owed_ledger.model.catalogue import Catalogue
from owed_ledger.model.job import Job
from owed_ledger.model.workspace import Workspace
from owed_ledger.store.database import Connection, array
from owed_ledger.store.log import Log

__all__ = ["Catalogue", "FollowedCatalogue", "Job", "Workspace", "reference_points"]


class FollowedCatalogue(Catalogue):
    def __init__(self) -> None:
        super().__init__()
        self.position = 0

    def refresh(self, log: Log) -> set[Workspace | Job]:
        """Apply what has been committed since the last call, and return what it changed."""
        return self.absorb(log.read_catalogue(self.position))

    def absorb(self, events: Iterable[tuple[int, Event]]) -> set[Workspace | Job]:
        """The second half of `refresh`, for a service that queries on another thread."""
        changed = set()
        for position, event in events:
            if position > self.position:
                changed.add(self.follow(event))
                self.position = position
        return changed


def reference_points(connection: Connection, job_ids: Collection[str] | None = None) -> dict[str, datetime]:
    """By job id: of these jobs, or of all."""
    if job_ids is None:
        return dict(connection.execute("SELECT job_id, reference FROM reference_points", binary=True))
    query = "SELECT job_id, reference FROM reference_points WHERE job_id = ANY(%s::text[])"
    return dict(connection.execute(query, (array(job_ids),), binary=True))
