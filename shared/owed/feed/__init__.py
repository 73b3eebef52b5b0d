"""The feed: the ledger's events as CloudEvents, and how to follow them."""

from owed.feed.cloudevent import EventPage, LedgerEvent, Subscriber, matching_types

__all__ = ["EventPage", "LedgerEvent", "Subscriber", "matching_types"]
