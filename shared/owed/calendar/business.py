"""Business days: which days a calendar includes, and where a period on any other day goes."""

import warnings
from dataclasses import dataclass
from datetime import date
from functools import lru_cache, partial
from typing import Literal

from owed.calendar.cron_days import EVERY_WEEKDAY, CronDays, scheduled_days
from owed.calendar.days import DaySet, bits_of, date_of, day_of, weekday_bits
from owed.errors import Invalid
from owed.instants import EARLIEST, LATEST

Roll = Literal["skip", "previous", "next"]

_WEEKDAY_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_ROLLS: dict[str | None, Roll] = {None: "skip", "skip": "skip", "previous": "previous", "next": "next"}
_LONGEST_CODE = 64


@dataclass(frozen=True, slots=True)
class BusinessDays:
    weekdays: frozenset[int]
    """The included days of the week; 0 is Monday."""
    excluded: frozenset[date]
    roll: Roll
    roll_stated: bool = True
    """False where `skip` is only the default, which a weekly or rarer job may not lean on."""


@lru_cache(maxsize=1_024)
def business_days(
    weekdays: tuple[str, ...] | None, excluded: tuple[date, ...] | frozenset[date], roll: str | None
) -> BusinessDays:
    """`weekdays` of None includes all seven. `excluded` holds the holidays too."""
    if roll not in _ROLLS:
        raise Invalid(f"roll is skip, previous or next, not {roll!r}")
    numbers = EVERY_WEEKDAY if weekdays is None else frozenset(map(_weekday_number, weekdays))
    if not numbers:
        raise Invalid("the calendar includes no weekday, so the job would have no period")
    return BusinessDays(numbers, frozenset(excluded), _ROLLS[roll], roll_stated=roll is not None)


def _weekday_number(name: str) -> int:
    if name.lower() not in _WEEKDAY_NAMES:
        raise Invalid(f"{name!r} is not a weekday: use {', '.join(_WEEKDAY_NAMES)}")
    return _WEEKDAY_NAMES.index(name.lower())


@lru_cache(maxsize=1_024)
def holiday_dates(code: str, first_year: int, last_year: int) -> tuple[date, ...]:
    """The holidays of a country (`CZ`), subdivision (`US-CA`) or market (`NYSE`), both years included."""
    # Slow to import, and needed only when a job is defined: the dates are then recorded with it.
    import holidays
    from holidays.registry import EntityLoader

    place, dash, part = code.strip().upper().partition("-")
    if place in EntityLoader.get_country_codes():
        load = partial(holidays.country_holidays, place)
    elif place in EntityLoader.get_financial_codes():
        load = partial(holidays.financial_holidays, place)
    else:
        raise Invalid(
            f"no holidays are known for {code[:_LONGEST_CODE]!r}:"
            " name a country (CZ), a subdivision (US-CA) or a market (NYSE)"
        )
    parts = {known.upper(): known for known in load().subdivisions}
    if dash and part not in parts:
        known = f"it has {', '.join(parts.values())}" if parts else f"write just {place}"
        raise Invalid(f"{place} has no subdivision {part[:_LONGEST_CODE]!r}: {known}")
    # The library warns of years whose movable feasts are not announced yet, and gives the fixed ones.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return tuple(sorted(load(subdiv=parts.get(part), years=range(first_year, last_year + 1))))


@lru_cache(maxsize=1_024)
def included_days(days: BusinessDays) -> DaySet:
    excluded = [day_of(when) for when in days.excluded]

    def rule(start: int, end: int) -> int:
        days_off = bits_of(day - start for day in excluded if start <= day < end)
        return weekday_bits(days.weekdays, date_of(start).weekday(), end - start) & ~days_off

    return DaySet(rule)


@lru_cache(maxsize=16_384)
def period_days(rule: CronDays, days: BusinessDays) -> DaySet:
    """The days that have periods once the calendar has dropped or moved the others."""
    if not rule.ever_falls_on(days.weekdays if days.roll == "skip" else EVERY_WEEKDAY):
        raise Invalid(
            "the schedule falls only on weekdays that the calendar excludes, so the job would have no period:"
            " change one of them, or set `roll` to previous or next"
        )
    return DaySet(partial(_rolled, scheduled_days(rule), included_days(days), days.roll))


def _rolled(scheduled: DaySet, included: DaySet, roll: Roll, start: int, end: int) -> int:
    # Periods roll in from the excluded days just outside the range.
    before = included.last(day_of(EARLIEST) - 1, start) if roll == "next" else None
    after = included.first(end, day_of(LATEST)) if roll == "previous" else None
    low, high = start if before is None else before, end if after is None else after

    open_days, moving = included.bits(low, high), scheduled.bits(low, high)
    closed_days = ~open_days & (1 << high - low) - 1
    landed = moving & open_days
    while roll != "skip" and (moving := moving & closed_days):
        moving = moving << 1 if roll == "next" else moving >> 1
        landed |= moving & open_days
    return landed >> start - low
