"""A whole cron expression: its shorthands, its fields and the rules that tie them together."""

import re
from dataclasses import dataclass
from functools import lru_cache

from owed.calendar import cron_fields
from owed.calendar.cron_days import EVERY_WEEKDAY, CronDays
from owed.calendar.cron_fields import HOUR, MINUTE, MONTH, SECOND, values
from owed.errors import Invalid

LONGEST_SCHEDULE = 1_000

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_NUMERIC_WEEKDAY = re.compile(r"(?:^|[,l-])[0-9]")


@dataclass(frozen=True, slots=True)
class Cron:
    hours: tuple[int, ...]
    minutes: tuple[int, ...]
    seconds: tuple[int, ...]
    days: CronDays
    fixed_time: bool
    """Neither the minute nor the hour starts with `*`, which decides what a clock change does to the job."""


@lru_cache(maxsize=16_384)
def parse(schedule: str) -> Cron:
    if len(schedule) > LONGEST_SCHEDULE:
        raise Invalid(f"a schedule has at most {LONGEST_SCHEDULE} characters; this one has {len(schedule)}")
    try:
        second, minute, hour, month_day, month, weekday = _six_fields(schedule)
        return Cron(
            seconds=values(SECOND, second),
            minutes=values(MINUTE, minute),
            hours=values(HOUR, hour),
            days=_days(month_day, month, weekday),
            fixed_time=not minute.startswith("*") and not hour.startswith("*"),
        )
    except Invalid as cause:
        raise Invalid(f"{schedule!r} is not a valid schedule: {cause}") from None


def _six_fields(schedule: str) -> list[str]:
    text = schedule.strip().lower()
    if text == "@reboot":
        raise Invalid("@reboot names no time, so it has no periods: leave it to your service manager")
    if text.startswith("@") and text not in _SHORTHANDS:
        raise Invalid(f"the shorthands are {', '.join(_SHORTHANDS)}")
    fields = _SHORTHANDS.get(text, text).split()
    if len(fields) not in (5, 6):
        raise Invalid(
            "it needs 5 fields (minute, hour, day of month, month, day of week),"
            f" or 6 with seconds first, and has {len(fields)}"
        )
    return fields if len(fields) == 6 else ["0", *fields]


@lru_cache(maxsize=16_384)
def _days(month_day: str, month: str, weekday: str) -> CronDays:
    if month_day == "?" and _NUMERIC_WEEKDAY.search(weekday):
        raise Invalid(
            "`?` comes from Quartz, where Sunday is 1, but in cron Monday is 1:"
            " write the weekday's name, such as MON"
        )
    month_day, weekday = ("*" if text == "?" else text for text in (month_day, weekday))
    month_days, nearest_to = cron_fields.month_days(month_day)
    months = frozenset(values(MONTH, month))
    weekdays, nth_weekdays = cron_fields.weekdays(weekday)
    either = not month_day.startswith("*") and not weekday.startswith("*")
    days = CronDays(months, month_days, nearest_to, weekdays, nth_weekdays, either)
    if not days.ever_falls_on(EVERY_WEEKDAY):
        raise Invalid("it never fires, because none of its months has such a day")
    return days
