"""A survey walks through every job, so it is made as seldom as will do."""

import time
from threading import Lock

from owed.clock import Clock
from owed_ledger.reading.reader import Reader
from owed_ledger.reading.survey import Survey
from owed_ledger.store.log import Log

_REST_PER_WORK = 300
"""Keeps the surveys to a third of a percent of a core, however busy the log is."""
_SHORTEST_REST_SECONDS = 10.0
_LONGEST_REST_SECONDS = 120.0


class Lookout:
    """For any number of threads."""

    def __init__(self, reader: Reader, clock: Clock) -> None:
        self._reader, self._clock = reader, clock
        self._turn = Lock()
        self._survey: Survey | None = None
        self._resting_until = 0.0

    def survey(self) -> Survey:
        """The latest one, renewed if the rest is over and anything can have changed."""
        with self._turn:
            if self._survey is None or (
                time.monotonic() >= self._resting_until and self._stale(self._survey)
            ):
                self._reader.catalogue()  # Loading it is no part of what the next survey will cost.
                began_seconds = time.thread_time()
                self._survey = self._reader.survey()
                rest_seconds = (time.thread_time() - began_seconds) * _REST_PER_WORK
                rest_seconds = min(max(rest_seconds, _SHORTEST_REST_SECONDS), _LONGEST_REST_SECONDS)
                self._resting_until = time.monotonic() + self._clock.paced(rest_seconds)
            return self._survey

    def _stale(self, survey: Survey) -> bool:
        if not survey.at <= self._clock.now() < survey.good_until:
            return True
        with self._reader.connection() as connection:
            return Log(connection).head() != survey.position
