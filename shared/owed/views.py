"""What the ledger shows: the rows of the API, the client and `--json`."""

from datetime import datetime
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, JsonValue

from owed.events import Decision, PlanItem
from owed.fields import Duration
from owed.jobs import JobDefinition
from owed.states import NextAction, Order, Outcome, Stage, State, Trigger

T = TypeVar("T")


class Page(BaseModel, Generic[T]):
    """Pass `next` as the cursor to get the following page. It is null on the last one."""

    items: list[T]
    next: str | None = None


class WorkspaceView(BaseModel):
    name: str
    run_time_limit: Duration | None
    suspended_since: datetime | None
    suspended_by: str | None
    reason: str | None
    jobs: int


class PauseView(BaseModel):
    since: datetime
    by: str
    reason: str | None
    until: datetime | None
    hold: bool


class JobView(BaseModel):
    job: str
    owner: str
    version: int
    state: Literal["active", "paused", "suspended", "removed"]
    schedule: str
    timezone: str
    catch_up: str
    destinations: list[str]
    next_period: datetime | None
    pause: PauseView | None


class VersionView(BaseModel):
    """`definition` is null for a removal."""

    version: int
    at: datetime
    by: str
    effective: datetime
    definition: JobDefinition | None


class PinView(BaseModel):
    """Content that was set for a period that is still to come."""

    period: datetime
    destination: str
    content_version: str
    by: str
    reason: str


class JobDetail(JobView):
    in_words: str
    definition: JobDefinition
    next_periods: list[datetime]
    versions: list[VersionView]
    pins: list[PinView] = []


class PeriodRow(BaseModel):
    """One period at one destination. Where gaps are not expanded, `count` periods through `last`."""

    job: str
    period: datetime
    destination: str
    state: State
    owed: bool
    trigger: Trigger | None = None
    reason: str | None = None
    attempts: int = 0
    content_version: str | None = None
    job_version: int
    stage: Stage | None = None
    reference: str | None = None
    decided_by: str | None = None
    policy_version: int | None = None
    next_action: NextAction | None = None
    uncertain: bool = False
    delayed: bool = False
    superseded_by: datetime | None = None
    timezone: str
    last: datetime | None = None
    count: int = 1


class AttemptView(BaseModel):
    """`outcome` is null while the attempt is in progress."""

    attempt: int
    trigger: Trigger
    agent: str
    host: str | None
    job_version: int
    content_version: str | None
    started_at: datetime
    finished_at: datetime | None
    outcome: Outcome | None
    uncertain: bool
    stage: Stage | None
    reference: str | None
    detail: str | None
    exit_code: int | None


class PeriodDetail(PeriodRow):
    params: dict[str, JsonValue]
    operation_key: str
    complete_at: Stage
    agent: str
    deadline: datetime | None
    not_before: datetime | None
    plan: str | None
    reconciling: bool
    history: list[AttemptView]
    decisions: list[Decision]
    command: str | None
    """The next action, as a command to paste."""


class OutputView(BaseModel):
    """The tail of one attempt's output. `dropped` characters came before it."""

    job: str
    period: datetime
    destination: str
    attempt: int
    text: str
    dropped: int
    running: bool


class Concern(BaseModel):
    """One line of `status`: the periods of one destination that are in one state.

    `debt` needs a person; `in_hand` is on its way; `slow` is in hand for longer than `alert_after`;
    `skipped` is a latest period that was skipped without anybody choosing so.
    """

    job: str
    destination: str
    kind: Literal["debt", "in_hand", "slow", "skipped"]
    state: State
    needs_person: bool
    period: datetime
    """The oldest."""
    last: datetime
    count: int
    uncertain: int
    age_seconds: int
    reason: str | None
    next_action: NextAction | None
    command: str | None
    timezone: str


class Status(BaseModel):
    """`concerns` is grouped by job, the job with the oldest first. The totals count all, listed or not."""

    workspace: str
    at: datetime
    suspended: bool
    jobs: int
    owed: int
    uncertain: int
    needs_person: bool
    concerns: list[Concern]
    next: str | None = None


class PlanSummary(BaseModel):
    id: str
    job: str
    state: Literal["draft", "running", "done", "cancelled"]
    created_at: datetime
    created_by: str
    order: Order | None
    pace: Duration | None
    periods: int


class PlanDetail(PlanSummary):
    items: list[PlanItem]
    left_alone: list[PlanItem]
    progress: dict[State, int]
    """The periods that the plan queued, by their state now."""


class AgentView(BaseModel):
    agent: str
    online: bool
    replicas: int
    hosts: list[str]
    concurrency: int
    room: int
    last_seen: datetime | None
    destinations: int
    pending: int


class SetAside(BaseModel):
    """A message that the ledger could not use."""

    at: datetime
    source: str
    cause: str
    size: int
    excerpt: str


class Progress(BaseModel):
    """How far a replay (in events) or an audit (in destinations) has come."""

    done: int
    total: int


class ReplayReport(BaseModel):
    """`differences` counts the rows that a verification found to be wrong. A rebuild compares nothing."""

    events: int
    seconds: float
    differences: int
    examples: list[str]


class AuditReport(BaseModel):
    """One fault may span many periods. `examples` describes the first few."""

    periods: int
    faults: int
    examples: list[str]
