"""What the ledger records, and what subscribers receive.

These classes are the stored format. An event is stored under its `TOPIC`, as JSON without the fields
that are at their default, so neither a topic nor a default may ever change.
"""

from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Annotated, ClassVar

from pydantic import Field

from owed.instants import EARLIEST
from owed.jobs import JobDefinition
from owed.states import Disposition, Finding, Order, Outcome, PlanAction, Stage, State, Trigger


@dataclass(slots=True, kw_only=True)
class Event:
    TOPIC: ClassVar[str]

    at: datetime = EARLIEST
    originator_id: Annotated[str, Field(exclude=True)] = ""
    originator_version: Annotated[int, Field(exclude=True)] = 0


# Workspaces


@dataclass(slots=True, kw_only=True)
class WorkspaceConfigured(Event):
    """A workspace was created, or its run time limit changed."""

    TOPIC = "workspace.configured"
    by: str
    run_time_limit: timedelta | None = None


@dataclass(slots=True, kw_only=True)
class WorkspaceSuspended(Event):
    """Nothing is claimed from now on. After a restore, `restored_from` is the time of the backup."""

    TOPIC = "workspace.suspended"
    by: str
    reason: str | None = None
    restored_from: datetime | None = None


@dataclass(slots=True, kw_only=True)
class WorkspaceResumed(Event):
    """The suspension ended."""

    TOPIC = "workspace.resumed"
    by: str


# Jobs


@dataclass(slots=True, kw_only=True)
class JobDefined(Event):
    """A job got a new version, which governs the periods from `effective` on."""

    TOPIC = "job.defined"
    by: str
    owner: str
    effective: datetime
    definition: JobDefinition
    slots: dict[str, int] = field(default_factory=dict)
    """The number given to each destination that the job never had before."""
    holidays: tuple[date, ...] = ()
    holiday_years: tuple[int, int] | None = None


@dataclass(slots=True, kw_only=True)
class JobRemoved(Event):
    """The job has no periods from `effective` on. Its history and its debts stay."""

    TOPIC = "job.removed"
    by: str
    effective: datetime


@dataclass(slots=True, kw_only=True)
class JobPaused(Event):
    """The job's periods are skipped from now on or, with `hold`, kept for a person."""

    TOPIC = "job.paused"
    by: str
    reason: str | None = None
    until: datetime | None = None
    hold: bool = False


@dataclass(slots=True, kw_only=True)
class JobResumed(Event):
    """The pause ended."""

    TOPIC = "job.resumed"
    by: str


@dataclass(slots=True, kw_only=True)
class FloorRaised(Event):
    """No period up to `floor` will be caught up."""

    TOPIC = "job.floor_raised"
    floor: datetime


@dataclass(slots=True, kw_only=True)
class ContentPinned(Event):
    """A period that is still to come got its own content."""

    TOPIC = "job.content_pinned"
    by: str
    reason: str
    destination: str
    period: datetime
    content_version: str


# Periods: one obligation, or a gap of consecutive ones


@dataclass(slots=True, kw_only=True)
class Decision:
    """Who or which policy decided something about a period, and why."""

    at: datetime
    what: str
    by: str
    reason: str | None = None
    policy_version: int | None = None
    superseded_by: datetime | None = None


@dataclass(slots=True, kw_only=True)
class PeriodOpened(Event):
    """A period was taken out of a gap, as it stood there, because something is happening to it."""

    TOPIC = "period.opened"
    state: State
    job_version: int
    content_version: str | None = None
    reason: str | None = None
    trigger: Trigger | None = None
    plan: str | None = None
    doubted: bool = False
    decisions: tuple[Decision, ...] = ()


@dataclass(slots=True, kw_only=True)
class GapRecorded(PeriodOpened):
    """Consecutive periods that never ran and share one fate."""

    TOPIC = "gap.recorded"
    last: datetime
    count: int


@dataclass(slots=True, kw_only=True)
class GapCut(Event):
    """The gap now ends earlier, or is gone. Other records took over the rest."""

    TOPIC = "gap.cut"
    last: datetime | None = None
    count: int = 0


@dataclass(slots=True, kw_only=True)
class Covering(Event):
    """An event that may be about a gap: it then covers `count` periods, through `last`."""

    last: datetime | None = None
    count: int = 1


@dataclass(slots=True, kw_only=True)
class RunQueued(Covering):
    """The period will run when its slot, and `not_before`, have come."""

    TOPIC = "run.queued"
    trigger: Trigger
    job_version: int
    content_version: str | None = None
    not_before: datetime | None = None
    deadline: datetime | None = None
    plan: str | None = None
    by: str | None = None


@dataclass(slots=True, kw_only=True)
class RunOffered(Event):
    """The period holds its slot until the agent claims it or the deadline passes."""

    TOPIC = "run.offered"
    trigger: Trigger = "scheduled"
    agent: str
    deadline: datetime
    job_version: int = 1
    content_version: str | None = None


@dataclass(slots=True, kw_only=True)
class RunClaimed(Event):
    """An attempt began. This says nothing about the destination."""

    TOPIC = "run.claimed"
    claim: str
    host: str | None = None
    job_version: int = 1
    """The version whose command or handler runs."""
    complete_at: Stage = "ran"
    idempotent_until: datetime | None = None


@dataclass(slots=True, kw_only=True)
class AttemptNoted(Event):
    """An attempt gave a reference or a stage before its outcome."""

    TOPIC = "attempt.noted"
    attempt: int
    reference: str | None = None
    stage: Stage | None = None


@dataclass(slots=True, kw_only=True)
class KillRequested(Event):
    """The attempt in progress is to be stopped."""

    TOPIC = "attempt.kill_requested"
    by: str


@dataclass(slots=True, kw_only=True)
class AttemptReported(Event):
    """An attempt's outcome, unless it is a success that completes the period there and then."""

    TOPIC = "attempt.reported"
    attempt: int
    outcome: Outcome
    stage: Stage | None = None
    reference: str | None = None
    detail: str | None = None
    exit_code: int | None = None
    ended: bool = True


@dataclass(slots=True, kw_only=True)
class AttemptLapsed(Event):
    """The attempt in progress lost its lease. It may or may not have had its effect."""

    TOPIC = "attempt.lapsed"
    detail: str


@dataclass(slots=True, kw_only=True)
class PeriodCompleted(Event):
    """The period reached its required stage. `attempt` is set where its success is the news."""

    TOPIC = "period.completed"
    stage: Stage = "ran"
    reference: str | None = None
    content_version: str | None = None
    attempt: int | None = None
    exit_code: int | None = None


@dataclass(slots=True, kw_only=True)
class PeriodLeftOwed(Covering):
    """The period is still owed, and has no run under way."""

    TOPIC = "period.left_owed"
    state: State
    reason: str | None = None


@dataclass(slots=True, kw_only=True)
class PeriodDisposed(Covering):
    """A person or a policy decided that the period will not be performed."""

    TOPIC = "period.disposed"
    state: Disposition
    by: str
    reason: str
    policy_version: int | None = None
    superseded_by: datetime | None = None


@dataclass(slots=True, kw_only=True)
class PeriodReopened(Covering):
    """A person took back a disposition."""

    TOPIC = "period.reopened"
    by: str
    reason: str


@dataclass(slots=True, kw_only=True)
class PeriodDoubted(Covering):
    """The database was restored from a backup, and may have forgotten an effect of this period."""

    TOPIC = "period.doubted"


@dataclass(slots=True, kw_only=True)
class ContentReplaced(Event):
    """A person chose other content for the period."""

    TOPIC = "period.content_replaced"
    by: str
    reason: str
    content_version: str


@dataclass(slots=True, kw_only=True)
class ReconcileRequested(Event):
    """The destination's agent is asked to look for the effect."""

    TOPIC = "period.reconcile_requested"
    agent: str
    deadline: datetime
    by: str | None = None


@dataclass(slots=True, kw_only=True)
class PeriodReconciled(Covering):
    """A person or an agent looked for the effect."""

    TOPIC = "period.reconciled"
    finding: Finding
    by: str
    reason: str | None = None
    stage: Stage | None = None
    reference: str | None = None
    complete_at: Stage | None = None
    """The stage required, where an effect is found and no attempt is on record to say."""


# Recovery plans


@dataclass(slots=True, kw_only=True)
class PlanItem:
    """Consecutive periods of one destination that a plan treats alike."""

    job: str
    destination: str
    first: datetime
    last: datetime
    count: int
    state: State
    job_version: int
    content_version: str | None = None
    action: PlanAction = "run"
    newer_completed: datetime | None = None
    """The latest period that has already completed at this destination, where it is newer."""
    blocked: str | None = None
    """Why these periods were not permitted when last looked at."""


@dataclass(slots=True, kw_only=True)
class PlanDrafted(Event):
    """A plan was created or changed. Nothing happens until it is released."""

    TOPIC = "plan.drafted"
    by: str
    job: str
    items: list[PlanItem]
    order: Order | None = None
    pace: timedelta | None = None


@dataclass(slots=True, kw_only=True)
class PlanPartlyReleased(Event):
    """The first `lines` lines of a long plan have been carried out. The rest follow, whatever restarts."""

    TOPIC = "plan.partly_released"
    by: str
    request: str
    """The id of the command that released the plan."""
    lines: int
    left_alone: list[PlanItem] = field(default_factory=list)


@dataclass(slots=True, kw_only=True)
class PlanReleased(Event):
    """The plan's permitted periods were queued or disposed of. `left_alone` adds to that of its parts."""

    TOPIC = "plan.released"
    by: str
    left_alone: list[PlanItem] = field(default_factory=list)


@dataclass(slots=True, kw_only=True)
class PlanCancelled(Event):
    """What the plan had not yet started is owed as before."""

    TOPIC = "plan.cancelled"
    by: str


EVENT_TYPES: dict[str, type[Event]] = {
    kind.TOPIC: kind
    for kind in list(globals().values())
    if isinstance(kind, type) and issubclass(kind, Event) and "TOPIC" in vars(kind)
}
