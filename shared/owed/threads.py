"""Blocking calls that may never return."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_thread(call: Callable[[], T], name: str | None = None) -> asyncio.Future[T]:
    """Run the call in a thread of its own. Unlike a pool's, it does not keep the process from exiting."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def carry_out() -> None:
        try:
            future.set_result(call())
        except StopIteration as error:  # An asyncio future cannot carry this one, and would hang.
            future.set_exception(RuntimeError(repr(error)).with_traceback(error.__traceback__))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[carry_out], name=name, daemon=True).start()
    return asyncio.wrap_future(future)
