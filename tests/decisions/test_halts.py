"""Pauses, suspensions and removals."""

import pytest

from owed.commands import (
    ApplyJobs,
    PauseJobs,
    Recover,
    RemoveJobs,
    ResumeJobs,
    ResumeWorkspace,
    RunNow,
    SuspendWorkspace,
)
from owed.errors import Refused
from owed.protocol import Claim
from tests.decisions.desk import Desk

HOURLY = "0 * * * *"
HALTS = [
    (PauseJobs(job="job"), ResumeJobs(job="job"), "paused"),
    (SuspendWorkspace(), ResumeWorkspace(), "suspended"),
]


@pytest.mark.parametrize(("halt", "resume", "reason"), HALTS)
def test_the_periods_of_a_halt_are_one_gap_that_never_runs(halt, resume, reason):
    desk = Desk(HOURLY, catch_up="every")
    desk.ask(halt)
    for _ in range(3):
        desk.tick(hours=1)
    desk.ask(resume)
    floor = desk.now
    desk.outage(minutes=5)
    assert (desk.fates(), len(desk.records())) == ([("skipped", reason)] * 3, 1)
    assert (desk.records()[0].disposition.by, desk.job().floor) == ("ada", floor)


@pytest.mark.parametrize(("halt", "resume", "reason"), HALTS)
def test_a_halt_lets_an_attempt_finish_and_holds_what_had_not_started(halt, resume, reason):
    desk = Desk(HOURLY, catch_up="every", retries=1)
    desk.outage(hours=3, minutes=5)
    claim = desk.claim()
    desk.ask(halt)
    desk.report(claim, "failed_before_effect")
    for refused in (Recover(job="job", period="2025-09-01T02:00Z"), RunNow(job="job", extra=True)):
        with pytest.raises(Refused, match=f"nothing runs while {reason}"):
            desk.ask(refused)
    desk.ask(resume)
    assert desk.fates() == [("failed_before_effect", None)] + [("awaiting_person", reason)] * 2


@pytest.mark.parametrize("halt", [each[0] for each in HALTS])
def test_nothing_is_claimed_during_a_halt(halt):
    desk = Desk(HOURLY)
    desk.tick_at("2025-09-01T01:00Z")
    run = desk.offered()
    desk.ask(halt)
    assert not desk.say(claims=[Claim(run, "c")]).grants


def test_an_outage_before_a_halt_is_still_an_outage():
    desk = Desk(HOURLY, catch_up="every")
    desk.wait(hours=2, minutes=5)
    desk.ask(SuspendWorkspace())
    desk.wait(hours=1)
    desk.ask(ResumeWorkspace())
    assert desk.states() == ["awaiting_person", "awaiting_person", "skipped"]


def test_a_pause_with_hold_keeps_its_periods_owed():
    desk = Desk(HOURLY)
    desk.ask(PauseJobs(job="job", hold=True))
    desk.wait(hours=2)
    desk.ask(ResumeJobs(job="job"))
    assert desk.fates() == [("awaiting_person", "paused")] * 2


def test_a_pause_ends_by_itself_and_what_follows_its_end_is_caught_up():
    desk = Desk(HOURLY, catch_up="every")
    desk.ask(PauseJobs(job="job", until="2025-09-01T03:00Z"))
    desk.outage(hours=4, minutes=5)
    assert (desk.states(), desk.job().pause) == (["skipped", "skipped", "pending", "waiting"], None)


def test_resuming_a_workspace_leaves_a_paused_job_paused():
    desk = Desk(HOURLY)
    desk.ask(PauseJobs(job="job"))
    desk.ask(SuspendWorkspace())
    desk.ask(ResumeWorkspace())
    desk.tick_at("2025-09-01T01:00Z")
    assert desk.records() == []


def test_a_removed_job_keeps_its_debts_and_recovers_them_with_its_last_definition():
    desk = Desk(HOURLY, catch_up="every", handler="last")
    desk.tick_at("2025-09-01T01:00Z")
    desk.ask(RemoveJobs(job="job"))
    desk.tick(hours=5)
    assert desk.fates() == [("awaiting_person", "removed")]
    desk.ask(Recover(job="job", period="2025-09-01T01:00Z"))
    assert desk.work().handler == "last"


def test_a_job_that_comes_back_owes_nothing_for_the_time_it_was_gone():
    desk = Desk(HOURLY, catch_up="every")
    desk.ask(PauseJobs(job="job"))
    desk.ask(RemoveJobs(job="job"))
    desk.wait(hours=5)
    desk.define(HOURLY, catch_up="every")
    desk.tick_at("2025-09-01T06:00Z")
    assert desk.states() == ["pending"]


def test_a_removed_destination_keeps_its_debts():
    way = {"agent": "worker", "handler": "work"}
    desk = Desk(HOURLY, destinations={"site": way, "fax": {**way, "handler": "send_fax"}})
    desk.tick_at("2025-09-01T01:00Z")
    desk.define(HOURLY, destinations={"site": way})
    desk.tick(hours=1)
    desk.ask(Recover(job="job", destination="fax", period="2025-09-01T01:00Z"))
    assert (desk.work(destination="fax").handler, desk.states(destination="fax")) == (
        "send_fax",
        ["completed"],
    )


def test_a_removed_job_is_recovered_with_the_last_definition_that_was_in_force():
    desk = Desk(HOURLY)
    desk.tick_at("2025-09-01T01:00:00Z")
    desk.work("failed_before_effect")
    desk.define(HOURLY, handler="never-in-force", effective="2025-09-01T02:00:00Z")
    desk.ask(RemoveJobs(job="job"))
    desk.wait(hours=2)
    desk.ask(Recover(job="job"))
    assert desk.work().handler == "work"


def test_a_removed_destination_is_recovered_with_the_last_definition_that_was_in_force():
    desk = Desk(HOURLY)
    desk.tick_at("2025-09-01T01:00:00Z")
    desk.work("failed_before_effect")
    desk.define(HOURLY, handler="never-in-force", effective="2025-09-01T02:00:00Z")
    desk.define(HOURLY, destinations={"other": {"agent": "worker", "handler": "other"}})
    desk.wait(hours=2)
    desk.ask(Recover(job="job"))
    assert desk.work().handler == "work"


def test_a_job_that_was_still_paused_when_its_removal_came_can_be_resumed_and_recovered():
    desk = Desk(HOURLY)
    desk.ask(PauseJobs(job="job", hold=True))
    desk.ask(ApplyJobs(owner="tests", jobs={}, prune=True, effective="2025-09-01T01:30:00Z"))
    desk.wait(hours=3)
    desk.ask(ResumeJobs(job="job"))
    desk.ask(Recover(job="job"))
    assert desk.states() == ["pending"]
