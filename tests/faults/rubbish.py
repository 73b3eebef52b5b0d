"""Messages that no part can use, sent where the parts listen."""

import asyncio
import json
import logging

import aio_pika

from owed.commands import MOST_COMMAND_BYTES
from owed.protocol import MOST_MESSAGE_BYTES
from tests.faults.site import until

logging.getLogger("aiormq").setLevel(logging.CRITICAL)  # The broker may be down on purpose.

_TO_LEDGER = (("", "owed.ledger.ticks"), ("", "owed.ledger.commands"), ("owed.agents", "default.python"))
_TO_OTHERS = (("", "owed.agent.default.python.short"), ("owed.events", "default.-.period.completed"))


def _malformed(mark):
    return [
        mark,
        mark + b"\0\xff\xfe",
        b'{"%b": ' % mark + b"[" * 5_000,
        json.dumps({"instance": mark.decode(), "jobs": 7, "command": {"type": "none"}}).encode(),
    ]


def send_malformed(site, random):
    """Returns what the messages are known by."""
    mark = f"rubbish-{random.getrandbits(32):x}"
    bodies = _malformed(mark.encode())
    _send_until_set_aside(site, mark, [(way, body) for way in _TO_LEDGER for body in bodies])
    until("the rest is sent", lambda: _send(site, [(way, body) for way in _TO_OTHERS for body in bodies]))
    return mark


def send_oversized(site, random):
    mark = f"rubbish-{random.getrandbits(32):x}"
    way = random.choice(_TO_LEDGER)
    limit = MOST_COMMAND_BYTES if way[1].endswith("commands") else MOST_MESSAGE_BYTES
    _send_until_set_aside(site, mark, [(way, mark.encode().ljust(limit + 1))])
    return mark


def _send_until_set_aside(site, mark, messages):
    """Another fault may lose them on their way, so they are sent again every few seconds."""
    looks = 0

    def set_aside():
        nonlocal looks
        looks += 1
        if looks % 40 == 1:
            _send(site, messages)
        found = [each for each in site.client.set_aside(installation=True) if mark in each.excerpt]
        return len(found) >= len(messages)

    until("the messages are set aside", set_aside)


def _send(site, messages):
    async def publish():
        async with asyncio.timeout(10), await aio_pika.connect(site.broker.url) as connection:
            channel = await connection.channel()
            for (name, key), body in messages:
                exchange = await channel.get_exchange(name) if name else channel.default_exchange
                await exchange.publish(aio_pika.Message(body, content_type="application/json"), key)

    try:
        asyncio.run(publish())
    except (*aio_pika.exceptions.CONNECTION_EXCEPTIONS, asyncio.CancelledError):
        return False
    return True
