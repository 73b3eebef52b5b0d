"""`owed.Agent`: a named set of handlers, and the ways to run it."""

import asyncio
import gc
import logging
import signal
import threading
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar, overload

import uvloop

from owed.agent.attempts import Attempt, Verdict, Work
from owed.agent.handlers import Handler
from owed.agent.run import Run
from owed.agent.serving import Serving
from owed.errors import Invalid
from owed.fields import check_name
from owed.settings import Settings

Function = TypeVar("Function", bound=Callable[[Run], object])
log = logging.getLogger("owed.agent")

DEFAULT_CONCURRENCY = 10
MOST_CONCURRENCY = 100_000
_SAME_SIGNAL_SECONDS = 1.0
"""One Ctrl-C can arrive twice: from the terminal, and passed on by a parent process."""


class Agent:
    """Carries out the destinations that name it, at most `concurrency` at a time in each process."""

    def __init__(
        self,
        name: str,
        *,
        concurrency: int = DEFAULT_CONCURRENCY,
        workspace: str | None = None,
        settings: Settings | None = None,
    ) -> None:
        if not isinstance(concurrency, int) or not 1 <= concurrency <= MOST_CONCURRENCY:
            raise Invalid(f"concurrency must be from 1 to {MOST_CONCURRENCY:,}, not {concurrency!r}")
        self.name = check_name(name)
        self.concurrency = concurrency
        self._workspace = workspace and check_name(workspace)
        self._settings = settings
        self._handlers: dict[str | None, Work] = {}
        self._serving: Serving | None = None
        self._stop_asked = False

    @overload
    def handler(self, function: Function, /, *, name: str | None = None) -> Function: ...
    @overload
    def handler(self, named: str = ..., /, *, name: str | None = None) -> Callable[[Function], Function]: ...
    def handler(self, subject: Callable[[Run], object] | str = "", /, *, name: str | None = None) -> object:
        """Register a function under its own name, or as `@agent.handler("name")` under another."""
        if isinstance(subject, str):
            return lambda function: self.handler(function, name=subject or name)
        name = check_name(name or getattr(subject, "__name__", ""))
        if name in self._handlers:
            raise Invalid(f"agent {self.name} already has a handler named {name}")
        self._handlers[name] = Handler(name, subject)
        return subject

    def accept_commands(self, work: Work) -> None:
        """For `owed_agent`: how to carry out the grants that name no handler."""
        self._handlers[None] = work

    def run(self) -> None:
        """Serve until SIGTERM or SIGINT, and finish what is in hand. A second signal stops that too."""
        gc.freeze()  # Or a burst's first collection would walk every imported module.
        uvloop.run(self.serve_until_signalled())

    async def serve(self) -> None:
        """Serve on the running loop until `stop()`. Cancelling this stops the attempts in progress."""
        if self._serving:
            raise Invalid(f"agent {self.name} is already being served")
        settings = self._settings or Settings.load()
        workspace = check_name(self._workspace or settings.workspace)
        self._serving = Serving(settings, workspace, self.name, self.concurrency, self._work)
        try:
            if not self._stop_asked:
                await self._serving.run()
        finally:
            self._serving, self._stop_asked = None, False

    def stop(self, *, interrupt: bool = False) -> None:
        """Claim nothing more, finish (or interrupt) what is in hand, and let `serve()` return."""
        self._stop_asked = True
        if serving := self._serving:
            serving.stop(interrupt)

    def _work(self, attempt: Attempt) -> Awaitable[Verdict]:
        return self._handlers.get(attempt.grant.handler, self._lacks_handler)(attempt)

    async def _lacks_handler(self, attempt: Attempt) -> Verdict:
        if name := attempt.grant.handler:
            return Verdict("failed_before_effect", f"agent {self.name} has no handler named {name}")
        detail = f"agent {self.name} runs only handlers: commands need `owed agent run`"
        return Verdict("failed_before_effect", detail)

    async def serve_until_signalled(self) -> None:
        """What `run()` does, on the running loop."""
        first_at: float | None = None

        def on_signal() -> None:
            nonlocal first_at
            if first_at is None:
                first_at = time.monotonic()
                log.info("agent %s: finishing what is in hand; signal again to stop it", self.name)
            self.stop(interrupt=time.monotonic() - first_at > _SAME_SIGNAL_SECONDS)

        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, on_signal)
        await self.serve()
