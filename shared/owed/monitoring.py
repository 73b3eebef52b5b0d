"""What the doctor and a test of the alerts report."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel

from owed.instants import format_duration

_SKEW_WARNING = timedelta(seconds=5)
_SKEW_FAULT = timedelta(seconds=30)


class Check(BaseModel):
    """One thing that the doctor looked at. `remedy` says how to mend what is not `ok`."""

    check: str
    verdict: Literal["ok", "warning", "fault"]
    detail: str
    remedy: str | None = None


class Checkup(BaseModel):
    """`at` is the console's time as it answered."""

    at: datetime
    checks: list[Check]


class Delivery(BaseModel):
    """What became of a test message. `fault` says why it was not sent."""

    receiver: str
    sent: bool
    fault: str | None = None


def ok(check: str, detail: str) -> Check:
    return Check(check=check, verdict="ok", detail=detail)


def warning(check: str, detail: str, remedy: str) -> Check:
    return Check(check=check, verdict="warning", detail=detail, remedy=remedy)


def fault(check: str, detail: str, remedy: str | None = None) -> Check:
    return Check(check=check, verdict="fault", detail=detail, remedy=remedy)


def clock_check(whose: str, theirs: datetime, asked: datetime, answered: datetime) -> Check:
    """Their clock was read between our `asked` and `answered`, so a slow answer is not taken for skew."""
    skew = max(asked - theirs, theirs - answered)
    if skew < _SKEW_WARNING:
        return ok("clock", f"the clocks of {whose} agree")
    detail = f"the clocks of {whose} are {format_duration(skew, most_units=2)} apart"
    return (fault if skew >= _SKEW_FAULT else warning)("clock", detail, "run NTP on every host")
