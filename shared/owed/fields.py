"""Field types, with their limits, for everything that users write."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, WithJsonSchema

from owed.errors import Invalid
from owed.instants import format_duration, parse_duration

# No name can hold "/", "~", "*" or "#", so ids, routing keys and patterns may give those a meaning.
NAME_PATTERN = r"[A-Za-z0-9_][A-Za-z0-9_.:@+-]{0,99}"
_NAME = re.compile(NAME_PATTERN)


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise Invalid(
            f"{name[:120]!r} is not a name: use 1 to 100 ASCII letters, digits and _ . : @ + -,"
            " starting with a letter, a digit or _"
        )
    return name


def is_pattern(text: str) -> bool:
    return any(sign in text for sign in "*?[")


def _storable(text: str) -> str:
    if "\0" in text:
        raise Invalid("text cannot hold a NUL character")
    return text


def _duration(value: object) -> timedelta:
    return parse_duration(format_duration(value) if isinstance(value, timedelta) else str(value))


def _positive(span: timedelta) -> timedelta:
    if not span:
        raise Invalid("the duration must be at least 1s")
    return span


Name = Annotated[
    str, AfterValidator(check_name), WithJsonSchema({"type": "string", "pattern": f"^{NAME_PATTERN}$"})
]
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,80}$")]
"""Of a run, a claim, a plan or a command."""
Instance = Annotated[str, Field(pattern=r"^[0-9a-f]{8,32}$")]
"""One process's link to the broker."""
Label = Annotated[str, Field(min_length=1, max_length=500), AfterValidator(_storable)]
"""A short text: a content version, a reference, an actor."""
Text = Annotated[str, Field(max_length=65_536), AfterValidator(_storable)]
Reason = Annotated[str, Field(pattern=r"\S", max_length=2_000), AfterValidator(_storable)]
Duration = Annotated[
    timedelta,
    BeforeValidator(_duration),
    PlainSerializer(lambda span: format_duration(span), return_type=str, when_used="json"),
    WithJsonSchema({"type": "string", "examples": ["90s", "15m", "2h", "7d"]}),
]
PositiveDuration = Annotated[Duration, AfterValidator(_positive)]
