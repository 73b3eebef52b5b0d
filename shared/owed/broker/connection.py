"""One FastStream broker on one connection, with the client libraries' own recovery switched off."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from aio_pika import Connection, RobustChannel, RobustConnection
from aio_pika.abc import TimeoutType
from aiormq.exceptions import AMQPError, ChannelInvalidStateError
from faststream.rabbit import RabbitBroker
from yarl import URL

CLOSING_SECONDS = 2.0
FAULTS = (AMQPError, ChannelInvalidStateError, OSError, TimeoutError, StopAsyncIteration)
_HEARTBEAT_SECONDS = 10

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


def unconnected(
    address: URL, name: str, on_close: Callable[[Any, BaseException | None], None]
) -> RabbitBroker:
    address = address.update_query({"heartbeat": _HEARTBEAT_SECONDS, **address.query})
    broker = RabbitBroker(
        str(address), graceful_timeout=0.1, on_close=[on_close], logger=None, apply_types=False
    )
    broker._connection_kwargs.update(
        connection_class=_OneConnection, client_properties={"connection_name": name}
    )
    return broker


async def close(broker: RabbitBroker) -> None:
    """Close the connection, not each channel: on a broken link those would wait for a reconnection."""
    if connection := broker._connection:
        with suppress(*FAULTS):
            async with asyncio.timeout(CLOSING_SECONDS):
                await connection.close()
