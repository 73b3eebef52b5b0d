"""A provider that takes the content and then drops its reply."""

import pytest

from owed.errors import Refused
from owed_cli.demo.jobs import JOBS
from owed_cli.demo.provider import SEARCH_LAG

JOB, DAY = "newsletter", "2025-09-03"


@pytest.fixture
def lose_reply(system, client, provider):
    def lose(**keys):
        mail = JOBS[JOB]["destinations"]["mail"] | {"retries": 3, "retry_delay": "0s"} | keys
        client.put_job(JOB, JOBS[JOB], content_version="n1", destinations={"mail": mail})
        provider.faults["newsletter"] = "lost_reply"
        system.clock.set(client.job(JOB).next_period)
        system.until_states(JOB, ["unknown"])
        system.until(lambda: client.show(JOB, DAY)[0].decisions)  # The automatic look, which cannot tell.

    return lose


def assert_nothing_sends_it(client):
    with pytest.raises(Refused, match=r"an uncertain effect is never repeated.*`owed reconcile` it first"):
        client.recover(JOB, DAY)
    released = client.release_plan(client.create_plan(JOB).id)
    assert ([each.count for each in released.left_alone], released.progress) == ([1], {})
    [period] = client.show(JOB, DAY)
    assert (period.state, period.uncertain, period.attempts) == ("unknown", True, 1)


def test_nothing_sends_it_again_and_reconciling_finds_the_one_effect(
    lose_reply, system, client, provider, cli
):
    lose_reply()
    assert_nothing_sends_it(client)
    client.dispose(JOB, DAY, disposition="cancelled", reason="too late")
    client.reopen(JOB, DAY, reason="wanted after all")
    assert_nothing_sends_it(client)
    with pytest.raises(Refused, match="may have gone out with this content"):
        client.content(JOB, DAY, "n2", reason="a typo")
    assert "cannot tell: OutcomeUnknown: the provider's search is behind" in cli("reconcile", JOB, DAY).stdout

    system.clock.set(system.clock.now() + SEARCH_LAG)
    client.reconcile(JOB, DAY)
    system.until_states(JOB, ["completed"])
    [period], [delivery] = client.show(JOB, DAY), provider.deliveries
    assert (period.stage, period.reference, period.attempts) == ("accepted", delivery.reference, 1)


def test_an_accepted_result_never_shows_as_visible(lose_reply, system, client, provider):
    lose_reply(complete_at="visible")
    system.clock.set(system.clock.now() + SEARCH_LAG)
    client.reconcile(JOB, DAY)
    system.until_states(JOB, ["unconfirmed"])
    [row], [period], [concern] = client.periods(JOB), client.show(JOB, DAY), client.status().concerns
    assert (row.stage, row.owed, period.stage, concern.next_action) == (
        "accepted",
        True,
        "accepted",
        "reconcile",
    )
    with pytest.raises(Refused, match="a confirmed effect is never repeated"):
        client.recover(JOB, DAY)
    with pytest.raises(Refused, match="a confirmed stage is never lowered"):
        client.reconcile(JOB, DAY, finding="not_found")

    client.reconcile(JOB, DAY, finding="found", stage="visible", reason="it is in my inbox")
    assert [(each.state, each.stage) for each in client.periods(JOB)] == [("completed", "visible")]
    assert len(provider.deliveries) == 1
