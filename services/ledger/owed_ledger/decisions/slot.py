"""A slot: the right to have one pending or claimed run, and the line of those that wait for it."""

from bisect import insort
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from operator import attrgetter
from typing import NamedTuple

from owed.instants import EARLIEST
from owed.protocol import LEASE_SECONDS
from owed.states import NEXT_ACTIONS
from owed_ledger.model.job import Job
from owed_ledger.model.obligation import Obligation
from owed_ledger.model.record import Record

LEASE = timedelta(seconds=LEASE_SECONDS)


class Sender(NamedTuple):
    """One agent process. The broker vouches for the workspace and the agent."""

    workspace: str
    agent: str
    instance: str


@dataclass(slots=True)
class Lease:
    claim: str
    until: datetime
    holder: Sender | None = None


@dataclass(slots=True, eq=False)
class Slot:
    number: int
    job: Job
    destination: str
    holder: Obligation | None = None
    waiters: list[Record] = field(default_factory=list)
    """First runs, oldest first. The catch-up policies keep this list short."""
    repeats: list[Record] = field(default_factory=list)
    """Retries and recoveries, oldest first."""
    inquiries: dict[str, Obligation] = field(default_factory=dict)
    held: dict[str, Record] = field(default_factory=dict)
    """All of this slot's records that are in memory."""
    oldest_debt: datetime | None = None
    """No debt that a policy could close is older. It spares most completions a query."""
    freed_at: datetime = EARLIEST
    alarm_at: datetime | None = None

    @property
    def label(self) -> str:
        return self.job.name if len(self.job.slots) == 1 else f"{self.job.name} ({self.destination})"

    def under_way(self) -> list[Record]:
        """The runs that have not started."""
        pending = [self.holder] if self.holder and self.holder.state == "pending" else []
        return [*pending, *self.waiters, *self.repeats]

    def seat(self, record: Record) -> None:
        """Put the record where its state says."""
        state = record.state
        if isinstance(record, Obligation):
            if record.inquiry:
                self.inquiries[record.id] = record
            if state == "pending" or state == "claimed":
                assert self.holder is None, f"two runs in the slot of {self.label}"
                self.holder = record
                return
        if state == "waiting" and record.count:
            insort(self._line(record), record, key=attrgetter("period"))
        elif state in NEXT_ACTIONS and not record.manual:
            self.oldest_debt = min(self.oldest_debt or record.period, record.period)

    def leave(self, record: Record) -> None:
        """Undo `seat`, before the record changes."""
        if self.inquiries:
            self.inquiries.pop(record.id, None)
        if record is self.holder:
            self.holder = None
        elif record.state == "waiting":
            self._line(record).remove(record)

    def _line(self, record: Record) -> list[Record]:
        return self.repeats if record.trigger in ("retry", "recovery") else self.waiters
