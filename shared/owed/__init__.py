"""Owed: a cron scheduler that knows what it still owes.

The public names load on first use, so that a command pays only for what it touches.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from owed.errors import NotFound, OwedError, Refused, Unavailable

__all__ = ["NotFound", "OwedError", "Refused", "Unavailable"]

_HOMES = {
    "NotFound": "errors",
    "OwedError": "errors",
    "Refused": "errors",
    "Unavailable": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'owed' has no attribute {name!r}")
    return getattr(import_module(f"owed.{_HOMES[name]}"), name)
