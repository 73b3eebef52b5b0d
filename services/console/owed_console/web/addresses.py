"""Where the pages are. No address names a host, so none can lead away from the console."""

from datetime import datetime
from urllib.parse import quote, urlencode

from fastapi.responses import RedirectResponse

from owed.instants import format_instant

ROOT = "/console"


def address(*parts: object, **query: object) -> str:
    """Empty values are left out of the query."""
    path = "/".join((ROOT, *(quote(as_text(part), safe=":@") for part in parts or ("",))))
    stated = {name: as_text(value) for name, value in query.items() if value}
    return f"{path}?{urlencode(stated, safe=':')}" if stated else path


def go_to(target: str) -> RedirectResponse:
    return RedirectResponse(target, 303)


def as_text(value: object) -> str:
    return format_instant(value) if isinstance(value, datetime) else str(value)
