"""What is asked of a calendar when a job is defined."""

from datetime import date
from functools import lru_cache

from owed.calendar.business import BusinessDays, included_days
from owed.calendar.cron import parse
from owed.calendar.cron_days import scheduled_days
from owed.calendar.days import DaySet, date_of, day_of
from owed.calendar.zones import zone
from owed.errors import Invalid

_YEARS_AHEAD = 40
"""The longest wait for a date to fall on a given weekday: 29 February, across the end of a century."""

_MOST_DAYS_A_YEAR = 60
"""Weekly or rarer. Five days a month takes in `*/7` as the day of the month, which is meant as weekly."""


@lru_cache(maxsize=1_024)
def check_roll(schedule: str, timezone: str, days: BusinessDays, year: int) -> None:
    """Refuse a calendar with no stated `roll` that costs a weekly or rarer job a period, from `year` on."""
    cron, key = parse(schedule), zone(timezone).key
    scheduled = scheduled_days(cron.days)
    start, end = day_of(date(year, 1, 1)), day_of(date(year + _YEARS_AHEAD, 1, 1))
    if scheduled.count(start, end) > _MOST_DAYS_A_YEAR * _YEARS_AHEAD:
        return
    lost = DaySet(lambda low, high: scheduled.bits(low, high) & ~included_days(days).bits(low, high))
    day = lost.first(start, end)
    if day is not None:
        raise Invalid(
            f"the calendar excludes {date_of(day):%A %Y-%m-%d}, so the period at"
            f" {cron.hours[0]:02}:{cron.minutes[0]:02} {key} that day would be lost:"
            " set `roll` to previous or next to move such periods, or to skip to drop them"
        )
