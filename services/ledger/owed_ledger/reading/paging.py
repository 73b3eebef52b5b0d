"""Cursors name the last item of a page, so that what changes between two pages shifts nothing."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import islice
from typing import TypeVar

from owed.errors import Invalid
from owed.fields import NAME_PATTERN
from owed.instants import EARLIEST, LATEST, TICK

T = TypeVar("T")
Position = tuple[datetime, str]
"""An instant, and a name that breaks ties."""

MOST_ITEMS = 10_000
_CURSOR = re.compile(rf"([0-9]{{1,18}})~({NAME_PATTERN})")


def check_limit(limit: int) -> None:
    if not 1 <= limit <= MOST_ITEMS:
        raise Invalid(f"the limit must be between 1 and {MOST_ITEMS:,}, not {limit}")


def read_cursor(cursor: str | None) -> Position | None:
    if not cursor:
        return None
    found = _CURSOR.fullmatch(cursor)
    if not found or int(found[1]) >= (LATEST - EARLIEST) // TICK:
        raise Invalid(f"{cursor[:60]!r} is not a cursor: pass the `next` of the page before, unchanged")
    return EARLIEST + int(found[1]) * TICK, found[2]


def first_page(
    items: Iterable[T], limit: int, position: Callable[[T], Position]
) -> tuple[list[T], str | None]:
    """The first items and, if there are more, the cursor that follows them."""
    page = list(islice(items, limit + 1))
    if len(page) <= limit:
        return page, None
    instant, name = position(page[limit - 1])
    return page[:limit], f"{(instant - EARLIEST) // TICK}~{name}"
