"""A job's definition: what a job file, the API and the ledger agree on."""

from datetime import date, timedelta
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from owed.fields import Duration, Label, Name, PositiveDuration, Text
from owed.states import Order, Stage

CatchUp = Literal["off", "once", "every"]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


class _Definition(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=True, serialize_by_alias=True)


class Calendar(_Definition):
    """The days on which a job has periods."""

    weekdays: tuple[Weekday, ...] | None = None
    holidays: str | None = None
    excluded: tuple[date, ...] = Field(default=(), alias="except")
    roll: Literal["skip", "previous", "next"] | None = None


class Destination(_Definition):
    """One effect of a job, and how it is carried out."""

    agent: Name
    command: Text | None = None
    handler: Name | None = None
    reconcile: Text | None = None
    complete_at: Stage = "ran"
    idempotent: bool | PositiveDuration = False
    retries: int = Field(default=0, ge=0, le=1_000)
    retry_delay: Duration = timedelta(seconds=10)
    timeout: PositiveDuration | None = None
    env: dict[str, Text] = Field(default_factory=dict)
    env_file: Text | None = None
    shell: Text | None = None
    stdin: Text | None = None
    cwd: Text | None = None


class JobDefinition(_Definition):
    """A schedule, a catch-up policy and one or more destinations."""

    schedule: str
    timezone: str = "UTC"
    description: Text | None = None
    calendar: Calendar | None = None
    catch_up: CatchUp = "off"
    review_over: int = Field(default=24, ge=0)
    order: Order = "current_first"
    jitter: Duration = timedelta(0)
    expire_after: PositiveDuration | None = None
    supersede: bool = False
    content_version: Label | None = None
    params: dict[str, JsonValue] = Field(default_factory=dict)
    alert_after: PositiveDuration = timedelta(hours=1)
    notify: tuple[Name, ...] = ()
    destinations: dict[Name, Destination] = Field(min_length=1, max_length=100)
