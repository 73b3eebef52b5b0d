"""Calls a Python handler, and reads a verdict from what it returns or raises."""

import asyncio
import inspect
import logging
import re
import traceback
from collections.abc import Callable

from owed.agent.attempts import Attempt, Verdict
from owed.agent.run import Confirmed, NoEffect, NothingFound, OutcomeUnknown, Run, reference_text
from owed.errors import Invalid
from owed.threads import in_thread

log = logging.getLogger("owed.agent")

# HTTP and database clients quote the URL in their errors, with its password or the key in its query.
_URL_PASSWORD = re.compile(r"(?<=://)[^\s/]+(?=@)")
_URL_QUERY = re.compile(r"(?<=\S\?)[\w.%-]{1,100}=[^\s'\"]+")


class Handler:
    def __init__(self, name: str, function: Callable[[Run], object]) -> None:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise Invalid(f"handler {name} cannot be a generator: calling it would run none of its code")
        self._function = function
        self._is_async = inspect.iscoroutinefunction(function)

    async def __call__(self, attempt: Attempt) -> Verdict:
        run = _run_of(attempt)
        try:
            if self._is_async:
                result = self._function(run)
            else:
                attempt.cancellable = False
                result = await in_thread(lambda: self._function(run))
                attempt.cancellable = True
            if self._is_async or inspect.isawaitable(result):  # A plain decorator may hide an async def.
                result = await result  # type: ignore[misc]
            return _returned(attempt, result)
        except (asyncio.CancelledError, GeneratorExit):
            raise
        except BaseException as error:  # sys.exit() in one handler must not end the others.
            return _raised(attempt, error)


def _run_of(attempt: Attempt) -> Run:
    grant = attempt.grant
    return Run(
        grant.job,
        grant.destination,
        grant.period,
        grant.period_date,
        grant.operation_key,
        grant.previous_period,
        grant.trigger,
        grant.attempt,
        grant.delayed,
        grant.content_version,
        grant.params,
        grant.reference,
        grant.reconcile,
        attempt,
    )


def _returned(attempt: Attempt, result: object) -> Verdict:
    if isinstance(result, Confirmed):
        attempt.state(reference_text(result.reference), result.stage)
        return Verdict("found" if attempt.grant.reconcile else "succeeded")
    if isinstance(result, BaseException):
        return _raised(attempt, result)
    if attempt.grant.reconcile:
        if isinstance(result, NothingFound):
            return Verdict("not_found", reference_text(result.detail))
        return Verdict("cannot_tell", "the handler returned neither Confirmed() nor NothingFound()")
    if isinstance(result, NothingFound):
        return Verdict("failed", "the handler returned NothingFound(), which only a reconciliation may")
    if attempt.stopped_because and attempt.task.cancelling():
        return Verdict("unknown", attempt.stopped_because)  # It swallowed the cancellation.
    return Verdict("succeeded")


def _raised(attempt: Attempt, error: BaseException) -> Verdict:
    said = _without_url_secrets("".join(traceback.format_exception_only(error)).strip())
    if isinstance(error, NoEffect):
        return Verdict("failed_before_effect", said.removeprefix(f"{NoEffect.__module__}."))
    if isinstance(error, OutcomeUnknown):
        return Verdict("unknown", said.removeprefix(f"{OutcomeUnknown.__module__}."))
    attempt.show(_without_url_secrets("".join(traceback.format_exception(error))))
    log.warning("handler %s of %s raised %s", attempt.grant.handler, attempt.grant.job, type(error).__name__)
    if attempt.stopped_because and attempt.task.cancelling():
        return Verdict("unknown", f"{attempt.stopped_because}, then raised {said}")
    return Verdict("failed", said)


def _without_url_secrets(text: str) -> str:
    return _URL_QUERY.sub("***", _URL_PASSWORD.sub("***", text))
