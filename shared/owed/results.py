"""The ledger's answers to commands."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from owed.states import State

MOST_ROWS = 1_000
"""How many rows of `PeriodChanges` are listed. Its totals count them all."""


class JobChange(BaseModel):
    job: str
    change: Literal["created", "updated", "unchanged", "removed", "paused", "resumed"]
    version: int
    effective: datetime | None = None
    next_period: datetime | None = None
    timezone: str = "UTC"
    changed_keys: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class JobChanges(BaseModel):
    type: Literal["jobs"] = "jobs"
    dry_run: bool = False
    jobs: list[JobChange]


class PeriodChange(BaseModel):
    """What a command did to one period, or to `count` consecutive ones through `last`."""

    job: str
    destination: str
    period: datetime
    last: datetime | None = None
    count: int = 1
    state: State | None = Field(description="Afterwards; in a dry run, now. Null for a period still to come.")
    refusal: str | None = None
    timezone: str = "UTC"


class PeriodChanges(BaseModel):
    type: Literal["periods"] = "periods"
    dry_run: bool = False
    changed: int = 0
    refused: int = 0
    periods: list[PeriodChange] = Field(default_factory=list)


class Done(BaseModel):
    """The workspace or the plan that the command acted on."""

    type: Literal["done"] = "done"
    id: str


class Failure(BaseModel):
    """`code` names a kind of `owed.OwedError`."""

    type: Literal["failure"] = "failure"
    code: str
    message: str


Result = Annotated[JobChanges | PeriodChanges | Done | Failure, Field(discriminator="type")]
