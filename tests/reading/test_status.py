from datetime import UTC, datetime

import pytest

import owed
from owed.commands import PauseJobs, RemoveJobs, ReplaceContent, ResumeJobs, RunNow, Selection
from owed.errors import NotFound
from tests.reading.conftest import CROWD, WORK, minute, settled


def concerns(system, pattern="*"):
    return [(each.kind, each.state, each.count) for each in system.reader.status("default", pattern).concerns]


def fail_on_tuesday(run):
    if run.period_date.day == 2:
        raise {"site": owed.NoEffect}.get(run.destination, owed.OutcomeUnknown)("no luck")


def test_status_groups_by_job_with_the_oldest_first(history):
    status = history.reader.status("default")
    assert (status.jobs, status.owed, status.needs_person) == (2, 30, True)
    assert [(each.job, each.period, each.last, each.count, each.command) for each in status.concerns] == [
        ("held", minute(10), minute(110), 10, "owed plan create held --from 2025-09-01T00:10:00Z"),
        ("pulse", minute(121), minute(130), 10, "owed doctor"),
        ("pulse", minute(121), minute(130), 10, "owed doctor"),
    ]
    assert status.concerns[0].age_seconds == 120 * 60 + 30


def test_status_pages_by_job_and_every_page_has_the_totals(history):
    whole, paged, cursor = history.reader.status("crowd", limit=CROWD), [], None
    for _ in range(CROWD // 50 + 1):
        page = history.reader.status("crowd", cursor=cursor, limit=50)
        assert (page.jobs, page.owed) == (CROWD, whole.owed)
        paged, cursor = paged + page.concerns, page.next
    assert (paged, cursor) == (whole.concerns, None)
    assert all(each.command.endswith(" --workspace crowd") for each in paged if each.state != "unrecorded")


def test_a_later_success_hides_no_debt_and_neither_does_removing_the_job(system):
    agent = system.agent(handler=fail_on_tuesday)
    daily = {"schedule": "0 6 * * *", "timezone": "Europe/Prague", "params": {"edition": 1}}
    system.apply(daily={**daily, "destinations": {"site": WORK, "mail": WORK}})
    for day in (1, 2, 3):
        system.clock.set(datetime(2025, 9, day, 4, 0, 1, tzinfo=UTC))
        settled(system)
    system.apply(daily={**daily, "params": {"edition": 2}, "destinations": {"site": WORK, "mail": WORK}})

    status = system.reader.status("default")
    assert (status.owed, status.uncertain) == (2, 1)
    assert {each.destination: each.command for each in status.concerns} == {
        "site": "owed run daily 2025-09-02 -d site",
        "mail": "owed reconcile daily 2025-09-02 -d mail [--found REF | --not-found]",
    }
    (tuesday,) = system.reader.period(
        "default", Selection(job="daily", period="2025-09-02", destination="site")
    )
    assert (tuesday.params, tuesday.command) == ({"edition": 1}, "owed run daily 2025-09-02 -d site")
    assert [(each.attempt, each.outcome) for each in tuesday.history] == [(1, "failed_before_effect")]
    (run,) = [each for each in agent.runs if (each.period, each.destination) == (tuesday.period, "site")]
    assert tuesday.operation_key == run.operation_key

    system.ask(RemoveJobs(job="daily"))
    removed = system.reader.status("default")
    assert (removed.jobs, removed.concerns) == (0, status.concerns)


def test_many_uncertain_periods_are_reconciled_by_one_command(system):
    system.agent(handler=lambda run: 1 / 0, look=lambda run: None)
    system.apply(pulse={"schedule": "* * * * *", "reconcile": "look"})
    for _ in range(2):
        system.advance(minutes=1)
        settled(system)
    (concern,) = system.reader.status("default").concerns
    periods = "--from 2025-09-01T00:01:00Z --to 2025-09-01T00:02:01Z --state failed"
    assert (concern.uncertain, concern.command) == (2, f"owed reconcile pulse {periods}")


def test_an_unrecorded_period_needs_a_person_only_after_a_few_seconds(system):
    assert not system.reader.status("default").needs_person
    with pytest.raises(NotFound):
        system.reader.status("default", "misspelt-*")
    system.stop("scheduler")
    system.apply(pulse={"schedule": "* * * * *"})
    system.clock.set(minute(1))
    assert concerns(system) == [("in_hand", "unrecorded", 1)]
    assert not system.reader.status("default").needs_person
    system.advance(seconds=30)
    assert concerns(system) == [("debt", "unrecorded", 1)]


def test_a_job_whose_agent_is_away_never_stops_quietly(system):
    system.apply(
        pulse={"schedule": "* * * * *"},
        nightly={"schedule": "1 0 * * *", "catch_up": "once", "alert_after": "1m"},
    )
    system.advance(minutes=1)
    system.until_states("*", ["pending", "pending"])
    assert not system.reader.status("default").needs_person
    system.advance(minutes=1)
    system.until_states("pulse", ["skipped", "pending"])
    assert concerns(system, "pulse") == [("skipped", "skipped", 1), ("in_hand", "pending", 1)]
    assert concerns(system, "nightly") == [("slow", "pending", 1)]
    assert system.reader.status("default").owed == 2

    system.ask(RemoveJobs(job="*"))
    assert not {kind for kind, _, _ in concerns(system)} & {"skipped", "slow"}


def test_a_failed_manual_run_is_listed_but_never_owed(system):
    system.agent(handler=lambda run: 1 / 0)
    system.apply(yearly={"schedule": "@yearly"})
    system.ask(RunNow(job="yearly"))
    system.until_states("yearly", ["failed"])
    (row,) = system.periods("yearly")
    (detail,) = system.reader.period("default", Selection(job="yearly", period=row.period.isoformat()))
    assert (row.owed, row.next_action, detail.command, len(detail.history)) == (False, None, None, 1)
    assert system.reader.periods("default", Selection(job="yearly"), owed_only=True).items == []
    assert concerns(system) == []


@pytest.mark.parametrize(("hold", "state"), [(False, "skipped"), (True, "awaiting_person")])
def test_paused_periods_read_as_the_ledger_later_records_them(system, hold, state):
    system.apply(pulse={"schedule": "* * * * *", "content_version": "usual"})
    system.ask(
        ReplaceContent(job="pulse", period=minute(3).isoformat(), content_version="special", reason="why")
    )
    system.ask(PauseJobs(job="pulse", hold=hold))
    system.advance(minutes=5)
    before = system.periods("pulse")
    assert {(row.state, row.reason) for row in before} == {(state, "paused")}
    assert [row.content_version for row in before] == ["usual", "usual", "special", "usual", "usual"]
    assert concerns(system) == ([("debt", state, 5)] if hold else [])
    system.ask(ResumeJobs(job="pulse"))
    assert system.periods("pulse") == before


def test_periods_after_the_end_of_a_pause_are_owed_even_if_no_service_saw_it_end(system):
    system.apply(pulse={"schedule": "* * * * *"})
    system.ask(PauseJobs(job="pulse", until=minute(3).isoformat()))
    assert system.reader.job("default", "pulse").state == "paused"
    system.stop()
    system.advance(minutes=4)
    assert system.states("pulse") == ["skipped", "skipped", "unrecorded", "unrecorded"]
    job = system.reader.job("default", "pulse")
    assert (job.state, job.pause) == ("active", None)
