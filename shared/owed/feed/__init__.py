"""The feed: the ledger's events as CloudEvents, and how to follow them."""

from owed.feed.cloudevent import Bookmark, EventPage, LedgerEvent, Subscriber, matching_types

__all__ = ["Bookmark", "EventPage", "LedgerEvent", "Subscriber", "matching_types"]
