"""`owed.subscribe` against a real console and a real publisher."""

import asyncio
import itertools
from contextlib import suppress
from dataclasses import dataclass
from secrets import token_hex
from urllib.parse import quote, urlsplit

import pytest

import owed
from owed.broker.management import call_management
from owed.clock import Clock
from owed.events import PlanCancelled, RunClaimed
from owed.feed import follower
from owed.running import keep_running
from owed.settings import CONSOLE_FILE, Settings
from owed_console.service import serve
from owed_dispatcher.feed import publish_feed

pytestmark = pytest.mark.timeout(60)


async def until(condition):
    while not (found := await asyncio.to_thread(condition)):
        await asyncio.sleep(0.02)
    return found


async def take(subscription, count):
    return [(await anext(subscription)).position for _ in range(count)]


@pytest.fixture
async def console(written, settings, start):
    """Over a log of two events: the workspace `default`, and its job with the slot 1."""
    written.workspace("default")
    written.job("default", "first")
    task = start(serve(settings, Clock()))
    await until((settings.home / CONSOLE_FILE).exists)
    return task


@dataclass
class Broker:
    """What an operator can do to the queues of one virtual host."""

    management_url: str
    vhost: str

    def call(self, method, path, body=None):
        return call_management(self.management_url, method, path, body)

    async def queue(self):
        """The path of the subscriber's queue, once it is bound."""

        def bound():
            bindings = self.call("GET", f"bindings/{self.vhost}").json()
            return {
                f"queues/{self.vhost}/{quote(each['destination'])}"
                for each in bindings
                if (each["source"], each["routing_key"]) == ("owed.events", "default.#")
            }

        return (await until(bound)).pop()


@pytest.fixture
async def broker(console, written, servers, settings, start):
    start(keep_running("feed", lambda: publish_feed(settings, Clock())))
    await published(written)
    return Broker(servers.management_url, urlsplit(settings.broker()).path.strip("/"))


async def published(written):
    query = "SELECT max(position) FROM feed_published"
    await until(lambda: written.connection.execute(query).fetchone() == (written.log.head(),))


@pytest.fixture
def pages_read(monkeypatch):
    """The positions that came from the API."""
    positions, event_page = [], owed.Client.event_page

    def counting(client, **query):
        page = event_page(client, **query)
        positions.extend(event.position for event in page.items)
        return page

    monkeypatch.setattr(owed.Client, "event_page", counting)
    return positions


async def listening(subscription, written, pages_read):
    """Write and read events until one comes by the broker. Returns its position."""
    while True:
        head = written.claims(1)
        while await take(subscription, 1) != [head]:
            pass
        if head not in pages_read:
            return head


async def test_events_come_by_the_broker_and_other_workspaces_make_no_hole(
    broker, written, settings, pages_read
):
    async with owed.subscribe("billing", settings=settings) as subscription:
        await listening(subscription, written, pages_read)
        other = written.job("other", "first")
        ours = [(written.claims(other), written.claims(1))[1] for _ in range(20)]
        assert await take(subscription, 20) == ours
    assert not set(ours) & set(pages_read)


async def test_an_account_that_may_only_read_its_workspace_is_enough(broker, written, settings, pages_read):
    user, password, queues = broker.vhost, token_hex(), r"^owed\.subscriber\.default\."
    broker.call("PUT", f"users/{user}", {"password": password, "tags": ""})
    try:
        rights = {"configure": queues, "write": queues, "read": rf"{queues}|^owed\.events$"}
        broker.call("PUT", f"permissions/{broker.vhost}/{user}", rights)
        keys = {"exchange": "owed.events", "write": "^$", "read": r"^default\."}
        broker.call("PUT", f"topic-permissions/{broker.vhost}/{user}", keys)
        url = f"amqp://{user}:{password}@{settings.broker().rpartition('@')[2]}"
        async with owed.subscribe(
            "billing", settings=settings.model_copy(update={"broker_url": url})
        ) as ours:
            assert await listening(ours, written, pages_read) == written.log.head()
    finally:
        broker.call("DELETE", f"users/{user}")


@pytest.mark.parametrize("damage", ["purged", "deleted"])
async def test_a_subscriber_whose_queue_is_damaged_gets_every_event_in_order(
    broker, written, settings, pages_read, damage, monkeypatch
):
    monkeypatch.setattr("owed.feed.inbox._PREFETCH", 5)
    async with owed.subscribe("billing", settings=settings) as subscription:
        seen = await listening(subscription, written, pages_read)
        queue = await broker.queue()
        lost = written.claims(1, 100)
        await published(written)
        await asyncio.to_thread(broker.call, "DELETE", queue + ("/contents" if damage == "purged" else ""))
        head = written.claims(1, 3)
        assert await take(subscription, 103) == list(range(seen + 1, head + 1))
        assert lost in pages_read
        await listening(subscription, written, pages_read)


async def test_a_subscriber_outlives_a_wiped_broker_and_goes_back_to_it(
    broker, written, settings, pages_read
):
    async with owed.subscribe("billing", settings=settings) as subscription:
        seen = await listening(subscription, written, pages_read)
        await asyncio.to_thread(broker.call, "DELETE", f"vhosts/{broker.vhost}")
        head = written.claims(1, 3)
        assert await take(subscription, 3) == list(range(seen + 1, head + 1))
        await asyncio.to_thread(broker.call, "PUT", f"vhosts/{broker.vhost}", {})
        await broker.queue()
        await listening(subscription, written, pages_read)


async def test_a_silent_broker_and_a_huge_event_are_made_up_for(
    broker, written, settings, pages_read, monkeypatch
):
    monkeypatch.setattr(follower, "IDLE_SECONDS", 0.3)
    async with owed.subscribe("billing", settings=settings) as subscription:
        await listening(subscription, written, pages_read)
        written.write("plan/default/p1", PlanCancelled(by="x" * 2**20))
        assert len((await anext(subscription)).data.by) == 2**20
        queue = (await broker.queue()).rpartition("/")[2]
        binding = f"bindings/{broker.vhost}/e/owed.events/q/{queue}/default.%2523"
        await asyncio.to_thread(broker.call, "DELETE", binding)
        head = written.claims(1, 3)
        assert await take(subscription, 3) == [head - 2, head - 1, head]


async def test_an_event_whose_handler_raises_comes_again(console, written, settings):
    written.claims(1, 5)
    seen = []

    def handle(subscription, failing):
        for event in subscription:
            assert isinstance(event.data, RunClaimed)
            seen.append(event.position)
            if event.position == failing:
                raise ZeroDivisionError

    first = owed.subscribe("billing", types=["run.*"], settings=settings)
    later = owed.subscribe("billing", types="run.claimed", settings=settings)
    for subscription, failing in ((first, 3), (first, 4), (later, 6)):
        with pytest.raises(ZeroDivisionError):
            await asyncio.to_thread(handle, subscription, failing)
    assert seen == [3, 3, 4, 4, 5, 6]


async def test_an_asynchronous_loop_that_raised_sees_its_event_again_at_once(console, settings):
    seen = []
    async with owed.subscribe("billing", settings=settings) as subscription:
        for _ in range(2):
            with suppress(ZeroDivisionError):
                async for event in subscription:
                    seen.append(event.position)
                    if event.position == 2:
                        raise ZeroDivisionError
    assert seen == [1, 2, 2]


async def test_a_subscriber_that_was_away_goes_on_where_it_left_off(broker, written, settings):
    async def read(count, **options):
        positions = []
        async with owed.subscribe(options.pop("name", "billing"), settings=settings, **options) as events:
            async for event in events:
                positions.append(event.position)
                if len(positions) == count:
                    break
        return positions

    assert await read(2) == [1, 2]
    head = written.claims(1, 2_500)
    assert await read(2_501) == list(range(2, head + 1))
    assert await read(1) == [head]
    assert await read(1, name="another") == [1]
    assert await read(2, after=7) == [8, 9]


async def test_a_viewer_with_no_broker_outlives_the_console_but_not_its_token(
    console, written, settings, start, tmp_path
):
    with owed.Client(settings=settings) as admin:
        secret = (await asyncio.to_thread(admin.create_token, "billing", "viewer")).token
        remote = Settings(home=tmp_path / "elsewhere", url=admin.url, token=secret)
        async with owed.subscribe("billing", settings=remote) as subscription:
            assert await take(subscription, 2) == [1, 2]
            console.cancel()
            await asyncio.wait([console])
            written.claims(1, 2)
            start(serve(settings, Clock()))
            assert await take(subscription, 2) == [3, 4]
            waiting = asyncio.ensure_future(anext(subscription))
            await until(lambda: admin.subscriber("billing").position == 4)
            await asyncio.to_thread(admin.revoke_token, "billing")
            written.claims(1)
            with pytest.raises(owed.Denied, match="revoked"):
                await waiting


async def test_closing_a_subscription_ends_its_loop_in_another_thread(console, settings):
    subscription, seen = owed.subscribe("billing", settings=settings), []
    loop = asyncio.ensure_future(asyncio.to_thread(seen.extend, subscription))
    await until(lambda: len(seen) == 2)
    await subscription.aclose()
    await loop
    assert [event.type for event in seen] == ["workspace.configured", "job.defined"]


async def test_bad_requests_get_one_plain_error(console, settings):
    for options, cause in (({"types": ["periods.*"]}, "no event type"), ({"after": -1}, "position")):
        with pytest.raises(owed.Invalid, match=cause):
            owed.subscribe("billing", settings=settings, **options)
    for options, cause in (({"after": 3}, "past the end"), ({"workspace": "nowhere"}, "no workspace")):
        async with owed.subscribe("billing", settings=settings, **options) as subscription:
            with pytest.raises(owed.OwedError, match=cause):
                await anext(subscription)


async def test_the_client_keeps_each_workspace_to_its_own_events_and_names(console, written, settings):
    written.workspace("other")
    written.claims(written.job("other", "theirs"), 1_200)

    def check():
        with owed.Client(settings=settings, workspace="other") as admin:
            secret = admin.create_token("reader").token
            assert [event.position for event in admin.events()] == list(range(3, 1_205))
            followed = admin.events(after=1_203, follow=True)
            assert [event.position for event in itertools.islice(followed, 1)] == [1_204]
            assert written.claims(2) == next(followed).position
            admin.move_subscriber("billing", 4)
            with pytest.raises(owed.Invalid, match="past the end"):
                admin.move_subscriber("billing", 9_999)
            with pytest.raises(owed.NotFound, match="no job matches 'first'"):
                admin.event_page(job="first")
        with owed.Client(settings=settings) as ours, owed.Client(token=secret, settings=settings) as theirs:
            assert (ours.subscribers(), ours.subscriber("billing").position) == ([], 0)
            with pytest.raises(owed.NotFound):
                ours.remove_subscriber("billing")
            for call in (theirs.event_page, theirs.subscribers, lambda: theirs.move_subscriber("a", 1)):
                with pytest.raises(owed.Denied):
                    call()

    await asyncio.to_thread(check)
