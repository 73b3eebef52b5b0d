"""Validation errors as one plain message, which quotes no more of the input than a rule chooses to."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from owed.errors import Invalid

_MOST_CAUSES = 10
_MOST_READ = 50_000
"""pydantic hands over all the errors or none, at about a kilobyte each."""
_MOST_KEY_CHARACTERS = 120
_CAUSES = {"missing": "this is required", "extra_forbidden": "unknown key"}


def invalid(errors: Sequence[Mapping[str, Any]]) -> Invalid:
    causes = [_cause(error) for error in errors[:_MOST_CAUSES]]
    if len(errors) > _MOST_CAUSES:
        causes.append(f"and {len(errors) - _MOST_CAUSES:,} more")
    return Invalid("; ".join(causes))


@contextmanager
def validating() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        if error.error_count() > _MOST_READ:
            raise Invalid(
                f"there are {error.error_count():,} faults: try a small part, to see some"
            ) from None
        raise invalid(error.errors(include_url=False, include_input=False)) from None


def _cause(error: Mapping[str, Any]) -> str:
    where = ".".join(str(part)[:_MOST_KEY_CHARACTERS] for part in error["loc"] if part != "[key]")
    cause: str = _CAUSES.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    if error["type"] == "string_pattern_mismatch" and error["ctx"]["pattern"] == r"\S":
        cause = "the value is blank"
    return f"{where}: {cause}" if where else cause
