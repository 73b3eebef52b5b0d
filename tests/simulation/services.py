"""The three services: the real decisions, in loops that do what the real ones do around them."""

from owed.envelope import Envelope
from owed.events import ReconcileRequested, RunOffered
from owed.instants import LATEST
from owed.protocol import Tick
from owed_dispatcher.packing import pack
from owed_ledger.reading.catalogue import FollowedCatalogue, Job
from owed_scheduler.agenda import Agenda
from tests.simulation.checker import Turn
from tests.simulation.replay import compare_with_replay
from tests.simulation.world import Process, Violation, seconds

_CHECK_BACK_SECONDS = 2
_SWEEP = seconds(5)
_MOST_IDLE_TURNS_A_SECOND = 100


class LedgerService(Process):
    kind = "ledger"

    def __init__(self, world, database, checker):
        super().__init__(world)
        self.database, self.checker = database, checker
        self.followers, self.agents = [], []
        self.answers = {}
        """Committed, by the command's id."""
        self._inbox, self._idle_turns = [], (world.now, 0)

    def start(self):
        self.ledger = self.database.open_ledger(self.clock)
        self._thawed_at = self.frozen_until
        self.checker.restarted(self.ledger.book.now)

    def receive(self, letter):
        """The broker keeps letters while the ledger is away."""
        self._inbox.append(letter)
        self.wake(seconds(self.world.pick(0, 0, 0.3)))

    def step(self):
        world, ledger, book = self.world, self.ledger, self.ledger.book
        letters, self._inbox, answers = [*ledger.unfinished(), *self._inbox], [], {}
        ledger.begin(self.clock)
        if self._thawed_at != self.frozen_until:
            self._thawed_at = self.frozen_until
            ledger.renew_leases()
        turns = [self._decide(letter, answers) for letter in letters]
        decided = len(book.events)
        ledger.finish()
        turns.append(Turn(events=book.events[decided:]))
        if book.events and world.fault("crash before the commit", 0.01):
            self._inbox = [letter for letter in letters if world.chance(0.5)]
            return self._fall()
        self._commit(turns, answers)
        if any(turn.events for turn in turns) and world.fault("crash after the commit", 0.01):
            self._inbox = [letter for letter in letters if world.chance(0.5)]
            return self._fall()
        for sender, reply in ledger.outbox.replies.items():
            if reply.grants or reply.refusals or reply.noted or reply.reported or reply.stop:
                for agent in self.agents:
                    if agent.sender == sender:
                        world.send(agent.receive_reply, sender, reply)
        if not letters:
            self._count_idle_turn()
        if (alarm := ledger.next_alarm()) != LATEST:
            self.wake(alarm - self.clock)
        return None

    def _decide(self, letter, answers):
        ledger, turn = self.ledger, Turn()
        decided = len(ledger.book.events)
        if isinstance(letter, Tick):
            ledger.tick(letter)
        elif isinstance(letter, Envelope):
            known = letter.id in self.answers or letter.id in answers
            if not known and self.checker.provider.bears_out(letter.command):
                turn.command, turn.result = letter.command, ledger.obey(letter)
                if turn.result:
                    answers[letter.id] = turn.result
        else:
            turn.sender, turn.message = letter
            grants = ledger.outbox.reply_to(turn.sender).grants
            granted = len(grants)
            ledger.hear(*letter)
            turn.grants = grants[granted:]
        turn.events = ledger.book.events[decided:]
        return turn

    def _commit(self, turns, answers):
        book = self.ledger.book
        events = book.events
        self.database.write(book)
        self.answers |= answers
        for turn in turns:
            self.checker.witness(book.now, turn)
        if events:
            for follower in self.followers:
                follower.notify(events)
            if self.world.chance(0.02):
                compare_with_replay(self.database, book)

    def _fall(self):
        self.crash()
        self.world.after(self.world.pick(0.1, 3, 40), self.boot)

    def _count_idle_turn(self):
        since, turns = self._idle_turns
        self._idle_turns = (since, turns + 1) if self.world.now < since + seconds(1) else (self.world.now, 0)
        if turns > _MOST_IDLE_TURNS_A_SECOND:
            raise Violation("no busy loop", f"the ledger keeps waking itself at {self.ledger.book.now}")


class Scheduler(Process):
    kind = "scheduler"

    def __init__(self, world, database, ledger):
        super().__init__(world)
        self.database, self._ledger = database, ledger

    def start(self):
        self.catalogue = FollowedCatalogue()
        self._agenda = Agenda(self.catalogue, self.clock)

    def notify(self, events):
        if any(event.originator_id.startswith(("job/", "workspace/")) for event in events):
            self.wake(seconds(self.world.pick(0, 0.1, 5)))

    def step(self):
        changed = self.catalogue.absorb(self.database.read_catalogue(self.catalogue.position))
        everyone = any(not isinstance(each, Job) for each in changed)
        self._plan([job.id for job in self.catalogue.jobs.values() if everyone or job in changed])
        for tick in list(self._agenda.take_due(self.clock)):
            self.world.send(self._ledger.receive, tick)
            for job_id in tick.jobs:
                self._agenda.plan(job_id, after=tick.at)
            self.later(_CHECK_BACK_SECONDS if self._ledger.up else 15, self._plan, tick.jobs)
        self._nap()

    def _plan(self, job_ids):
        for job_id in job_ids:
            self._agenda.plan(job_id, after=self.database.reference(job_id))
        self._nap()

    def _nap(self):
        if due := self._agenda.next_due():
            self.wake(due - self.clock)


class Dispatcher(Process):
    kind = "dispatcher"

    def __init__(self, world, database, agents):
        super().__init__(world)
        self.database, self._agents = database, agents

    def start(self):
        """It remembers nothing."""

    def notify(self, events):
        if any(isinstance(event, RunOffered | ReconcileRequested) for event in events):
            self.wake()

    def step(self):
        """Offer all that stands. No offer expires on its way: the ledger must refuse the stale ones."""
        workspaces = dict.fromkeys(self.database.places, "default")
        for address, _, offer in pack(self.database.on_offer.values(), workspaces, {}):
            if replicas := [each for each in self._agents if each.up and each.name == address.agent]:
                self.world.send(self.world.pick(*replicas).receive_offer, offer)
        if self.database.on_offer:
            self.wake(_SWEEP)
