"""Versions: each governs only its own time."""

from datetime import date

import pytest

from owed.commands import ApplyJobs, Recover, ReplaceContent
from owed.errors import Refused
from owed.instants import parse_instant
from owed.protocol import Claim
from tests.decisions.desk import Desk

WORKDAYS = {"weekdays": ["mon", "tue", "wed", "thu", "fri"]}
JOB = {"schedule": "0 6 * * *", "agent": "worker", "handler": "work"}


def test_an_edit_never_fires_the_past():
    desk = Desk("0 6 1 1 *", catch_up="every")
    desk.wait(days=3)
    desk.define("0 * * * *", catch_up="every")
    desk.tick(minutes=5)
    assert desk.records() == []
    with pytest.raises(Refused, match="never fires the past"):
        desk.define("5 * * * *", effective="2025-09-02")


def test_an_edit_inside_an_outage_does_not_turn_a_day_off_into_a_missing_period():
    desk = Desk("0 6 * * *", catch_up="every", calendar=WORKDAYS, start=parse_instant("2025-09-05T00:00Z"))
    desk.wait(days=2)  # To Sunday, with no scheduler.
    desk.define("0 6 * * *", catch_up="every")
    desk.outage(days=1)
    assert [f"{period:%a}" for period, _ in desk.periods()] == ["Fri", "Sun"]


def test_an_edit_on_the_very_instant_of_a_period_gives_it_one_answer():
    desk = Desk("* * * * *", content_version="old")
    desk.wait(seconds=30)
    desk.define("* * * * *", content_version="new")
    desk.tick()
    assert [record.content_version for record in desk.records()] == ["old"]


@pytest.mark.parametrize(
    ("old", "new", "harm"),
    [
        ("0 6 * * *", "0 18 * * *", r"twice today, at 06:00.*18:00"),
        ("0 18 * * *", "0 6 * * *", r"not run it today: 18:00.*06:00"),
    ],
)
def test_an_edit_that_doubles_or_drops_todays_only_run_is_refused_with_both_times(old, new, harm):
    desk = Desk(old)
    desk.wait(hours=12)
    with pytest.raises(Refused, match=harm):
        desk.define(new)
    assert len(desk.job().versions) == 1


@pytest.mark.parametrize(("effective", "hours"), [("now", [6, 18, 18]), ("tomorrow", [6, 18])])
def test_such_an_edit_goes_through_once_it_is_said_when(effective, hours):
    desk = Desk("0 6 * * *")
    desk.wait(hours=12)
    desk.define("0 18 * * *", effective=effective)
    desk.tick_at("2025-09-02T23:00Z")
    assert [period.hour for period, _ in desk.periods()] == hours


def test_a_cut_over_begins_with_the_period_at_its_instant_and_survives_an_edit():
    desk = Desk("0 * * * *", effective="2025-09-01T03:00Z")
    desk.define("0 * * * *", handler="mended")
    desk.tick_at("2025-09-01T03:00Z")
    assert (desk.work().handler, len(desk.records())) == ("mended", 1)


def test_a_file_with_one_refused_job_changes_nothing():
    desk = Desk()
    desk.ask(ApplyJobs(owner="theirs", jobs={"b": JOB}))
    with pytest.raises(Refused, match="belongs to 'theirs'"):
        desk.ask(ApplyJobs(owner="mine", jobs={"a": JOB, "b": JOB}))
    assert list(desk.ledger.book.catalogue.jobs) == ["job/default/b"]
    assert desk.ask(ApplyJobs(owner="mine", jobs={"b": JOB}, take_over=True)).jobs[0].changed_keys == (
        "owner",
    )


def test_pruning_removes_only_the_owners_jobs_and_a_dry_run_nothing():
    desk = Desk()
    desk.ask(ApplyJobs(owner="theirs", jobs={"b": JOB}))
    desk.ask(ApplyJobs(owner="mine", jobs={"a": JOB, "c": JOB}))
    for dry_run in (True, False):
        result = desk.ask(ApplyJobs(owner="mine", jobs={"a": JOB}, prune=True, dry_run=dry_run))
        assert [(each.job, each.change) for each in result.jobs] == [("a", "unchanged"), ("c", "removed")]
        assert desk.job("c").latest.removal is not dry_run


def test_a_param_that_python_finds_equal_is_still_a_change():
    desk = Desk("0 6 * * *", params={"force": 1})
    assert desk.define("0 6 * * *", params={"force": True}).changed_keys == ("params",)


def test_a_recovery_delivers_the_periods_content_with_todays_handler():
    desk = Desk("0 6 * * *", content_version="t1", params={"day": "tue"}, handler="broken")
    desk.tick_at("2025-09-01T06:00Z")
    desk.work("failed_before_effect")
    desk.define("0 6 * * *", content_version="w1", params={"day": "wed"}, handler="mended")
    desk.ask(Recover(job="job", period="2025-09-01"))
    grant = desk.work()
    assert (grant.content_version, grant.params, grant.handler) == ("t1", {"day": "tue"}, "mended")


def test_a_pending_run_follows_its_destination_to_another_agent():
    desk = Desk("0 6 * * *", catch_up="once")
    desk.tick_at("2025-09-01T06:00Z")
    old = desk.offered()
    desk.define("0 6 * * *", catch_up="once", agent="heir")
    assert not desk.say(claims=[Claim(old, "c")]).grants
    desk.claim(agent="heir")
    assert desk.records()[0].attempts[0].agent == "heir"


@pytest.mark.parametrize("on_time", [True, False])
def test_content_set_ahead_of_time_is_that_periods_alone(on_time):
    desk = Desk("0 6 * * *", catch_up="every", content_version="usual")
    desk.ask(ReplaceContent(job="job", period="2025-09-02", content_version="special", reason="launch"))
    delivered = []
    if not on_time:
        desk.outage(days=3)
    for day in (1, 2, 3):
        if on_time:
            desk.tick_at(f"2025-09-0{day}T06:00Z")
        delivered.append(desk.work().content_version)
    assert delivered == ["usual", "special", "usual"]


@pytest.mark.parametrize(
    ("outcome", "why"),
    [(None, "in progress"), ("failed", "may have gone out"), ("succeeded", "never replaced")],
)
def test_content_is_not_replaced_while_claimed_uncertain_or_confirmed(outcome, why):
    desk = Desk("0 6 * * *")
    desk.tick_at("2025-09-01T06:00Z")
    desk.work(outcome) if outcome else desk.claim()
    with pytest.raises(Refused, match=why):
        desk.ask(ReplaceContent(job="job", period="2025-09-01", content_version="v2", reason="typo"))


def test_holidays_are_recorded_with_the_job_and_renewed_before_they_run_out():
    desk = Desk("0 6 * * *", calendar={"holidays": "CZ"})
    assert date(2025, 10, 28) in desk.job().latest.holidays
    assert desk.define("0 6 * * *", calendar={"holidays": "CZ"}).change == "unchanged"
    desk.outage(days=365 * 7)
    assert (desk.job().latest.by, max(desk.job().latest.holidays).year) == ("owed", 2042)


def test_an_edit_that_takes_effect_later_moves_an_unclaimed_run_to_the_new_agent():
    desk = Desk("0 * * * *", catch_up="once")
    desk.tick_at("2025-09-01T01:00:00Z")
    desk.define("0 * * * *", catch_up="once", agent="heir", effective="2025-09-01T01:10:00Z")
    desk.wait(minutes=11)
    assert [(record.state, record.agent) for record in desk.records()] == [("pending", "heir")]


def test_a_period_from_before_a_planned_cut_over_still_runs_at_the_destination_it_removes():
    desk = Desk("0 * * * *", catch_up="once")
    desk.tick_at("2025-09-01T01:00:00Z")
    other = {"other": {"agent": "worker", "handler": "other"}}
    desk.define("0 * * * *", destinations=other, effective="2025-09-01T01:10:00Z")
    desk.wait(minutes=11)
    desk.work()
    assert desk.states() == ["completed"]


def test_pruning_cannot_take_effect_in_the_past_either():
    desk = Desk("0 6 * * *")
    desk.outage(days=3)
    with pytest.raises(Refused, match="never fires the past"):
        desk.ask(ApplyJobs(owner="tests", jobs={}, prune=True, effective="2025-09-02"))
    assert len(desk.job().versions) == 1
