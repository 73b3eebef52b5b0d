"""The errors that users meet. Each reads as one plain message: the cause, then what to do."""

from typing import ClassVar


class OwedError(Exception):
    """The base of every error that Owed reports without a traceback."""

    code: ClassVar[str] = "error"


class Invalid(OwedError, ValueError):
    """The input cannot be understood, or is past a limit."""

    code = "invalid"


class NotFound(OwedError):
    """There is no such workspace, job, destination, period or plan."""

    code = "not_found"


class Refused(OwedError):
    """A rule forbids the request. Nothing was changed."""

    code = "refused"


class Denied(OwedError):
    """The token is missing or revoked, or its role does not allow the request."""

    code = "denied"


class Unavailable(OwedError):
    """A server or a service cannot be reached."""

    code = "unavailable"


def error_of(code: str, message: str) -> OwedError:
    """Rebuild an error that crossed the broker or the HTTP API."""
    kinds = {kind.code: kind for kind in OwedError.__subclasses__()}
    return kinds.get(code, OwedError)(message)
