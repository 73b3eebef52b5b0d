"""An agent process: the real `Claims`, around work that goes wrong in every way but never lies."""

from dataclasses import dataclass

from owed.agent.claims import Claims
from owed.protocol import Grant, Note, Report
from owed_ledger.decisions.slot import Sender
from tests.decisions.desk import START
from tests.simulation.world import Process, Violation, seconds

_LOOP = seconds(3)
_WITNESS = "witness"


@dataclass
class _Work:
    run: str
    grant: Grant
    stopped: bool = False


class Agent(Process):
    kind = "agent"

    def __init__(self, world, name, journal, ledger):
        """Replicas share a journal, which holds unacknowledged reports by claim."""
        super().__init__(world)
        self.name, self.journal, self.sender = name, journal, None
        self._ledger, self._provider = ledger, ledger.checker.provider
        self._asked, self._working = set(), {}

    def start(self):
        world, reports = self.world, dict(self.journal)
        self._claims = Claims(world.pick(2, 8), witness=reports.pop(_WITNESS, None), random=world.random)
        for report in reports.values():
            self._claims.inherit(report, None)
        self.relink()

    def crash(self):
        super().crash()
        self._provider.may_act -= {*self._asked, *self._working}
        self._asked, self._working, self.sender = set(), {}, None

    def relink(self):
        self.sender = Sender("default", self.name, f"{self.world.random.getrandbits(32):08x}")
        self._claims.relink()
        self.wake()

    def step(self):
        for message in self._claims.messages(self.sender.instance, self._seconds):
            self.world.send(self._ledger.receive, (self.sender, message))
        if len(self._claims):
            self.wake(_LOOP)

    def receive_offer(self, offer):
        self.later(0, self._claim, offer)

    def receive_reply(self, sender, reply):
        self.later(0, self._hear, sender, reply)

    @property
    def _seconds(self):
        return (self.world.now - START).total_seconds()

    def _claim(self, offer):
        for run in offer.runs:
            if self._claims.room and (claim := self._claims.claim(run)):
                self._asked.add(claim)
                self._provider.may_act.add(claim)
                self.wake()

    def _hear(self, sender, reply):
        if sender != self.sender:
            return
        heard = self._claims.hear(reply, self._seconds)
        for run, grant in heard.start:
            self._start(_Work(run, grant))
        self._asked.difference_update(heard.answered)
        self._provider.may_act -= set(heard.answered) - self._working.keys()
        for claim in heard.stop:
            self._stop(claim)
        self.journal.update((report.claim, report) for report in heard.given_up)
        for claim in heard.reported:
            self.journal.pop(claim, None)
        if heard.late:
            self.relink()

    def _start(self, work):
        world, grant = self.world, work.grant
        slots = [(each.grant.job, each.grant.destination) for each in self._attempts()]
        if not grant.reconcile and (grant.job, grant.destination) in slots:
            raise Violation("one run per slot", f"one process runs {grant.job} twice at once")
        self._working[grant.claim], self.journal[_WITNESS] = work, self._claims.witness
        lasts_seconds = world.pick(5, 25, 50, 100) if world.fault("slow work", 0.25) else 0.5
        self.later(lasts_seconds * world.random.random(), self._look if grant.reconcile else self._act, work)
        if grant.timeout_seconds:
            self.later(grant.timeout_seconds, self._stop, grant.claim)

    def _attempts(self):
        return (work for work in self._working.values() if not work.grant.reconcile)

    def _look(self, work):
        """Says what is there now, even if an attempt is about to change that."""
        stage = self._provider.stage_of(work.grant)
        if self.world.fault("reconciler cannot tell", 0.15):
            self._end(work, "cannot_tell")
        else:
            self._end(work, "found" if stage else "not_found", self.world.pick(stage, None))

    def _act(self, work):
        world, grant = self.world, work.grant
        if grant.claim not in self._working:
            return
        if world.fault("failure before the effect", 0.2):
            self._end(work, world.pick("failed_before_effect", "failed_before_effect", "failed", "unknown"))
        elif world.fault("success without an effect", 0.05):
            self._end(work, "succeeded")
        else:
            stage = "visible" if world.calm else world.pick("accepted", "visible")
            self._provider.take(grant, stage)
            if not work.stopped and world.chance(0.2):
                self._claims.note(Note(work.run, grant.claim, "receipt", world.pick(None, "ran", stage)))
                self.wake()
            failed = world.fault("failure after the effect", 0.2)
            outcome = world.pick("failed", "unknown") if failed else "succeeded"
            lingers_seconds = world.pick(5, 25, 50) if world.fault("slow work", 0.15) else 0
            self.later(lingers_seconds, self._end, work, outcome, world.pick(stage, stage, None))

    def _stop(self, claim):
        work = self._working.get(claim)
        if work and not work.stopped and not work.grant.reconcile:
            work.stopped = True
            if self.world.fault("work that will not stop", 0.5):
                self._report(Report(work.run, claim, "unknown", detail="still running", ended=False))
            else:
                self._end(work, "unknown")

    def _end(self, work, outcome, stage=None):
        if self._working.pop(work.grant.claim, None):
            self._provider.may_act.discard(work.grant.claim)
            self._report(Report(work.run, work.grant.claim, outcome, stage))

    def _report(self, report):
        self._claims.report(report)
        self.journal[report.claim] = report
        self.wake()
