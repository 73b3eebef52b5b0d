"""Recovery plans."""

import pytest

from owed.commands import AmendPlan, CancelPlan, CreatePlan, Dispose, PauseJobs, ReleasePlan, ReplaceContent
from owed.errors import Refused
from tests.decisions.desk import Desk
from tests.decisions.test_dispositions import DAILY, days


def held(count, **definition):
    desk = Desk(DAILY, catch_up="every", review_over=0, **definition)
    desk.outage(days=count)
    return desk


def draft(desk, **options):
    name = desk.ask(CreatePlan(job="job", **options)).id
    return desk.archive.aggregates[f"plan/default/{name}"]


def test_a_plan_does_nothing_until_released_and_says_where_a_newer_period_completed():
    desk = days("succeeded", "failed_before_effect", "succeeded")
    plan = draft(desk)
    assert [(item.first.day, item.newer_completed.day) for item in plan.items] == [(2, 3)]
    assert desk.states()[1] == "failed_before_effect"
    desk.ask(ReleasePlan(plan=plan.name))
    grant = desk.work()
    assert (grant.period.day, grant.trigger, grant.delayed) == (2, "recovery", True)
    with pytest.raises(Refused, match="has been released"):
        desk.ask(ReleasePlan(plan=plan.name))


def test_a_plan_over_a_million_periods_is_one_line_and_a_few_events():
    desk = Desk("* * * * *", catch_up="every")
    desk.outage(days=700)
    plan = draft(desk)
    desk.ask(ReleasePlan(plan=plan.name))
    assert [item.count for item in plan.items] == [700 * 1440]
    assert [desk.work().period.minute for _ in range(3)] == [1, 2, 3]
    assert len(desk.archive.stored) < 40


def test_on_release_what_is_no_longer_permitted_is_reported_and_left_alone():
    desk = days("failed_before_effect", "failed_before_effect", "unknown", "failed_before_effect")
    plan = draft(desk)
    desk.ask(Dispose(job="job", period="2025-09-01", disposition="cancelled", reason="no"))
    desk.ask(ReplaceContent(job="job", period="2025-09-02", content_version="v2", reason="typo"))
    desk.ask(ReleasePlan(plan=plan.name))
    assert desk.states() == ["cancelled", "failed_before_effect", "unknown", "pending"]
    for item, why in zip(
        plan.left_alone, ("is cancelled", "content was replaced", "never repeated"), strict=True
    ):
        assert why in item.blocked


@pytest.mark.parametrize(
    "meanwhile",
    [
        PauseJobs(job="job"),
        ReplaceContent(job="job", period="2025-09-01", content_version="v2", reason="typo"),
    ],
)
def test_after_release_a_period_that_is_no_longer_permitted_is_not_on_offer(meanwhile):
    desk = held(1)
    desk.ask(ReleasePlan(plan=draft(desk).name))
    desk.ask(meanwhile)
    assert desk.states() == ["awaiting_person"]


def test_a_plan_keeps_its_pace_and_cancelling_leaves_the_rest_owed():
    desk = held(4)
    plan = draft(desk, pace="10m")
    desk.ask(ReleasePlan(plan=plan.name))
    desk.work()
    desk.wait(minutes=9)
    assert desk.states() == ["completed"] + ["waiting"] * 3
    desk.wait(minutes=1)
    desk.ask(CancelPlan(plan=plan.name))
    assert desk.states() == ["completed"] + ["awaiting_person"] * 3


@pytest.mark.parametrize(("order", "run"), [(None, [1, 4, 2, 3]), ("oldest_first", [1, 2, 3, 4])])
def test_a_plan_yields_to_current_work_unless_it_says_otherwise(order, run):
    desk = held(3)
    desk.ask(ReleasePlan(plan=draft(desk, order=order).name))
    desk.tick_at("2025-09-04T06:00Z")
    assert [desk.work().period.day for _ in range(4)] == run


def test_each_stale_period_gets_the_action_that_the_plan_gives_it():
    desk = held(5)
    plan = draft(desk, stale="expire", stale_after="3d")
    desk.ask(AmendPlan(plan=plan.name, period="2025-09-04", action="cancel"))
    desk.ask(ReleasePlan(plan=plan.name))
    assert desk.states() == ["expired", "expired", "pending", "cancelled", "waiting"]
    assert desk.records()[0].disposition.reason == f"plan {plan.name}"


def test_skipped_periods_are_reopened_only_on_request_and_only_on_release():
    desk = Desk(DAILY)
    desk.outage(days=2)
    with pytest.raises(Refused, match="--include-skipped"):
        draft(desk)
    plan = draft(desk, include_skipped=True)
    assert desk.states() == ["skipped"] * 2
    desk.ask(ReleasePlan(plan=plan.name))
    assert desk.states() == ["pending", "waiting"]


def test_a_backfill_reaches_back_before_the_job_and_two_of_them_run_nothing_twice():
    desk = Desk(DAILY)
    plans = [draft(desk, backfill=True, start=start) for start in ("2025-08-30", "2025-08-28")]
    desk.ask(ReleasePlan(plan=plans[0].name))
    run = [desk.work().period.day for _ in range(2)]
    desk.ask(ReleasePlan(plan=plans[1].name))
    run += [desk.work().period.day for _ in range(2)]
    assert (run, desk.states()) == ([30, 31, 28, 29], ["completed"] * 4)


def test_a_backfill_never_reaches_into_a_gap_that_an_overtaken_version_left():
    desk = Desk("0 * * * *", effective="2025-09-02T00:00:00Z")
    first = desk.ask(CreatePlan(job="job", backfill=True, start="2025-08-31T10:00Z", end="2025-08-31T15:00Z"))
    desk.ask(ReleasePlan(plan=first.id))
    desk.define("30 * * * *")
    with pytest.raises(Refused, match="nothing of job"):
        desk.ask(CreatePlan(job="job", backfill=True, start="2025-08-31T12:10Z", end="2025-08-31T12:50Z"))
