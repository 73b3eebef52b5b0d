"""Stages, and looking for an effect."""

import pytest

from owed.commands import PauseJobs, Reconcile, Recover
from owed.errors import Refused
from tests.decisions.desk import Desk
from tests.decisions.test_attempts import PERIOD, due, lapsed


@pytest.mark.parametrize(
    ("required", "reported", "state", "stage"),
    [
        ("ran", None, "completed", "ran"),
        ("ran", "visible", "completed", "visible"),
        ("accepted", None, "unconfirmed", "ran"),
        ("visible", "accepted", "unconfirmed", "accepted"),
        ("visible", "visible", "completed", "visible"),
    ],
)
def test_a_period_is_completed_only_at_the_required_stage(required, reported, state, stage):
    desk = due(complete_at=required)
    desk.work(stage=reported)
    assert (desk.states(), desk.records()[0].stage) == ([state], stage)


def test_finding_an_effect_never_makes_it_visible_unless_that_is_said():
    desk = due(complete_at="visible")
    desk.work("unknown")
    desk.ask(Reconcile(**PERIOD, finding="found", reference="post-1"))
    assert (desk.states(), desk.records()[0].stage) == (["unconfirmed"], "accepted")
    desk.ask(Reconcile(**PERIOD, finding="found", stage="ran"))
    assert desk.records()[0].stage == "accepted"
    desk.ask(Reconcile(**PERIOD, finding="found", stage="visible"))
    assert (desk.states(), desk.records()[0].reference) == (["completed"], "post-1")


def test_an_unconfirmed_period_runs_again_only_on_a_persons_word_that_nothing_is_there():
    desk = due(complete_at="visible", idempotent=True, reconcile="look")
    desk.work()
    desk.report(desk.inquiry(), "not_found")
    with pytest.raises(Refused, match="confirmed effect is never repeated"):
        desk.ask(Recover(**PERIOD))
    desk.ask(Reconcile(**PERIOD, finding="not_found", reason="the page is not there"))
    desk.ask(Recover(**PERIOD))
    desk.work(stage="visible")
    assert desk.states() == ["completed"]


def test_an_accepted_effect_cannot_be_stated_away():
    desk = due(complete_at="visible")
    desk.work(stage="accepted")
    with pytest.raises(Refused, match="never lowered"):
        desk.ask(Reconcile(**PERIOD, finding="not_found"))


@pytest.mark.parametrize(
    ("finding", "state"), [("found", "completed"), ("not_found", "pending"), ("cannot_tell", "failed")]
)
def test_an_uncertain_period_is_reconciled_by_its_agent_and_retried_only_if_nothing_is_there(finding, state):
    desk = due(reconcile="look", retries=1, retry_delay="0s")
    desk.work("failed")
    desk.report(desk.inquiry(), finding)
    assert (desk.states(), desk.records()[0].inquiry) == ([state], None)


def test_an_automatic_not_found_counts_only_once_the_attempt_is_known_to_have_ended():
    desk, claim = lapsed(reconcile="look")
    desk.report(desk.inquiry(), "not_found")
    assert desk.states() == ["unknown"]
    desk.report(claim, "failed")
    desk.report(desk.inquiry(), "not_found")
    assert desk.states() == ["failed_before_effect"]


def test_a_search_that_began_before_the_attempt_ended_proves_nothing():
    desk, claim = lapsed(reconcile="look")
    early = desk.inquiry()
    desk.report(claim, "failed")
    desk.report(early, "not_found")
    assert desk.states() == ["failed"]


def test_a_reconciliation_that_no_agent_takes_ends_after_24_hours():
    desk, _ = lapsed(reconcile="look")
    desk.wait(hours=24)
    [record] = desk.records()
    assert (record.state, record.inquiry, record.decisions[-1].what) == ("unknown", None, "cannot_tell")


def test_asking_a_destination_that_cannot_look_says_what_to_do():
    desk, _ = lapsed()
    with pytest.raises(Refused, match="--found REF or --not-found"):
        desk.ask(Reconcile(**PERIOD))


def test_a_success_that_was_found_empty_never_completes_the_period():
    desk = Desk("0 * * * *", complete_at="accepted")
    desk.tick_at("2025-09-01T01:00:00Z")
    desk.work()
    desk.ask(Reconcile(job="job", finding="not_found"))
    desk.define("0 * * * *", complete_at="ran")
    desk.ask(Recover(job="job"))
    desk.work("failed_before_effect")
    assert desk.states() == ["failed_before_effect"]


@pytest.mark.parametrize(
    ("complete_at", "stage", "state"),
    [("ran", None, "completed"), ("visible", None, "unconfirmed"), ("visible", "visible", "completed")],
)
def test_periods_done_by_hand_are_held_to_their_destinations_stage(complete_at, stage, state):
    desk = Desk("0 * * * *", complete_at=complete_at, supersede=True)
    desk.ask(PauseJobs(job="job", hold=True))
    desk.wait(hours=3)
    desk.ask(Reconcile(job="job", states=["awaiting_person"], finding="found", stage=stage))
    assert desk.states() == [state] * 3


def test_a_persons_not_found_does_not_cover_an_attempt_that_began_after_they_looked():
    desk, _ = lapsed()
    nothing_there = Reconcile(**PERIOD, finding="not_found", looked_at=desk.now.isoformat())
    desk.wait(minutes=1)
    desk.ask(nothing_there)
    desk.ask(Recover(**PERIOD))
    desk.work("unknown")
    with pytest.raises(Refused, match="look again"):
        desk.ask(nothing_there)
