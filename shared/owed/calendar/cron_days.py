"""The days that the three date fields of a cron expression select."""

from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from owed.calendar.days import DaySet, bits_of, date_of, weekday_bits

LAST = -1
"""Stands for `L`: the month's last day, or the last of some weekday in it."""

EVERY_WEEKDAY = frozenset(range(7))

_SATURDAY, _SUNDAY = 5, 6
_COMMON_YEAR, _LEAP_YEAR = 2001, 2004


@dataclass(frozen=True, slots=True)
class CronDays:
    """Weekdays count from Monday as 0, as in `datetime`."""

    months: frozenset[int]
    month_days: frozenset[int]
    nearest_to: frozenset[int]
    """`15W` and `LW`: the Monday to Friday nearest to each of these days, within its month."""
    weekdays: frozenset[int]
    nth_weekdays: frozenset[tuple[int, int]]
    """`fri#3` and `friL`, as (weekday, which one)."""
    either: bool
    """A day needs to match only one of the two day fields."""

    def bits(self, start: int, end: int) -> int:
        first = date_of(start)
        year, month, found = first.year, first.month, 0
        position, first_weekday = 0, first.replace(day=1).weekday()
        while position < end - start + first.day:
            length = _month_length(year, month)
            if month in self.months:
                found |= _month_bits(self, length, (first_weekday + position) % 7) << position
            position += length
            year, month = year + month // 12, month % 12 + 1
        return found >> first.day - 1

    def ever_falls_on(self, weekdays: frozenset[int]) -> bool:
        # Sooner or later, every month begins on every weekday in both kinds of year.
        return any(
            _month_bits(self, length, first_weekday) & weekday_bits(weekdays, first_weekday, length)
            for month in self.months
            for length in (_month_length(year, month) for year in (_LEAP_YEAR, _COMMON_YEAR))
            for first_weekday in range(7)
        )


@lru_cache(maxsize=16_384)
def scheduled_days(rule: CronDays) -> DaySet:
    return DaySet(rule.bits)


@lru_cache(maxsize=4_096)
def _month_length(year: int, month: int) -> int:
    return monthrange(year, month)[1]


@lru_cache(maxsize=16_384)
def _month_bits(rule: CronDays, length: int, first_weekday: int) -> int:
    by_date = bits_of(day - 1 for day in _dates(rule, length, first_weekday))
    by_weekday = weekday_bits(rule.weekdays, first_weekday, length)
    for weekday, nth in rule.nth_weekdays:
        positions = range((weekday - first_weekday) % 7, length, 7)
        by_weekday |= bits_of(positions[-1:] if nth == LAST else positions[nth - 1 : nth])
    return by_date | by_weekday if rule.either else by_date & by_weekday


def _dates(rule: CronDays, length: int, first_weekday: int) -> Iterator[int]:
    yield from _within(rule.month_days, length)
    for day in _within(rule.nearest_to, length):
        weekday = (first_weekday + day - 1) % 7
        if weekday == _SATURDAY:
            yield day - 1 if day > 1 else day + 2
        elif weekday == _SUNDAY:
            yield day + 1 if day < length else day - 2
        else:
            yield day


def _within(days: frozenset[int], length: int) -> list[int]:
    return [length if day == LAST else day for day in days if day <= length]
