"""Templates. Every value is escaped, and none is ever marked as safe."""

import json
import re
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from owed.calendar import zone
from owed.instants import TICK, format_duration
from owed.states import DISPOSED, IN_HAND
from owed.wording import age, counted, relative, when
from owed_console.web.addresses import address, as_text
from owed_console.web.looks import LOOKS

_TERMINAL_STYLE = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")


def moment(instant: datetime, timezone: str = "UTC") -> str:
    """`Tue 2 Sep 2025, 06:00`, with seconds where there are any."""
    local = instant.astimezone(zone(timezone))
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M}" + (f":{local:%S}" if local.second else "")


def _spaced(words: str) -> str:
    """`1d 22h`. A terminal's `1d22h` is meant to be typed back."""
    return re.sub(r"(?<=[dhm])(?=\d)", " ", words)


_FILTERS: dict[str, Any] = {
    "age": lambda length: _spaced(age(length)),
    "counted": counted,
    "duration": format_duration,
    "json": lambda value: json.dumps(value, ensure_ascii=False),
    "moment": moment,
    "number": "{:,}".format,
    "relative": lambda instant, now: _spaced(relative(instant, now)),
    "text": as_text,
    "unstyled": lambda text: _TERMINAL_STYLE.sub("", text),
    "when": when,
}
_GLOBALS: dict[str, Any] = {
    "DISPOSED": DISPOSED,
    "IN_HAND": IN_HAND,
    "LOOKS": LOOKS,
    "TICK": TICK,
    "address": address,
    "new_key": lambda: uuid4().hex,
    "timedelta": timedelta,
}

_templates = Environment(
    loader=PackageLoader("owed_console.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(_FILTERS)
_templates.globals.update(_GLOBALS)


def render(template: str, status_code: int, /, **values: object) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(f"{template}.html").render(values), status_code)
