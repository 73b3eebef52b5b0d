"""Of several processes that could do a job, one does it and the others stand by."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from zlib import crc32

from owed_ledger.reading.access import Connection, Database

log = logging.getLogger("owed")

SILENCE_SECONDS = 10.0
"""A leader must use its connection more often than this, or it counts as frozen."""
_OWED = 0x6F776564

_HOLDER = """
SELECT pid, state_change FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND datname = current_database()
    AND (classid, objid, objsubid) = (%s, %s, 2)
"""


@asynccontextmanager
async def lead(database: Database, name: str) -> AsyncIterator[None]:
    """Wait for the lock. It lasts as long as the connection, so a deposed leader can commit nothing."""
    key, seen, seen_since = _key(name), None, time.monotonic()
    while not await database.call(_try_lock, database.connection, key):
        holder = await database.call(_holder, database.connection, key)
        if seen is None:
            log.info("%s: standing by", name)
        if holder != seen:
            seen, seen_since = holder, time.monotonic()
        elif holder and time.monotonic() - seen_since > SILENCE_SECONDS:
            log.warning("%s: the leader has been silent for %d seconds; taking over", name, SILENCE_SECONDS)
            await database.call(database.connection.execute, "SELECT pg_terminate_backend(%s)", holder[:1])
        await asyncio.sleep(0.5)
    yield


def has_leader(connection: Connection, name: str) -> bool:
    return bool(_holder(connection, _key(name)))


def _key(name: str) -> tuple[int, int]:
    return _OWED, crc32(name.encode()) >> 1


def _try_lock(connection: Connection, key: tuple[int, int]) -> bool:
    return connection.execute("SELECT pg_try_advisory_lock(%s, %s)", key).fetchone() == (True,)


def _holder(connection: Connection, key: tuple[int, int]) -> tuple[object, ...]:
    return connection.execute(_HOLDER, key).fetchone() or ()
