"""One old period, from its failure to its recovery."""

import asyncio
from uuid import uuid4

import pytest

from owed.broker import topology
from owed.errors import Refused
from owed.protocol import AGENT_CODEC, REPLY_CODEC, AgentMessage, Claim, Report
from owed_cli.demo.jobs import JOBS
from owed_cli.demo.publisher import AGENT
from owed_ledger.model.record import obligation_id
from owed_ledger.store.log import Log

JOB, TUESDAY, WEDNESDAY = "daily-update", "2025-09-02", "2025-09-03"


@pytest.fixture
def thursday(system, client, provider):
    states = []
    for content, state in (("m1", "completed"), ("t1", "failed_before_effect"), ("w1", "completed")):
        client.put_job(JOB, JOBS[JOB], content_version=content)
        if content == "t1":
            provider.faults["site"] = "maintenance"
        system.clock.set(client.job(JOB).next_period)
        states.append(state)
        system.until_states(JOB, states)
    system.advance(hours=22)


def speak(system, **parts):
    """Say something as another process of the agent, and return the ledger's reply."""
    message = AgentMessage(uuid4().hex, **parts)

    async def converse(link):
        replies = asyncio.Queue()
        queue = topology.private_queue(topology.agent_replies("default", AGENT, message.instance))
        await link.consume(queue, replies.put, prefetch=1)
        key = topology.agent_key("default", AGENT)
        await link.publish(AGENT_CODEC.encode(message), key, exchange=topology.FROM_AGENTS)
        return REPLY_CODEC.decode((await replies.get()).body)

    return system.on_broker(converse)


def latest_run(system, day):
    """The id under which the day's period was last offered."""
    [period] = system.periods(JOB, period=day)
    with system.reader.connection() as connection:
        [slot] = system.reader.catalogue().jobs_of("default")[JOB].slots.values()
        [obligation] = Log(connection).load([obligation_id(slot, period.period)])
    return f"{obligation.id}.{obligation.run}"


def test_status_shows_tuesday_after_wednesdays_success_with_its_age_and_next_action(thursday, cli):
    [concern] = cli.json("status", "--check", exits=1)
    assert (concern["period"], concern["state"]) == ("2025-09-02T04:00:00Z", "failed_before_effect")
    assert concern["age_seconds"] == 46 * 3600
    assert (concern["next_action"], concern["command"]) == ("run", f"owed run {JOB} {TUESDAY}")


def test_the_plan_publishes_tuesday_alone_once_and_delayed_with_its_own_content(
    thursday, system, client, provider
):
    plan = client.create_plan(JOB)
    assert [(str(each.first.date()), each.count, each.content_version) for each in plan.items] == [
        (TUESDAY, 1, "t1")
    ]
    assert system.states(JOB)[1] == "failed_before_effect"
    rival = client.create_plan(JOB)

    client.release_plan(plan.id)
    system.until_states(JOB, ["completed"] * 3)
    assert "completed" in client.release_plan(rival.id).left_alone[0].blocked

    assert client.job(JOB).definition.content_version == "w1"
    assert [(each.day, each.content, each.delayed) for each in provider.deliveries] == [
        ("2025-09-01", "m1", False),
        (WEDNESDAY, "w1", False),
        (TUESDAY, "t1", True),
    ]
    assert [(each.trigger, each.outcome) for each in client.show(JOB, TUESDAY)[0].history] == [
        ("scheduled", "failed_before_effect"),
        ("recovery", "succeeded"),
    ]
    assert client.replay(verify=True).differences == 0


def test_the_first_claim_wins_and_a_claimed_period_never_reads_as_published(
    thursday, system, client, provider
):
    system.stop_agent(provider.agent)
    first_run = latest_run(system, TUESDAY)
    client.recover(JOB, TUESDAY)
    system.until_states(JOB, ["completed", "pending", "completed"])
    run = latest_run(system, TUESDAY)

    [grant] = speak(system, claims=[Claim(run, "first")]).grants
    assert (grant.content_version, grant.delayed, grant.attempt) == ("t1", True, 2)
    [claimed], wednesday = client.show(JOB, TUESDAY), client.show(JOB, WEDNESDAY)
    assert (claimed.state, claimed.owed, claimed.stage, claimed.reference) == ("claimed", True, None, None)
    assert client.status().owed == 1

    late = [Claim(run, "second"), Claim(first_run, "old"), Claim(latest_run(system, WEDNESDAY), "wednesday")]
    reply = speak(system, claims=late)
    assert ([each.claim for each in reply.refusals], reply.grants) == (["second", "old", "wednesday"], [])
    speak(system, reports=[Report(run, "second", "succeeded", "visible")])
    assert (client.show(JOB, TUESDAY), client.show(JOB, WEDNESDAY)) == ([claimed], wednesday)

    speak(system, reports=[Report(run, "first", "succeeded", "visible")])
    assert system.states(JOB) == ["completed"] * 3


def test_a_refused_decision_names_its_rule_and_what_to_do(thursday, client):
    def refusal(decide, *arguments, **options):
        with pytest.raises(Refused) as refused:
            decide(JOB, *arguments, **options)
        return str(refused.value)

    assert "a completed period is final: `owed run JOB`" in refusal(client.recover, WEDNESDAY)
    assert "a manual run settles nothing: recover it with `owed run" in refusal(client.run)
    client.pause(JOB)
    assert "nothing runs while paused: `owed resume daily-update`" in refusal(client.recover, TUESDAY)
    client.dispose(JOB, TUESDAY, disposition="cancelled", reason="no news")
    assert "(by admin: no news), and a disposition stands until it is taken back: `owed reopen`" in refusal(
        client.recover, TUESDAY
    )
