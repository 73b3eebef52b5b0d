"""A job: its schedule, its policies and its destinations."""

from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    ValidationInfo,
    field_validator,
    model_validator,
)

from owed.calendar import business_days, check_roll, holiday_dates, timetable, zone
from owed.errors import Invalid
from owed.fields import Duration, Label, Name, PositiveDuration, Text
from owed.jobs.crowding import check_crowding
from owed.jobs.days import Calendar
from owed.jobs.definition import AnyCase, Definition, MayBeEmpty, as_list, is_stored, keyword, switch
from owed.jobs.destination import Destination
from owed.jobs.params import check_params
from owed.jobs.short_form import DEFAULT_DESTINATION, long_form
from owed.states import Order

CatchUp = Literal["off", "once", "every"]

MOST_DEFINITION_BYTES = 262_144
_HOLIDAY_YEARS_AHEAD = 30


class JobDefinition(Definition):
    """A schedule, a catch-up policy and one or more destinations."""

    schedule: Label = Field(
        description="A cron expression: five fields, six with seconds first, or a macro such as @daily.",
        examples=["0 6 * * *", "*/5 * * * *", "@daily"],
    )
    timezone: Label = Field(
        default="UTC", description="The IANA zone in which the schedule is read.", examples=["Europe/Prague"]
    )
    description: Text | None = Field(default=None, description="What the job is for.")
    calendar: Calendar | None = Field(default=None, description="The days on which the job has periods.")
    catch_up: CatchUp = Field(
        default="off",
        description="What becomes of missed periods: they are skipped (`off`, or false), the latest runs"
        " (`once`, or true), or each runs (`every`).",
    )
    review_over: int = Field(
        default=24,
        ge=0,
        le=1_000_000_000,
        description="Under `catch_up: every`, a backlog of more periods than this is held for a person.",
    )
    order: Annotated[Order, AnyCase] = Field(
        default="current_first", description="Whether current work goes ahead of a backlog."
    )
    jitter: Duration = Field(
        default=timedelta(0), description="Starts each run late by a fixed offset of up to this long."
    )
    expire_after: PositiveDuration | None = Field(
        default=None, description="A period that is still owed at this age is closed as `expired`."
    )
    supersede: bool = Field(
        default=False, description="Whether a completed period closes the earlier ones that are still owed."
    )
    content_version: Label | None = Field(
        default=None, description="Names what to deliver. A period keeps the value in force at its instant."
    )
    params: Annotated[dict[str, JsonValue], MayBeEmpty, AfterValidator(check_params)] = Field(
        default_factory=dict,
        description="JSON values for the command or handler, pinned to a period like `content_version`.",
    )
    alert_after: PositiveDuration = Field(
        default=timedelta(hours=1), description="Alert when a run is unclaimed or unfinished for this long."
    )
    notify: Annotated[tuple[Name, ...], BeforeValidator(as_list)] = Field(
        default=(), max_length=100, description="The receivers of this job's alerts, by name."
    )
    destinations: dict[Name, Destination] = Field(
        min_length=1, max_length=100, description="The job's effects by name. Each is owed on its own."
    )

    @model_validator(mode="before")
    @classmethod
    def _expand_short_form(cls, job: object) -> object:
        return long_form(check_crowding(job)) if isinstance(job, dict) else job

    @field_validator("schedule")
    @classmethod
    def _check_schedule(cls, schedule: str, info: ValidationInfo) -> str:
        if is_stored(info):
            return schedule
        schedule = " ".join(schedule.split())
        timetable(schedule)
        return schedule

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str, info: ValidationInfo) -> str:
        return name if is_stored(info) else zone(name.strip()).key

    @field_validator("catch_up", mode="before")
    @classmethod
    def _read_catch_up(cls, value: object) -> object:
        return {True: "once", False: "off", None: keyword(value)}[switch(value)]

    @field_validator("notify")
    @classmethod
    def _name_each_receiver_once(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names))

    @model_validator(mode="after")
    def _check_whole(self, info: ValidationInfo) -> Self:
        if is_stored(info):
            return self
        # A schedule can be sound by itself and still never fire in this zone.
        timetable(self.schedule, self.timezone)
        if len(self.model_dump_json(exclude_defaults=True).encode()) > MOST_DEFINITION_BYTES:
            raise Invalid(f"a job's definition may take at most {MOST_DEFINITION_BYTES:,} bytes as JSON")
        return self

    def check_calendar(self, year: int) -> None:
        """Refuse a calendar that leaves no period, or from `year` on costs a rare job one unasked."""
        if self.calendar is None:
            return
        code = self.calendar.holidays
        holidays = holiday_dates(code, year, year + _HOLIDAY_YEARS_AHEAD) if code else ()
        days = business_days(self.calendar.weekdays, self.calendar.excluded + holidays, self.calendar.roll)
        if self.calendar.roll is None:
            check_roll(self.schedule, self.timezone, days, year)
        timetable(self.schedule, self.timezone, days)

    def warnings(self) -> list[str]:
        """What is allowed, but may not be what the author expects."""
        found = []
        if self.catch_up == "off" and timetable(self.schedule, self.timezone).once_a_day:
            found.append(
                "runs daily or less often with catch_up off, so a missed run would be dropped;"
                " set `catch_up: once` to run it late"
            )
        for name, destination in self.destinations.items():
            if destination.retries and not destination.idempotent and destination.reconcile is None:
                where = "" if name == DEFAULT_DESTINATION else f" of {name}"
                found.append(
                    f"`retries`{where} cover only failures before any effect;"
                    " declare `idempotent` or add `reconcile` to retry the others"
                )
        return found
