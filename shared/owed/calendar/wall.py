"""A schedule on a wall clock that never jumps: some times of day on some days.

A wall time is a number of seconds since that clock showed 1970-01-01 00:00. Ranges are [start, end).
"""

from bisect import bisect_left

from owed.calendar.cron import Cron
from owed.calendar.days import DaySet

DAY_SECONDS = 86_400


class WallTimes:
    """The times of day are numbered in order and never listed, since a day can have 86,400."""

    __slots__ = ("_days", "_hours", "_minutes", "_per_hour", "_seconds", "per_day")

    def __init__(self, cron: Cron, days: DaySet) -> None:
        self._days = days
        self._hours, self._minutes, self._seconds = cron.hours, cron.minutes, cron.seconds
        self._per_hour = len(cron.minutes) * len(cron.seconds)
        self.per_day = len(cron.hours) * self._per_hour

    def first(self, start: int, end: int) -> int | None:
        today, passed = self._locate(start)
        day = self._days.first(today + (passed == self.per_day), end // DAY_SECONDS + 1)
        if day is None:
            return None
        found = self._time(day, passed if day == today else 0)
        return found if found < end else None

    def last(self, start: int, end: int) -> int | None:
        today, passed = self._locate(end)
        day = self._days.last(start // DAY_SECONDS, today + (passed > 0))
        if day is None:
            return None
        found = self._time(day, (passed if day == today else self.per_day) - 1)
        return found if found >= start else None

    def count(self, start: int, end: int) -> int:
        first_day, before_start = self._locate(start)
        last_day, before_end = self._locate(end)
        return (
            self._days.count(first_day, last_day) * self.per_day
            - (before_start if first_day in self._days else 0)
            + (before_end if last_day in self._days else 0)
        )

    def _locate(self, wall: int) -> tuple[int, int]:
        """The day of a wall time, and how many of the times of day come before it."""
        day, rest = divmod(wall, DAY_SECONDS)
        hour, minute = rest // 3_600, rest // 60 % 60
        index = bisect_left(self._hours, hour)
        passed = index * self._per_hour
        if index < len(self._hours) and self._hours[index] == hour:
            index = bisect_left(self._minutes, minute)
            passed += index * len(self._seconds)
            if index < len(self._minutes) and self._minutes[index] == minute:
                passed += bisect_left(self._seconds, rest % 60)
        return day, passed

    def _time(self, day: int, number: int) -> int:
        hour, rest = divmod(number, self._per_hour)
        minute, second = divmod(rest, len(self._seconds))
        return (
            day * DAY_SECONDS + self._hours[hour] * 3_600 + self._minutes[minute] * 60 + self._seconds[second]
        )
