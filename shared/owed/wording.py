"""Times, ages and counts as people read them, in a terminal or on a page."""

from datetime import datetime, timedelta

from owed.calendar import zone
from owed.instants import format_duration

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def when(instant: datetime | None, timezone: str = "UTC") -> str:
    """`Tue 2025-09-02 06:00:00 CEST`"""
    if instant is None:
        return ""
    local = instant.astimezone(zone(timezone))
    return f"{_WEEKDAYS[local.weekday()]} {local:%Y-%m-%d %H:%M:%S %Z}"


def span(first: datetime, last: datetime | None, count: int, timezone: str = "UTC") -> str:
    """One period, or consecutive ones."""
    if count == 1:
        return when(first, timezone)
    return f"{when(first, timezone)} to {when(last, timezone)} ({counted(count, 'period')})"


def age(length: timedelta) -> str:
    return format_duration(max(length, timedelta()), most_units=2)


def relative(instant: datetime, now: datetime) -> str:
    return f"in {age(instant - now)}" if instant > now else f"{age(now - instant)} ago"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
