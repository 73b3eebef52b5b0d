"""What operators ask of the ledger. The answers are in `owed.results`."""

from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from owed.errors import Invalid
from owed.fields import Id, Label, Name, PositiveDuration, Reason
from owed.jobs import JobDefinition
from owed.states import Disposition, Order, PlanAction, Stage, State

MOST_COMMAND_BYTES = 15 * 2**20

Pattern = Annotated[Label, Field(description="A job's name, or a pattern such as `export-*`.")]
Time = Annotated[Label, Field(description="An ISO instant, or a date in the job's zone.")]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", populate_by_name=True, serialize_by_alias=True)


class _Range(_Request):
    job: Pattern
    destination: Name | None = None
    start: Time | None = Field(default=None, alias="from")
    end: Time | None = Field(default=None, alias="to")


class Selection(_Range):
    """One period, or the periods in `[from, to)`, of the jobs that match."""

    period: Time | None = None
    states: tuple[State, ...] = ()

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.period and (self.start or self.end):
            raise Invalid("give either a period or a range, not both")
        return self


# Workspaces. The envelope names the one that is meant.


class CreateWorkspace(_Request):
    type: Literal["create_workspace"] = "create_workspace"
    run_time_limit: PositiveDuration | None = None


class SetWorkspace(_Request):
    type: Literal["set_workspace"] = "set_workspace"
    run_time_limit: PositiveDuration | None


class SuspendWorkspace(_Request):
    type: Literal["suspend_workspace"] = "suspend_workspace"
    reason: Reason | None = None


class ResumeWorkspace(_Request):
    type: Literal["resume_workspace"] = "resume_workspace"


class DeclareRestore(_Request):
    """The database came from a backup. This concerns every workspace."""

    type: Literal["declare_restore"] = "declare_restore"
    backup_at: AwareDatetime


# Jobs


class ApplyJobs(_Request):
    """Create or update these jobs, all or none."""

    type: Literal["apply_jobs"] = "apply_jobs"
    owner: Label
    jobs: dict[Name, JobDefinition] = Field(max_length=100_000, fail_fast=True)
    prune: bool = False
    take_over: bool = False
    effective: Label | None = Field(default=None, description="`now`, `tomorrow` or an ISO instant.")
    dry_run: bool = False


class _OnJobs(_Request):
    job: Pattern
    dry_run: bool = False


class RemoveJobs(_OnJobs):
    type: Literal["remove_jobs"] = "remove_jobs"
    missing_ok: bool = False


class PauseJobs(_OnJobs):
    type: Literal["pause_jobs"] = "pause_jobs"
    until: Time | None = None
    hold: bool = False
    reason: Reason | None = None


class ResumeJobs(_OnJobs):
    type: Literal["resume_jobs"] = "resume_jobs"


class RunNow(_OnJobs):
    """A manual run, which settles no period."""

    type: Literal["run_now"] = "run_now"
    destination: Name | None = None
    extra: bool = False


# Periods. For one period a refusal is an error; for many, what is refused is reported and left alone.


class OnPeriods(Selection):
    dry_run: bool = False


class Recover(OnPeriods):
    type: Literal["recover"] = "recover"


class Kill(OnPeriods):
    """Stop an attempt, or withdraw a run that has not been claimed."""

    type: Literal["kill"] = "kill"


class Dispose(OnPeriods):
    type: Literal["dispose"] = "dispose"
    disposition: Disposition
    reason: Reason
    superseded_by: Time | None = Field(default=None, description="Default: the latest completed period.")


class Reopen(OnPeriods):
    type: Literal["reopen"] = "reopen"
    reason: Reason


class Reconcile(OnPeriods):
    """With a finding, a person's statement. Without, a request to the destination's `reconcile`."""

    type: Literal["reconcile"] = "reconcile"
    finding: Literal["found", "not_found"] | None = None
    reference: Label | None = None
    stage: Stage | None = None
    reason: Reason | None = None
    looked_at: Time | None = Field(
        default=None, description="When the person looked. `not_found` is refused if an attempt began since."
    )

    @model_validator(mode="after")
    def _only_if_found(self) -> Self:
        if self.finding != "found" and (self.stage or self.reference):
            raise Invalid("a stage or a reference goes only with an effect that was found")
        return self


class ReplaceContent(OnPeriods):
    type: Literal["replace_content"] = "replace_content"
    period: Time
    content_version: Label
    reason: Reason


# Recovery plans


class CreatePlan(_Range):
    type: Literal["create_plan"] = "create_plan"
    states: tuple[State, ...] = ()
    include_skipped: bool = False
    backfill: bool = False
    order: Order | None = Field(default=None, description="Default: each job's own.")
    pace: PositiveDuration | None = Field(default=None, description="The least time between two runs.")
    stale: PlanAction = "run"
    stale_after: PositiveDuration | None = Field(
        default=None, description="Default: a period is stale once a newer one has completed."
    )


class AmendPlan(Selection):
    """Change a draft: what happens to the selected periods, its order, or its pace."""

    type: Literal["amend_plan"] = "amend_plan"
    plan: Id
    job: Pattern = "*"
    action: PlanAction | None = None
    order: Order | None = None
    pace: PositiveDuration | None = None


class ReleasePlan(_Request):
    type: Literal["release_plan"] = "release_plan"
    plan: Id


class CancelPlan(_Request):
    type: Literal["cancel_plan"] = "cancel_plan"
    plan: Id


Command = Annotated[
    CreateWorkspace
    | SetWorkspace
    | SuspendWorkspace
    | ResumeWorkspace
    | DeclareRestore
    | ApplyJobs
    | RemoveJobs
    | PauseJobs
    | ResumeJobs
    | RunNow
    | Recover
    | Kill
    | Dispose
    | Reopen
    | Reconcile
    | ReplaceContent
    | CreatePlan
    | AmendPlan
    | ReleasePlan
    | CancelPlan,
    Field(discriminator="type"),
]
