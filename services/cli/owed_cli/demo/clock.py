"""The demo's time."""

import time
from datetime import datetime, timedelta

from owed.clock import Clock, ManualClock


class DemoClock(ManualClock):
    """Stands between the steps of the story. After `run_on` it keeps pace with real time."""

    _running_since: float | None = None

    def run_on(self) -> None:
        self._running_since = time.monotonic()

    def now(self) -> datetime:
        if self._running_since is None:
            return super().now()
        return super().now() + timedelta(seconds=time.monotonic() - self._running_since)

    def set(self, instant: datetime) -> None:
        """The clock stands again."""
        self._running_since = None
        super().set(instant)

    def nap_seconds(self, until: datetime | None) -> float:
        return super().nap_seconds(until) if self._running_since is None else Clock.nap_seconds(self, until)
