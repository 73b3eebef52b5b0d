import asyncio
import socket
from contextlib import suppress

import aio_pika
import psutil
import pytest
from yarl import URL

from owed.broker.link import Link
from owed.broker.topology import FROM_AGENTS, durable_queue
from owed.errors import Invalid, Unavailable
from owed_infra.ports import free_port

QUEUE = durable_queue("things")


def open_sockets():
    return len(psutil.Process().net_connections("tcp"))


@pytest.fixture(autouse=True)
async def _nothing_leaks(broker_url, caplog):
    tasks, sockets = asyncio.all_tasks(), open_sockets()
    yield
    async with asyncio.timeout(5):
        while asyncio.all_tasks() - tasks - {asyncio.current_task()} or open_sockets() > sockets:
            await asyncio.sleep(0.02)
    assert not caplog.get_records("call")


async def failure_of(url, session):
    with pytest.raises(Unavailable) as caught:
        async with asyncio.timeout(20):
            await Link(str(url), "test").run(session)
    message = str(caught.value)
    assert URL(url).password not in message
    assert "\n" not in message
    return message


async def for_ever(_):
    await asyncio.Event().wait()


async def test_a_message_arrives_and_one_that_no_queue_takes_says_so(broker_url):
    async def session(link):
        arrived = asyncio.Queue()
        await link.consume(QUEUE, arrived.put, prefetch=1)
        assert not await link.publish(b"lost", "nowhere")
        assert await link.publish(b"not JSON \xff", QUEUE.name, ttl_seconds=5)
        return (await arrived.get()).body

    assert await Link(broker_url, "test").run(session) == b"not JSON \xff"


async def test_of_several_addresses_the_first_that_answers_is_used(broker_url):
    closed = URL(broker_url).with_port(free_port())
    with socket.create_server(("127.0.0.1", 0)) as mute:
        silent = URL(broker_url).with_port(mute.getsockname()[1])
        link = Link(f"{closed}, {silent},{broker_url},{closed}", "test")
        assert await link.run(lambda link: link.declare_queue(QUEUE)) == (0, 0)


async def test_an_address_that_hangs_up_at_once_is_a_plain_fault_and_is_passed_over(broker_url):
    async def hang_up(reader, writer):
        await reader.read(8)
        writer.close()

    async with await asyncio.start_server(hang_up, "127.0.0.1") as server:
        rude = URL(broker_url).with_port(server.sockets[0].getsockname()[1])
        assert "closed" in await failure_of(rude, for_ever)
        assert await Link(f"{rude},{broker_url}", "test").run(lambda link: link.declare_queue(QUEUE)) == (
            0,
            0,
        )


async def test_a_link_fails_when_the_exchange_that_it_listens_to_is_deleted(broker_url):
    async def session(link):
        await link.declare_exchange(FROM_AGENTS)
        await link.consume(QUEUE, for_ever, prefetch=1, exchange=FROM_AGENTS)
        async with await aio_pika.connect(broker_url) as connection:
            await (await connection.channel()).exchange_delete(FROM_AGENTS.name)
        await for_ever(link)

    assert "no exchange" in await failure_of(broker_url, session)


async def test_pausing_and_resuming_strands_no_delivery(broker_url):
    async def session(link):
        await link.declare_queue(QUEUE)
        await asyncio.gather(*(link.publish(b"%d" % number, QUEUE.name) for number in range(200)))
        arrived = []

        async def take(delivery):
            arrived.append(int(delivery.body))
            await link.acknowledge(delivery)

        subscriber = await link.consume(QUEUE, take, prefetch=5)
        async with asyncio.timeout(20):
            while len(arrived) < 200:
                await link.pause(subscriber)
                assert (await link.declare_queue(QUEUE))[1] == 0
                await link.resume(subscriber)
        return arrived

    assert sorted(await Link(broker_url, "test").run(session)) == list(range(200))


async def test_a_deleted_queue_ends_the_link(broker_url):
    async def session(link):
        await link.consume(QUEUE, for_ever, prefetch=1)
        async with await aio_pika.connect(broker_url) as connection:
            await (await connection.channel()).queue_delete(QUEUE.name)
        await for_ever(link)

    assert "queue things is gone" in await failure_of(broker_url, session)


async def test_a_missing_exchange_ends_the_link(broker_url):
    message = await failure_of(broker_url, lambda link: link.publish(b"{}", "a.b", exchange=FROM_AGENTS))
    assert FROM_AGENTS.name in message


@pytest.mark.parametrize("publishing", [False, True])
async def test_a_connection_that_is_cut_ends_the_link(broker_url, publishing):
    url, writers = URL(broker_url), []

    async def pipe(reader, writer):
        writers.append(writer)
        with suppress(OSError):
            while chunk := await reader.read(65_536):
                writer.write(chunk)

    async def relay(reader, writer):
        from_broker, to_broker = await asyncio.open_connection(url.host, url.port)
        await asyncio.gather(pipe(reader, to_broker), pipe(from_broker, writer))

    async def session(link):
        await link.consume(QUEUE, for_ever, prefetch=1)
        for writer in writers:
            writer.close()
        while publishing:
            await link.publish(b"{}", "nowhere")
        await for_ever(link)

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        assert f"RabbitMQ at {url.host}:{port}" in await failure_of(url.with_port(port), session)


async def test_a_wrong_password_or_virtual_host_is_named(broker_url):
    assert "ACCESS_REFUSED" in await failure_of(URL(broker_url).with_password("hunter2"), for_ever)
    assert "virtual host" in await failure_of(URL(broker_url).with_path("/absent"), for_ever)


async def test_a_server_that_is_down_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        assert f"cannot use RabbitMQ at {address}" in await failure_of(
            f"amqp://me:hunter2@{address}/", for_ever
        )


async def test_a_handler_that_raises_ends_the_link_with_its_error(broker_url):
    async def fail(_):
        raise KeyError("the handler's own")

    async def session(link):
        await link.consume(QUEUE, fail, prefetch=1)
        await link.publish(b"{}", QUEUE.name)
        await for_ever(link)

    with pytest.raises(KeyError, match="the handler's own"):
        await Link(broker_url, "test").run(session)


async def test_a_link_cancelled_at_any_moment_of_its_start_leaves_nothing(broker_url):
    async def session(link):
        await link.consume(QUEUE, for_ever, prefetch=1)
        await for_ever(link)

    for milliseconds in range(0, 30, 2):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(Link(broker_url, "test").run(session), milliseconds / 1000)


@pytest.mark.parametrize("url", ["", "http://me:hunter2@127.0.0.1/", "amqp://me:hunter2@127.0.0.1:port/"])
async def test_a_malformed_address_is_refused_without_being_quoted(url):
    with pytest.raises(Invalid, match="OWED_BROKER_URL") as caught:
        Link(url, "test")
    assert "hunter2" not in str(caught.value)


async def test_a_declaration_that_is_cancelled_ends_the_link_whose_channel_it_closed(broker_url):
    async def session(link):
        await link.declare_queue(QUEUE)
        declaring = asyncio.create_task(link.declare_queue(QUEUE))
        for _ in range(2):  # Until its request is on the way.
            await asyncio.sleep(0)
        declaring.cancel()
        await for_ever(link)

    assert "lost RabbitMQ" in await failure_of(broker_url, session)
