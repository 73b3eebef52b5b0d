"""The client, through a real console, against the real services."""

from datetime import UTC, date, datetime, timedelta

import pytest

import owed
from owed.broker import topology
from tests.system import START

MONDAY, TUESDAY, WEDNESDAY = (date(2025, 9, day) for day in (1, 2, 3))
MINUTELY = {"schedule": "* * * * *", "agent": "worker", "handler": "work"}
DAILY = MINUTELY | {"schedule": "0 6 * * *", "timezone": "Europe/Prague", "catch_up": "every"}


def changes(result):
    return {change.job: change.change for change in result.jobs}


def test_jobs_are_applied_put_paused_and_removed(client, tmp_path):
    file = tmp_path / "jobs.yaml"
    file.write_text("jobs:\n  backup: {schedule: '@daily', agent: local, command: 'true', timeout: 90s}\n")
    assert changes(client.apply(file, dry_run=True)) == {"backup": "created"}
    assert list(client.jobs()) == []
    assert changes(client.apply(str(file))) == {"backup": "created"}
    assert client.job("backup").definition.destinations["default"].timeout == timedelta(seconds=90)

    definition = MINUTELY | {"params": {"customer": "ž", "plan": None}, "calendar": {"except": [TUESDAY]}}
    assert [client.put_job("a+b@c", definition).change for _ in range(2)] == ["created", "unchanged"]
    stored = client.job("a+b@c").definition
    assert (stored.params, stored.calendar.excluded) == (definition["params"], (TUESDAY,))
    assert client.put_job("a+b@c", stored).change == "unchanged"
    assert client.put_job("a+b@c", stored, jitter=timedelta(seconds=5)).version == 2
    with pytest.raises(owed.Refused, match=r"jobs\.yaml"):
        client.put_job("backup", **MINUTELY)
    assert changes(client.apply(file, prune=True)) == {"backup": "unchanged"}
    assert {job.job: job.owner for job in client.jobs()} == {"a+b@c": "api", "backup": "jobs.yaml"}

    assert changes(client.pause("back*", until=WEDNESDAY, hold=True, reason="moving")) == {"backup": "paused"}
    pause = client.job("backup").pause
    assert (pause.by, pause.until, pause.hold) == ("admin", datetime(2025, 9, 3, tzinfo=UTC), True)
    assert changes(client.resume("backup")) == {"backup": "resumed"}
    assert changes(client.remove("backup")) == {"backup": "removed"}
    assert [client.remove_job(name) for name in ("a+b@c", "a+b@c", "never")] == [True, False, False]
    assert [job.state for job in client.jobs(removed=True)] == ["removed", "removed"]


def test_lists_page_by_themselves(system, client, monkeypatch):
    monkeypatch.setattr("owed.client.connection.MOST_PER_PAGE", 2)
    monkeypatch.setattr("owed.client.jobs.MOST_JOBS_PER_STATUS", 2)
    system.stop("scheduler")
    names = [f"job-{number}" for number in range(5)]
    system.apply(dict.fromkeys(names, MINUTELY))
    system.advance(minutes=7)

    assert [job.job for job in client.jobs()] == names
    assert [job.job for job in client.jobs(limit=3)] == names[:3]
    assert [row.period.minute for row in client.periods("job-0")] == [1, 2, 3, 4, 5, 6, 7]
    assert [row.period.minute for row in client.periods("job-0", newest_first=True, limit=3)] == [7, 6, 5]
    assert [row.count for row in client.periods("job-0", expand=False)] == [7]
    assert [concern.job for concern in client.status().concerns] == names
    page = client.status(limit=1)
    assert (len(page.concerns), page.owed) == (1, 35)


def test_an_operator_settles_periods_in_their_own_name(system, console, client):
    def handler(run):
        if run.trigger != "recovery":
            raise owed.OutcomeUnknown("no reply") if run.period_date == WEDNESDAY else owed.NoEffect("down")

    agent = system.agent(handler=handler)
    client.put_job("daily", **DAILY)
    system.advance(days=3)
    system.until_states("daily", ["failed_before_effect", "failed_before_effect", "unknown"])

    with console.client(client.create_token("grace", "operator").token) as grace:
        assert [row.period.day for row in grace.periods(states="unknown")] == [3]
        assert [row.period.day for row in grace.periods("daily", start=TUESDAY, end="2025-09-03")] == [2]
        assert grace.dispose("daily", MONDAY, disposition="cancelled", reason="too old").changed == 1
        assert [row.period.day for row in grace.periods(owed=True)] == [2, 3]
        (monday,) = grace.show("daily", datetime(2025, 9, 1, 4, tzinfo=UTC))
        assert (monday.state, monday.decided_by, monday.reason) == ("cancelled", "grace", "too old")
        assert grace.reopen("daily", end=TUESDAY, reason="wanted after all").changed == 1

        with pytest.raises(owed.Refused, match="reconcile"):
            grace.recover("daily", WEDNESDAY)
        grace.reconcile("daily", WEDNESDAY, finding="found", reference="msg-7", reason="saw it")
        assert grace.show("daily", WEDNESDAY)[0].reference == "msg-7"

        grace.content("daily", TUESDAY, "t2", reason="a typo")
        grace.recover("daily", TUESDAY, destination="default")
        system.until_states("daily", ["completed"], period="2025-09-02")
        assert agent.runs[-1].content_version == "t2"
        assert [grace.logs("daily", TUESDAY, attempt=number).attempt for number in (None, 1)] == [2, 1]
        assert [(each.agent, each.destinations) for each in grace.agents()] == [("worker", 1)]


def test_a_manual_run_can_be_started_and_withdrawn(client):
    client.put_job("daily", **DAILY)
    (run,) = client.run("daily").periods
    assert (run.period.replace(microsecond=0), run.state) == (START, "pending")
    assert client.kill("daily", run.period).changed == 1
    assert client.show("daily", run.period)[0].state != "pending"


def test_a_plan_is_drafted_amended_released_and_cancelled(system, client):
    system.agent()
    client.put_job("daily", **DAILY, review_over=0)
    system.advance(days=3)
    system.until_states("daily", ["awaiting_person"] * 3)

    unwanted = client.create_plan("daily", end=TUESDAY, pace=timedelta(minutes=5))
    assert (unwanted.state, unwanted.periods, unwanted.pace) == ("draft", 1, timedelta(minutes=5))
    assert client.cancel_plan(unwanted.id).state == "cancelled"
    plan = client.create_plan("daily", order="oldest_first")
    client.amend_plan(plan.id, period=TUESDAY, action="cancel")
    client.release_plan(plan.id)
    system.until_states("daily", ["completed", "cancelled", "completed"])
    assert {each.id: each.state for each in client.plans()} == {unwanted.id: "cancelled", plan.id: "done"}


def test_workspaces_are_made_set_suspended_and_restored(system, client):
    def acme():
        return next(each for each in client.workspaces() if each.name == "acme")

    client.create_workspace("acme", run_time_limit="6h")
    assert acme().run_time_limit == timedelta(hours=6)
    client.set_workspace("acme", run_time_limit=None)
    client.suspend_workspace("acme", reason="unpaid")
    assert (acme().run_time_limit, acme().suspended_by, acme().reason) == (None, "admin", "unpaid")
    client.resume_workspace("acme")
    assert acme().suspended_since is None

    system.advance(minutes=1)
    client.restore(START)
    assert [bool(each.suspended_since) for each in client.workspaces()] == [True, True]


def test_a_message_of_no_workspace_is_shown_only_to_the_installation(system, client):
    # Until the ledger has declared its queue, nothing takes the message.
    system.until(lambda: system.on_broker(lambda link: link.publish(b"not json", topology.COMMANDS.name)))
    (message,) = system.until(lambda: client.set_aside(installation=True))
    assert message.size == len(b"not json")
    assert client.set_aside() == []
