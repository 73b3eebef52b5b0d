"""The limits of a job's `params`, which travel as JSON through the log and an environment variable."""

import json
import math
from typing import Any

from pydantic import JsonValue

from owed.errors import Invalid

MOST_PARAMS_BYTES = 65_536
MOST_PARAMS_DEPTH = 16


def check_params(params: dict[str, JsonValue]) -> dict[str, JsonValue]:
    level: list[Any] = [params]
    for _ in range(MOST_PARAMS_DEPTH + 1):
        level = [inner for value in level for inner in _checked_contents(value)]
        if not level:
            break
    else:
        raise Invalid(f"params may be nested at most {MOST_PARAMS_DEPTH} levels deep")
    if len(json.dumps(params)) > MOST_PARAMS_BYTES:
        raise Invalid(f"params may take at most {MOST_PARAMS_BYTES:,} bytes as JSON")
    return params


def _checked_contents(value: object) -> list[Any]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, float) and not math.isfinite(value):
        raise Invalid("params cannot hold NaN or infinity, which JSON does not have")
    if isinstance(value, str) and any(char == "\0" or "\ud800" <= char <= "\udfff" for char in set(value)):
        raise Invalid("params cannot hold a NUL character or half a surrogate pair")
    return value if isinstance(value, list) else []
