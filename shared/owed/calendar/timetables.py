"""The periods of a schedule in a zone. This is where the daylight-saving rule lives.

A fixed-time job fires once at the end of a jump for whatever it lost in it, and not at all while the clock
repeats itself. Any other job fires whenever the wall clock matches.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from owed.calendar.business import BusinessDays, period_days
from owed.calendar.cron import parse
from owed.calendar.cron_days import scheduled_days
from owed.calendar.stretches import Stretch, stretch_at
from owed.calendar.wall import DAY_SECONDS, WallTimes
from owed.calendar.words import describe
from owed.calendar.zones import zone
from owed.errors import Invalid
from owed.instants import EARLIEST, LATEST

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EARLIEST, _LATEST = int(EARLIEST.timestamp()), int(LATEST.timestamp())

# Years in which every zone follows its standing rule, and every date falls on every weekday.
_SETTLED_YEARS = [int(datetime(year, 1, 1, tzinfo=UTC).timestamp()) for year in (2101, 2129)]


class Timetable:
    """Periods are whole seconds in UTC, from EARLIEST up to LATEST. Ranges are [start, end)."""

    __slots__ = ("_cron", "_days", "_wall", "schedule", "zone")

    def __init__(self, schedule: str, zone: ZoneInfo, days: BusinessDays | None) -> None:
        self.schedule, self.zone, self._days = schedule, zone, days
        self._cron = cron = parse(schedule)
        self._wall = WallTimes(cron, period_days(cron.days, days) if days else scheduled_days(cron.days))
        if not cron.fixed_time and len(cron.days.months) < 12 and self._first(*_SETTLED_YEARS) is None:
            raise Invalid(f"{schedule!r} never fires in {zone.key}: the clocks there jump over that time")

    def __repr__(self) -> str:
        return f"<Timetable {self.schedule!r} in {self.zone.key}>"

    @property
    def once_a_day(self) -> bool:
        """The schedule names one time of day, so the job is daily or rarer."""
        return self._wall.per_day == 1

    def describe(self) -> str:
        """The schedule and its calendar in words, without the zone."""
        return describe(self._cron, self._days)

    def __contains__(self, instant: datetime) -> bool:
        return _first_from(self, _seconds(instant)) == instant.astimezone(UTC)

    def first_from(self, instant: datetime) -> datetime | None:
        """The first period at or after `instant`."""
        return _first_from(self, _seconds(instant))

    def last_before(self, instant: datetime) -> datetime | None:
        """The last period strictly before `instant`."""
        return _last_before(self, _seconds(instant))

    def between(self, start: datetime, end: datetime) -> Iterator[datetime]:
        at, stop = _seconds(start), _seconds(end)
        while (found := self._first(at, stop)) is not None:
            yield datetime.fromtimestamp(found, UTC)
            at = found + 1

    def count(self, start: datetime, end: datetime) -> int:
        """How many periods `between` would yield, at a cost that does not depend on their number."""
        return _count(self, _seconds(start), _seconds(end))

    def _first(self, start: int, end: int) -> int | None:
        while start < end:
            stretch = stretch_at(self.zone, start)
            if start == stretch.start and self._makes_up(stretch):
                return start
            stop, offset = min(end, stretch.end), stretch.offset_seconds
            if not (stretch.repeated and self._cron.fixed_time):
                found = self._wall.first(start + offset, stop + offset)
                if found is not None:
                    return found - offset
            start = stop
        return None

    def _last(self, end: int) -> int | None:
        while end > _EARLIEST:
            stretch = stretch_at(self.zone, end - 1)
            start, offset = max(stretch.start, _EARLIEST), stretch.offset_seconds
            if not (stretch.repeated and self._cron.fixed_time):
                found = self._wall.last(start + offset, end + offset)
                if found is not None:
                    return found - offset
            if start == stretch.start and self._makes_up(stretch):
                return start
            end = start
        return None

    def _total(self, start: int, end: int) -> int:
        total = 0
        while start < end:
            stretch = stretch_at(self.zone, start)
            if start == stretch.start and self._makes_up(stretch):
                # Step past it, since the wall clock may match at this same instant.
                total, start = total + 1, start + 1
            stop, offset = min(end, stretch.end), stretch.offset_seconds
            if not (stretch.repeated and self._cron.fixed_time):
                total += self._wall.count(start + offset, stop + offset)
            start = stop
        return total

    def _makes_up(self, stretch: Stretch) -> bool:
        """Whether the stretch opens with a period, for a time that the clock jumped over."""
        if not (stretch.lost_seconds and self._cron.fixed_time):
            return False
        landing = stretch.start + stretch.offset_seconds
        return self._wall.first(landing - stretch.lost_seconds, landing) is not None


def timetable(schedule: str, timezone: str = "UTC", days: BusinessDays | None = None) -> Timetable:
    """Jobs that share a schedule, zone and calendar share one Timetable, and so its remembered answers."""
    return _timetable(schedule, zone(timezone), days)


_timetable = lru_cache(maxsize=131_072)(Timetable)


# These answers are remembered by seconds: as local datetimes, both passes of a repeated hour are equal.
@lru_cache(maxsize=4_096)
def _first_from(table: Timetable, start: int) -> datetime | None:
    found = table._first(start, _LATEST)
    return None if found is None else datetime.fromtimestamp(found, UTC)


@lru_cache(maxsize=4_096)
def _last_before(table: Timetable, end: int) -> datetime | None:
    found = table._last(end)
    return None if found is None else datetime.fromtimestamp(found, UTC)


_count = lru_cache(maxsize=4_096)(Timetable._total)


def _seconds(instant: datetime) -> int:
    """Rounded up, which keeps both `period >= instant` and `period < instant` true to the microsecond."""
    since = instant - _EPOCH
    seconds = since.days * DAY_SECONDS + since.seconds + (since.microseconds > 0)
    return _EARLIEST if seconds < _EARLIEST else _LATEST if seconds > _LATEST else seconds
