"""A bound on a job's keys that holds before validation, which would spend a kilobyte on each wrong one."""

from typing import Any

from owed.errors import Invalid

MOST_KEYS = 60_000
"""More than the most destinations, each with the most variables."""
_MAPPINGS = ("calendar", "env")


def check_crowding(job: dict[str, Any]) -> dict[str, Any]:
    """`params` is left out: any key is right there."""
    destinations = job.get("destinations")
    keys = 0
    for part in (job, *(destinations.values() if isinstance(destinations, dict) else ())):
        keys += 1
        if isinstance(part, dict):
            keys += len(part)
            for key in _MAPPINGS:
                keys += len(part[key]) if isinstance(part.get(key), dict) else 0
    if keys > MOST_KEYS:
        raise Invalid(f"a job may have at most {MOST_KEYS:,} keys, with those of its destinations")
    return job
