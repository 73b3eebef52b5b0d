"""What each catch-up policy makes of the time in which nothing ran."""

from collections import Counter
from datetime import timedelta

import pytest

from owed.commands import ResumeWorkspace, RunNow, SuspendWorkspace
from tests.system import START

MIDNIGHT = START.replace(second=0)


def test_a_period_is_run_by_an_agent_and_recorded(system):
    agent = system.agent()
    system.apply(job={"schedule": "* * * * *", "content_version": "1.10", "params": {"to": "all"}})
    system.advance(seconds=30)
    system.until_states("job", ["completed"])
    [run] = agent.runs
    assert (run.job, run.period, run.trigger) == ("job", MIDNIGHT + timedelta(minutes=1), "scheduled")
    assert (run.content_version, run.params, run.attempt, run.delayed) == ("1.10", {"to": "all"}, 1, False)


def test_two_hours_down_give_all_120_periods_an_answer_by_policy(system):
    agent = system.agent()
    system.apply(
        {policy: {"schedule": "* * * * *", "catch_up": policy} for policy in ("off", "once", "every")}
    )
    system.stop()
    system.advance(hours=2)
    assert system.states("off") == ["unrecorded"] * 120
    system.start()

    system.until_states("off", ["skipped"] * 120)
    system.until_states("once", ["superseded"] * 119 + ["completed"])
    system.until_states("every", ["awaiting_person"] * 120)
    assert {row.reason for row in system.periods("off")} == {"missed"}
    assert [(run.job, run.trigger, run.period) for run in agent.runs] == [
        ("once", "catchup", MIDNIGHT + timedelta(hours=2))
    ]

    system.advance(seconds=30)
    system.until_states("every", ["awaiting_person"] * 120 + ["completed"])


def test_a_short_backlog_runs_oldest_first(system):
    agent = system.agent()
    system.apply(job={"schedule": "0 * * * *", "catch_up": "every"})
    system.stop()
    system.advance(hours=5)
    system.start()
    system.until_states("job", ["completed"] * 5)
    assert [run.period.hour for run in agent.runs] == [1, 2, 3, 4, 5]


def test_a_manual_run_at_noon_does_not_cancel_the_catch_up_of_three_oclock(system):
    agent = system.agent()
    system.apply(job={"schedule": "0 3 * * *", "catch_up": "once"})
    system.stop("scheduler")
    system.advance(hours=12)
    system.ask(RunNow(job="job"))
    system.start("scheduler")
    system.until_states("job", ["completed", "completed"])
    assert sorted((run.period.hour, run.trigger) for run in agent.runs) == [(3, "catchup"), (12, "manual")]


def test_a_new_job_catches_up_nothing(system):
    agent = system.agent()
    system.advance(hours=12)
    system.apply(job={"schedule": "* * * * *", "catch_up": "every"})
    system.advance(seconds=30)
    system.until_states("job", ["completed"])
    assert [run.period for run in agent.runs] == [MIDNIGHT + timedelta(hours=12, minutes=1)]


@pytest.mark.parametrize("cause", ["suspension", "outage"])
def test_days_30_to_50_are_caught_up_after_an_outage_and_not_after_a_suspension(system, cause):
    agent = system.agent()
    system.apply(job={"schedule": "0 6 * * *", "catch_up": "every", "review_over": 30})
    system.advance(days=30)
    system.until_states("job", ["completed"] * 30)

    if cause == "suspension":
        system.ask(SuspendWorkspace())
    system.stop()
    system.advance(days=20)
    system.start()
    if cause == "suspension":
        system.ask(ResumeWorkspace())
        system.stop()  # A restart moves no floor, and finds nothing behind it.
        system.start()
    system.advance(hours=6)

    between = ["skipped" if cause == "suspension" else "completed"] * 20
    system.until_states("job", ["completed"] * 30 + between + ["completed"])
    assert len(agent.runs) == (31 if cause == "suspension" else 51)
    if cause == "suspension":
        assert (
            Counter((row.reason, row.decided_by) for row in system.periods("job"))["suspended", "ada"] == 20
        )
