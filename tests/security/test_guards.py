"""What the holder of an agent's or a subscriber's account cannot do."""

import json

import pytest
from pamqp.commands import Basic

from owed.broker import topology
from owed.protocol import AGENT_CODEC, AgentMessage, Claim, Report
from owed_console.accounts import rules
from tests.console import RunningConsole
from tests.security.holder import Holder

MINUTELY = {"schedule": "* * * * *"}
INSTANCE = "0123abcd"
OWN = "owed.agent.default.we+b."
OWN_KEY = "default.we+b"
"""As a pattern, this name would match the agent `web`."""


def said(**parts):
    return AGENT_CODEC.encode(AgentMessage(INSTANCE, **parts))


def queues_of_others(system):
    queues = [
        topology.TICKS,
        topology.COMMANDS,
        topology.AGENT_MESSAGES,
        *(topology.offers_queue("default", name, "short") for name in ("web", "we+b.2", "we+b2")),
        topology.offers_queue("acme", "we+b", "long"),
        topology.durable_queue(topology.agent_replies("default", "web", INSTANCE)),
        topology.durable_queue(topology.console_replies(INSTANCE)),
        *(topology.durable_queue(f"owed.subscriber.{who}.0") for who in ("default.web", "acme.we+b")),
    ]

    async def declare(link):
        await link.declare_exchange(topology.FEED)
        for queue in queues:
            await link.declare_queue(queue)

    system.on_broker(declare)
    return [queue.name for queue in queues]


@pytest.fixture
def agent(system, client):
    system.apply()  # Once the ledger answers, its queues are bound.
    with Holder(system, client.add_account("agent", "we+b").broker_url) as holder:
        yield holder


@pytest.fixture
def subscriber(system, client):
    with Holder(system, client.add_account("subscriber", "we+b").broker_url) as holder:
        yield holder


def test_no_account_reaches_another_queue_or_the_feed_by_any_route(system, agent, subscriber):
    queues = queues_of_others(system)
    for holder, own in ((agent, f"{OWN}x"), (subscriber, "owed.subscriber.default.we+b.x")):
        assert holder.may("queue_declare", own, durable=True)
        assert holder.may("basic_get", own)
        assert holder.may("exchange_declare", own, exchange_type="fanout")
        for queue in queues:
            assert not holder.may_touch(queue), queue
            assert not holder.may_publish("", queue), queue
            assert not holder.may("queue_bind", queue, own), queue
        assert not holder.may_publish("", own, CC=queues, BCC=queues)
        assert not holder.may_publish("owed.events", "default.job.period.completed")
        assert not holder.may("exchange_bind", "owed.events", own)
        for key in ("#", OWN_KEY, "default.web"):
            assert not holder.may("queue_bind", own, "owed.agents", key)
            assert not holder.may("exchange_bind", own, "owed.agents", key)
        for exchange in ("", "owed.events"):
            dead_letters = {"x-dead-letter-exchange": exchange}
            assert not holder.may("queue_declare", f"{own}2", durable=True, arguments=dead_letters)
            assert not holder.may("exchange_declare", f"{own}2", arguments={"alternate-exchange": exchange})
        for exchange in ("owed.agents", "owed.events"):
            assert not holder.may("exchange_delete", exchange)

    assert agent.may_publish("owed.agents", OWN_KEY, said())
    for key in ("default.web", "default.we+b2", "default.we+b.2", "acme.we+b", "default/we+b", "#"):
        assert not agent.may_publish("owed.agents", key), key
    assert not agent.may("queue_bind", f"{OWN}x", "owed.events", "default.#")
    assert not agent.may_publish(f"{OWN}x", "default.web")

    own = "owed.subscriber.default.we+b.x"
    assert subscriber.may("queue_bind", own, "owed.events", "default.#")
    for key in ("#", "*.#", "acme.#", "default2.#", "default/x.#", "#.default.#", ""):
        assert not subscriber.may("queue_bind", own, "owed.events", key), key
        assert not subscriber.may("exchange_bind", own, "owed.events", key), key
    assert not subscriber.may_publish("owed.agents", OWN_KEY)
    assert not subscriber.may("exchange_bind", "owed.agents", own)


def test_the_rules_that_a_deleted_exchange_takes_along_are_put_back(system, settings, monkeypatch, caplog):
    monkeypatch.setattr(rules, "CHECK_SECONDS", 0.1)
    with RunningConsole(settings, system.clock) as console, console.client() as client:
        system.apply()
        url = client.add_account("agent", "we+b").broker_url
        with Holder(system, url) as before, Holder(system, settings.broker_url) as services:
            services.do("exchange_delete", "owed.agents")
            system.on_broker(lambda link: link.declare_exchange(topology.FROM_AGENTS))
            system.until(lambda: before.is_closed and "had lost" in caplog.text)
    with Holder(system, url) as agent:
        assert agent.may_publish("owed.agents", OWN_KEY, said())
        assert not agent.may_publish("owed.agents", "default.web", said())


def test_a_subscribers_account_is_enough_to_hear_the_feed(system, client, subscriber):
    queue = "owed.subscriber.default.we+b.x"
    system.on_broker(lambda link: link.declare_exchange(topology.FEED))
    subscriber.do("queue_declare", queue, durable=True)
    subscriber.do("queue_bind", queue, "owed.events", "default.news.#")
    system.apply(news=MINUTELY)
    assert json.loads(subscriber.next_body(queue))["job"] == "news"


def test_an_agent_cannot_claim_or_report_as_another_whatever_its_headers_say(system, client, agent):
    replies, theirs = OWN + INSTANCE, topology.agent_replies("default", "web", INSTANCE)
    agent.do("queue_declare", replies, durable=True)
    copies = {name: ["default.web", topology.COMMANDS.name, theirs] for name in ("CC", "BCC")}

    def pose(**parts):
        # Only the later releases of RabbitMQ refuse these headers.
        if not agent.may_publish("owed.agents", OWN_KEY, said(**parts), **copies):
            assert agent.may_publish("owed.agents", OWN_KEY, said(**parts))
        return json.loads(agent.next_body(replies))

    with Holder(system, client.add_account("agent", "web").broker_url) as web:
        offers = topology.offers_queue("default", "web", "short").name
        for queue in (offers, theirs):
            web.do("queue_declare", queue, durable=True)
        system.apply(pay={**MINUTELY, "agent": "web"})
        system.advance(minutes=1)
        run = json.loads(web.next_body(offers))["runs"][0]["run"]

        assert pose(claims=[Claim(run, "stolen")])["refusals"] == [{"claim": "stolen", "reason": "gone"}]
        assert web.may_publish("owed.agents", "default.web", said(claims=[Claim(run, "c1")]))
        assert json.loads(web.next_body(theirs))["grants"][0]["claim"] == "c1"

        done = [Report(run, "c1", "succeeded")]
        assert "grants" not in pose(claims=[Claim(run, "c1")], reports=done)
        assert system.states("pay") == ["claimed"]
        assert not web.do("basic_get", theirs).body
        assert web.may_publish("owed.agents", "default.web", said(reports=done))
        system.until_states("pay", ["completed"])


def test_what_an_agent_dead_letters_under_anothers_key_is_not_taken_for_theirs(system, client, agent):
    arguments = {
        "x-message-ttl": 0,
        "x-dead-letter-exchange": "owed.agents",
        "x-dead-letter-routing-key": "acme.bank",
    }
    client.create_workspace("acme")
    agent.do("queue_declare", OWN + INSTANCE, durable=True, arguments=arguments)
    # The ledger's reply is the only thing that an agent can have put into a queue.
    assert agent.may_publish("owed.agents", OWN_KEY, said(claims=[Claim("none.1", "c1")]))
    [message] = system.until(lambda: client.set_aside(installation=True))
    assert (message.source, message.cause) == ("broker", "it was dead-lettered, so its sender is unknown")
    assert system.reader.set_aside("acme") == []


class RawProperties(Basic.Properties):
    def marshal(self):
        return self.raw


def test_a_message_with_unreadable_properties_is_set_aside_and_blocks_nobody(system, client, agent):
    # Each is a flag and its value: a time past the year 9999, a delivery mode of 7, text that is not UTF-8.
    unreadable = [b"\x00\x40" + b"\x7f" * 8, b"\x10\x00\x07", b"\x80\x00\x01\xff"]
    for raw in unreadable:
        properties = RawProperties()
        properties.raw = raw
        agent.do("basic_publish", said(), exchange="owed.agents", routing_key=OWN_KEY, properties=properties)
    system.agent("worker")
    system.apply(sound=MINUTELY)
    system.advance(minutes=1)
    system.until_states("sound", ["completed"])
    causes = [each.cause for each in client.set_aside(installation=True)]
    assert causes == ["its AMQP properties cannot be read"] * len(unreadable)


@pytest.mark.parametrize("exclusive", [False, True])
def test_an_agent_that_spoils_its_own_queues_holds_up_nobody_else(system, agent, caplog, exclusive):
    full = {"x-max-length": 0, "x-overflow": "reject-publish"}
    for queue in ("short", "long", INSTANCE):
        agent.do("queue_declare", OWN + queue, durable=not exclusive, exclusive=exclusive, arguments=full)
    system.agent("worker")
    system.apply(spoiled={**MINUTELY, "agent": "we+b"}, sound=MINUTELY)
    assert agent.may_publish("owed.agents", OWN_KEY, said(claims=[Claim("none.1", "c1")]))
    system.advance(minutes=1)
    system.until_states("sound", ["completed"])
    system.stop("dispatcher")
    system.start("dispatcher")  # Its first round looks at the queues of every agent with an offer.
    system.apply(later=MINUTELY)
    system.advance(seconds=31)
    system.until_states("later", ["completed"])
    assert "trying again" not in caplog.text
