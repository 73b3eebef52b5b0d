"""An obligation: what is owed for one period at one destination, with every attempt at it."""

from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from owed.events import (
    AttemptLapsed,
    AttemptNoted,
    AttemptReported,
    ContentReplaced,
    Event,
    KillRequested,
    PeriodCompleted,
    PeriodReconciled,
    ReconcileRequested,
    RunClaimed,
    RunOffered,
)
from owed.instants import EARLIEST
from owed.states import STAGE_RANKS, Outcome, Stage, State, Trigger
from owed_ledger.model.record import Record


@dataclass(slots=True)
class Attempt:
    number: int
    claim: str
    trigger: Trigger
    agent: str
    host: str | None
    job_version: int
    content_version: str | None
    started_at: datetime
    idempotent_until: datetime | None
    finished_at: datetime | None = None
    outcome: Outcome | None = None
    ended: bool = False
    """Whether its agent has said that the work is over. A lapsed lease does not say that."""
    uncertain: bool = False
    killed: bool = False
    stage: Stage | None = None
    reference: str | None = None
    detail: str | None = None
    exit_code: int | None = None


@dataclass(slots=True)
class Inquiry:
    """A reconciliation that was asked of an agent and is not answered yet."""

    run: int
    agent: str
    deadline: datetime
    after_the_end: bool
    """Whether every uncertain attempt had ended by then. If not, finding nothing proves nothing."""


@dataclass(slots=True, eq=False, kw_only=True)
class Obligation(Record):
    agent: str = ""
    run: int = 0
    """The version of the event that last offered it. A claim names this, so an old offer wins nothing."""
    attempts: tuple[Attempt, ...] = ()
    complete_at: Stage = "ran"
    stage: Stage | None = None
    reported_stage: Stage | None = None
    """The stage as of the last success or finding: none if that found nothing. A note completes nothing."""
    reference: str | None = None
    inquiry: Inquiry | None = None

    @property
    def uncertain(self) -> bool:
        return self.doubted or any(attempt.uncertain for attempt in self.attempts)

    @property
    def delayed(self) -> bool:
        if self.trigger in ("catchup", "recovery"):
            return True
        return bool(self.attempts) and self.attempts[-1].trigger == "retry"

    def may_repeat(self, now: datetime) -> bool:
        if self.doubted or self.reported_stage:
            return False
        return all(now < (each.idempotent_until or EARLIEST) for each in self.attempts if each.uncertain)

    def verdict(self) -> State:
        if STAGE_RANKS[self.reported_stage] >= STAGE_RANKS[self.complete_at]:
            return "completed"
        if uncertain := [attempt for attempt in self.attempts if attempt.uncertain]:
            return "failed" if uncertain[-1].outcome == "failed" else "unknown"
        if self.doubted:
            return "unknown"
        if self.reported_stage:
            return "unconfirmed"
        return "failed_before_effect" if self.attempts else "awaiting_person"

    def attempt_of(self, claim: str) -> Attempt | None:
        for attempt in reversed(self.attempts):
            if attempt.claim == claim:
                return attempt
        return None

    def apply(self, event: Event) -> None:
        match event:
            case RunOffered():
                self.state, self.since, self.reason = "pending", event.at, None
                self.trigger, self.agent, self.run = event.trigger, event.agent, self.version
                self.job_version, self.content_version = event.job_version, event.content_version
                self.not_before, self.deadline = None, event.deadline
            case RunClaimed():
                self._begin(event)
            case PeriodCompleted():
                if event.attempt:
                    attempt = self.attempts[event.attempt - 1]
                    attempt.exit_code = event.exit_code
                    self._learn(attempt, event.stage, event.reference)
                    self._finish(attempt, event.at, "succeeded", ended=True)
                self._rest("completed", None)
                self.inquiry = None
            case AttemptReported():
                attempt = self.attempts[event.attempt - 1]
                attempt.detail, attempt.exit_code = event.detail, event.exit_code
                self._learn(attempt, event.stage, event.reference)
                self._finish(attempt, event.at, event.outcome, ended=event.ended)
            case AttemptLapsed():
                self.attempts[-1].detail = event.detail
                self._finish(self.attempts[-1], event.at, "unknown", ended=False)
            case AttemptNoted():
                self._learn(self.attempts[event.attempt - 1], event.stage, event.reference)
            case KillRequested():
                self.attempts[-1].killed = True
                self._decided(event, "kill", event.by, None)
            case ContentReplaced():
                self._decided(event, f"content {event.content_version}", event.by, event.reason)
                self.content_version = event.content_version
            case ReconcileRequested():
                ended = all(attempt.ended for attempt in self.attempts if attempt.uncertain)
                self.inquiry = Inquiry(self.version, event.agent, event.deadline, ended and not self.doubted)
            case PeriodReconciled():
                Record.apply(self, event)
                self._reconciled(event)
            case _:
                Record.apply(self, event)

    def _begin(self, event: RunClaimed) -> None:
        attempt = Attempt(
            len(self.attempts) + 1,
            event.claim,
            self.trigger or "scheduled",
            self.agent,
            event.host,
            event.job_version,
            self.content_version,
            event.at,
            event.idempotent_until,
        )
        self.attempts += (attempt,)
        self.state, self.deadline, self.inquiry = "claimed", None, None
        self.complete_at = event.complete_at

    def _learn(self, attempt: Attempt | None, stage: Stage | None, reference: str | None) -> None:
        if attempt:
            attempt.stage = higher(attempt.stage, stage)
            attempt.reference = reference or attempt.reference
        self.stage = higher(self.stage, stage)
        self.reference = reference or self.reference

    def _finish(self, attempt: Attempt, at: datetime, outcome: Outcome, *, ended: bool) -> None:
        attempt.finished_at, attempt.outcome, attempt.ended = at, outcome, ended
        attempt.uncertain = outcome in ("failed", "unknown") and self.state != "completed"
        if outcome == "succeeded":
            self._confirm()

    def _reconciled(self, event: PeriodReconciled) -> None:
        self.inquiry = None
        if event.finding == "found":
            self.complete_at = event.complete_at or self.complete_at
            self._learn(None, event.stage, event.reference)
            self._confirm()
        elif event.finding == "not_found":
            self.reported_stage = None
            self._end_uncertainty()

    def _confirm(self) -> None:
        self.reported_stage, self.doubted = self.stage, False
        self._end_uncertainty()

    def _end_uncertainty(self) -> None:
        for attempt in self.attempts:
            attempt.uncertain = False


def higher(stage: Stage | None, other: Stage | None) -> Stage | None:
    return other if STAGE_RANKS[other] > STAGE_RANKS[stage] else stage


def operation_key(job_id: str, destination: str, period: datetime) -> str:
    """The same for every attempt at one obligation, and after a restore from a backup too."""
    return sha256(f"{job_id}/{destination}/{period.timestamp():.6f}".encode()).hexdigest()[:32]
