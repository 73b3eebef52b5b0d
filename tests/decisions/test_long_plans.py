"""A long plan is drafted and released across batches, so that other jobs run meanwhile."""

from collections import Counter
from datetime import timedelta

import pytest

from owed.commands import ApplyJobs, CancelPlan, CreatePlan, DeclareRestore, PauseJobs, ReleasePlan, RunNow
from owed.errors import Refused
from owed.instants import LATEST
from owed.results import Done
from owed_ledger.decisions import book
from owed_ledger.decisions.releasing import LINES_PER_PART
from tests.decisions.desk import Desk
from tests.decisions.test_dispositions import DAILY

NAMES = [f"long-{number:04}" for number in range(3 * LINES_PER_PART + 1)]
BACKFILL = CreatePlan(job="long-*", backfill=True, start="2025-08-31")
FIRST_BATCH = 2 * LINES_PER_PART


@pytest.fixture
def desk():
    desk = Desk(DAILY)
    job = {"schedule": DAILY, "agent": "worker", "handler": "work"}
    desk.ask(ApplyJobs(owner="tests", jobs=dict.fromkeys(NAMES, job)))
    return desk


def states(desk):
    return Counter(state for name in NAMES for state in desk.states(name=name))


def stored(desk, name):
    return desk.archive.aggregates[f"plan/default/{name}"]


def begin_release(desk):
    release = desk.envelope(ReleasePlan(plan=desk.ask(BACKFILL).id))
    assert desk.step(release) is None
    assert states(desk) == {"pending": FIRST_BATCH}
    return release


def test_another_job_runs_between_the_steps_of_a_draft_which_is_stored_only_whole(desk):
    create = desk.envelope(BACKFILL)
    assert desk.step(create) is None
    desk.ask(RunNow(job="job"))
    assert desk.work().job == "job"
    assert not [each for each in desk.archive.aggregates if each.startswith("plan/")]
    assert desk.ledger.unfinished() == [create]
    while not (result := desk.step(create)):
        pass
    assert [item.job for item in stored(desk, result.id).items] == NAMES
    assert desk.ledger.unfinished() == []


def test_a_draft_that_runs_out_of_time_is_not_stored(desk):
    create = desk.envelope(BACKFILL)
    desk.step(create)
    desk.now = create.expires
    assert desk.step(create).code == "unavailable"
    assert not [each for each in desk.archive.aggregates if each.startswith("plan/")]
    assert desk.ledger.unfinished() == []


def test_a_release_is_answered_only_when_every_line_is_out_or_reported(desk):
    desk.ask(PauseJobs(job=NAMES[0]))
    name = desk.ask(BACKFILL).id
    desk.ask(PauseJobs(job=NAMES[-1]))
    desk.ask(ReleasePlan(plan=name))
    assert states(desk) == {"pending": len(NAMES) - 2, "awaiting_person": 2}
    assert [item.job for item in stored(desk, name).left_alone] == [NAMES[0], NAMES[-1]]


def test_the_next_ledger_finishes_a_release_unasked_and_answers_only_its_own_request(desk):
    release = begin_release(desk)
    desk.restart()
    with pytest.raises(Refused, match="has been released"):
        desk.ask(release.command)
    assert states(desk) == {"pending": len(NAMES)}
    assert desk.ledger.next_alarm() > desk.now
    events = len(desk.archive.stored)
    assert desk.step(release) == Done(id=release.command.plan)
    assert len(desk.archive.stored) == events


def test_the_ledger_wakes_at_once_while_a_release_is_unfinished(desk):
    release = begin_release(desk)
    desk.now = release.expires
    assert "goes on by itself" in desk.step(release).message
    assert desk.ledger.next_alarm() <= desk.now
    desk.wait()
    assert stored(desk, release.command.plan).state == "released"
    assert desk.now < desk.ledger.next_alarm() < LATEST


def test_a_late_repeat_of_a_release_is_never_told_that_it_was_not_applied(desk):
    release = begin_release(desk)
    release.expires = desk.now
    desk.restart()
    assert "goes on by itself" in desk.step(release).message
    assert states(desk) == {"pending": len(NAMES)}


def test_a_release_that_is_late_from_the_start_lets_nothing_out(desk):
    release = desk.envelope(ReleasePlan(plan=desk.ask(BACKFILL).id))
    desk.now = release.expires
    assert "was not applied" in desk.step(release).message
    assert stored(desk, release.command.plan).state == "draft"


def test_cancelling_in_mid_release_lets_no_further_line_out(desk):
    release = begin_release(desk)
    desk.ask(CancelPlan(plan=release.command.plan))
    assert desk.step(release) == Done(id=release.command.plan)
    desk.restart()
    assert states(desk) == {"awaiting_person": FIRST_BATCH}


def test_after_a_restore_in_mid_release_every_line_is_in_doubt(desk):
    begin_release(desk)
    backup_at, desk.now = desk.now, desk.now + timedelta(minutes=5)
    desk.ask(DeclareRestore(backup_at=backup_at))
    assert states(desk) == {"unknown": len(NAMES)}


def test_a_line_with_too_many_records_is_reported_and_the_others_are_released(monkeypatch):
    desk = Desk(DAILY)
    desk.define(DAILY, name="other")
    for day in (1, 2, 3):
        desk.tick_at(f"2025-09-0{day}T06:00Z")
        desk.work("failed_before_effect")
        desk.work("succeeded" if day > 1 else "failed_before_effect", name="other")
    name = desk.ask(CreatePlan(job="*")).id
    monkeypatch.setattr(book, "MOST_RECORDS", 2)
    desk.ask(ReleasePlan(plan=name))
    [line] = stored(desk, name).left_alone
    assert (line.job, line.count, "more than 2 records" in line.blocked) == ("job", 3, True)
    assert (desk.states()[0], desk.states(name="other")[0]) == ("failed_before_effect", "pending")
