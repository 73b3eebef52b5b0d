"""The one place where time enters the services."""

from datetime import UTC, datetime, timedelta


class Clock:
    """The process clock."""

    def now(self) -> datetime:
        return datetime.now(UTC)

    def nap_seconds(self, until: datetime | None) -> float:
        """How long to sleep before looking again: a second at most, since clocks get stepped."""
        if until is None:
            return 1.0
        return min(max((until - self.now()).total_seconds(), 0.0), 1.0)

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
