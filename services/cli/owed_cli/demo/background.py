"""Services and agents on a thread of this process, so that they can share the demo's clock."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, Self, TypeVar

import uvloop

from owed.errors import Unavailable

T = TypeVar("T")

_PATIENCE_SECONDS = 60
_LOOK_SECONDS = 0.02


class Background:
    """Every method blocks. On leaving, the parts stop in the reverse order of their starts."""

    def __enter__(self) -> Self:
        self._loop = uvloop.new_event_loop()
        self._parts: dict[str, asyncio.Task[object]] = {}
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        for name in reversed(list(self._parts)):
            self.stop(name)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def start(self, name: str, part: Coroutine[Any, Any, object]) -> None:
        async def begin() -> None:
            self._parts[name] = asyncio.create_task(part)

        self._submit(begin()).result()

    def stop(self, name: str) -> None:
        async def end(task: asyncio.Task[object]) -> None:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

        self._submit(end(self._parts.pop(name))).result()

    def check(self) -> None:
        """Raise whatever has ended a part."""
        for task in self._parts.values():
            if task.done():
                task.result()

    def until(self, awaited: str, look: Callable[[], T | None]) -> T:
        """Wait for `look` to give something true."""
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while not (found := look()):
            self.check()
            if time.monotonic() > give_up_at:
                raise Unavailable(f"the demo waited {_PATIENCE_SECONDS} seconds for {awaited}, and gave up")
            time.sleep(_LOOK_SECONDS)
        return found

    def _submit(self, work: Coroutine[Any, Any, None]) -> Future[None]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)
