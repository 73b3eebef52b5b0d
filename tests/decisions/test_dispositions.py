"""Closing debts, by a person or by the job's own rules, and taking that back."""

from datetime import timedelta

import pytest

from owed.commands import Dispose, Recover, Reopen
from owed.errors import Invalid, NotFound, Refused
from tests.decisions.desk import Desk

DAILY = "0 6 * * *"


def days(*outcomes, **definition):
    desk = Desk(DAILY, **definition)
    for day, outcome in enumerate(outcomes, 1):
        desk.tick_at(f"2025-09-0{day}T06:00Z")
        desk.work(outcome)
    return desk


def test_a_later_success_never_hides_an_earlier_debt():
    assert days("failed_before_effect", "succeeded").states() == ["failed_before_effect", "completed"]


@pytest.mark.parametrize(("idempotent", "unknown"), [(False, "unknown"), (True, "superseded")])
def test_supersede_closes_earlier_debts_but_an_unknown_one_only_if_idempotent(idempotent, unknown):
    desk = days(
        "failed", "unknown", "failed_before_effect", "succeeded", supersede=True, idempotent=idempotent
    )
    assert desk.states() == ["superseded", unknown, "superseded", "completed"]
    decision = desk.records()[0].disposition
    assert (decision.by, decision.policy_version, decision.superseded_by.day) == ("policy:supersede", 1, 4)


def test_expire_after_closes_each_debt_as_it_comes_of_age_across_restarts():
    desk = days("failed_before_effect", "unknown", "failed", expire_after="3d")
    seen = []
    for _ in range(3):
        desk.restart()
        desk.wait(days=1)
        seen.append(desk.states())
    assert seen == [["expired", "unknown", "failed"]] * 2 + [["expired", "unknown", "expired"]]


def test_no_policy_closes_an_unconfirmed_or_a_claimed_period():
    desk = days("succeeded", complete_at="visible", expire_after="10s", supersede=True)
    desk.tick_at("2025-09-02T06:00Z")
    claim = desk.claim()
    desk.wait(seconds=20)
    desk.report(claim, stage="visible")
    assert desk.states() == ["unconfirmed", "completed"]


def test_a_catch_up_leaves_out_what_has_expired():
    desk = Desk(DAILY, catch_up="every", expire_after="2d")
    desk.outage(days=40)
    assert desk.states() == ["expired"] * 38 + ["pending", "waiting"]


def test_what_a_person_reopened_does_not_expire_again_and_an_edit_reopens_nothing():
    desk = days("failed_before_effect", "failed_before_effect", expire_after="1h")
    desk.wait(hours=2)
    desk.ask(Reopen(job="job", period="2025-09-01", reason="the client asked"))
    desk.wait(hours=2)
    desk.define(DAILY)
    assert desk.states() == ["failed_before_effect", "expired"]


def test_a_disposition_inside_a_gap_covers_its_range_and_no_more():
    desk = Desk("* * * * *", catch_up="every")
    desk.outage(days=1000)
    range_ = {"job": "job", "from": "2025-10-01", "to": "2025-10-03"}
    assert desk.ask(Dispose(**range_, disposition="cancelled", reason="test", dry_run=True)).changed == 2880
    assert len(desk.records()) == 1
    desk.ask(Dispose(**range_, disposition="cancelled", reason="the shop was shut"))
    before, inside, after = desk.records()
    assert [each.state for each in desk.records()] == ["awaiting_person", "cancelled", "awaiting_person"]
    assert (inside.count, before.count + inside.count + after.count) == (2880, 1000 * 1440)
    assert (inside.disposition.by, inside.disposition.reason) == ("ada", "the shop was shut")


def test_a_period_of_a_gap_keeps_the_gaps_history_when_it_becomes_an_obligation():
    desk = Desk(DAILY)
    desk.outage(days=3)
    with pytest.raises(Refused, match="`owed reopen` first"):
        desk.ask(Recover(job="job", period="2025-09-02"))
    desk.ask(Reopen(job="job", period="2025-09-02", reason="needed"))
    desk.ask(Recover(job="job", period="2025-09-02"))
    desk.work()
    assert desk.states() == ["skipped", "completed", "skipped"]
    assert [each.what for each in desk.records()[1].decisions] == ["skipped", "reopened", "run"]


def test_a_pattern_acts_on_what_is_permitted_and_reports_the_rest():
    desk = Desk()
    for name in ("export-a", "export-b", "other"):
        desk.define(DAILY, name=name)
    desk.tick_at("2025-09-01T06:00Z")
    for name, outcome in {
        "export-a": "failed_before_effect",
        "export-b": "failed",
        "other": "failed_before_effect",
    }.items():
        desk.work(outcome, name=name)
    result = desk.ask(Recover(job="export-*"))
    assert [(each.job, bool(each.refusal)) for each in result.periods] == [
        ("export-a", False),
        ("export-b", True),
    ]
    assert [desk.states(name=name) for name in ("export-a", "other")] == [
        ["pending"],
        ["failed_before_effect"],
    ]


def test_a_person_supersedes_only_with_a_later_period():
    desk = days("failed_before_effect", "succeeded", "failed_before_effect")
    result = desk.ask(Dispose(job="job", disposition="superseded", reason="a full export followed"))
    assert (desk.states(), result.refused) == (["superseded", "completed", "failed_before_effect"], 1)


@pytest.mark.parametrize(
    ("selection", "error", "cause"),
    [
        ({"job": "jbo", "period": "2025-09-01"}, NotFound, "did you mean 'job'"),
        ({"job": "job", "period": "2025-09-01T07:00Z"}, NotFound, "nearest: 2025-09-01T06:00:00Z"),
        ({"job": "job", "period": "2025-09-09"}, NotFound, "has not come yet"),
        ({"job": "job", "period": "tuesday"}, Invalid, "is not a time"),
        ({"job": "job", "destination": "fax"}, NotFound, "no destination 'fax'"),
        ({"job": "job", "from": "2025-09-02", "to": "2025-09-01"}, Invalid, "range is empty"),
        ({"job": "job", "period": "2025-09-01"}, Refused, "completed period is final"),
    ],
)
def test_a_selection_that_is_wrong_says_why(selection, error, cause):
    with pytest.raises(error, match=cause):
        days("succeeded").ask(Recover(**selection))


def test_a_reopened_gap_that_is_partly_too_old_does_not_keep_the_ledger_awake():
    desk = Desk("0 * * * *", expire_after="2h")
    desk.outage(hours=5, minutes=10)
    desk.ask(Reopen(job="job", reason="needed after all"))
    desk.wait(seconds=1)
    assert desk.states() == ["awaiting_person"] * 5
    assert desk.ledger.next_alarm() > desk.now + timedelta(seconds=1)
