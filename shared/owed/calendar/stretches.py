"""A zone's time line, cut into stretches in which the wall clock runs evenly.

Instants here are whole seconds since 1970 in UTC. An instant plus its offset is a wall time.
"""

import sys
from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

PROBE_SECONDS = 3 * 86_400
"""ZoneInfo does not list its transitions, so they are found by probing. No two are this close together."""

_BLOCK_SECONDS = 120 * PROBE_SECONDS
_SECOND = timedelta(seconds=1)


class Stretch(NamedTuple):
    start: int
    end: int
    offset_seconds: int
    lost_seconds: int
    """How much wall time the clock jumped over at `start`."""
    repeated: bool
    """The clock was set back, and shows these wall times for the second time."""


def stretch_at(zone: ZoneInfo, instant: int) -> Stretch:
    for stretch in _block(zone, instant // _BLOCK_SECONDS):
        if instant < stretch.end:
            break
    return stretch


@lru_cache(maxsize=8_192)
def _block(zone: ZoneInfo, number: int) -> tuple[Stretch, ...]:
    if (fixed := zone.utcoffset(None)) is not None:
        return (Stretch(-sys.maxsize, sys.maxsize, fixed // _SECOND, 0, repeated=False),)
    start, end = number * _BLOCK_SECONDS, (number + 1) * _BLOCK_SECONDS
    # Begin early: a repeated hour may reach into the block from the one before.
    return tuple(
        stretch if stretch.start >= start else stretch._replace(start=start, lost_seconds=0)
        for stretch in _stretches(zone, start - PROBE_SECONDS, end)
        if stretch.end > start and stretch.start < end
    )


def _stretches(zone: ZoneInfo, start: int, end: int) -> Iterator[Stretch]:
    offset, lost = _offset_seconds(zone, start), 0
    for probe in range(start + PROBE_SECONDS, end + 1, PROBE_SECONDS):
        following = _offset_seconds(zone, probe)
        if following == offset:
            continue
        change = _change_before(zone, probe)
        yield Stretch(start, change, offset, lost, repeated=False)
        start, lost = min(change + max(offset - following, 0), end), max(following - offset, 0)
        if start > change:
            yield Stretch(change, start, following, 0, repeated=True)
        offset = following
    yield Stretch(start, end, offset, lost, repeated=False)


def _change_before(zone: ZoneInfo, probe: int) -> int:
    """The first instant that has the offset found at `probe`."""
    offset, instants = _offset_seconds(zone, probe), range(probe - PROBE_SECONDS, probe + 1)
    return instants[bisect_left(instants, True, key=lambda instant: _offset_seconds(zone, instant) == offset)]


def _offset_seconds(zone: ZoneInfo, instant: int) -> int:
    return (datetime.fromtimestamp(instant, zone).utcoffset() or timedelta()) // _SECOND
