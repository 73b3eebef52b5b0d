"""The console as a service: HTTP in front, the ledger behind."""

import asyncio
import logging
import socket
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import NoReturn

import uvicorn

from owed.clock import Clock
from owed.errors import Unavailable
from owed.running import first_of, keep_running
from owed.settings import Settings
from owed_console import home
from owed_console.accounts.rules import keep_rules
from owed_console.address import local_url, open_listener
from owed_console.app import create_app
from owed_console.console import Console
from owed_console.courier import Courier
from owed_ledger.reading.reader import Reader

log = logging.getLogger("owed")


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.leaving = asyncio.Event()

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """Signals belong to whoever runs the services."""
        return nullcontext()

    async def main_loop(self) -> None:
        """Uvicorn's own wakes ten times a second, which is most of what an idle console would cost."""
        await self.on_tick(0)
        await self.leaving.wait()


async def serve(settings: Settings, clock: Clock) -> NoReturn:
    """Runs until cancelled. The database and the broker may come and go meanwhile."""
    stated_secret = settings.token and home.check_strength(settings.token)
    courier = Courier(settings.broker(), clock)
    with (
        open_listener(settings, home.remembered(settings.home, "OWED_URL")) as listener,
        Reader(settings.database(), clock) as reader,
    ):
        console = Console(settings, clock, reader, courier)
        url = local_url(listener, settings.url)

        tried = asyncio.Event()

        async def announce() -> None:
            try:
                await asyncio.to_thread(_announce, console, url, stated_secret)
            finally:
                tried.set()
            await asyncio.Future()

        async def answer() -> NoReturn:
            await tried.wait()  # Or the very first request would find OWED_TOKEN unknown.
            await _serve_http(console, listener)

        await first_of(
            answer(),
            courier.run(),
            console.growth.watch(settings.database()),
            keep_running("console", announce),
            keep_running("accounts", partial(keep_rules, settings)),
        )


def _announce(console: Console, url: str, stated_secret: str | None) -> None:
    folder = console.settings.home
    with console.reader.connection() as connection:
        kept_secret = home.remembered(folder, "OWED_TOKEN")
        secret = home.ensure_admin(connection, stated_secret, kept_secret, console.clock.now())
    home.remember(folder, url, secret)
    log.info("console: listening at %s", url)


async def _serve_http(console: Console, listener: socket.socket) -> NoReturn:
    config = uvicorn.Config(
        create_app(console),
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,  # A sign-in link has a secret in its query.
        server_header=False,
        date_header=False,  # Only that loop would keep it current.
        timeout_graceful_shutdown=1,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        server.leaving.set()
        await serving
    raise Unavailable("the console's HTTP server stopped")
