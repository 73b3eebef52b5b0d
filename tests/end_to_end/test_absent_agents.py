"""The wait for an agent is bounded, in the ledger and in the broker."""

import time

import pytest

from owed.broker.management import call_management
from owed.broker.topology import offers_queue
from owed.commands import SetWorkspace


def waiting_offers(system, deadline_class):
    queue = offers_queue("default", "worker", deadline_class)
    return system.on_broker(lambda link: link.declare_queue(queue))[0]


@pytest.mark.parametrize(
    ("policy", "limit", "seconds", "queue", "state"),
    [
        ("off", None, 60, "short", "skipped"),
        ("once", None, 24 * 3600, "long", "awaiting_person"),
        ("every", "6h", 6 * 3600, "long", "awaiting_person"),
    ],
)
def test_an_unclaimed_run_ends_frees_its_slot_and_is_never_handed_over(
    system, policy, limit, seconds, queue, state
):
    system.ask(SetWorkspace(run_time_limit=limit))
    system.apply(job={"schedule": "1 0 1,5 * *", "catch_up": policy})
    system.stop("dispatcher")
    system.advance(seconds=30)
    system.until_states("job", ["pending"])

    # The broker's clock is real, so let the offer go out with two seconds left to its deadline.
    system.advance(seconds=seconds - 2)
    system.start("dispatcher")
    system.until(lambda: waiting_offers(system, queue) == 1)
    system.until(lambda: waiting_offers(system, queue) == 0)
    assert system.states("job") == ["pending"]

    system.advance(seconds=2)
    system.until_states("job", [state])
    assert system.periods("job")[0].reason == "no_agent"

    agent = system.agent()
    system.advance(days=4, seconds=-seconds)
    system.until_states("job", [state, "completed"])
    assert [run.period.day for run in agent.runs] == [5]


def test_an_absent_agent_causes_no_repeats_and_finds_its_offer_on_return(system):
    system.apply(job={"schedule": "* * * * *", "catch_up": "once"})
    system.advance(seconds=30)
    system.until(lambda: waiting_offers(system, "long"))
    time.sleep(3.5)  # Two rounds of the dispatcher's sweep.
    assert waiting_offers(system, "long") == 1
    system.agent()
    system.until_states("job", ["completed"])


def test_an_offer_that_the_broker_lost_is_made_again(system, servers):
    system.apply(job={"schedule": "* * * * *", "catch_up": "once"})
    system.advance(seconds=30)
    system.until(lambda: waiting_offers(system, "long"))
    vhost, queue = system.settings.broker().rpartition("/")[2], offers_queue("default", "worker", "long")
    call_management(servers.management_url, "DELETE", f"queues/{vhost}/{queue.name}")
    system.agent()
    system.until_states("job", ["completed"])
