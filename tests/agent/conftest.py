"""The tests play the dispatcher and the ledger, over a real broker."""

import asyncio
from contextlib import suppress
from datetime import UTC, date, datetime

import aio_pika
import pytest

from owed.agent import repeats, serving
from owed.broker.topology import FROM_AGENTS, agent_replies, offers_queue
from owed.protocol import (
    AGENT_CODEC,
    MOST_MESSAGE_BYTES,
    OFFER_CODEC,
    REPLY_CODEC,
    Grant,
    LedgerReply,
    Offer,
    OfferedRun,
    Refusal,
)
from owed.settings import Settings

NAME = "web-1"
PERIOD = datetime(2025, 9, 2, 4, tzinfo=UTC)


def grant_for(claim, **fields):
    return Grant(claim, "daily", "site", PERIOD, date(2025, 9, 2), None, "scheduled", 1, "key-1", **fields)


async def until(condition):
    async with asyncio.timeout(20):
        while not (result := condition()):
            await asyncio.sleep(0.01)
    return result


class OtherSide:
    """Grants each run to its first claim and acknowledges all else, except what `ignores` names."""

    def __init__(self, channel):
        self.channel = channel
        self.ignores = set()
        self.messages = []
        self.tasks = {}
        self.winners = {}
        self.faults = []

    def heard(self, kind, run=None):
        items = [item for message in self.messages for item in getattr(message, kind)]
        return [item for item in items if run in (None, item.run)]

    async def first(self, kind, run=None):
        return (await until(lambda: self.heard(kind, run)))[0]

    async def offer(self, *runs, kind="short", slot=None, **task):
        offered = []
        for run in runs:
            self.tasks[run] = task
            offered.append(OfferedRun(run, None if task.get("reconcile") else slot or hash(run) % 2**40))
        await self.put_offer(OFFER_CODEC.encode(Offer(offered)), kind)

    async def put_offer(self, body, kind="short"):
        queue = await self.queue(kind)
        await self.channel.default_exchange.publish(aio_pika.Message(body), queue.name)

    async def queue(self, kind="short"):
        return await self.channel.declare_queue(offers_queue("default", NAME, kind).name, durable=True)

    async def carry_out(self, **task):
        """Offer one new run, and return its report."""
        run = f"run-{len(self.tasks)}"
        await self.offer(run, **task)
        return await self.first("reports", run)

    async def reply(self, instance=None, **fields):
        body = REPLY_CODEC.encode(LedgerReply("ledger-1", PERIOD, **fields))
        key = agent_replies("default", NAME, instance or self.messages[-1].instance)
        await self.channel.default_exchange.publish(aio_pika.Message(body), key)

    async def on_message(self, delivery):
        try:
            assert len(delivery.body) <= MOST_MESSAGE_BYTES
            message = AGENT_CODEC.decode(delivery.body)
        except (AssertionError, ValueError) as fault:
            self.faults.append(fault)
            return
        self.messages.append(message)
        answer = {"grants": [], "refusals": []}
        for claim in message.claims if "claims" not in self.ignores else []:
            if self.winners.setdefault(claim.run, claim.claim) == claim.claim:
                answer["grants"].append(grant_for(claim.claim, **self.tasks[claim.run]))
            else:
                answer["refusals"].append(Refusal(claim.claim, "gone"))
        if "notes" not in self.ignores:
            answer["noted"] = message.notes
        if "reports" not in self.ignores:
            answer["reported"] = [report.claim for report in message.reports]
        if any(answer.values()):
            await self.reply(message.instance, **answer)


@pytest.fixture
def settings(broker_url, tmp_path):
    """An agent needs no database."""
    return Settings(home=tmp_path / "home", broker_url=broker_url)


@pytest.fixture
async def ledger(broker_url):
    async with await aio_pika.connect(broker_url) as connection:
        channel = await connection.channel()
        exchange = await channel.declare_exchange(FROM_AGENTS.name, "topic", durable=True)
        queue = await channel.declare_queue(exclusive=True)
        await queue.bind(exchange, "default.web-1")
        side = OtherSide(channel)
        await queue.consume(side.on_message, no_ack=True)
        yield side
    assert not side.faults


@pytest.fixture
async def serve(ledger, monkeypatch):
    """Serves agents in the background, with shorter waits, and ends them after the test."""
    monkeypatch.setattr(repeats, "FIRST_PAUSE_SECONDS", 0.2)
    monkeypatch.setattr(serving, "DELIVERY_SECONDS", 0.3)
    tasks = []

    def start(agent):
        tasks.append(asyncio.create_task(agent.serve()))
        return tasks[-1]

    yield start
    for task in tasks:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
