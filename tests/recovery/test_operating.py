"""Recovery at an operator's scale: many jobs, long gaps, and commands that really run."""

import psutil
import pytest

import owed
from owed.errors import Invalid, NotFound, Refused
from owed_agent import command_agent
from owed_infra.processes import is_alive

WORK = {"agent": "worker", "handler": "work", "catch_up": "every"}


def test_a_bad_night_of_many_jobs_takes_three_commands(system, client, cli):
    def work(run):
        if not run.delayed:
            raise owed.OutcomeUnknown if run.job.endswith("7") else owed.NoEffect

    agent = system.agent(handler=work, concurrency=50)
    system.apply({f"export-{number}": {**WORK, "schedule": "0 1 * * *"} for number in range(50)})
    system.advance(hours=1)
    system.until(lambda: set(system.states("*")) == {"failed_before_effect", "unknown"})

    trial = client.recover("export-*", "2025-09-01", dry_run=True)
    assert (trial.changed, trial.refused, len(agent.runs)) == (45, 5, 50)
    assert "45 to run, 5 not permitted." in cli("plan", "create", "export-*").stdout
    client.reconcile("export-*", states=["unknown"], finding="not_found", reason="the bucket is empty")
    client.release_plan(next(client.plans()).id)
    system.until_states("export-*", ["completed"] * 50)
    assert len(agent.runs) == 100


def test_a_plan_over_a_million_periods_stays_small_keeps_its_pace_and_can_be_cancelled(system, client):
    agent = system.agent()
    client.put_job("meter", WORK, schedule="* * * * *")
    system.advance(days=700)
    system.until(lambda: client.status().concerns[0].state == "awaiting_person")
    client.dispose("meter", start="2025-10-01", end="2025-10-02", disposition="cancelled", reason="no data")

    with pytest.raises(Invalid, match="--stale-after needs --stale"):
        client.create_plan("meter", stale_after="7d")
    plan = client.create_plan("meter", end="2027-08-01", pace="5s")
    assert (plan.periods, len(plan.items)) == (699 * 1440 - 1 - 1440, 2)
    client.amend_plan(plan.id, "meter", end="2025-09-02", action="expire")
    client.release_plan(plan.id)
    for done in (1, 2):
        system.advance(seconds=5 * (done - 1))
        system.until(lambda done=done: client.plan(plan.id).progress.get("completed") == done)
    cancelled = client.cancel_plan(plan.id)

    assert [f"{run.period:%d %H:%M}" for run in agent.runs if run.trigger == "recovery"] == [
        "02 00:00",
        "02 00:01",
    ]
    assert cancelled.progress == {"completed": 2, "awaiting_person": plan.periods - 1439 - 2}
    assert len(list(client.periods("meter", expand=False))) < 10
    assert (client.audit().faults, client.replay(verify=True).differences) == (0, 0)


def test_a_backfill_runs_what_lies_before_the_job_once(system, client):
    agent = system.agent()
    client.put_job("report", WORK, schedule="0 6 * * *")
    with pytest.raises(NotFound, match="`owed plan create report --backfill --from 2025-08-30`"):
        client.recover("report", "2025-08-30")

    client.release_plan(client.create_plan("report", backfill=True, start="2025-08-30").id)
    system.until_states("report", ["completed"] * 2)
    assert [(run.period.day, run.delayed) for run in agent.runs] == [(30, True), (31, True)]
    with pytest.raises(Refused, match="left to plan there: --include-skipped reaches further"):
        client.create_plan("report", backfill=True, start="2025-08-30")


def test_content_pinned_ahead_is_shown_and_delivered_and_never_lost_in_silence(system, client, cli):
    agent = system.agent()
    client.put_job("report", WORK, schedule="0 6 * * *", content_version="usual")
    client.content("report", "2025-09-01", "special", reason="launch day")
    client.content("report", "2025-09-02", "sequel", reason="the day after")
    shown = " ".join(cli("jobs", "report").stdout.split())
    assert "Mon 2025-09-01 06:00:00 UTC in 5h59m" in shown  # By the installation's clock, not this host's.
    assert "Mon 2025-09-01 06:00:00 UTC default special admin launch day" in shown

    edit = client.put_job("report", WORK, schedule="0 7 * * *", content_version="usual", effective="tomorrow")
    [warning] = edit.warnings
    assert "sequel is pinned to 2025-09-02T06:00:00Z at default, which this edit takes away" in warning
    assert [pin.content_version for pin in client.job("report").pins] == ["special"]
    system.advance(days=2)
    system.until_states("report", ["completed"] * 2)
    assert [run.content_version for run in agent.runs] == ["special", "usual"]


def test_killing_a_command_ends_its_processes_and_leaves_it_uncertain(system, settings, client):
    system.serve_agent(command_agent("shell", settings=settings))
    command = 'sleep 300 & echo "reference=$!" >> "$OWED_OUTPUT"; wait'
    client.put_job("upload", schedule="0 6 * * *", agent="shell", command=command, retries=3, idempotent=True)
    system.clock.set(client.job("upload").next_period)
    reference = system.until(lambda: next(client.periods("upload")).reference)
    sleeper = psutil.Process(int(reference))

    client.kill("upload", "2025-09-01")
    system.until_states("upload", ["unknown"])
    system.until(lambda: not is_alive(sleeper))
    [period] = client.show("upload", "2025-09-01")
    assert (period.uncertain, period.reference) == (True, reference)
    assert [(each.what, each.by) for each in period.decisions] == [("kill", "admin")]
