"""What one agent process has asked for, is working on and has yet to report. No I/O, and no clock."""

from dataclasses import dataclass, field
from random import Random

from owed.agent.packing import Packer
from owed.agent.repeats import Repeats
from owed.protocol import (
    LEASE_SECONDS,
    AgentMessage,
    Claim,
    Grant,
    LedgerReply,
    Note,
    OfferedRun,
    Output,
    Report,
    Witness,
)

RENEWAL_SECONDS = 10.0
MOST_UNACKNOWLEDGED = 50_000
GATHER_SECONDS = 0.1
_MUCH_IN_HAND = 20


@dataclass(slots=True)
class _Hold:
    """One claim, from the asking until its last report is acknowledged."""

    run: str
    claim: str
    slot: int | None = None
    in_hand: bool = True
    """Whether it takes up room, its run and its slot."""
    asked_at: float | None = None
    note: Note | None = None
    output: Output | None = None
    report: Report | None = None
    interim_answers: int = 0
    """Acknowledgements that may still come for a report made before the work ended."""


@dataclass(slots=True)
class Heard:
    """What a reply asks of the rest of the agent. All but `start` list claim ids."""

    start: list[tuple[str, Grant]] = field(default_factory=list)
    """Each run that may start, with its grant."""
    answered: list[str] = field(default_factory=list)
    stop: list[str] = field(default_factory=list)
    noted: list[str] = field(default_factory=list)
    reported: list[str] = field(default_factory=list)
    given_up: list[Report] = field(default_factory=list)
    late: bool = False
    """A grant took longer than a lease. It must be asked for again on a new link, since on this one
    an equally old copy could pass for the new answer."""


class Claims:
    """Times are seconds on any clock that never runs back."""

    def __init__(self, concurrency: int, *, witness: Witness | None = None, random: Random | None = None):
        self.concurrency = concurrency
        self.witness = witness
        self._random = random or Random()
        self._holds: dict[str, _Hold] = {}
        self._runs: set[str] = set()
        self._slots: set[int] = set()
        self._asking, self._noting, self._reporting = Repeats(), Repeats(), Repeats()
        self._showing: set[str] = set()
        self._renew_at = self._reported_at = 0.0

    def __len__(self) -> int:
        return len(self._holds)

    @property
    def room(self) -> int:
        unacknowledged = len(self._holds) - len(self._runs)
        return self.concurrency - len(self._runs) if unacknowledged < MOST_UNACKNOWLEDGED else 0

    def claim(self, offered: OfferedRun) -> str | None:
        """Ask for the run, given room. None means that the run or its slot is in hand already."""
        if offered.run in self._runs or offered.slot in self._slots:
            return None
        claim = f"{self._random.getrandbits(64):016x}"
        self._holds[claim] = _Hold(offered.run, claim, offered.slot)
        self._runs.add(offered.run)
        if offered.slot is not None:
            self._slots.add(offered.slot)
        self._asking.add(claim)
        return claim

    def note(self, note: Note) -> None:
        self._holds[note.claim].note = note
        self._noting.add(note.claim)

    def show(self, output: Output) -> None:
        self._holds[output.claim].output = output
        self._showing.add(output.claim)

    def report(self, report: Report) -> None:
        """Send the report until it is acknowledged. If the work has ended, its room and slot are free."""
        hold = self._holds[report.claim]
        hold.report = report
        self._reporting.add(hold.claim)
        if report.ended:
            self._release(hold)

    def inherit(self, report: Report, output: Output | None) -> None:
        """Take on a report that an earlier process left unacknowledged."""
        self._holds[report.claim] = _Hold(
            report.run, report.claim, output=output, report=report, in_hand=False
        )
        self._reporting.add(report.claim)

    def give_up(self, why: str) -> list[Report]:
        """Report that no claim still unanswered will ever start."""
        return [self._never_started(claim, why) for claim in self._holds if claim in self._asking]

    def relink(self) -> None:
        """Say everything again: from here on, replies answer only what is sent from here on."""
        for hold in self._holds.values():
            hold.asked_at, hold.interim_answers = None, 0
        for repeats in (self._asking, self._noting, self._reporting):
            repeats.start_over()
        self._renew_at = 0.0

    def gathering(self, now: float) -> bool:
        """With much in hand, reports wait a moment for each other: each message costs the ledger a commit."""
        return len(self._runs) > _MUCH_IN_HAND and now < self._reported_at + GATHER_SECONDS

    def messages(self, instance: str, now: float) -> list[AgentMessage]:
        """All that is due to be said, claims first."""
        packer, claims = Packer(instance), []
        for claim in self._asking.take_due(now):
            hold = self._holds[claim]
            if hold.asked_at is None:
                hold.asked_at = now
            claims.append(Claim(hold.run, claim))
        reports = self._reporting.take_due(now) if claims or not self.gathering(now) else []
        if reports:
            self._reported_at = now
        packer.add_claims(claims, reports_to_follow=len(reports))
        for message in packer.messages:
            message.witness = self.witness
        if now >= self._renew_at:
            self._renew_at = now + RENEWAL_SECONDS
            for claim, hold in self._holds.items():
                if claim not in self._asking and (hold.report is None or claim in self._reporting):
                    packer.add_renewal(Claim(hold.run, claim))
        for claim in self._noting.take_due(now):
            packer.add(self._holds[claim].note, None, None)
        for claim in reports:
            hold = self._holds[claim]
            if hold.report and not hold.report.ended:
                hold.interim_answers += 1
            packer.add(None, hold.output, hold.report)
        for claim in sorted(self._showing.difference(reports)):
            packer.add(None, self._holds[claim].output, None)
        self._showing.clear()
        return packer.messages

    def hear(self, reply: LedgerReply, now: float) -> Heard:
        """Take in a reply, which may be repeated, late or about claims long settled."""
        heard = Heard()
        for claim in reply.stop:
            if claim in self._asking:
                heard.answered.append(claim)
                heard.given_up.append(self._never_started(claim, "it was stopped"))
            else:
                heard.stop.append(claim)
        for refusal in reply.refusals:
            if refusal.claim in self._asking:
                heard.answered.append(refusal.claim)
                if refusal.reason == "lapsed":
                    heard.given_up.append(self._never_started(refusal.claim, "its lease ran out"))
                else:
                    self._asking.discard(refusal.claim)
                    self._release(self._holds.pop(refusal.claim))
        self._hear_grants(reply, now, heard)
        for note in reply.noted:
            if note.claim in self._noting and self._holds[note.claim].note == note:
                self._noting.discard(note.claim)
                heard.noted.append(note.claim)
        heard.reported = [claim for claim in reply.reported if self._acknowledged(claim)]
        return heard

    def _hear_grants(self, reply: LedgerReply, now: float, heard: Heard) -> None:
        latest = None
        for grant in reply.grants:
            hold = self._holds.get(grant.claim)
            if hold is None or hold.asked_at is None or grant.claim not in self._asking:
                continue
            waited_seconds = now - hold.asked_at
            if waited_seconds > LEASE_SECONDS:
                heard.late = True
                continue
            if waited_seconds > RENEWAL_SECONDS:  # Much of the lease may be spent.
                self._renew_at = now
            self._asking.discard(grant.claim)
            heard.answered.append(grant.claim)
            heard.start.append((hold.run, grant))
            if not grant.reconcile:
                latest = hold
        if latest:
            self.witness = Witness(reply.ledger, latest.run, latest.claim, reply.at)

    def _acknowledged(self, claim: str) -> bool:
        hold = self._holds.get(claim)
        if hold is None or hold.report is None:
            return False
        if hold.interim_answers:
            hold.interim_answers -= 1
            if hold.report.ended:  # This may answer the earlier report, and not the last one.
                return False
        self._reporting.discard(claim)
        self._noting.discard(claim)
        if not hold.in_hand:
            del self._holds[claim]
            self._showing.discard(claim)
        return True

    def _never_started(self, claim: str, why: str) -> Report:
        hold = self._holds[claim]
        self._asking.discard(claim)
        report = Report(
            hold.run,
            claim,
            "cannot_tell" if hold.slot is None else "failed_before_effect",
            detail=f"never started: {why}",
        )
        self.report(report)
        return report

    def _release(self, hold: _Hold) -> None:
        hold.in_hand = False
        self._runs.discard(hold.run)
        if hold.slot is not None:
            self._slots.discard(hold.slot)
