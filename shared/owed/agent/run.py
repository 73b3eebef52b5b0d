"""What a handler is given, and what it may return or raise."""

import asyncio
from collections.abc import Generator
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from owed.errors import Invalid, Unavailable
from owed.states import STAGE_RANKS, Stage, Trigger

if TYPE_CHECKING:
    from owed.agent.attempts import Attempt


class NoEffect(Exception):
    """Raise this only when you know that nothing happened. The period may then be run again."""


class OutcomeUnknown(Exception):
    """Raise this when the effect may have happened, as after a request that got no reply."""


@dataclass(frozen=True, slots=True)
class Confirmed:
    """The effect happened, or a reconciliation found it. With no stage it confirms `ran`."""

    stage: Stage | None = None
    reference: str | None = None

    def __post_init__(self) -> None:
        _check_stage(self.stage)


@dataclass(frozen=True, slots=True)
class NothingFound:
    """A reconciliation looked, and the effect is not there. The period may then be run again."""

    detail: str | None = None


class Receipt:
    """For a note. To go on only once the ledger has it, await this, or `wait()` in a plain handler."""

    def __init__(self, recorded: Future[bool]) -> None:
        self._recorded = recorded

    def __await__(self) -> Generator[Any, None, None]:
        _check_recorded((yield from asyncio.wrap_future(self._recorded).__await__()))

    def wait(self, timeout_seconds: float | None = None) -> None:
        if _running_loop():
            raise Invalid("wait() would block the event loop: write `await run.note(...)`")
        _check_recorded(self._recorded.result(timeout_seconds))


@dataclass(slots=True)
class Run:
    """One attempt at what is owed for a job, a period and a destination."""

    job: str
    destination: str
    period: datetime
    period_date: date
    """The period's day in the job's zone."""
    operation_key: str
    """The same for every attempt at this period and destination: pass it on as an idempotency key."""
    previous_period: datetime | None = None
    trigger: Trigger = "scheduled"
    attempt: int = 1
    delayed: bool = False
    content_version: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    reference: str | None = None
    """For a reconciliation: the reference that the earlier attempt recorded."""
    reconciling: bool = False
    _attempt: "Attempt | None" = field(default=None, repr=False, compare=False)

    def note(self, *, reference: str | None = None, stage: Stage | None = None) -> Receipt:
        """Record what is known before the outcome, so that it survives a crash of this process."""
        _check_stage(stage)
        recorded: Future[bool] = Future()
        recorded.set_running_or_notify_cancel()  # A waiter that gives up must not cancel it.
        if (attempt := self._attempt) is None:  # Made by hand, to test a handler.
            recorded.set_result(True)
            return Receipt(recorded)
        # Here and not on the loop, which may make the report before it gets to another thread's note.
        attempt.state(reference_text(reference), stage)
        if _running_loop() is attempt.attempts.loop:
            attempt.note(recorded)
        else:
            attempt.attempts.loop.call_soon_threadsafe(attempt.note, recorded)
        return Receipt(recorded)


def reference_text(reference: object) -> str | None:
    """Providers' ids are often numbers or UUIDs."""
    return None if reference is None else str(reference)


def _check_stage(stage: Stage | None) -> None:
    if stage not in STAGE_RANKS:
        raise Invalid(f"{stage!r} is not a stage: use ran, accepted or visible")


def _check_recorded(recorded: bool) -> None:
    if not recorded:
        raise Unavailable("the attempt was over before the ledger acknowledged its note")


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
