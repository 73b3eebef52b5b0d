"""A job: its versions, each governing only the time in which it was in force."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from operator import attrgetter
from zoneinfo import ZoneInfo

from owed.calendar import Timetable, business_days, timetable
from owed.events import ContentPinned, Event, FloorRaised, JobDefined, JobPaused, JobRemoved, JobResumed
from owed.instants import LATEST, TICK
from owed.jobs import Destination, JobDefinition
from owed_ledger.model.aggregate import Aggregate


@dataclass(eq=False)
class Version:
    """In force during `[effective, until)`. A removal keeps the definition before it and has no periods."""

    number: int
    at: datetime
    by: str
    effective: datetime
    definition: JobDefinition
    holidays: tuple[date, ...] = ()
    holiday_years: tuple[int, int] | None = None
    removal: bool = False
    until: datetime = LATEST

    @cached_property
    def timetable(self) -> Timetable:
        calendar = self.definition.calendar
        days = None
        if calendar:
            days = business_days(calendar.weekdays, calendar.excluded + self.holidays, calendar.roll)
        return timetable(self.definition.schedule, self.definition.timezone, days)

    def owes(self, destination: str, period: datetime) -> bool:
        return not self.removal and destination in self.definition.destinations and period in self.timetable


@dataclass(slots=True, eq=False, kw_only=True)
class Job(Aggregate):
    workspace: str
    name: str
    owner: str = ""
    versions: list[Version] = field(default_factory=list)
    slots: dict[str, int] = field(default_factory=dict)
    """The slot number of every destination that the job ever had."""
    floor: datetime | None = None
    pause: JobPaused | None = None
    pins: dict[tuple[str, datetime], ContentPinned] = field(default_factory=dict)
    _timeline: list[Version] = field(default_factory=list)
    """The versions that are ever in force, in that order."""

    @classmethod
    def named(cls, workspace: str, name: str) -> "Job":
        return cls(f"job/{workspace}/{name}", workspace=workspace, name=name)

    def apply(self, event: Event) -> None:
        match event:
            case JobDefined():
                self.owner = event.owner
                self.slots.update(event.slots)
                self._add(self.version_from(event))
            case JobRemoved():
                number, kept = len(self.versions) + 1, self.version_at(event.effective - TICK).definition
                self._add(Version(number, event.at, event.by, event.effective, kept, removal=True))
            case JobPaused():
                self.pause = event
            case JobResumed():
                self.pause = None
            case FloorRaised():
                self.floor = event.floor
            case ContentPinned():
                self.pins[event.destination, event.period] = event

    def pins_after(self, instant: datetime) -> list[ContentPinned]:
        """Oldest first, without those whose period or destination an edit has taken away."""
        coming = (
            pin
            for pin in self.pins.values()
            if pin.period > instant and self.version_at(pin.period).owes(pin.destination, pin.period)
        )
        return sorted(coming, key=lambda pin: (pin.period, pin.destination))

    def version_from(self, event: JobDefined) -> Version:
        return Version(
            len(self.versions) + 1,
            event.at,
            event.by,
            event.effective,
            event.definition,
            event.holidays,
            event.holiday_years,
        )

    def _add(self, version: Version) -> None:
        while self._timeline and self._timeline[-1].effective >= version.effective:
            self._timeline.pop().until = version.effective  # It had not taken effect, and never will.
        if self._timeline:
            self._timeline[-1].until = version.effective
        self._timeline.append(version)
        self.versions.append(version)

    @property
    def latest(self) -> Version:
        """The last version written, which may not have taken effect yet."""
        return self.versions[-1]

    @property
    def zone(self) -> ZoneInfo:
        return self.latest.timetable.zone

    def numbered(self, number: int) -> Version:
        return self.versions[number - 1]

    def version_at(self, instant: datetime) -> Version:
        """The version in force. Before any was, the first that ever is."""
        return self._timeline[self._index_at(instant)]

    def _index_at(self, instant: datetime) -> int:
        if self._timeline[-1].effective <= instant:
            return len(self._timeline) - 1
        return max(bisect_right(self._timeline, instant, key=attrgetter("effective")) - 1, 0)

    def today(self, now: datetime) -> Version:
        """The version whose rules apply from now on: that of an edit made this very instant, too."""
        latest = self._timeline[-1]
        return latest if latest.effective <= now else self.version_at(now + TICK)

    def delivery(self, destination: str, now: datetime) -> tuple[Version, Destination]:
        """How a destination is carried out today or, if it was removed, how it last was."""
        version = self.today(now)
        if destination not in version.definition.destinations:
            having = [each for each in self.versions if destination in each.definition.destinations]
            version = max(
                having, key=lambda each: (each.effective < min(each.until, now + TICK), each.number)
            )
        return version, version.definition.destinations[destination]

    def spans(self, start: datetime, end: datetime) -> Iterator[tuple[Version, datetime, datetime]]:
        """`[start, end)` in pieces, oldest first, each with the version whose periods it has."""
        for version in self._timeline[self._index_at(start) :] if self._timeline else ():
            if not version.removal:
                piece_start, piece_end = max(start, version.effective), min(end, version.until)
                if piece_start < piece_end:
                    yield version, piece_start, piece_end

    def first_from(self, instant: datetime) -> datetime | None:
        for version, start, end in self.spans(instant, LATEST):
            if (period := version.timetable.first_from(start)) and period < end:
                return period
        return None

    def last_before(self, instant: datetime) -> datetime | None:
        for index in range(self._index_at(instant), -1, -1):
            version = self._timeline[index]
            period = None if version.removal else version.timetable.last_before(min(instant, version.until))
            if period and period >= version.effective:
                return period
        return None
