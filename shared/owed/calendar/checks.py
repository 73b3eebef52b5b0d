"""What is asked of a calendar when a job is defined."""

from datetime import date
from functools import lru_cache

from owed.calendar.business import BusinessDays, included_days, period_days
from owed.calendar.cron import Cron, parse
from owed.calendar.cron_days import scheduled_days
from owed.calendar.days import DaySet, date_of, day_of
from owed.calendar.zones import zone
from owed.errors import Invalid

_LOSS_YEARS = 40
"""The longest wait for a date to fall on a given weekday: 29 February, across the end of a century."""

_SILENT_YEARS = 10
"""Excluded dates come to an end, so a calendar that leaves no period for this long counts as leaving none."""

_MOST_DAYS_A_YEAR = 60
"""Weekly or rarer. Five days a month takes in `*/7` as the day of the month, which is meant as weekly."""


@lru_cache(maxsize=1_024)
def check_roll(schedule: str, timezone: str, days: BusinessDays, year: int) -> None:
    """Refuse a calendar that, from `year` on, leaves no period, or costs a rare job one unasked."""
    cron = parse(schedule)
    if not days.roll_stated:
        _refuse_loss(cron, zone(timezone).key, days, year)
    ahead = _years(year, _SILENT_YEARS)
    if not period_days(cron.days, days).count(*ahead) and scheduled_days(cron.days).count(*ahead):
        raise Invalid(
            f"the calendar leaves the job no period in the {_SILENT_YEARS} years from {year}:"
            " change it or the schedule, or set `roll` to previous or next"
        )


def _refuse_loss(cron: Cron, zone_key: str, days: BusinessDays, year: int) -> None:
    scheduled, included, ahead = scheduled_days(cron.days), included_days(days), _years(year, _LOSS_YEARS)
    if scheduled.count(*ahead) > _MOST_DAYS_A_YEAR * _LOSS_YEARS:
        return
    lost = DaySet(lambda start, end: scheduled.bits(start, end) & ~included.bits(start, end)).first(*ahead)
    if lost is not None:
        raise Invalid(
            f"the calendar excludes {date_of(lost):%A %Y-%m-%d}, so the period at"
            f" {cron.hours[0]:02}:{cron.minutes[0]:02} {zone_key} that day would be lost:"
            " set `roll` to previous or next to move such periods, or to skip to drop them"
        )


def _years(first: int, count: int) -> tuple[int, int]:
    return day_of(date(first, 1, 1)), day_of(date(first + count, 1, 1))
