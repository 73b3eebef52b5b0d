"""Time zones, read from the tzdata package so that the host's copy never matters."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import cache, lru_cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from owed.errors import Invalid

_LONGEST_NAME = 64


class _PackagedZone(ZoneInfo):
    def __reduce__(self) -> tuple[Callable[[str], ZoneInfo], tuple[str]]:
        # A plain ZoneInfo read from a file cannot be copied or pickled, nor can a datetime that holds one.
        return zone, (self.key,)


@lru_cache(maxsize=1_024)
def zone(name: str) -> ZoneInfo:
    """The IANA zone of that name, in any letter case."""
    key = _keys().get(name.strip().lower())
    if key is None:
        shown = name[:_LONGEST_NAME]
        raise Invalid(f"{shown!r} is not a time zone: {_advice(shown)}")
    return _load(key)


@cache
def _keys() -> dict[str, str]:
    return {key.lower(): key for key in files("tzdata").joinpath("zones").read_text("ascii").split()}


@cache
def _load(key: str) -> ZoneInfo:
    with files("tzdata").joinpath(f"zoneinfo/{key}").open("rb") as file:
        return _PackagedZone.from_file(file, key=key)


def _advice(name: str) -> str:
    wanted = name.strip().lower().replace(" ", "_")
    # A near match for an offset or an abbreviation would be another offset; Etc/GMT+2 is even west of UTC.
    if len(wanted) > 4 and not any(letter.isdigit() for letter in wanted):
        by_city = {lowered.rpartition("/")[2]: key for lowered, key in _keys().items()}
        for spelling, known in ((wanted.rpartition("/")[2], by_city), (wanted, _keys())):
            for near in get_close_matches(spelling, known, n=1, cutoff=0.8):
                return f"did you mean {known[near]}?"
    return "use an IANA name such as Europe/Prague, America/New_York or UTC"
