"""A child process in a group of its own, with its output read as it comes."""

import asyncio
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from owed.threads import in_thread

TERM_SECONDS = 5.0
"""From SIGTERM to SIGKILL."""
_TRAILING_SECONDS = 0.25
"""How long after the exit a background child may still add to the output."""
_LOOK_SECONDS = 0.02
_READ_BYTES = 65_536
_STARTERS = ThreadPoolExecutor(4, "owed-start")
"""Starting a process blocks until it is scheduled. A burst of that would hold up the leases' renewals."""


def _spawn(
    arguments: list[str], cwd: Path | None, environment: dict[str, str], stdin: str | None
) -> subprocess.Popen[bytes]:
    with ExitStack() as files:
        source = subprocess.DEVNULL
        if stdin:  # From a file, so that a command that never reads it blocks nobody.
            file = files.enter_context(tempfile.TemporaryFile())
            file.write(stdin.encode())
            file.seek(0)
            source = file.fileno()
        return subprocess.Popen(
            arguments,
            bufsize=0,
            cwd=cwd,
            env=environment,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )


class Process:
    """Not the event loop's own subprocess: that forks the whole agent, and waits for the pipe to close."""

    @classmethod
    async def start(
        cls, arguments: list[str], *, cwd: Path | None, environment: dict[str, str], stdin: str | None
    ) -> Self:
        """OSError or ValueError means that nothing was run."""
        queued = _STARTERS.submit(_spawn, arguments, cwd, environment, stdin)
        spawning = asyncio.wrap_future(queued)
        try:
            return cls(await asyncio.shield(spawning))
        except asyncio.CancelledError:
            if not queued.cancel():
                process = cls(await spawning)
                await process.end_group()
                await process.close()
            raise

    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        self._child = child
        assert self._child.stdout
        self._pipe = self._child.stdout
        self._loop = asyncio.get_running_loop()
        self._drained: asyncio.Future[None] = self._loop.create_future()
        self._exited: asyncio.Future[int] | None = None

    def read_into(self, on_output: Callable[[bytes], None]) -> None:
        self._loop.add_reader(self._pipe.fileno(), self._read, on_output)

    async def exit_code(self, patience_seconds: float) -> int | None:
        """None while it runs. Negative for a signal."""
        if self._exited is None:
            # The pipe nearly always closes at the exit, so most commands never need a thread to wait.
            await asyncio.wait([self._drained], timeout=patience_seconds)
            if self._child.poll() is None and self._drained.done():
                self._exited = in_thread(self._child.wait)
        else:
            await asyncio.wait([self._exited], timeout=patience_seconds)
        return self._child.returncode

    async def end_group(self) -> None:
        """End the command and all that it started, politely at first."""
        self._signal(signal.SIGTERM)
        self._signal(signal.SIGCONT)
        kill_at = time.monotonic() + TERM_SECONDS
        while (self._child.poll() is None or self._signal(0)) and time.monotonic() < kill_at:
            await asyncio.sleep(_LOOK_SECONDS)
        self._signal(signal.SIGKILL)
        while self._child.poll() is None:  # If it cannot be killed, the attempt is reported as not ended.
            await asyncio.sleep(_LOOK_SECONDS)

    async def close(self) -> None:
        try:
            if not self._drained.done():
                await asyncio.wait([self._drained], timeout=_TRAILING_SECONDS)
        finally:
            self._loop.remove_reader(self._pipe.fileno())
            self._pipe.close()

    def _read(self, on_output: Callable[[bytes], None]) -> None:
        chunk = os.read(self._pipe.fileno(), _READ_BYTES)
        on_output(chunk)
        if not chunk:
            self._loop.remove_reader(self._pipe.fileno())
            self._drained.set_result(None)

    def _signal(self, number: int) -> bool:
        """False once nothing in the group can be reached."""
        try:
            os.killpg(self._child.pid, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True
