"""A link to RabbitMQ that either works or fails as a whole.

Nothing is mended in place. Whatever goes wrong (a lost connection, a deleted queue, a publish that an
alarm stalls), the link ends with `Unavailable` and its owner starts again from the top, declaring
everything anew. That is safe because every message can be derived again by its sender.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

from aio_pika import IncomingMessage
from aio_pika.abc import AbstractChannel
from aiormq.exceptions import (
    ChannelLockedResource,
    ChannelPreconditionFailed,
    DeliveryError,
)
from faststream import AckPolicy
from faststream.rabbit import Channel, RabbitBroker, RabbitExchange, RabbitMessage, RabbitQueue
from faststream.rabbit.subscriber import RabbitSubscriber
from pamqp.commands import Basic
from yarl import URL

from owed.broker.address import broker_addresses
from owed.broker.connection import CLOSING_SECONDS, FAULTS, close, unconnected
from owed.errors import Unavailable
from owed.running import first_of

T = TypeVar("T")
Handler = Callable[[IncomingMessage], Awaitable[None]]

PATIENCE_SECONDS = 10.0
_NODE_SECONDS = 3.0
_REBIND_SECONDS = 3.0


class Link:
    """Two connections, since an alarm stalls a publishing connection, acknowledgements included."""

    def __init__(self, url: str, name: str) -> None:
        self._name = name
        first, *self._other_nodes = broker_addresses(url)
        self._bindings: list[Callable[[], Awaitable[object]]] = []
        self._spare: AbstractChannel | None = None
        self._spare_turn = asyncio.Lock()
        self._aim_at(first)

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
            await asyncio.wait([connecting], timeout=CLOSING_SECONDS)
            connecting.cancel()
            await asyncio.gather(connecting, return_exceptions=True)
            await asyncio.gather(close(self._inbound), close(self._outbound))

    def server_version(self) -> str:
        transport = self._inbound._connection and self._inbound._connection.transport
        return str(transport.connection.server_properties.get("version", "")) if transport else ""

    async def declare_exchange(self, exchange: RabbitExchange) -> None:
        with self._plainly():
            await self._inbound.declare_exchange(exchange)

    async def declare_queue(self, queue: RabbitQueue) -> tuple[int, int]:
        """Declare the queue, never from a cache. Returns its counts of ready messages and of consumers."""
        with self._plainly():
            async with asyncio.timeout(PATIENCE_SECONDS):
                answer = await (await self._inbound.declare_queue(queue)).declare()
        return answer.message_count or 0, answer.consumer_count or 0

    async def declare_foreign_queue(self, queue: RabbitQueue) -> int | None:
        """Declare a queue that another account may have replaced. Returns its count of ready messages.

        None means that it exists in another form. That closes a channel, so this keeps one of its own.
        """
        assert self._inbound._connection
        with self._plainly(), suppress(ChannelPreconditionFailed, ChannelLockedResource):
            async with self._spare_turn, asyncio.timeout(PATIENCE_SECONDS):
                if self._spare is None or self._spare.is_closed:
                    self._spare = await self._inbound._connection.channel(publisher_confirms=False)
                channel = await self._spare.get_underlay_channel()
                answer = await channel.queue_declare(queue.name, durable=True, arguments=queue.arguments)
                return answer.message_count or 0
        return None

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
                    self._bindings.append(partial(declared.bind, exchange.name, binding_key))
                    await self._bindings[-1]()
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
    ) -> bool:
        """Publish and wait for the broker's confirmation. False means that no queue took the message.

        It is not persistent: its sender can derive it again.
        """
        if ttl_seconds is not None and ttl_seconds < 0.001:
            return False
        message_id, answer = uuid4().hex, None
        # A queue's owner can make it refuse messages, which must not cost everybody else the link.
        with self._plainly(), suppress(DeliveryError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                answer = await self._outbound.publish(
                    body,
                    exchange=exchange,
                    routing_key=routing_key,
                    expiration=ttl_seconds,
                    content_type="application/json",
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
        """To the first node that answers. The last is given all the patience there is."""
        for following in self._other_nodes:
            with suppress(Unavailable):
                return await first_of(self._connect_within(_NODE_SECONDS))
            await asyncio.gather(close(self._inbound), close(self._outbound))
            self._aim_at(following)
        return await self._connect_within(PATIENCE_SECONDS)

    async def _connect_within(self, seconds: float) -> None:
        with self._plainly():
            async with asyncio.timeout(seconds):
                await self._inbound.connect()
                await self._outbound.connect()
        # The client closes the channel of a declaration that is cancelled, and leaves the connection open.
        assert self._inbound._channel
        self._inbound._channel.close_callbacks.add(self._closed)

    def _aim_at(self, address: URL) -> None:
        self._where = f"RabbitMQ at {address.host}:{address.port or 'its default port'}"
        self._broken: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        self._inbound: RabbitBroker = unconnected(address, f"owed {self._name} in", self._closed)
        self._outbound: RabbitBroker = unconnected(address, f"owed {self._name} out", self._closed)

    def _closed(self, _: object, cause: BaseException | None) -> None:
        self._lost(str(cause or "") or "the connection was closed")

    def _lost(self, cause: str) -> None:
        self._break(Unavailable(f"lost {self._where}: {cause}"))

    def _break(self, error: BaseException) -> None:
        if not self._broken.done():
            self._broken.set_result(error)

    async def _until_broken(self) -> Any:
        """Nobody is told when an exchange is deleted, and its bindings with it. Binding again shows it."""
        while not (await asyncio.wait([self._broken], timeout=_REBIND_SECONDS))[0]:
            for bind in self._bindings:
                with self._plainly():
                    async with asyncio.timeout(PATIENCE_SECONDS):
                        await bind()
        raise self._broken.result()

    @contextmanager
    def _plainly(self) -> Iterator[None]:
        try:
            yield
        except FAULTS as error:
            cause = str(error) or f"no answer in {PATIENCE_SECONDS:.0f} seconds"
            if isinstance(error, StopAsyncIteration):  # As from a load balancer with no node behind it.
                cause = "the connection was closed before any greeting"
            if "Connection.OpenOk" in cause:  # The client drops the server's own words.
                cause = "the virtual host does not exist, or this account may not use it"
            raise Unavailable(f"cannot use {self._where}: {cause}") from None


async def _undecoded(message: RabbitMessage) -> Any:
    return message.raw_message
