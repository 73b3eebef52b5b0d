"""The real services on real servers, in this process and under a clock that the test moves."""

import asyncio
import threading
import time
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

import owed
import owed_dispatcher.service
import owed_ledger.service
import owed_scheduler.service
from owed.broker import topology
from owed.broker.link import Link
from owed.clock import ManualClock
from owed.commands import ApplyJobs, Selection
from owed.envelope import Answer, Envelope
from owed.errors import error_of
from owed.results import Failure
from owed_ledger.reading.reader import Reader

START = datetime(2025, 9, 1, 0, 0, 30, tzinfo=UTC)
"""A Monday, half a minute after midnight."""
PATIENCE_SECONDS = 30

SERVICES = {
    "ledger": owed_ledger.service.serve,
    "scheduler": owed_scheduler.service.serve,
    "dispatcher": owed_dispatcher.service.serve,
}


class System:
    """Every method blocks. The services and the agents run on a thread of their own."""

    def __init__(self, settings, start=START):
        self.settings, self.clock = settings, ManualClock(start)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._running = {}
        self._agents = {}

    def __enter__(self):
        owed_ledger.service.prepare(self.settings)
        self.reader = Reader(self.settings.database(), self.clock).__enter__()
        self._thread.start()
        self.start()
        self.on_broker(_until_the_ledger_listens)
        return self

    def __exit__(self, *failure):
        for agent in list(self._agents):
            self.stop_agent(agent, interrupt=True)
        self.stop()
        self.call(_let_connections_close())
        self.reader.__exit__(*failure)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE_SECONDS)

    def start(self, *services):
        """All three by default. `scheduler 2` is a second scheduler."""
        for name in services or SERVICES:
            self._running[name] = self.call(_task(SERVICES[name.split()[0]](self.settings, self.clock)))

    def stop(self, *services):
        """All by default."""
        self.call(_cancel([self._running.pop(name) for name in services or list(self._running)]))

    def agent(self, name="worker", handler=None, *, workspace="default", concurrency=10, **handlers):
        """Start an agent whose handler `work` is `handler`. Its `runs` lists what it was given."""
        agent = owed.Agent(name, concurrency=concurrency, workspace=workspace, settings=self.settings)
        agent.runs = []

        async def work(run):
            agent.runs.append(run)
            result = handler(run) if handler else None
            return await result if asyncio.iscoroutine(result) else result

        for handler_name, function in {"work": work, **handlers}.items():
            agent.handler(function, name=handler_name)
        return self.serve_agent(agent)

    def serve_agent(self, agent):
        self._agents[agent] = self.call(_task(agent.serve()))
        return agent

    def stop_agent(self, agent, *, interrupt=False):
        """It finishes what it has and waits to be heard, unless interrupted."""
        task = self._agents.pop(agent)
        self._loop.call_soon_threadsafe(lambda: agent.stop(interrupt=interrupt))
        self.call(asyncio.wait([task], timeout=0.2 if interrupt else None))
        self.call(_cancel([task]))

    def ask(self, command, *, workspace="default", actor="ada", command_id=None):
        """The ledger's result. A failure is raised."""
        envelope = Envelope(
            id=command_id or uuid4().hex,
            expires=self.clock.now() + timedelta(minutes=1),
            workspace=workspace,
            actor=actor,
            reply_to=uuid4().hex,
            command=command,
        )
        result = self.on_broker(lambda link: _ask(link, envelope))
        if isinstance(result, Failure):
            raise error_of(result.code, result.message)
        return result

    def on_broker(self, session):
        async def linked():
            return await Link(self.settings.broker(), "test").run(session)

        return self.call(linked())

    def apply(self, jobs=None, *, workspace="default", **named):
        """A job with no `destinations` or `command` is run by the handler `work` of the agent `worker`."""
        jobs = {name: with_defaults(job) for name, job in {**(jobs or {}), **named}.items()}
        return self.ask(ApplyJobs(owner="tests", jobs=jobs), workspace=workspace)

    def advance(self, **span):
        self.clock.advance(**span)

    def until(self, condition):
        """Wait until the condition gives something true, and return that."""
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        while not (found := condition()):
            for task in self._running.values():
                if task.done():
                    task.result()
            assert time.monotonic() < give_up_at, "the condition never came true"
            time.sleep(0.02)
        return found

    def periods(self, job, *, workspace="default", **selection):
        return self.reader.periods(workspace, Selection(job=job, **selection), limit=10_000).items

    def states(self, job, **where):
        return [row.state for row in self.periods(job, **where)]

    def until_states(self, job, states, **where):
        """Wait until the job's periods, oldest first, are in exactly these states."""
        try:
            self.until(lambda: self.states(job, **where) == states)
        except AssertionError:
            assert self.states(job, **where) == states


def with_defaults(job):
    if "destinations" in job:
        return job
    return {"agent": "worker", **({} if "command" in job else {"handler": "work"}), **job}


async def _task(coroutine):
    return asyncio.create_task(coroutine)


async def _cancel(tasks):
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def _let_connections_close():
    """The AMQP client starts tasks as it closes, and more as those are cancelled."""
    for _ in range(5):
        await _cancel(asyncio.all_tasks() - {asyncio.current_task()})
        await asyncio.sleep(0.002)


async def _until_the_ledger_listens(link):
    while not (await link.declare_queue(topology.COMMANDS))[1]:
        await asyncio.sleep(0.01)


async def _ask(link, envelope):
    answers = asyncio.Queue()
    replies = topology.private_queue(topology.console_replies(envelope.reply_to))
    await link.consume(replies, answers.put, prefetch=10)
    await link.declare_queue(topology.COMMANDS)
    while True:
        await link.publish(envelope.model_dump_json().encode(), topology.COMMANDS.name)
        try:
            return Answer.model_validate_json((await asyncio.wait_for(answers.get(), 2)).body).result
        except TimeoutError:
            continue


@pytest.fixture
def system(settings):
    with System(settings) as running:
        yield running
