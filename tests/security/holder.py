"""Somebody who holds an account's URL, and uses a plain AMQP client in place of Owed's."""

import asyncio

import aio_pika
from aiormq.exceptions import ChannelAccessRefused


class Holder:
    def __init__(self, system, url):
        self._system, self._url = system, url

    def __enter__(self):
        self.connection = self._system.call(aio_pika.connect(self._url))
        return self

    def __exit__(self, *_):
        self._system.call(self.connection.close())

    @property
    def is_closed(self):
        return self.connection.transport.connection.is_closed

    def do(self, method, *arguments, **options):
        """Call a method of a new channel, since a refusal closes the channel."""

        async def call():
            async with self.connection.channel() as channel:
                return await getattr(await channel.get_underlay_channel(), method)(*arguments, **options)

        return self._system.call(call())

    def may(self, method, *arguments, **options):
        try:
            self.do(method, *arguments, **options)
        except ChannelAccessRefused:
            return False
        return True

    def may_publish(self, exchange, key, body=b"{}", **headers):
        properties = aio_pika.Message(body, headers=headers).properties
        return self.may("basic_publish", body, exchange=exchange, routing_key=key, properties=properties)

    def may_touch(self, queue):
        """Whether it can read, empty, delete or bind the queue."""
        return any(
            [
                self.may("basic_get", queue),
                self.may("basic_consume", queue, asyncio.Queue().put),
                self.may("queue_purge", queue),
                self.may("queue_delete", queue),
                self.may("queue_bind", queue, "owed.events", "default.#"),
            ]
        )

    def next_body(self, queue):
        return self._system.until(lambda: self.do("basic_get", queue, no_ack=True).body)
