"""A real console on a thread of its own, so that the synchronous client can call it from any test."""

import asyncio
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

import owed
from owed.settings import CONSOLE_FILE
from owed_console.service import serve

PATIENCE_SECONDS = 20


class RunningConsole:
    """As a context manager it starts, waits until its home names it, and stops. It can start again."""

    def __init__(self, settings, clock):
        self.settings, self.clock = settings, clock

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self, *, wait=True):
        started = Future()

        async def run():
            started.set_result(asyncio.current_task())
            with suppress(asyncio.CancelledError):
                await serve(self.settings, self.clock)

        before = self._file_identity()
        thread = ThreadPoolExecutor(1, "console")
        self._ended = thread.submit(asyncio.run, run())
        thread.shutdown(wait=False)
        self._task = started.result()
        if wait:
            self.until(lambda: self._file_identity() != before)

    def stop(self):
        if not self._ended.done():
            self._task.get_loop().call_soon_threadsafe(self._task.cancel)
        self._ended.result(PATIENCE_SECONDS)

    def until(self, condition):
        """Wait until the condition gives something true, and return that."""
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        while not (found := condition()):
            if self._ended.done():
                self._ended.result()
            assert time.monotonic() < give_up_at, "the condition never came true"
            time.sleep(0.02)
        return found

    @property
    def url(self):
        return self.settings.api()[0]

    def client(self, token=None, *, workspace=None):
        """By default, with the home's admin token."""
        return owed.Client(token=token, workspace=workspace, settings=self.settings)

    def http(self, token=None):
        """For requests that the client would never make. By default, with no token."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, trust_env=False, verify=False, timeout=30)

    def _file_identity(self):
        with suppress(FileNotFoundError):
            status = (self.settings.home / CONSOLE_FILE).stat()
            return status.st_ino, status.st_mtime_ns
        return None


@pytest.fixture
def console(system, settings):
    with RunningConsole(settings, system.clock) as running:
        yield running


@pytest.fixture
def client(console):
    """The installation's admin, in the workspace `default`."""
    with console.client() as client:
        yield client
