"""`owed dev`"""

import asyncio
import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NoReturn

import typer
import uvloop

from owed.agent.agent import DEFAULT_CONCURRENCY, Agent
from owed.client import Client
from owed.errors import Invalid, OwedError, Refused
from owed.jobfile import JobFile, read_job_file
from owed.running import first_of
from owed.settings import Settings
from owed_agent import command_agent
from owed_cli.changes import report_jobs
from owed_cli.output import Tinted, complain, say
from owed_cli.running.children import supervise
from owed_cli.running.logs import set_up_logging
from owed_cli.running.services import SERVICES, prepare
from owed_cli.running.signals import ignore_stops, stoppable
from owed_cli.stream import Stream
from owed_infra.stack import LocalStack

AGENT = "local"
_CONSOLE_SECONDS = 120
_LOOK_SECONDS = 0.1


def dev(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", readable=False, help="A job file to apply.")
    ] = None,
    concurrency: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many commands the agent may run at once.")
    ] = DEFAULT_CONCURRENCY,
) -> None:
    """Run PostgreSQL, RabbitMQ, every service and an agent named `local`, and print what happens to periods.

    The data lasts, in OWED_HOME. With OWED_DATABASE_URL and OWED_BROKER_URL set, those servers are used.
    Ctrl-C lets the agent finish what it has, then stops all that this command started; a second one hurries.

    \b
    Examples:
      owed dev jobs.yaml
      OWED_HOME=/tmp/trial owed dev examples/jobs.yaml
    """
    with stoppable():
        jobs = None if file is None else read_job_file(file)
        # OWED_URL may name another installation, which must not get this file's jobs.
        settings = Settings.load().model_copy(update={"url": None, "token": None})
        set_up_logging(settings, "dev")
        agent = command_agent(AGENT, concurrency=concurrency, workspace=settings.workspace, settings=settings)
        with _only_one(settings.home), _servers(settings):
            prepare(settings)
            stream = Stream(settings)  # Before the services start, so that it shows their catching up.
            uvloop.run(first_of(supervise(SERVICES), _work(agent, settings, jobs, stream)))
    say("Stopped.")


@contextmanager
def _only_one(home: Path) -> Iterator[None]:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (home / "dev.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refused(
                f"`owed dev` is already running in {home}: use `owed apply FILE`, or set another OWED_HOME"
            ) from None
        yield


@contextmanager
def _servers(settings: Settings) -> Iterator[None]:
    if settings.database_url and settings.broker_url:
        yield
        return
    if settings.database_url or settings.broker_url:
        raise Invalid("set both OWED_DATABASE_URL and OWED_BROKER_URL to use your own servers, or neither")
    stack = LocalStack(settings.home)
    say(f"Starting PostgreSQL and RabbitMQ in {stack.home}")
    started = stack.up(tied=True).started
    try:
        yield
    finally:
        if started:
            ignore_stops()
            say("Stopping PostgreSQL and RabbitMQ")
            stack.down()


async def _work(agent: Agent, settings: Settings, jobs: JobFile | None, stream: Stream) -> None:
    """Whatever ends this, the agent finishes what it has before this returns and the services stop."""
    serving = asyncio.create_task(agent.serve_until_signalled())
    try:
        await first_of(asyncio.wait([serving]), _show(settings, jobs, stream))
    finally:
        agent.stop()
        await serving


async def _show(settings: Settings, jobs: JobFile | None, stream: Stream) -> NoReturn:
    with await _console(settings) as client:
        if jobs:
            try:
                report_jobs(client, await asyncio.to_thread(client.apply, jobs))
            except Refused as refusal:  # Getting past it takes `owed apply`, which needs the services.
                complain(f"The file was not applied, so the jobs stay as they were: {refusal}")
        say(Tinted(f"Owed is running at {client.url}", "bold"))
        say(f"Sign in to the console: {await asyncio.to_thread(client.sign_in_link)}")
        say("Try `owed status` in another terminal. Ctrl-C stops it.")
    await stream.follow()


async def _console(settings: Settings) -> Client:
    """A client, once the console has written its address and answers there."""
    deadline = time.monotonic() + _CONSOLE_SECONDS
    while True:
        try:
            with Client(settings=settings) as probe:
                await asyncio.to_thread(probe.whoami)
            return Client(settings=settings)
        except OwedError:
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(_LOOK_SECONDS)
