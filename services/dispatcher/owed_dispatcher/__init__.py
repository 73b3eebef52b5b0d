"""Follows the log: offers to agents, events to the feed, alerts to their receivers."""
