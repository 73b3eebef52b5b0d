"""A record answers for periods of one slot: an obligation for one, a gap for many. No two overlap."""

from dataclasses import dataclass
from datetime import UTC, datetime

from owed.events import (
    Decision,
    Event,
    GapCut,
    GapRecorded,
    PeriodDisposed,
    PeriodDoubted,
    PeriodLeftOwed,
    PeriodOpened,
    PeriodReconciled,
    PeriodReopened,
    RunQueued,
)
from owed.instants import EARLIEST
from owed.states import DISPOSED, State, Trigger
from owed_ledger.model.aggregate import Aggregate


def obligation_id(slot: int, period: datetime) -> str:
    """Short, and with the period first so that the log's index grows at its end.

    Periods are whole seconds and a manual run's instant never is, so the two cannot collide.
    """
    seconds = int(period.timestamp())
    return f"{seconds}_{period.microsecond}.{slot}" if period.microsecond else f"{seconds}.{slot}"


def gap_id(slot: int, first: datetime) -> str:
    return f"gap/{obligation_id(slot, first)}"


def slot_of(record_id: str) -> int:
    return int(record_id.rpartition(".")[2])


def slot_and_period(record_id: str) -> tuple[int, datetime]:
    instant, slot = record_id.removeprefix("gap/").split(".")
    seconds, _, microsecond = instant.partition("_")
    period = datetime.fromtimestamp(int(seconds), UTC)
    return int(slot), period.replace(microsecond=int(microsecond)) if microsecond else period


@dataclass(slots=True, eq=False, kw_only=True)
class Record(Aggregate):
    slot: int
    period: datetime
    last: datetime
    count: int = 1
    state: State = "unrecorded"
    since: datetime = EARLIEST
    """When the period was last queued or offered."""
    reason: str | None = None
    trigger: Trigger | None = None
    job_version: int = 0
    content_version: str | None = None
    not_before: datetime | None = None
    deadline: datetime | None = None
    plan: str | None = None
    doubted: bool = False
    decisions: tuple[Decision, ...] = ()

    @property
    def manual(self) -> bool:
        return self.period.microsecond != 0

    @property
    def uncertain(self) -> bool:
        return self.doubted

    @property
    def disposition(self) -> Decision | None:
        if self.state not in DISPOSED:
            return None
        return next(each for each in reversed(self.decisions) if each.what == self.state)

    @property
    def reopened(self) -> bool:
        return any(each.what == "reopened" for each in self.decisions)

    def may_repeat(self, now: datetime) -> bool:
        """Whether another attempt is sure not to repeat an effect."""
        return not self.doubted

    def verdict(self) -> State:
        """The state that the evidence alone gives, with no run under way and no disposition."""
        return "unknown" if self.doubted else "awaiting_person"

    def apply(self, event: Event) -> None:
        match event:
            case RunQueued():
                self.state, self.since, self.reason = "waiting", event.at, None
                self.trigger, self.plan = event.trigger, event.plan
                self.job_version, self.content_version = event.job_version, event.content_version
                self.not_before, self.deadline = event.not_before, event.deadline
                if event.by:
                    self._decided(event, "run", event.by, event.plan and f"plan {event.plan}")
            case PeriodOpened():
                self.state, self.since, self.reason = event.state, event.at, event.reason
                self.trigger, self.plan = event.trigger, event.plan
                self.job_version, self.content_version = event.job_version, event.content_version
                self.doubted, self.decisions = event.doubted, event.decisions
            case PeriodLeftOwed():
                self._rest(event.state, event.reason)
            case PeriodDisposed():
                self._rest(event.state, event.reason)
                self.decisions += (disposition_of(event),)
            case PeriodReopened():
                self._decided(event, "reopened", event.by, event.reason)
            case PeriodDoubted():
                self.doubted = True
            case PeriodReconciled():
                self._decided(event, event.finding, event.by, event.reason)
                self.doubted = self.doubted and event.finding == "cannot_tell"

    def _rest(self, state: State, reason: str | None) -> None:
        self.state, self.reason, self.not_before, self.deadline = state, reason, None, None

    def _decided(self, event: Event, what: str, by: str, reason: str | None) -> None:
        self.decisions += (Decision(at=event.at, what=what, by=by, reason=reason),)


def disposition_of(event: PeriodDisposed) -> Decision:
    return Decision(
        at=event.at,
        what=event.state,
        by=event.by,
        reason=event.reason,
        policy_version=event.policy_version,
        superseded_by=event.superseded_by,
    )


@dataclass(slots=True, eq=False, kw_only=True)
class Gap(Record):
    """`count` periods of one version, from `period` through `last`. It only ever shrinks, down to none."""

    def apply(self, event: Event) -> None:
        if isinstance(event, GapRecorded | GapCut):
            self.last, self.count = event.last or self.period, event.count
        Record.apply(self, event)
