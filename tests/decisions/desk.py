"""The ledger's decisions with nothing around them: the test holds the clock, and the log is a list."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import count

from owed.commands import ApplyJobs
from owed.envelope import Envelope
from owed.errors import error_of
from owed.instants import EARLIEST, TICK, parse_instant
from owed.protocol import AgentMessage, Claim, LedgerReply, Report, Tick
from owed.results import Failure
from owed.states import IN_HAND, NEXT_ACTIONS
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.ledger import Ledger
from owed_ledger.decisions.slot import Sender
from owed_ledger.model.catalogue import Catalogue
from owed_ledger.model.plan import Plan
from owed_ledger.model.record import Record
from owed_ledger.model.streams import blank, fold
from owed_ledger.store.log import decode, encode

START = datetime(2025, 9, 1, 0, 0, 30, tzinfo=UTC)
"""A Monday, half a minute after midnight."""


class ListArchive:
    """Committed events, in their stored form, and what they add up to."""

    def __init__(self):
        self.stored = []
        self.aggregates = {}
        self._streams = defaultdict(list)
        self._records = defaultdict(list)

    def append(self, stored):
        self.stored.append(stored)
        self._streams[stored[0]].append(stored)
        if stored[0] not in self.aggregates:
            aggregate = self.aggregates[stored[0]] = blank(stored[0])
            if isinstance(aggregate, Record):
                self._records[aggregate.slot].append(aggregate)
        self.aggregates[stored[0]].mutate(decode(*stored))

    def events(self):
        return [decode(*stored) for stored in self.stored]

    def records(self, slot):
        return sorted((each for each in self._records[slot] if each.count), key=lambda each: each.period)

    def load(self, ids):
        return list(fold(decode(*stored) for each in sorted(ids) for stored in self._streams.get(each, ())))

    def record_ids(self, windows, states, limit):
        return [
            record.id
            for slot, start, end in windows
            for record in self.records(slot)
            if start <= record.last and record.period < end and (states is None or record.state in states)
        ][:limit]

    def first_debt(self, slot, start):
        debts = (each for each in self.records(slot) if each.state in NEXT_ACTIONS and not each.manual)
        return next((each.period for each in debts if each.period >= start), None)

    def latest_completed(self, after):
        return {
            slot: each.period
            for slot, instant in after.items()
            for each in self.records(slot)
            if each.state == "completed" and not each.manual and each.period > instant
        }

    def partly_released(self):
        plans = (each for each in self.aggregates.values() if isinstance(each, Plan))
        return [(plan.workspace, plan.name) for plan in plans if plan.state == "releasing"]

    def changed_after(self, instant):
        return [event.originator_id for event in self.events() if event.at > instant]

    def last_event_before(self, instant):
        return max((event.at for event in self.events() if event.at < instant), default=EARLIEST)

    def open_ledger(self, now):
        """A ledger as it starts from what is committed."""
        catalogue = Catalogue()
        for stored in self.stored:
            if stored[0].startswith(("job/", "workspace/")):
                catalogue.follow(decode(*stored))
        book = Book(catalogue, self, "ledger")
        book.now = max(now, decode(*self.stored[-1]).at if self.stored else now)
        for job in catalogue.jobs.values():
            recorded = [each.last for n in job.slots.values() for each in self.records(n) if not each.manual]
            book.references[job.id] = max(job.versions[0].at, job.floor or EARLIEST, *recorded)
        records = [each for slot in catalogue.places for each in self.records(slot)]
        under_way = [each.id for each in records if each.state in IN_HAND or getattr(each, "inquiry", None)]
        ledger = Ledger(book)
        ledger.restore(under_way, {slot: self.first_debt(slot, EARLIEST) for slot in catalogue.places})
        return ledger

    def commit(self, ledger):
        ledger.finish()
        for event in ledger.book.events:
            self.append((event.originator_id, event.originator_version, event.TOPIC, encode(event)))
        ledger.book.committed()


class Desk:
    """One job, named `job`, unless a test applies more. Its agent is `worker`."""

    def __init__(self, schedule=None, *, start=START, **definition):
        self.now, self.archive, self._ids = start, ListArchive(), count()
        self.running_since = start
        self.restart()
        if schedule:
            self.define(schedule, **definition)

    def restart(self):
        self.ledger = self.archive.open_ledger(self.now)
        self.batch(lambda: None)

    def batch(self, work):
        self.ledger.begin(self.now)
        result = work()
        self.archive.commit(self.ledger)
        return result

    # Operators

    def envelope(self, command, workspace="default"):
        return Envelope(
            id=str(next(self._ids)),
            expires=self.now + timedelta(days=1),
            workspace=workspace,
            actor="ada",
            reply_to="0" * 8,
            command=command,
        )

    def step(self, envelope):
        return self.batch(lambda: self.ledger.obey(envelope))

    def ask(self, command, workspace="default"):
        envelope = self.envelope(command, workspace)
        while not (result := self.step(envelope)):
            pass
        if isinstance(result, Failure):
            raise error_of(result.code, result.message)
        return result

    def define(self, schedule, *, name="job", effective=None, **definition):
        job = {"schedule": schedule, **definition}
        if "destinations" not in job:
            job = {"agent": "worker", "handler": "work", **job}
        return self.ask(ApplyJobs(owner="tests", jobs={name: job}, effective=effective)).jobs[0]

    # Time

    def wait(self, **span):
        """Time passes with no tick."""
        self.now += timedelta(**span)
        self.batch(lambda: None)

    def tick(self, **span):
        """Time passes, then a scheduler that was running all along ticks for every job."""
        self.now += timedelta(**span)
        jobs = list(self.ledger.book.catalogue.jobs)
        self.batch(lambda: self.ledger.tick(Tick("tick", self.now, self.running_since, jobs)))

    def tick_at(self, text):
        self.now = parse_instant(text)
        self.tick()

    def outage(self, **span):
        """Everything is down for a time, and then starts."""
        self.now = self.running_since = self.now + timedelta(**span)
        self.restart()
        self.tick()

    # Agents

    def say(self, agent="worker", workspace="default", **parts):
        sender = Sender(workspace, agent, "a" * 8)
        self.batch(lambda: self.ledger.hear(sender, AgentMessage(sender.instance, **parts)))
        return self.ledger.outbox.replies.get(sender, LedgerReply("", self.now))

    def offered(self, **which):
        """The id of the run that is pending."""
        [record] = [each for each in self.records(**which) if each.state == "pending"]
        return f"{record.id}.{record.run}"

    def claim(self, agent="worker", **which):
        claim = Claim(self.offered(**which), f"claim-{next(self._ids)}")
        [self.grant] = self.say(agent, claims=[claim]).grants
        return claim

    def report(self, claim, outcome="succeeded", agent="worker", **more):
        return self.say(agent, reports=[Report(claim.run, claim.claim, outcome, **more)])

    def work(self, outcome="succeeded", destination="default", name="job", **more):
        """Claim the pending run and report on it. Returns its grant."""
        self.report(self.claim(destination=destination, name=name), outcome, **more)
        return self.grant

    def inquiry(self):
        """Claim the reconciliation that is asked for."""
        [record] = [each for each in self.records() if getattr(each, "inquiry", None)]
        claim = Claim(f"{record.id}.{record.inquiry.run}", f"claim-{next(self._ids)}")
        [self.grant] = self.say(claims=[claim]).grants
        return claim

    # What is committed

    def job(self, name="job"):
        return self.archive.aggregates[f"job/default/{name}"]

    def records(self, name="job", destination="default"):
        return self.archive.records(self.job(name).slots[destination])

    def periods(self, **which):
        """Each period's record, gaps expanded."""
        job = self.job(which.get("name", "job"))
        return [
            (period, record)
            for record in self.records(**which)
            for period in (
                job.numbered(record.job_version).timetable.between(record.period, record.last + TICK)
                if record.count > 1
                else [record.period]
            )
        ]

    def states(self, **which):
        return [record.state for _, record in self.periods(**which)]

    def fates(self, **which):
        return [(record.state, record.reason) for _, record in self.periods(**which)]
