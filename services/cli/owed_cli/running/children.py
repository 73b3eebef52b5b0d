"""Several services, one child process each."""

import asyncio
import logging
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NoReturn

import typer

from owed.running import first_of
from owed_cli.output import choice
from owed_cli.running import child

log = logging.getLogger("owed")

_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 5.0
_SETTLED_SECONDS = 30


async def supervise(services: Iterable[str]) -> NoReturn:
    """Keep the services running until cancelled. Settings reach them as variables, never as arguments."""
    environment = {**os.environ, **({"OWED_LOG_FORMAT": "json"} if choice.json else {})}
    await first_of(*(_keep_alive(service, environment) for service in services))


async def _keep_alive(service: str, environment: dict[str, str]) -> NoReturn:
    pause_seconds, first_start = _FIRST_PAUSE_SECONDS, True
    while True:
        began = time.monotonic()
        code = await _run_once(service, environment)
        if code == child.REFUSED_EXIT and first_start:  # Later on, the other services are worth keeping.
            raise typer.Exit(1)
        ending = f"was ended by signal {-code}" if code < 0 else f"exited with {code}"
        log.warning("the %s %s; starting it again", service, ending)
        if time.monotonic() - began > _SETTLED_SECONDS:
            pause_seconds = _FIRST_PAUSE_SECONDS
        await asyncio.sleep(pause_seconds)
        pause_seconds, first_start = min(pause_seconds * 2, _LONGEST_PAUSE_SECONDS), False


async def _run_once(service: str, environment: dict[str, str]) -> int:
    # A session of its own keeps the terminal's Ctrl-C from it, so that the parent decides what stops first.
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", child.__name__, service),
        stdin=asyncio.subprocess.PIPE,
        env=environment,
        start_new_session=True,
    )
    try:
        return await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
            try:
                await asyncio.wait_for(process.wait(), child.STOP_SECONDS)
            except TimeoutError:
                process.kill()
                await process.wait()
