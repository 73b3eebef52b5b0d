"""A link to RabbitMQ that either works or fails as a whole.

Nothing is mended in place. Whatever goes wrong (a lost connection, a deleted queue, a publish that an
alarm stalls), the link ends with `Unavailable` and its owner starts again from the top, declaring
everything anew. That is safe because every message can be derived again by its sender.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from uuid import uuid4

from aio_pika import Connection, IncomingMessage, RobustChannel, RobustConnection
from aio_pika.abc import TimeoutType
from aiormq.exceptions import AMQPError, ChannelInvalidStateError
from faststream import AckPolicy
from faststream.rabbit import Channel, RabbitBroker, RabbitExchange, RabbitMessage, RabbitQueue
from faststream.rabbit.subscriber import RabbitSubscriber
from pamqp.commands import Basic
from yarl import URL

from owed.errors import Invalid, Unavailable
from owed.running import first_of

T = TypeVar("T")
Handler = Callable[[IncomingMessage], Awaitable[None]]

PATIENCE_SECONDS = 10.0
_HEARTBEAT_SECONDS = 10
_CLOSING_SECONDS = 2.0
_FAULTS = (AMQPError, ChannelInvalidStateError, OSError, TimeoutError)

# The link reports a fault once, in plain words. The client libraries would add tracebacks.
for _library in ("aiormq", "aio_pika"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)


class _OneChannel(RobustChannel):
    async def restore(self, channel: Any = None) -> None:
        """Stay closed: reopening would wait for ever on a connection that is not coming back."""


class _OneConnection(RobustConnection):
    """FastStream needs the robust class. This one never reconnects, not even after a cancelled start."""

    CHANNEL_CLASS = _OneChannel

    async def connect(self, timeout: TimeoutType = None) -> None:
        await Connection.connect(self, timeout)


class Link:
    """Two connections, since an alarm stalls a publishing connection, acknowledgements included."""

    def __init__(self, url: str, name: str) -> None:
        try:
            address = URL(url)
        except ValueError:
            address = URL()
        if address.scheme not in ("amqp", "amqps") or not address.host:
            raise Invalid("OWED_BROKER_URL must read amqp://USER:PASSWORD@HOST:PORT/VHOST (or amqps://)")
        self._where = f"RabbitMQ at {address.host}:{address.port or 'its default port'}"
        self._broken: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        address = address.update_query({"heartbeat": _HEARTBEAT_SECONDS, **address.query})
        self._inbound, self._outbound = (self._broker(address, f"owed {name} {way}") for way in ("in", "out"))

    async def run(self, session: Callable[["Link"], Coroutine[Any, Any, T]]) -> T:
        """Connect, run the session for as long as the link holds, and disconnect."""
        # The client loses a cancellation that comes in mid-handshake, or leaks a task: it gets to finish.
        connecting = asyncio.create_task(self._connect())
        try:
            await asyncio.wait([connecting])
            if connecting.cancelled():
                raise Unavailable(f"lost {self._where}: the connection was closed")
            connecting.result()
            return await first_of(session(self), self._until_broken())
        finally:
            await asyncio.wait([connecting], timeout=_CLOSING_SECONDS)
            connecting.cancel()
            await asyncio.gather(connecting, return_exceptions=True)
            await asyncio.gather(_close(self._inbound), _close(self._outbound))

    async def declare_exchange(self, exchange: RabbitExchange) -> None:
        with self._plainly():
            await self._inbound.declare_exchange(exchange)

    async def declare_queue(self, queue: RabbitQueue) -> tuple[int, int]:
        """Declare the queue, never from a cache. Returns its counts of ready messages and of consumers."""
        with self._plainly():
            async with asyncio.timeout(PATIENCE_SECONDS):
                answer = await (await self._inbound.declare_queue(queue)).declare()
        return answer.message_count or 0, answer.consumer_count or 0

    async def consume(
        self,
        queue: RabbitQueue,
        handler: Handler,
        *,
        prefetch: int,
        exchange: RabbitExchange | None = None,
        binding_key: str = "#",
        priority: int = 0,
    ) -> RabbitSubscriber:
        """Hand each delivery to the handler, which must see that it is acknowledged.

        The subscriber that comes back is for `pause` and `resume`.
        """
        channel = Channel(prefetch_count=prefetch)
        subscriber = self._inbound.subscriber(
            queue,
            channel=channel,
            ack_policy=AckPolicy.MANUAL,
            no_reply=True,
            decoder=_undecoded,
            consume_args={"x-priority": priority},
        )

        @subscriber
        async def deliver(delivery: IncomingMessage) -> None:
            try:
                await handler(delivery)
            except Exception as error:  # FastStream would swallow it, and the delivery would hang for ever.
                self._break(error)

        subscriber.running = True  # Until then FastStream discards deliveries, and the first may be quick.
        with self._plainly():
            async with asyncio.timeout(PATIENCE_SECONDS):
                await subscriber.start()
                declared = await self._inbound.declare_queue(queue)
                if exchange:
                    await declared.bind(exchange.name, binding_key)
                declared.channel.close_callbacks.add(self._closed)
                raw = await declared.channel.get_underlay_channel()
        raw.on_consumer_cancel_callbacks.add(lambda _: self._lost(f"queue {queue.name} is gone"))
        return subscriber

    async def pause(self, subscriber: RabbitSubscriber) -> None:
        """Take no more deliveries. Unlike with `stop()`, those on their way still reach the handler."""
        if subscriber._queue_obj and (tag := subscriber._consumer_tag):
            subscriber._consumer_tag = None
            with self._plainly():
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await subscriber._queue_obj.cancel(tag)

    async def resume(self, subscriber: RabbitSubscriber) -> None:
        if not subscriber._consumer_tag:
            subscriber.running = True
            with self._plainly():
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await subscriber.start()

    async def publish(
        self,
        body: bytes,
        routing_key: str,
        *,
        exchange: RabbitExchange | None = None,
        ttl_seconds: float | None = None,
        persist: bool = False,
        content_type: str = "application/json",
    ) -> bool:
        """Publish and wait for the broker's confirmation. False means that no queue took the message."""
        if ttl_seconds is not None and ttl_seconds < 0.001:
            return False
        message_id = uuid4().hex
        with self._plainly():
            async with asyncio.timeout(PATIENCE_SECONDS):
                answer = await self._outbound.publish(
                    body,
                    exchange=exchange,
                    routing_key=routing_key,
                    expiration=ttl_seconds,
                    persist=persist,
                    content_type=content_type,
                    message_id=message_id,
                    correlation_id=message_id,
                )
        return isinstance(answer, Basic.Ack)

    async def acknowledge(self, delivery: IncomingMessage) -> None:
        with self._plainly():
            await delivery.ack()

    async def give_back(self, delivery: IncomingMessage) -> None:
        """Return the delivery to its queue, where it keeps its expiry."""
        with self._plainly():
            await delivery.nack(requeue=True)

    async def _connect(self) -> None:
        with self._plainly():
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self._inbound.connect()
                await self._outbound.connect()

    def _broker(self, address: URL, name: str) -> RabbitBroker:
        broker = RabbitBroker(
            str(address),
            graceful_timeout=0.1,
            on_close=[self._closed],
            logger=None,
            apply_types=False,
        )
        broker._connection_kwargs.update(
            connection_class=_OneConnection, client_properties={"connection_name": name}
        )
        return broker

    def _closed(self, _: object, cause: BaseException | None) -> None:
        self._lost(str(cause or "") or "the connection was closed")

    def _lost(self, cause: str) -> None:
        self._break(Unavailable(f"lost {self._where}: {cause}"))

    def _break(self, error: BaseException) -> None:
        if not self._broken.done():
            self._broken.set_result(error)

    async def _until_broken(self) -> Any:
        raise await self._broken

    @contextmanager
    def _plainly(self) -> Iterator[None]:
        try:
            yield
        except _FAULTS as error:
            cause = str(error) or f"no answer in {PATIENCE_SECONDS:.0f} seconds"
            if "Connection.OpenOk" in cause:  # The client drops the server's own words.
                cause = "the virtual host does not exist, or this account may not use it"
            raise Unavailable(f"cannot use {self._where}: {cause}") from None


async def _undecoded(message: RabbitMessage) -> Any:
    return message.raw_message


async def _close(broker: RabbitBroker) -> None:
    """Close the connection, not each channel: on a broken link those would wait for a reconnection."""
    if connection := broker._connection:
        with suppress(*_FAULTS):
            async with asyncio.timeout(_CLOSING_SECONDS):
                await connection.close()
