"""What a command finds in its environment."""

import json
import os
from pathlib import Path

from dotenv.parser import parse_stream

from owed.errors import Invalid
from owed.instants import format_instant
from owed.protocol import Grant


def inherited() -> dict[str, str]:
    """The agent's own environment, less its settings, which hold its credentials."""
    return {name: value for name, value in os.environ.items() if not name.upper().startswith("OWED_")}


def read_env_file(path: Path) -> dict[str, str]:
    """Values are taken as written: a `$` in a password is not a variable."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            bindings = list(parse_stream(file))
    except UnicodeError:
        raise Invalid(f"env_file {path} is not UTF-8 text") from None
    except OSError as error:
        raise Invalid(f"env_file {path}: {error.strerror}") from None
    for binding in bindings:
        if binding.error or (binding.key and binding.value is None):
            text = binding.original.string
            line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            raise Invalid(f"env_file {path}, line {line}: expected NAME=value")
    return {binding.key: binding.value or "" for binding in bindings if binding.key}


def run_values(grant: Grant, output_path: str) -> dict[str, str]:
    """A value that does not apply is empty, not unset, so scripts may use `set -u`."""
    values = {
        "OWED_JOB": grant.job,
        "OWED_PERIOD": format_instant(grant.period),
        "OWED_PERIOD_DATE": grant.period_date.isoformat(),
        "OWED_PREVIOUS_PERIOD": format_instant(grant.previous_period) if grant.previous_period else "",
        "OWED_DESTINATION": grant.destination,
        "OWED_TRIGGER": grant.trigger,
        "OWED_ATTEMPT": str(grant.attempt),
        "OWED_DELAYED": str(int(grant.delayed)),
        "OWED_CONTENT_VERSION": grant.content_version or "",
        "OWED_PARAMS": json.dumps(grant.params, ensure_ascii=False),
        "OWED_OPERATION_KEY": grant.operation_key,
        "OWED_OUTPUT": output_path,
    }
    if grant.reconcile:
        values["OWED_REFERENCE"] = grant.reference or ""
    return values
