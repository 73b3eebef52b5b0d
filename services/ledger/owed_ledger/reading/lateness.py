"""How long after their periods the runs start, and how far the feed is behind the log."""

from bisect import bisect_left
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from threading import Lock

from owed.events import RunClaimed, RunOffered
from owed_ledger.model.record import slot_and_period
from owed_ledger.reading.reader import Reader
from owed_ledger.store.database import Connection
from owed_ledger.store.log import Log

BOUNDS_SECONDS = (0.1, 0.5, 1, 5, 15, 60, 300, 900, 3_600, 21_600, 86_400)
_MOST_EVENTS = 50_000
"""Of more than this between two readings, the latest are a sample."""

# An event is stored without the fields that are at their default.
_CLAIMS = """
SELECT originator_id, (convert_from(state, 'UTF8')::json ->> 'at')::timestamptz, (
    SELECT coalesce(convert_from(offer.state, 'UTF8')::json ->> 'trigger', 'scheduled') FROM events AS offer
    WHERE offer.originator_id = claim.originator_id AND offer.originator_version < claim.originator_version
        AND offer.topic = %s
    ORDER BY offer.originator_version DESC LIMIT 1
)
FROM events AS claim WHERE notification_id > %s AND notification_id <= %s AND topic = %s
"""


@dataclass
class Starts:
    counts: list[int] = field(default_factory=lambda: [0] * (len(BOUNDS_SECONDS) + 1))
    """For each bound, and last for what is past them all."""
    total_seconds: float = 0.0


class Lateness:
    """Follows the claims in the log, each once, but only when asked. For any number of threads."""

    def __init__(self) -> None:
        self._turn, self._position = Lock(), 0
        self._starts: dict[tuple[str, str], Starts] = defaultdict(Starts)

    def read(self, reader: Reader) -> dict[tuple[str, str], Starts]:
        """By workspace and trigger."""
        with self._turn:
            with reader.connection() as connection:
                head = Log(connection).head()
                values = RunOffered.TOPIC, max(self._position, head - _MOST_EVENTS), head, RunClaimed.TOPIC
                claims = connection.execute(_CLAIMS, values, binary=True).fetchall()
            places = reader.catalogue().places
            for record_id, at, trigger in claims:
                slot, period = slot_and_period(record_id)
                starts = self._starts[places[slot].job.workspace, trigger]
                seconds = max((at - period).total_seconds(), 0)
                starts.counts[bisect_left(BOUNDS_SECONDS, seconds)] += 1
                starts.total_seconds += seconds
            self._position = head
            return deepcopy(self._starts)


def feed_lag(connection: Connection, now: datetime) -> tuple[int, timedelta]:
    """The events that have not been published, and the age of the oldest."""
    log = Log(connection)
    ((published,),) = connection.execute("SELECT coalesce(max(position), 0) FROM feed_published")
    if not (waiting := log.read(published, 1)):
        return 0, timedelta()
    return log.head() - published, max(now - waiting[0][1].at, timedelta())
