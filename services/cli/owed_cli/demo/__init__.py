"""The missing Tuesday: a history made by the real services, for `owed demo` and for tests."""

from owed_cli.demo.story import Demo, missing_tuesday

__all__ = ["Demo", "missing_tuesday"]
