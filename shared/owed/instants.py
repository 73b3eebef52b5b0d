"""Instants and durations as users write them."""

import re
from datetime import UTC, date, datetime, timedelta, tzinfo

from owed.errors import Invalid

EARLIEST = datetime(1970, 1, 2, tzinfo=UTC)
LATEST = datetime(9000, 1, 1, tzinfo=UTC)
TICK = timedelta(microseconds=1)
"""The smallest step: `instant + TICK` turns an inclusive end into an exclusive one."""

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_PART = r"(\d{1,10})\s*([wdhms])\s*"
_LONGEST = timedelta(days=36_500)


def format_instant(instant: datetime) -> str:
    return instant.astimezone(UTC).isoformat().replace("+00:00", "Z")


def parse_instant(text: str, zone: tzinfo = UTC) -> datetime:
    """Read an ISO instant. A date means its midnight, and no offset means the given zone."""
    try:
        written = datetime.fromisoformat(text.strip().upper())
        instant = (written if written.tzinfo else written.replace(tzinfo=zone)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise Invalid(f"{text[:60]!r} is not a time: write 2025-09-02 or 2025-09-02T04:00:00Z") from None
    if not EARLIEST <= instant < LATEST:
        raise Invalid(f"{text!r} is out of range: use a time between the years 1970 and 9000")
    return instant


def parse_date(text: str) -> date | None:
    """The date, where the text is a date and nothing more."""
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        return None


def parse_duration(text: str) -> timedelta:
    """Read `90s`, `15m`, `2h`, `7d`, `1w`, or a sum such as `1h30m`."""
    plain = text.strip().lower()
    if not re.fullmatch(f"(?:{_PART}){{1,5}}", plain):
        raise Invalid(
            f"{text!r} is not a duration: write a whole number and a unit, as in 90s, 15m, 2h or 7d"
        )
    seconds = sum(int(count) * _SECONDS[unit] for count, unit in re.findall(_PART, plain))
    if seconds > _LONGEST.total_seconds():
        raise Invalid(f"{text!r} is longer than 100 years")
    return timedelta(seconds=seconds)


def format_duration(span: timedelta, *, most_units: int = 4) -> str:
    """The inverse of `parse_duration`. With fewer units it rounds down, which suits an age."""
    left = int(span.total_seconds())
    parts: list[str] = []
    for unit in "dhms":
        count, left = divmod(left, _SECONDS[unit])
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return "".join(parts[:most_units]) or "0s"
