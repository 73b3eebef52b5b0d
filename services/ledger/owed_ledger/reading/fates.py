"""What became of periods that were once owed."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from owed.states import OWED, State
from owed_ledger.store.database import Connection

_RECORD_AT = """(
    SELECT state, trigger, reason, decided_by, open FROM (
        SELECT * FROM records WHERE slot = number AND period <= {0} AND NOT manual
        ORDER BY period DESC LIMIT 1
    ) AS nearest WHERE coalesce(last, period) >= {0}
)"""
_FATES = f"""
SELECT number, oldest, newest, head.state, head.trigger, head.reason, head.decided_by,
    tail.state, tail.trigger, tail.reason, tail.decided_by,
    least(
        (SELECT min(period) FROM records WHERE open AND state = ANY(%s) AND slot = number
            AND period BETWEEN oldest AND newest AND NOT manual),
        CASE WHEN tail.state IS NULL THEN newest END
    )
FROM unnest(%b::int4[], %b::timestamptz[], %b::timestamptz[]) AS wanted (number, oldest, newest)
JOIN LATERAL {_RECORD_AT.format("oldest")} AS head ON NOT head.open
LEFT JOIN LATERAL {_RECORD_AT.format("newest")} AS tail ON true
"""


class Stretch(NamedTuple):
    """The periods of one slot from `first` through `last`."""

    slot: int
    first: datetime
    last: datetime


class Ending(NamedTuple):
    state: State
    trigger: str | None = None
    reason: str | None = None
    by: str | None = None


class Fate(NamedTuple):
    """Of a stretch whose first period is settled. `still_owed` is its oldest period that is not."""

    first: Ending
    last: Ending | None
    still_owed: datetime | None = None


def fates(connection: Connection, stretches: Collection[Stretch]) -> dict[Stretch, Fate]:
    """Of those whose first period is settled. Only a record settles: a period that has none is owed."""
    if not stretches:
        return {}
    rows = connection.execute(_FATES, (list(OWED), *map(list, zip(*stretches, strict=True))), binary=True)
    return {
        Stretch(*row[:3]): Fate(Ending(*row[3:7]), Ending(*row[7:11]) if row[7] else None, row[11])
        for row in rows
    }
