"""A schedule in English, made from the values it selects, so that the words cannot stray from the periods."""

from collections.abc import Callable, Collection
from itertools import groupby

from owed.calendar.business import BusinessDays
from owed.calendar.cron import Cron
from owed.calendar.cron_days import EVERY_WEEKDAY, LAST, CronDays

# The standard library's names follow the host's locale.
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_NTH = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", LAST: "last"}
_MOST_TIMES_LISTED = 6


def describe(cron: Cron, days: BusinessDays | None) -> str:
    months = cron.days.months
    parts = [
        _times(cron),
        _days(cron.days),
        f"in {_listed(_runs(months, lambda month: _MONTHS[month - 1]))}" if len(months) < 12 else "",
        _calendar(days) if days else "",
    ]
    return ", ".join(part for part in parts if part)


def _times(cron: Cron) -> str:
    if len(cron.hours) * len(cron.minutes) * len(cron.seconds) <= _MOST_TIMES_LISTED:
        times = [
            f"{hour:02}:{minute:02}" + ("" if cron.seconds == (0,) else f":{second:02}")
            for hour in cron.hours
            for minute in cron.minutes
            for second in cron.seconds
        ]
        return f"At {_listed(times)}"

    # Slow to import, and the commonest schedules do without it.
    from cron_descriptor import Options, get_description  # type: ignore[import-untyped]

    fields = (_field(cron.seconds, 60), _field(cron.minutes, 60), _field(cron.hours, 24))
    options = Options(locale_code="en_US", use_24hour_time_format=True, six_field_expression_has_seconds=True)
    return str(get_description(f"{' '.join(fields)} * * *", options))


def _field(values: tuple[int, ...], cycle: int) -> str:
    """A step is written only where it is even all round: `*/45` is not every 45 minutes."""
    step = cycle // len(values)
    if len(values) > 1 and values == tuple(range(0, cycle, step)) and cycle % step == 0:
        return "*" if step == 1 else f"*/{step}"
    return ",".join(_runs(values, str, "-"))


def _days(days: CronDays) -> str:
    every_date, every_weekday = days.month_days >= set(range(1, 32)), days.weekdays == EVERY_WEEKDAY
    if (every_date or every_weekday) if days.either else (every_date and every_weekday):
        return ""
    if every_date:
        return f"on {_listed(_weekdays(days))}"
    dates = f"on {_listed(_dates(days))} of the month"
    if every_weekday:
        return dates
    if days.either:
        return f"{dates} and also on {_listed(_weekdays(days))}"
    return f"{dates} if that is {_listed(_weekdays(days), 'or')}"


def _dates(days: CronDays) -> list[str]:
    numbered = days.month_days - {LAST}
    dates = _runs(numbered, str)
    if dates:
        dates[0] = f"{'day' if len(numbered) == 1 else 'days'} {dates[0]}"
    dates += [f"the weekday nearest day {day}" for day in sorted(days.nearest_to - {LAST})]
    if LAST in days.nearest_to:
        dates.append("the last weekday")
    if LAST in days.month_days:
        dates.append("the last day")
    return dates


def _weekdays(days: CronDays) -> list[str]:
    marked = [f"the {_NTH[nth]} {_WEEKDAYS[day]} of the month" for day, nth in sorted(days.nth_weekdays)]
    return _runs(days.weekdays, _WEEKDAYS.__getitem__) + marked


def _calendar(days: BusinessDays) -> str:
    included = []
    if days.weekdays != EVERY_WEEKDAY:
        included.append(_listed(_runs(days.weekdays, _WEEKDAYS.__getitem__)))
    if days.excluded:
        included.append(f"except {len(days.excluded)} {'date' if len(days.excluded) == 1 else 'dates'}")
    if not included:
        return ""
    rule = "on business days only" if days.roll == "skip" else f"or else on the {days.roll} business day"
    return f"{rule} ({', '.join(included)})"


def _runs(values: Collection[int], name: Callable[[int], str], through: str = " through ") -> list[str]:
    """Name each value, and each run of three or more by its ends."""
    named = []
    for _, pairs in groupby(enumerate(sorted(values)), key=lambda pair: pair[1] - pair[0]):
        run = [name(value) for _, value in pairs]
        named += [run[0] + through + run[-1]] if len(run) > 2 else run
    return named


def _listed(items: list[str], last_link: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {last_link} {items[-1]}"
