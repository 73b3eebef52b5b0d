"""Decides and records: the only writer of the event log."""
