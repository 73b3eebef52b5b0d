"""The job file's JSON Schema, for editors. `python -m owed.jobfile` prints it."""

from typing import Any

from owed.fields import NAME_PATTERN
from owed.jobs import JobDefinition

Schema = dict[str, Any]

_NAME: Schema = {"type": "string", "pattern": f"^{NAME_PATTERN}$"}
# An editor's YAML parser takes `1.10` for a number and `true` for a boolean, where Owed keeps the text.
_SCALAR: Schema = {"type": ["string", "number", "boolean"]}


def job_file_schema() -> Schema:
    job = JobDefinition.model_json_schema()
    parts = job.pop("$defs")
    calendar, destination = parts["Calendar"], parts["Destination"]

    _allow(calendar, "weekdays", {"type": "string"}, {"type": "array", "items": {"type": "string"}})
    _allow(calendar, "except", {"type": "string"})
    _allow(destination, "command", _SCALAR)
    _allow(destination, "stdin", _SCALAR)
    _allow(job, "catch_up", {"type": "boolean"})
    _allow(job, "content_version", _SCALAR)
    _allow(job, "notify", {"type": "string"})
    destination["properties"]["env"]["additionalProperties"] = _SCALAR

    # Any key of a destination may stand on the job instead, so a destination requires none itself.
    del destination["required"]
    job["properties"] |= destination["properties"]
    job["required"] = ["schedule"]
    job["anyOf"] = [
        {"required": keys} for keys in (["destinations"], ["agent", "command"], ["agent", "handler"])
    ]

    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Owed job file",
        "type": "object",
        "properties": {
            "owner": _SCALAR | {"description": "Who owns these jobs. Default: the file's name."},
            "jobs": {
                "description": "The jobs by name.",
                "type": "object",
                "propertyNames": _NAME,
                "additionalProperties": {"$ref": "#/$defs/Job"},
            },
        },
        "patternProperties": {"^x-": {"description": "Ignored: a place for YAML anchors."}},
        "required": ["jobs"],
        "additionalProperties": False,
        "$defs": {"Job": job, **parts},
    }


def _allow(model: Schema, key: str, *spellings: Schema) -> None:
    """Let a key take further spellings than the one in which Owed writes it."""
    written = model["properties"][key]
    notes = {note: written.pop(note) for note in ("title", "description", "default") if note in written}
    model["properties"][key] = notes | {"anyOf": [*written.get("anyOf", [written]), *spellings]}
