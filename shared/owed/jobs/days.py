"""A job's calendar, as users write it."""

from datetime import date
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from owed.calendar import holiday_dates
from owed.errors import Invalid
from owed.fields import Label
from owed.jobs.definition import AnyCase, Definition, as_list, is_stored

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)

_FULL_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = {name[:length]: number for number, name in enumerate(_FULL_NAMES) for length in range(3, 10)}
# Any year shows whether a code exists; a fixed one keeps the answer the same on every date.
_PROBE_YEAR = 2025


def _weekdays_in(item: object) -> list[Weekday]:
    """The days that one name, or one range such as `mon-fri` or `sun-thu`, stands for."""
    ends = [name.strip() for name in str(item).lower().split("-", 1)]
    if any(name not in _NUMBERS for name in ends):
        raise Invalid(f"{str(item)[:60]!r} is not a weekday: use {', '.join(WEEKDAYS)} or a range (mon-fri)")
    first, last = _NUMBERS[ends[0]], _NUMBERS[ends[-1]]
    return [WEEKDAYS[(first + step) % 7] for step in range((last - first) % 7 + 1)]


def _date(value: object) -> date:
    try:
        return date.fromisoformat(str(value).strip())
    except ValueError:
        raise Invalid(f"{str(value)[:60]!r} is not a date: write year-month-day, as in 2027-12-31") from None


class Calendar(Definition):
    """The days on which a job has periods."""

    weekdays: tuple[Weekday, ...] | None = Field(
        default=None, description="The days of the week that have periods. Default: all of them."
    )
    holidays: Label | None = Field(
        default=None, description="A country, region or market whose holidays have no period, such as CZ."
    )
    excluded: tuple[Annotated[date, BeforeValidator(_date)], ...] = Field(
        default=(), alias="except", max_length=5_000, description="Further dates that have no period."
    )
    roll: Annotated[Literal["skip", "previous", "next"] | None, AnyCase] = Field(
        default=None,
        description="What becomes of a period on an excluded day: it is dropped (`skip`), or moves to the"
        " nearest included day before or after it.",
    )

    @field_validator("weekdays", mode="before")
    @classmethod
    def _read_weekdays(cls, value: object) -> object:
        items = as_list(value)
        if value is None or not isinstance(items, list | tuple | set | frozenset):
            return value
        named = {day for item in items for day in _weekdays_in(item)}
        if not named:
            raise Invalid("name at least one weekday, or leave the key out for all of them")
        return tuple(day for day in WEEKDAYS if day in named)

    @field_validator("holidays")
    @classmethod
    def _check_holidays(cls, code: str | None, info: ValidationInfo) -> str | None:
        if code is None or is_stored(info):
            return code
        holiday_dates(code, _PROBE_YEAR, _PROBE_YEAR)
        return code.strip().upper()

    @field_validator("excluded", mode="before")
    @classmethod
    def _list_dates(cls, value: object) -> object:
        return as_list(value)

    @field_validator("excluded")
    @classmethod
    def _order_dates(cls, dates: tuple[date, ...]) -> tuple[date, ...]:
        return tuple(sorted(set(dates)))
