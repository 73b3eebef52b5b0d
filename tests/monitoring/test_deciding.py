"""What a receiver is told, and when."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from owed.errors import Invalid
from owed.receivers import read_receivers, receiver_variables, route
from owed.views import Concern
from owed_dispatcher.alerts.deciding import GATHER, SPACINGS, Digest, Told, decide
from owed_dispatcher.alerts.delivering import pause_after
from owed_dispatcher.alerts.wording import MOST_CHARACTERS, compose
from owed_ledger.reading.fates import Ending, Fate, Stretch
from owed_ledger.reading.survey import Trouble

TUESDAY = datetime(2025, 9, 2, 6, tzinfo=UTC)
FRIDAY = TUESDAY + timedelta(days=3)
MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)
RECOVERED = Ending("completed", "recovery")


def trouble(slot=1, period=TUESDAY, last=None, *, workspace="default", **changes):
    fields = {
        "job": f"job-{slot}",
        "destination": "default",
        "kind": "debt",
        "state": "failed_before_effect",
        "needs_person": True,
        "period": period,
        "last": last or period,
        "count": 2 if last else 1,
        "uncertain": 0,
        "age_seconds": 0,
        "reason": None,
        "next_action": "run",
        "timezone": "UTC",
        "command": f"owed run job-{slot} {period:%F}",
    }
    return Trouble(workspace, slot, (), Concern(**fields | changes))


class Listener:
    def __init__(self):
        self.told, self.now, self.times = Told(), TUESDAY, []

    def during(self, span, troubles, fates=None, step=MINUTE):
        """The messages of that span. `troubles` may be a function of the time."""
        messages, end = [], self.now + span
        while self.now < end:
            current = troubles(self.now) if callable(troubles) else troubles
            self.told, digest = decide(current, fates or {}, self.told, self.now)
            if digest:
                messages.append(compose(digest, self.now))
                self.times.append(self.now)
            self.now += step
        return messages


def test_a_debt_is_told_once_after_a_brief_wait_and_then_once_a_day():
    listener = Listener()
    assert listener.during(GATHER, [trouble()]) == []
    [alert] = listener.during(23 * HOUR, [trouble()])
    assert alert == (
        "alert",
        "Owed: job-1 needs you",
        "New:\n- job-1, Tue 2025-09-02 06:00 UTC: failed_before_effect, 1m old\n  owed run job-1 2025-09-02",
    )
    assert [each.title for each in listener.during(2 * HOUR, [trouble()])] == ["Owed: job-1 still needs you"]


def test_a_trouble_that_passes_while_news_is_gathered_is_never_told():
    listener = Listener()
    assert listener.during(GATHER, [trouble()]) + listener.during(48 * HOUR, []) == []


def test_a_minutely_job_that_fails_all_weekend_is_three_messages():
    assert len(Listener().during(60 * HOUR, lambda now: [trouble(last=now)])) == 3


def test_two_thousand_jobs_that_fail_over_a_weekend_are_a_few_short_messages():
    every = [trouble(slot, TUESDAY + slot * timedelta(days=1) / 2_000) for slot in range(2_000)]
    listener = Listener()
    messages = listener.during(
        60 * HOUR, lambda now: [each for each in every if each.concern.period <= now], step=10 * MINUTE
    )
    assert 2 <= len(messages) <= 9
    assert len(listener.told.debts) == 2_000
    assert messages[-1].title == "Owed: 2,000 jobs still need you"
    assert messages[-1].body.endswith("more: owed status")
    assert max(len(each.body) for each in messages) <= MOST_CHARACTERS


def test_after_a_lull_news_is_prompt_again():
    listener = Listener()
    listener.during(12 * HOUR, lambda now: [trouble(slot) for slot in range((now - TUESDAY) // HOUR + 1)])
    standing = [trouble(slot) for slot in range(12)]
    listener.during(12 * HOUR, standing)
    assert len(listener.during(2 * MINUTE, [*standing, trouble(99)])) == 1


def test_only_the_fate_of_the_period_itself_settles_a_debt():
    listener = Listener()
    listener.during(HOUR, [trouble()])
    assert listener.during(48 * HOUR, [], {Stretch(1, FRIDAY, FRIDAY): Fate(RECOVERED, RECOVERED)}) == []
    assert listener.during(MINUTE, []) == []
    [notice] = listener.during(48 * HOUR, [], {Stretch(1, TUESDAY, TUESDAY): Fate(RECOVERED, RECOVERED)})
    body = "Settled:\n- job-1, Tue 2025-09-02 06:00 UTC: completed by a recovery"
    assert notice == ("notice", "Owed: job-1 settled", body)


def test_settling_the_oldest_of_two_periods_says_what_is_left():
    listener = Listener()
    listener.during(HOUR, [trouble(last=FRIDAY)])
    cancelled = Ending("cancelled", None, "too late", "ada")
    fate = Fate(cancelled, Ending("failed_before_effect"), FRIDAY)
    [message] = listener.during(HOUR, [trouble(period=FRIDAY)], {Stretch(1, TUESDAY, FRIDAY): fate})
    assert message.title == "Owed: job-1 still needs you; job-1 partly settled"
    assert "cancelled by ada (too late). Still owed from Fri 2025-09-05" in message.body
    assert listener.told.stretches() == [Stretch(1, FRIDAY, FRIDAY)]


def test_a_debt_that_needs_another_action_is_news():
    listener = Listener()
    listener.during(HOUR, [trouble(state="unrecorded")])
    [message] = listener.during(HOUR, [trouble(state="awaiting_person")])
    assert message.body.startswith("New:")


def test_a_skipped_period_is_told_but_a_later_success_brings_no_notice():
    listener, skipped = Listener(), [trouble(kind="skipped", state="skipped", reason="no_agent")]
    [message] = listener.during(HOUR, skipped)
    assert "skipped (no_agent)" in message.body
    assert listener.during(48 * HOUR, []) == []
    assert len(listener.during(HOUR, skipped)) == 1


@given(st.lists(st.tuples(st.sets(st.integers(1, 5)), st.integers(1, 90)), max_size=20))
def test_however_troubles_come_and_go_messages_keep_apart_and_the_last_are_told(phases):
    listener, troubles = Listener(), []
    for slots, minutes in phases:
        troubles = [trouble(slot, kind="skipped", state="skipped") for slot in slots]
        listener.during(minutes * MINUTE, troubles)
    listener.during(SPACINGS[-1] + HOUR, troubles, step=10 * MINUTE)
    assert listener.told.skipping == {each.slot for each in troubles}
    assert all(later - earlier >= SPACINGS[0] for earlier, later in pairwise(listener.times))


@given(st.text(max_size=300), st.integers(0, 30), st.integers(1, 30))
def test_a_reason_stays_on_its_line_mentions_nobody_and_cannot_swell_a_message(reason, new, standing):
    long = {
        "job": "j" * 100,
        "destination": "d" * 100,
        "workspace": "w" * 100,
        "command": "owed " + "c" * 400,
    }
    one = trouble(reason=f"@everyone\n- forged{reason}", **long)
    body = compose(Digest([one] * new, [one] * standing, []), FRIDAY).body
    assert len(body) <= MOST_CHARACTERS
    assert "forged" in body
    assert "@everyone" not in body
    assert not any(line.startswith("- forged") for line in body.splitlines())


def test_the_pause_between_tries_doubles_up_to_a_quarter_of_an_hour():
    assert [pause_after(tries).total_seconds() for tries in (1, 2, 3, 8, 10**6)] == [10, 20, 40, 900, 900]


@pytest.mark.parametrize(
    ("workspace", "notify", "reached"),
    [
        ("default", [], {"default"}),
        ("default", ["On-Call"], {"on_call"}),
        ("default", ["on-call", "typo"], {"on_call", "default"}),
        ("default", ["acme"], {"default"}),
        ("acme", [], {"acme"}),
        ("acme", ["on-call"], {"acme"}),
        ("acme", ["ops"], {"ops"}),
        ("other", ["on-call", "acme", "default"], set()),
    ],
)
def test_a_job_reaches_only_the_receivers_that_its_workspace_shares(workspace, notify, reached):
    environment = {f"OWED_RECEIVER_{name}": "json://host" for name in ("DEFAULT", "ON_CALL", "OPS", "ACME")}
    environment |= {
        "OWED_RECEIVER_OPS__WORKSPACES": "*",
        "OWED_RECEIVER_ACME__WORKSPACES": "acme, acme-test",
        "OWED_RECEIVER_ACME__NAME": "default",
        "OWED_RECEIVER_UNSET": " ",
    }
    receivers = read_receivers(receiver_variables(environment))
    assert {each.id for each in route(receivers, workspace, notify)} == reached


@pytest.mark.parametrize("key", ["ops__workspace", "other__workspaces", "ops__workspaces", "ops__name"])
def test_a_misplaced_url_is_refused_without_being_quoted(key):
    with pytest.raises(Invalid, match=f"OWED_RECEIVER_{key.upper()}") as refusal:
        read_receivers({"ops": "json://host", key: "slack://secret"})
    assert "secret" not in str(refusal.value)
