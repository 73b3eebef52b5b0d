"""Validation errors, placed on their lines and said in the job file's terms."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from owed.jobfile.source import Problem
from owed.jobfile.tree import Node
from owed.jobs import Calendar, Destination, JobDefinition

_JOB_KEYS = (*JobDefinition.model_fields, *Destination.model_fields)
_CALENDAR_KEYS = tuple(field.alias or name for name, field in Calendar.model_fields.items())
_MAPPING = "expected a mapping of `key: value` lines"
_CAUSES = {
    "missing": "this key is required",
    "string_type": "expected text, not a list or a mapping; quote text that starts with [ or {",
    "string_too_short": "the value is blank",
    "dict_type": _MAPPING,
    "model_type": _MAPPING,
    "tuple_type": "expected a list",
    "too_short": "needs at least one entry",
    "int_type": "expected a whole number",
    "int_parsing": "expected a whole number",
    "bool_type": "expected true or false",
    "bool_parsing": "expected true or false",
}


def unknown_key(key: str, known: Iterable[str]) -> str:
    known = list(known)
    if near := get_close_matches(key[:100].lower(), known, n=1):
        return f"unknown key; did you mean `{near[0]}`?"
    return f"unknown key; the keys here are {', '.join(known)}"


def problems_of(error: ValidationError, name: str, node: Node) -> list[Problem]:
    """The problems of the value that was read from `node`, under the key `name`."""
    problems = []
    for details in error.errors(include_url=False):
        line, path = _locate(node, [part for part in details["loc"] if part != "[key]"])
        if details["type"] == "missing":
            path.append(str(details["loc"][-1]))
        problems.append(Problem(line, ".".join([name, *path]), cause_of(details)))
    return problems


def _locate(job: Node, location: list[int | str]) -> tuple[int, list[str]]:
    """A destination's key may have been written on the job: in the short form, or as a default."""
    line, path = _follow(job, location)
    if location[:1] == ["destinations"]:
        shared_line, shared_path = _follow(job, location[2:])
        if len(shared_path) > max(len(path) - 2, 0):
            return shared_line, shared_path
    return line, path


def _follow(node: Node, location: list[int | str]) -> tuple[int, list[str]]:
    """The line and the keys of as much of the location as the file has."""
    path: list[str] = []
    for part in location:
        if isinstance(node.value, dict) and isinstance(part, str) and part in node.value:
            node = node.value[part]
            path.append(part)
        elif isinstance(node.value, list) and isinstance(part, int):
            node = node.value[part]
        else:
            break
    return node.line, path


def cause_of(details: ErrorDetails) -> str:
    kind, location = details["type"], details["loc"]
    if kind == "extra_forbidden":
        key = str(location[-1])
        if len(location) == 1:
            if key in _CALENDAR_KEYS:
                return "this key belongs under `calendar`"
            return unknown_key(key, _JOB_KEYS)
        if key in JobDefinition.model_fields:
            return "this key belongs to the job; indent it like `schedule`"
        return unknown_key(key, _CALENDAR_KEYS if location[0] == "calendar" else Destination.model_fields)
    if details["input"] is None:
        return "the value is missing"
    return _CAUSES.get(kind) or details["msg"].removeprefix("Value error, ").replace("Input should", "must")
