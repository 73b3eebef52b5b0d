"""The ledger's state in memory, and the events decided since the last commit."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from heapq import heappush
from typing import Protocol

from owed.errors import Invalid
from owed.events import Covering, Event
from owed.instants import EARLIEST
from owed.states import IN_HAND, State
from owed_ledger.decisions.slot import Lease, Slot
from owed_ledger.model.aggregate import Aggregate
from owed_ledger.model.catalogue import Catalogue, Window
from owed_ledger.model.job import Job
from owed_ledger.model.obligation import Obligation
from owed_ledger.model.plan import Plan
from owed_ledger.model.record import Gap, Record
from owed_ledger.model.transitions import TRANSITIONS
from owed_ledger.model.workspace import Workspace

MOST_RECORDS = 200_000
"""How many records one command may select. A gap is one, whatever its length."""
_MOST_PLANS_HELD = 100


class Archive(Protocol):
    """What has been committed. It knows nothing of the batch being decided."""

    def load(self, ids: Collection[str]) -> list[Aggregate]: ...

    def record_ids(
        self, windows: Sequence[Window], states: Collection[State] | None, limit: int
    ) -> list[str]:
        """Of the records that overlap the windows."""

    def first_debt(self, slot: int, start: datetime) -> datetime | None:
        """The first period from `start` on that is owed and needs a person."""

    def latest_completed(self, after: Mapping[int, datetime]) -> dict[int, datetime]:
        """For each slot that has a completed period after its instant, the latest."""

    def partly_released(self) -> list[tuple[str, str]]:
        """The workspace and the name of each such plan."""

    def last_event_before(self, instant: datetime) -> datetime: ...

    def changed_after(self, instant: datetime) -> list[str]:
        """The ids of the aggregates that have a later event."""


class Book:
    def __init__(self, catalogue: Catalogue, archive: Archive, identity: str) -> None:
        self.catalogue = catalogue
        self.archive = archive
        self.identity = identity
        self.now = EARLIEST
        self.references: dict[str, datetime] = {}
        """Each job's reference point: as the database gave it, then moved by what is recorded."""
        self.slots = {number: Slot(number, *place) for number, place in catalogue.places.items()}
        self.leases: dict[str, Lease] = {}
        self.plan_turns: dict[str, datetime] = {}
        """When each paced plan may next offer a run."""
        self.slot_alarms: list[tuple[datetime, int]] = []
        self.pause_alarms: list[tuple[datetime, str]] = []
        self.stirred: dict[int, Slot] = {}
        """The slots that must be looked at before this batch ends."""
        self.events: list[Event] = []
        self.changed: dict[str, Aggregate] = {}
        self.new: set[str] = set()
        """Those of the changed aggregates that have nothing stored yet."""
        self._held: dict[str, Record] = {}
        self._plans: dict[str, Plan] = {}
        self._visited: list[Record] = []
        self._absent: set[str] = set()
        self._surveyed: set[Window] = set()

    def record(self, aggregate: Aggregate, event: Event) -> None:
        event.at, event.originator_id, event.originator_version = (
            self.now,
            aggregate.id,
            aggregate.version + 1,
        )
        if not aggregate.version:
            self.new.add(aggregate.id)
        aggregate.mutate(event)
        self.events.append(event)
        self.changed[aggregate.id] = aggregate

    def enter(self, aggregate: Workspace | Job, event: Event) -> None:
        """Record an event of the catalogue."""
        self.record(aggregate, event)
        self.catalogue.enter(aggregate, event)
        if isinstance(aggregate, Job):
            for destination, number in aggregate.slots.items():
                if number in self.slots:
                    self.stirred[number] = self.slots[number]
                else:
                    self.slots[number] = Slot(number, aggregate, destination)

    def change(self, slot: Slot, record: Record, event: Event) -> None:
        """Record an event of an obligation or a gap, and keep its slot in step."""
        if type(record) is Gap and isinstance(event, Covering):
            event.last, event.count = record.last, record.count
        before = record.state
        if not record.version:
            self._held[record.id] = slot.held[record.id] = record
        was_holder = record is slot.holder
        slot.leave(record)
        self.record(record, event)
        if record.state != before and record.state not in TRANSITIONS[before]:
            raise AssertionError(f"{record.id} may not go from {before} to {record.state}")
        slot.seat(record)
        if was_holder and not slot.holder:
            slot.freed_at = self.now
        self.stirred[slot.number] = slot

    def alarm(self, slot: Slot, at: datetime) -> None:
        if slot.alarm_at is None or at < slot.alarm_at:
            slot.alarm_at = at
            heappush(self.slot_alarms, (at, slot.number))

    def slots_of(self, job: Job) -> list[Slot]:
        return [self.slots[number] for number in job.slots.values()]

    def fetch(self, ids: Iterable[str]) -> None:
        """Have these records in memory, with one query at most."""
        if missing := {each for each in ids if each not in self._held} - self._absent:
            for record in self.archive.load(missing):
                assert isinstance(record, Record)
                self._held[record.id] = self.slots[record.slot].held[record.id] = record
                self._visited.append(record)
            self._absent |= missing

    def obligation(self, record_id: str) -> Obligation | None:
        if record_id not in self._held:
            self.fetch([record_id])
        record = self._held.get(record_id)
        return record if isinstance(record, Obligation) else None

    def records(self, windows: Sequence[Window], states: Collection[State] | None = None) -> list[Record]:
        """The records that overlap the windows (one for each slot), as they are now, oldest first."""
        if unknown := [window for window in windows if window not in self._surveyed]:
            self._fetch_overlapping(unknown, states)
        found = [
            record
            for slot, start, end in windows
            for record in self.slots[slot].held.values()
            if record.count and start <= record.last and record.period < end
            if states is None or record.state in states
        ]
        return sorted(found, key=lambda record: (record.period, record.slot))

    def survey(self, windows: Sequence[Window]) -> None:
        """Have all records of these windows in memory, so that `records` needs no query for each."""
        self._fetch_overlapping(windows, None)
        self._surveyed.update(windows)

    def _fetch_overlapping(self, windows: Sequence[Window], states: Collection[State] | None) -> None:
        ids = self.archive.record_ids(windows, states, MOST_RECORDS + 1)
        if len(ids) > MOST_RECORDS:
            raise Invalid(
                f"that selects more than {MOST_RECORDS:,} records: use a shorter range or fewer jobs"
            )
        self.fetch(ids)

    def plan(self, workspace: str, name: str) -> Plan:
        """A plan that does not exist comes back blank, at version 0."""
        plan = Plan.named(workspace, name)
        if plan.id not in self._plans:
            stored = next(iter(self.archive.load([plan.id])), plan)
            assert isinstance(stored, Plan)
            self._plans[plan.id] = stored
        return self._plans[plan.id]

    def releasing(self) -> list[Plan]:
        """The plans that are partly released. They stay in memory until their last part is out."""
        return [plan for plan in self._plans.values() if plan.state == "releasing"]

    def committed(self) -> None:
        """Forget all that is not under way: the archive has it now."""
        for record in (*self.changed.values(), *self._visited):
            if isinstance(record, Record):
                slot = self.slots[record.slot]
                if not (record.count and record.state in IN_HAND) and record.id not in slot.inquiries:
                    self._held.pop(record.id, None)
                    self.leases.pop(record.id, None)
                    slot.held.pop(record.id, None)
        if len(self._plans) > _MOST_PLANS_HELD:
            self._plans = {plan.id: plan for plan in self.releasing()}
        self.events, self.changed, self.new = [], {}, set()
        self._visited, self._absent, self._surveyed = [], set(), set()
