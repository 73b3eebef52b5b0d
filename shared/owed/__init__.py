"""Owed: a cron scheduler that knows what it still owes.

The public names load on first use, so that a command pays only for what it touches.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from owed.agent.agent import Agent
    from owed.agent.run import Confirmed, NoEffect, NothingFound, OutcomeUnknown, Run
    from owed.client import Client
    from owed.errors import Denied, Invalid, NotFound, OwedError, Refused, Unavailable
    from owed.feed import LedgerEvent
    from owed.feed.subscription import subscribe

__all__ = [
    "Agent",
    "Client",
    "Confirmed",
    "Denied",
    "Invalid",
    "LedgerEvent",
    "NoEffect",
    "NotFound",
    "NothingFound",
    "OutcomeUnknown",
    "OwedError",
    "Refused",
    "Run",
    "Unavailable",
    "subscribe",
]

_HOMES = {
    "Agent": "agent.agent",
    "Confirmed": "agent.run",
    "NoEffect": "agent.run",
    "NothingFound": "agent.run",
    "OutcomeUnknown": "agent.run",
    "Run": "agent.run",
    "Client": "client",
    "Denied": "errors",
    "Invalid": "errors",
    "NotFound": "errors",
    "OwedError": "errors",
    "Refused": "errors",
    "Unavailable": "errors",
    "LedgerEvent": "feed",
    "subscribe": "feed.subscription",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'owed' has no attribute {name!r}")
    return getattr(import_module(f"owed.{_HOMES[name]}"), name)
