"""When each job is next due. It can all be derived again from the ledger, so nothing here is kept."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from heapq import heappop, heappush
from typing import Literal

from owed.instants import TICK
from owed.protocol import Tick
from owed_ledger.reading.catalogue import Catalogue

JOBS_PER_TICK = 250
"""Few enough that the first runs of a burst are under way while the ledger reads the rest."""
_LATE = timedelta(minutes=1)


class Agenda:
    def __init__(self, catalogue: Catalogue, running_since: datetime) -> None:
        self._catalogue = catalogue
        self._running_since = running_since
        self._instants: list[datetime] = []
        self._jobs_at: dict[datetime, dict[str, str]] = {}
        """Each job with its first agent."""
        self._due: dict[str, datetime] = {}

    def plan(self, job_id: str, after: datetime) -> None:
        """The job is next due at its first period after this instant. A halted job is not due at all."""
        if earlier := self._due.pop(job_id, None):
            self._jobs_at.get(earlier, {}).pop(job_id, None)
        job = self._catalogue.jobs[job_id]
        if not self._catalogue.halt_of(job) and (due := job.first_from(after + TICK)):
            if due not in self._jobs_at:
                self._jobs_at[due] = {}
                heappush(self._instants, due)
            agent = next(iter(job.latest.definition.destinations.values())).agent
            self._due[job_id], self._jobs_at[due][job_id] = due, agent

    def next_due(self) -> datetime | None:
        return self._instants[0] if self._instants else None

    def take_due(self, now: datetime) -> Iterator[Tick]:
        """Ticks for the jobs that are due. Each of those must then be planned again."""
        self._running_since = min(self._running_since, now)  # The clock may have been set back since.
        due: dict[Literal["tick", "catch_up"], list[str]] = {"tick": [], "catch_up": []}
        while self._instants and self._instants[0] <= now:
            instant = heappop(self._instants)
            missed = instant < self._running_since or now - instant >= _LATE
            # An agent's jobs go together, so that it gets a few large offers and not many small ones.
            agents = self._jobs_at.pop(instant)
            due["catch_up" if missed else "tick"] += sorted(agents, key=agents.__getitem__)
        for kind, jobs in due.items():
            for start in range(0, len(jobs), JOBS_PER_TICK):
                yield Tick(kind, now, self._running_since, jobs[start : start + JOBS_PER_TICK])
