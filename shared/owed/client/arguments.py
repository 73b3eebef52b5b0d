"""From Python arguments to the API's requests."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Any, TypedDict, TypeVar

from pydantic import BaseModel

from owed.commands import Selection
from owed.states import State
from owed.validation import validating

M = TypeVar("M", bound=BaseModel)

When = str | date | datetime
"""An instant. A date, or a time with no offset, is read in the job's zone."""
Span = str | timedelta


class Where(TypedDict, total=False):
    """Narrows a job's periods: to one destination, to the range `[start, end)`, to some states."""

    destination: str | None
    start: When | None
    end: When | None
    states: State | Iterable[State] | None


def build(kind: type[M], /, **fields: Any) -> M:
    """The request with these fields. One that is None keeps its default."""
    if isinstance(fields.get("states"), str):
        fields["states"] = [fields["states"]]
    given = {
        name: value.isoformat() if isinstance(value, date) else value
        for name, value in fields.items()
        if value is not None or (name in kind.model_fields and kind.model_fields[name].is_required())
    }
    with validating():
        return kind.model_validate(given)


def selecting(job: str, period: When | None, where: Where) -> dict[str, Any]:
    """A selection as query parameters."""
    query = build(Selection, job=job, period=period, **where).model_dump(mode="json")
    query["state"] = query.pop("states")
    return query
