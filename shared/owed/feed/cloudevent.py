"""One event of the log, as the broker and the API both carry it."""

from collections.abc import Iterable
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    Field,
    PlainSerializer,
    TypeAdapter,
    ValidationInfo,
    field_serializer,
    field_validator,
)

from owed.errors import Invalid
from owed.events import EVENT_TYPES, Event
from owed.jobs import STORED

CONTENT_TYPE = "application/cloudevents+json"
LAST_POSITION = 2**63 - 1
LONGEST_WAIT_SECONDS = 25
PRIVATE_FIELDS = {"slots"}
"""Slots are numbered across all workspaces, and mean nothing outside the ledger."""

_LONGEST_DETAIL = 80

# A CloudEvents integer has 32 bits, which a busy log outgrows within a week. So these travel as text.
_Position = Annotated[int, PlainSerializer(str, return_type=str, when_used="json")]
_Optional = Field(exclude_if=lambda value: value is None)


class LedgerEvent(BaseModel):
    """A CloudEvent. `data` is an instance of the class in `owed.events` whose topic is `type`."""

    specversion: Literal["1.0"] = "1.0"
    id: str = Field(description="The position again: with `source`, it identifies the event.")
    source: str = Field(description="The ledger that recorded the event.")
    type: str
    time: datetime
    datacontenttype: Literal["application/json"] = "application/json"
    position: _Position = Field(description="The event's place in the log, which all workspaces share.")
    previous: _Position = Field(
        description="The position of the workspace's event before this one, or 0. None lies between the two."
    )
    workspace: str
    job: Annotated[str | None, _Optional] = None
    destination: Annotated[str | None, _Optional] = None
    period: Annotated[datetime | None, _Optional] = Field(None, description="For a gap, its first period.")
    data: Event

    @field_validator("data", mode="plain", json_schema_input_type=dict[str, Any])
    @classmethod
    def _typed(cls, data: object, info: ValidationInfo) -> Event:
        if isinstance(data, Event):
            return data
        if (topic := info.data.get("type")) not in EVENT_TYPES:
            raise Invalid(f"this release of Owed does not know the event type {topic!r}: upgrade it")
        return adapter(topic).validate_python(data, context=STORED)

    @field_serializer("data")
    def _whole(self, data: Event) -> dict[str, Any]:
        whole: dict[str, Any] = adapter(self.type).serializer.to_python(
            data, mode="json", exclude=PRIVATE_FIELDS
        )
        return whole

    def details(self) -> dict[str, str]:
        """The plain values that the event states, shortened for one line of a list."""
        stated = adapter(self.type).dump_python(
            self.data, mode="json", exclude={"at"}, exclude_defaults=True, exclude_none=True
        )
        plain = {name: value for name, value in stated.items() if not isinstance(value, dict | list)}
        return {name: str(value)[:_LONGEST_DETAIL] for name, value in plain.items()}


class EventPage(BaseModel):
    """A page may be empty and not the last: each call scans a bounded stretch of the log."""

    items: list[LedgerEvent]
    next: int = Field(description="Where to go on: pass it as `after`, or as `before` when newest first.")
    more: bool = Field(description="False once the scan has reached the end of the log.")
    head: int = Field(description="The position of the log's latest event.")
    source: str = Field(description="The ledger, as each of its events names it.")
    as_of: datetime | None = Field(
        default=None,
        description="The time of the latest event. Pass it on with `next`, and no restore goes unseen.",
    )


class Bookmark(BaseModel):
    """Every event up to `position` has been handled."""

    position: int = Field(ge=0, le=LAST_POSITION)


class Subscriber(Bookmark):
    name: str


@cache
def adapter(topic: str) -> TypeAdapter[Event]:
    return TypeAdapter(EVENT_TYPES[topic])


def matching_types(patterns: str | Iterable[str] | None) -> frozenset[str]:
    """The event types that names and patterns such as `period.*` mean. With none given, all."""
    found: set[str] = set()
    for pattern in [patterns] if isinstance(patterns, str) else list(patterns or ["*"]):
        matches = [topic for topic in EVENT_TYPES if fnmatchcase(topic, pattern.strip().lower()[:100])]
        if not matches:
            known = ", ".join(sorted(EVENT_TYPES))
            raise Invalid(f"no event type matches {pattern[:100]!r}; the types are {known}")
        found.update(matches)
    return frozenset(found)
