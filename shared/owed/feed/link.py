"""A link that publishes and acknowledges the feed's many small messages in bulk."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from aio_pika import IncomingMessage
from aiormq.abc import ChannelFrame, FrameType
from aiormq.channel import Channel
from aiormq.exceptions import DeliveryError
from pamqp.body import ContentBody
from pamqp.commands import Basic
from pamqp.header import ContentHeader

from owed.broker.link import PATIENCE_SECONDS, Link
from owed.broker.topology import FEED
from owed.feed.cloudevent import CONTENT_TYPE

_PROPERTIES = Basic.Properties(content_type=CONTENT_TYPE, delivery_mode=2)


class FeedLink(Link):
    async def publish_in_order(self, messages: Sequence[tuple[str, bytes]]) -> None:
        """Publish each (routing key, body) to the feed, and wait until the broker has answered for all.

        `publish` costs a task and a system call a message, and the broker sends back what no queue takes.
        Here the frames of all the messages leave in one write.
        """
        with self._plainly():
            async with asyncio.timeout(PATIENCE_SECONDS):
                exchange = await self._outbound.declare_exchange(FEED)
                channel = await exchange.channel.get_underlay_channel()
                assert isinstance(channel, Channel)
                async with channel.lock:
                    confirmations = await _write(channel, messages)
                for confirmation in reversed(confirmations):
                    # A refusal comes from somebody's full queue, which must not hold up everybody else.
                    with suppress(DeliveryError):
                        await confirmation

    async def acknowledge_through(self, delivery: IncomingMessage) -> None:
        """Acknowledge the delivery and all before it."""
        with self._plainly():
            await delivery.ack(multiple=True)


async def _write(channel: Channel, messages: Sequence[tuple[str, bytes]]) -> list[asyncio.Future[object]]:
    frames: list[FrameType | ContentBody] = []
    # The channel's own futures fail when it closes, and cost several times more. One of them is enough.
    confirmations = [*(channel.loop.create_future() for _ in messages[1:]), channel.create_future()]
    for (key, body), confirmation in zip(messages, confirmations, strict=True):
        frames += (
            Basic.Publish(exchange=FEED.name, routing_key=key),
            ContentHeader(body_size=len(body), properties=_PROPERTIES),
            *channel._split_body(body),
        )
        channel.delivery_tag += 1
        channel.confirmations[channel.delivery_tag] = confirmation
    await channel.write_queue.put(ChannelFrame.marshall(channel.number, frames))
    return confirmations
