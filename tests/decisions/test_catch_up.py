"""Missed periods, ticks that find the slot taken, and the order of a backlog."""

from datetime import timedelta

import pytest

from owed.commands import Recover, RunNow
from owed.instants import parse_instant
from owed.protocol import Claim, Tick
from owed_scheduler.agenda import Agenda
from tests.decisions.desk import Desk

MINUTELY, HOURLY = "* * * * *", "0 * * * *"


def keep_working(desk, claim, minutes):
    """Minutes pass, each with its tick, while one attempt goes on."""
    for _ in range(minutes * 3):
        desk.tick(seconds=20)
        desk.say(renewals=[claim])


def test_a_period_that_no_scheduler_saw_is_missed_however_recent():
    desk = Desk(MINUTELY)
    desk.outage(seconds=31)
    assert desk.fates() == [("skipped", "missed")]


@pytest.mark.parametrize(("seconds_late", "state"), [(59, "pending"), (61, "skipped")])
def test_a_period_recorded_over_a_minute_late_is_missed(seconds_late, state):
    desk = Desk(HOURLY)
    desk.tick(minutes=59, seconds=30 + seconds_late)
    assert desk.states() == [state]


def test_a_queue_of_stale_ticks_causes_no_more_than_one_does():
    desk = Desk(HOURLY, catch_up="once")
    desk.tick(hours=5, minutes=10)
    events = len(desk.archive.stored)
    for _ in range(5):
        desk.tick()
    assert len(desk.archive.stored) == events
    assert desk.states() == ["superseded"] * 4 + ["pending"]


def test_a_tick_from_the_ledgers_future_records_nothing():
    desk = Desk(MINUTELY)
    ahead = desk.now + timedelta(hours=1)
    desk.batch(lambda: desk.ledger.tick(Tick("tick", ahead, ahead, ["job/default/job", "job/default/other"])))
    assert desk.records() == []


def test_the_ledgers_time_never_runs_back_not_even_across_a_restart():
    desk = Desk(MINUTELY)
    desk.tick(seconds=30)
    desk.now -= timedelta(hours=1)
    desk.restart()
    desk.work()
    times = [event.at for event in desk.archive.events()]
    assert times == sorted(times)


def test_a_gap_is_one_record_whatever_its_length():
    desk = Desk("* * * * * *")
    desk.outage(days=365, microseconds=1)
    [gap] = desk.records()
    assert (gap.count, gap.disposition.by, gap.disposition.policy_version) == (
        365 * 86_400,
        "policy:catch_up",
        1,
    )


def test_a_catch_up_carries_the_period_it_is_for_and_names_what_it_supersedes():
    desk = Desk(HOURLY, catch_up="once")
    desk.outage(hours=3, minutes=20)
    grant = desk.work()
    assert (grant.period.hour, grant.previous_period.hour, grant.trigger, grant.delayed) == (
        3,
        2,
        "catchup",
        True,
    )
    assert desk.records()[0].disposition.superseded_by == grant.period


def test_each_missed_period_follows_the_policy_of_its_own_version():
    desk = Desk(HOURLY, catch_up="off")
    desk.define(HOURLY, catch_up="every", effective="2025-09-01T03:00Z")
    desk.outage(hours=4, minutes=10)
    assert desk.states() == ["skipped", "skipped", "pending", "waiting"]


def test_once_runs_one_period_even_where_an_outage_spans_two_versions():
    desk = Desk(HOURLY, catch_up="once", content_version="a")
    desk.define(HOURLY, catch_up="once", content_version="b", effective="2025-09-01T03:00Z")
    desk.outage(hours=4, minutes=10)
    assert desk.states() == ["superseded"] * 3 + ["pending"]


@pytest.mark.parametrize(("hours", "first"), [(24, "pending"), (25, "awaiting_person")])
def test_a_backlog_of_more_than_review_over_is_held(hours, first):
    desk = Desk(HOURLY, catch_up="every")
    desk.outage(hours=hours, minutes=10)
    assert desk.states()[0] == first


def test_a_backlog_behind_a_slow_attempt_is_held_too_while_current_work_goes_on():
    desk = Desk(MINUTELY, catch_up="every", review_over=2)
    desk.tick(seconds=30)
    claim = desk.claim()
    keep_working(desk, claim, minutes=4)
    desk.report(claim)
    assert desk.states() == ["completed"] + ["awaiting_person"] * 3 + ["pending"]


@pytest.mark.parametrize(
    ("policy", "behind"),
    [
        ("off", [("skipped", "slot_busy")] * 2 + [("pending", None)]),
        ("once", [("superseded", "slot_busy")] * 2 + [("pending", None)]),
        ("every", [("pending", None)] + [("waiting", None)] * 2),
    ],
)
def test_ticks_that_find_the_slot_taken_follow_the_policy(policy, behind):
    desk = Desk(MINUTELY, catch_up=policy)
    desk.tick(seconds=30)
    claim = desk.claim()
    keep_working(desk, claim, minutes=3)
    desk.report(claim)
    assert desk.fates() == [("completed", None), *behind]


def test_under_off_a_waiter_gives_up_after_its_own_minute():
    desk = Desk("0,5 * * * *", start=parse_instant("2025-08-31T23:59:30Z"))
    desk.tick(seconds=30)
    claim = desk.claim()
    keep_working(desk, claim, minutes=5)
    assert desk.states() == ["claimed", "waiting"]
    keep_working(desk, claim, minutes=1)
    assert desk.fates() == [("claimed", None), ("skipped", "slot_busy")]


@pytest.mark.parametrize(
    ("order", "hours"), [("current_first", [1, 4, 2, 3]), ("oldest_first", [1, 2, 3, 4])]
)
def test_current_work_goes_ahead_of_a_backlog_unless_the_job_says_otherwise(order, hours):
    desk = Desk(HOURLY, catch_up="every", order=order)
    desk.outage(hours=3, minutes=30)
    desk.tick_at("2025-09-01T04:00Z")
    assert [desk.work().period.hour for _ in range(4)] == hours


def test_destinations_are_independent():
    ways = {name: {"agent": "worker", "handler": "work"} for name in ("site", "newsletter")}
    desk = Desk(MINUTELY, destinations=ways)
    desk.tick(seconds=30)
    desk.work(destination="site")
    desk.work("failed", destination="newsletter")
    assert (desk.states(destination="site"), desk.states(destination="newsletter")) == (
        ["completed"],
        ["failed"],
    )


def test_a_manual_run_takes_the_slot_but_settles_no_period():
    desk = Desk(MINUTELY, catch_up="every")
    desk.wait(seconds=20)
    desk.ask(RunNow(job="job"))
    claim = desk.claim()
    desk.tick(seconds=10)
    assert desk.states() == ["claimed", "waiting"]
    desk.report(claim)
    assert [(each.trigger, each.state) for each in desk.records()] == [
        ("manual", "completed"),
        ("scheduled", "pending"),
    ]


def test_a_manual_run_on_the_very_instant_of_a_period_is_another_thing():
    desk = Desk(MINUTELY)
    desk.tick(seconds=30)
    desk.work()
    for _ in range(2):
        desk.ask(RunNow(job="job"))
        desk.work()
    assert [each.trigger for each in desk.records()] == ["scheduled", "manual", "manual"]


def test_a_manual_run_needs_extra_while_a_period_is_owed():
    desk = Desk(MINUTELY)
    desk.tick(seconds=30)
    desk.work("failed_before_effect")
    with pytest.raises(Exception, match=r"settles nothing.*--extra"):
        desk.ask(RunNow(job="job"))
    desk.ask(RunNow(job="job", extra=True))
    desk.work()
    assert desk.states() == ["failed_before_effect", "completed"]


def test_a_backlog_goes_on_after_a_restart_where_it_stood():
    desk = Desk(HOURLY, catch_up="every")
    desk.outage(hours=3, minutes=10)
    desk.work()
    offered = desk.offered()
    desk.restart()
    assert desk.say(claims=[Claim(offered, "c")]).grants[0].period.hour == 2
    desk.report(Claim(offered, "c"), "failed_before_effect")
    desk.ask(Recover(job="job", period="2025-09-01T02:00Z"))
    assert [desk.work().period.hour for _ in range(2)] == [3, 2]


def test_a_scheduler_whose_clock_was_set_back_after_it_started_misses_nothing():
    desk = Desk("* * * * *")
    agenda = Agenda(desk.ledger.book.catalogue, running_since=desk.now + timedelta(hours=1))
    agenda.plan(desk.job().id, after=desk.now)
    assert not list(agenda.take_due(desk.now))
    desk.wait(seconds=31)
    [tick] = agenda.take_due(desk.now)
    desk.batch(lambda: desk.ledger.tick(tick))
    assert desk.states() == ["pending"]


def test_a_manual_run_on_a_whole_second_is_never_taken_for_a_period():
    desk = Desk(MINUTELY)
    desk.ask(RunNow(job="job"))
    desk.work("failed_before_effect")
    assert [each.manual for each in desk.records()] == [True]
    assert desk.ask(RunNow(job="job")).changed == 1, "it left no debt that would call for --extra"
