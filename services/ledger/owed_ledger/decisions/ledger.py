"""The ledger's decisions, gathered: each message in, and the turning of time."""

from collections.abc import Container, Iterable, Mapping
from datetime import datetime
from heapq import heapify, heappop
from typing import cast

from owed.commands import ReleasePlan
from owed.envelope import Envelope
from owed.errors import Invalid, NotFound, Refused, Unavailable
from owed.instants import LATEST
from owed.protocol import AgentMessage, Tick
from owed.results import Failure, Result
from owed_ledger.decisions import editing, restoring
from owed_ledger.decisions.agents import Outbox, hear
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.obeying import Steps, carry_out
from owed_ledger.decisions.periods import end_pause_if_over, record_due
from owed_ledger.decisions.releasing import release_more
from owed_ledger.decisions.slot import LEASE, Lease, Sender
from owed_ledger.decisions.turns import review
from owed_ledger.model.job import Job
from owed_ledger.model.obligation import Obligation
from owed_ledger.model.plan import Plan

_MOST_SENDERS = 100_000
_TOO_LATE = "the command ran out of time, and was not applied: try again"
_GOES_ON = "the release has begun, and goes on by itself: `owed plan show` tells how far it has come"


class Ledger:
    """Call `begin`, hand it any messages, call `finish`, commit the book's events, then send the outbox."""

    def __init__(self, book: Book, shunned: Container[str] = ()) -> None:
        """Shunned jobs and plans are left alone, so that a fault in one cannot stop the others."""
        self.book = book
        self.outbox = Outbox(book.identity, book.now)
        self.at_work_on: str | None = None
        """The job or plan being looked after, which is to blame if that raises."""
        self._shunned = shunned
        self._witnessed: set[Sender] = set()
        self._unfinished: dict[str, tuple[Envelope, Steps]] = {}

    def restore(self, under_way: Iterable[str], debts: Mapping[int, datetime]) -> None:
        """Take up where the last ledger stopped, given the records under way and each slot's oldest debt."""
        book = self.book
        book.fetch(under_way)
        for slot in book.slots.values():
            slot.oldest_debt = debts.get(slot.number)
            for record in slot.held.values():
                slot.seat(record)
                if isinstance(record, Obligation) and record.state == "claimed":
                    book.leases[record.id] = Lease(record.attempts[-1].claim, book.now + LEASE)
            if slot.held or slot.oldest_debt:
                book.stirred[slot.number] = slot
        jobs = book.catalogue.jobs.values()
        book.pause_alarms = [(job.pause.until, job.id) for job in jobs if job.pause and job.pause.until]
        heapify(book.pause_alarms)
        for workspace, name in book.archive.partly_released():
            book.plan(workspace, name)  # Into memory, where `finish` finds it.

    def begin(self, now: datetime) -> None:
        """The ledger's time never runs back, whatever its clock does."""
        self.book.now = max(self.book.now, now)
        self.outbox = Outbox(self.book.identity, self.book.now)

    def renew_leases(self) -> None:
        """After a time in which the ledger could not hear: the silence was not the agents'."""
        for lease in self.book.leases.values():
            lease.until = self.book.now + LEASE

    def tick(self, tick: Tick) -> None:
        """A tick only prompts: no period is recorded before the ledger's own time has reached it."""
        book = self.book
        running_since = min(tick.running_since, book.now)
        for job_id in tick.jobs:
            if (job := book.catalogue.jobs.get(job_id)) and self._turn_to(job):
                end_pause_if_over(book, job)
                if not book.catalogue.halt_of(job):  # A halt is recorded when it ends, as one gap.
                    record_due(book, job, running_since)
                    editing.renew_holidays(book, job)
        self.at_work_on = None

    def hear(self, sender: Sender, message: AgentMessage) -> None:
        if len(self._witnessed) > _MOST_SENDERS:
            self._witnessed.clear()
        if message.witness and sender not in self._witnessed:
            restoring.check_witness(self.book, sender, message.witness)
            self._witnessed.add(sender)
        hear(self.book, self.outbox, sender, message)

    def obey(self, envelope: Envelope) -> Result | None:
        """A refused command records nothing of its own, and does not fail its batch.

        None means that it takes more steps: hand it in again with the next batch.
        """
        _, begun = self._unfinished.pop(envelope.id, (None, None))
        try:
            if envelope.expires <= self.book.now:
                raise Unavailable(_GOES_ON if self._began_a_release(envelope) else _TOO_LATE)
            next(steps := begun or carry_out(self.book, self.outbox, envelope))
        except StopIteration as last_step:
            return cast(Result, last_step.value)
        except (Invalid, NotFound, Refused, Unavailable) as error:
            return Failure(code=error.code, message=str(error))
        self._unfinished[envelope.id] = envelope, steps
        return None

    def unfinished(self) -> list[Envelope]:
        return [envelope for envelope, _ in self._unfinished.values()]

    def finish(self) -> None:
        """Do what the time and the batch's messages have made due."""
        book = self.book
        if plan := self._plan_to_release():
            self.at_work_on = plan.id
            release_more(book, plan)
        while book.pause_alarms and book.pause_alarms[0][0] <= book.now:
            if self._turn_to(job := book.catalogue.jobs[heappop(book.pause_alarms)[1]]):
                end_pause_if_over(book, job)
        while book.slot_alarms and book.slot_alarms[0][0] <= book.now:
            at, number = heappop(book.slot_alarms)
            if (slot := book.slots[number]).alarm_at == at:
                slot.alarm_at, book.stirred[number] = None, slot
        for slot in list(book.stirred.values()):
            if self._turn_to(slot.job):
                review(book, slot)
        book.stirred.clear()
        self.at_work_on = None

    def next_alarm(self) -> datetime:
        if self._unfinished or self._plan_to_release():
            return self.book.now
        alarms = (self.book.slot_alarms, self.book.pause_alarms)
        return min((heap[0][0] for heap in alarms if heap), default=LATEST)

    def _began_a_release(self, envelope: Envelope) -> bool:
        """No other command is on record before it is answered."""
        if not isinstance(envelope.command, ReleasePlan):
            return False
        return self.book.plan(envelope.workspace, envelope.command.plan).begun_by(envelope.id)

    def _plan_to_release(self) -> Plan | None:
        return next((plan for plan in self.book.releasing() if plan.id not in self._shunned), None)

    def _turn_to(self, job: Job) -> bool:
        self.at_work_on = job.id
        return job.id not in self._shunned
