"""The feed as any AMQP client sees it."""

import asyncio
import json

import aio_pika
import pytest

from owed.clock import Clock
from owed.events import PlanCancelled
from owed.feed.routing import message_body
from owed.running import keep_running
from owed_dispatcher import feed
from owed_dispatcher.feed import publish_feed
from tests.feed.written import restore_in_place


@pytest.fixture
async def bind(broker_url):
    """Binds a queue, and returns a function that waits for its next messages."""
    async with await aio_pika.connect(broker_url) as connection:
        channel = await connection.channel()
        exchange = await channel.declare_exchange("owed.events", "topic", durable=True)

        async def bind(key, *, consume=True, arguments=None):
            arrived = asyncio.Queue()
            queue = await channel.declare_queue(exclusive=True, arguments=arguments)
            await queue.bind(exchange, key)
            if consume:
                await queue.consume(arrived.put, no_ack=True)

            async def take(count):
                async with asyncio.timeout(20):
                    messages = [await arrived.get() for _ in range(count)]
                assert {message.content_type for message in messages} == {"application/cloudevents+json"}
                return [json.loads(message.body) for message in messages]

            return take

        yield bind


def positions(events):
    return [int(event["position"]) for event in events]


async def test_after_a_restore_in_place_the_feed_goes_on_from_the_backups_cursor(
    written, settings, bind, start
):
    take = await bind("#")
    start(keep_running("feed", lambda: publish_feed(settings, Clock())))
    slot = written.job("a", "b")
    written.claims(slot, 2)
    assert positions(await take(3)) == [1, 2, 3]
    with written.connection.transaction():
        restore_in_place(written.connection, 1)
        written.connection.execute("DELETE FROM feed_published")
        written.claims(slot, 3)
    assert positions(await take(4)) == [1, 2, 3, 4]


async def test_routing_keys_select_a_workspace_a_job_or_a_type(written, settings, bind, start):
    of_workspace, of_job = await bind("a/b.#"), await bind("a.b.#")
    of_type, of_no_job = await bind("*.*.run.*"), await bind("*.-.#")
    start(publish_feed(settings, Clock()))
    written.workspace("a")
    written.workspace("a.b")
    slots = [written.job("a", "b"), written.job("a", "b.c"), written.job("a.b", "c")]
    for slot in slots:
        written.claims(slot)
    theirs = await of_workspace(3)
    assert [(event["previous"], event["position"]) for event in theirs] == [
        ("0", "2"),
        ("2", "5"),
        ("5", "8"),
    ]
    assert positions(await of_job(2)) == [3, 6]
    assert positions(await of_type(3)) == [6, 7, 8]
    assert positions(await of_no_job(2)) == [1, 2]


async def test_one_dispatcher_publishes_and_the_next_goes_on_from_its_cursor(written, settings, bind, start):
    take, slot = await bind("#"), written.job("a", "first")
    leader = start(publish_feed(settings, Clock()))
    assert positions(await take(1)) == [1]
    start(publish_feed(settings, Clock()))
    written.claims(slot, 450)
    assert positions(await take(450)) == list(range(2, 452))
    while written.connection.execute("SELECT position FROM feed_published").fetchone() != (451,):
        await asyncio.sleep(0.02)
    leader.cancel()
    written.claims(slot)
    assert [(event["previous"], event["position"]) for event in await take(1)] == [("451", "452")]


async def test_neither_a_huge_event_nor_a_full_queue_blocks_the_feed(written, settings, bind, start):
    await bind("#", consume=False, arguments={"x-max-length": 1, "x-overflow": "reject-publish"})
    take = await bind("#")
    for size in (1, 17 * 2**20, 500_000):
        written.write("plan/a/p1", PlanCancelled(by="x" * size))
    start(publish_feed(settings, Clock()))
    assert ["data" in event for event in await take(3)] == [True, False, True]
    written.workspace("a")
    assert positions(await take(1)) == [4]


async def test_a_burst_that_no_queue_could_take_is_passed_over_and_the_next_event_follows_on(
    written, settings, bind, start, monkeypatch
):
    published = []
    monkeypatch.setattr(feed, "message_body", lambda event: published.append(event) or message_body(event))
    slot = written.job("a", "b")
    written.claims(slot, 500)
    start(publish_feed(settings, Clock()))
    async with asyncio.timeout(20):
        while written.connection.execute("SELECT position FROM feed_published").fetchall() != [(501,)]:
            await asyncio.sleep(0.02)
    assert published == []

    take = await bind("#")
    written.claims(slot, 500)
    events = await take(500)
    assert (events[0]["previous"], positions(events)) == ("501", list(range(502, 1002)))
