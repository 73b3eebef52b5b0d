"""How long a run waits for its agent, and how long an attempt may last."""

from datetime import timedelta

import pytest

from owed.commands import Recover, SetWorkspace
from owed.protocol import Claim
from tests.decisions.desk import Desk

NIGHTLY = "0 3 * * *"
THREE = "2025-09-01T03:00Z"


@pytest.mark.parametrize(
    ("policy", "limit", "wait", "state"),
    [
        ("off", None, timedelta(minutes=1), "skipped"),
        ("off", "6h", timedelta(minutes=1), "skipped"),
        ("once", None, timedelta(hours=24), "awaiting_person"),
        ("every", None, timedelta(hours=24), "awaiting_person"),
        ("every", "6h", timedelta(hours=6), "awaiting_person"),
    ],
)
def test_an_unclaimed_run_ends_at_a_deadline_counted_from_its_period(policy, limit, wait, state):
    desk = Desk("0 3 1 * *", catch_up=policy)
    desk.ask(SetWorkspace(run_time_limit=limit))
    desk.tick_at("2025-09-01T03:00:20Z")
    desk.wait(seconds=wait.total_seconds() - 21)
    assert desk.states() == ["pending"]
    desk.wait(seconds=1)
    assert desk.fates() == [(state, "no_agent")]


def test_a_catch_up_has_its_deadline_counted_from_its_offer():
    desk = Desk("0 3 1 * *", catch_up="once")
    desk.outage(days=3)
    assert desk.records()[0].deadline == desk.now + timedelta(hours=24)


def test_yesterdays_unclaimed_run_never_costs_todays():
    desk = Desk(NIGHTLY, catch_up="once")
    desk.tick_at(THREE)
    desk.tick(days=1)
    assert desk.states() == ["awaiting_person", "pending"]


def test_a_late_claim_is_refused_even_before_the_ledger_has_ended_the_run():
    desk = Desk(NIGHTLY)
    desk.tick_at(THREE)
    run = desk.offered()
    desk.now += timedelta(minutes=1)
    assert not desk.say(claims=[Claim(run, "late")]).grants
    assert desk.fates() == [("skipped", "no_agent")]


def test_jitter_is_a_fixed_offset_that_moves_the_offer_and_its_deadline():
    desk = Desk(NIGHTLY, jitter="1h")
    offsets = []
    for day in (1, 2):
        desk.tick_at(f"2025-09-0{day}T03:00Z")
        waiting = desk.records()[-1]
        due = waiting.not_before
        offsets.append(due - waiting.period)
        desk.wait(seconds=(due - desk.now).total_seconds() + 5)
        assert desk.records()[-1].deadline == due + timedelta(minutes=1)
        desk.work()
    assert timedelta(0) < offsets[0] == offsets[1] < timedelta(hours=1)


def test_a_recovery_waits_24_hours_and_leaves_the_period_as_it_found_it():
    desk = Desk("0 3 1 * *")
    desk.tick_at(THREE)
    desk.work("failed_before_effect", detail="disk full")
    desk.ask(Recover(job="job", period=THREE))
    desk.wait(hours=23, minutes=59)
    assert desk.states() == ["pending"]
    desk.wait(minutes=1)
    assert desk.fates() == [("failed_before_effect", "disk full")]


@pytest.mark.parametrize(("timeout", "seconds"), [(None, 120), ("1m", 60), ("1h", 120)])
def test_the_run_time_limit_caps_an_attempts_timeout(timeout, seconds):
    desk = Desk(NIGHTLY, timeout=timeout)
    desk.ask(SetWorkspace(run_time_limit="2m"))
    desk.tick_at(THREE)
    assert desk.work().timeout_seconds == seconds


def test_an_agent_that_ignores_the_run_time_limit_is_told_to_stop_and_loses_the_slot():
    desk = Desk(NIGHTLY)
    desk.ask(SetWorkspace(run_time_limit="1m"))
    desk.tick_at(THREE)
    claim, told = desk.claim(), []
    for _ in range(5):
        desk.wait(seconds=20)
        told.append(desk.say(renewals=[claim]).stop == [claim.claim])
    assert told == [False, False, True, True, True]
    assert desk.states() == ["unknown"]


def test_no_run_is_offered_with_a_deadline_that_has_passed():
    desk = Desk("0 * * * *", catch_up="once")
    desk.ask(SetWorkspace(run_time_limit="40s"))
    desk.tick_at("2025-09-01T01:00:50Z")
    desk.wait(seconds=1)
    assert desk.states() == ["pending"]
