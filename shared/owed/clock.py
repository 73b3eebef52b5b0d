"""The one place where time enters the services."""

from datetime import UTC, datetime, timedelta

_LONGEST_NAP_SECONDS = 3.0


class Clock:
    """The process clock."""

    def now(self) -> datetime:
        return datetime.now(UTC)

    def nap_seconds(self, until: datetime | None) -> float:
        """How long to sleep before looking again: never long, since clocks get stepped."""
        seconds = (until - self.now()).total_seconds() if until else _LONGEST_NAP_SECONDS
        return min(max(seconds, 0.0), _LONGEST_NAP_SECONDS)

    def paced(self, seconds: float) -> float:
        """How long to sleep between the rounds of a slow loop."""
        return seconds


class ManualClock(Clock):
    """A clock that moves only when told to, for tests and the demo."""

    def __init__(self, start: datetime) -> None:
        self._now = start

    def now(self) -> datetime:
        return self._now

    def set(self, instant: datetime) -> None:
        self._now = instant

    def advance(self, **span: float) -> None:
        self._now += timedelta(**span)

    def nap_seconds(self, until: datetime | None) -> float:
        return min(super().nap_seconds(until), 0.02)

    def paced(self, seconds: float) -> float:
        return seconds / 100
