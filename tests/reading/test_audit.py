from datetime import timedelta

import pytest

from owed.clock import ManualClock
from owed.commands import CreatePlan, PauseJobs, ReleasePlan, RemoveJobs, ResumeWorkspace, SuspendWorkspace
from owed_ledger.reading.audit import audit
from tests.reading.conftest import HELD, WORK, execute, minute, settled

WHILE_RUNNING = ManualClock(minute(120) + timedelta(seconds=30))


def audited(system, clock=WHILE_RUNNING, workspace=None):
    *_, report = audit(system.settings.database(), clock, workspace)
    return report


def test_a_sound_ledger_passes_with_every_period_counted(history):
    report = audited(history, workspace="default")
    assert (report.periods, report.faults) == (2 * 120 + 11, 0)
    assert audited(history).faults == 0


def test_periods_unrecorded_for_over_a_minute_have_no_answer(history):
    assert audited(history, ManualClock(minute(122)), "default").faults == 0
    report = audited(history, history.clock, "default")
    assert report.faults == 2
    assert "2025-09-01T02:01:00Z through 2025-09-01T02:10:00Z fell due" in report.examples[0]


@pytest.mark.parametrize(
    ("damage", "example"),
    [
        ("DELETE FROM records WHERE {} AND count = 4", "no answer for 2025-09-01T00:10:00Z through"),
        ("DELETE FROM records WHERE {} AND count IS NULL", "no answer for 2025-09-01T00:50:00Z (1 in all)"),
        ("UPDATE records SET count = 5 WHERE {} AND count = 4", "counts 5 periods, and the calendar 4"),
        (
            "UPDATE records SET count = 5, last = last + '10 minutes' WHERE {} AND count = 4",
            "two records answer for 2025-09-01T00:50:00Z",
        ),
        ("UPDATE records SET last = last + '1 minute' WHERE {} AND count = 4", "no period of version 1"),
        ("UPDATE records SET job_version = 2 WHERE {} AND count = 4", "no period of version 2"),
        (
            "UPDATE jobs SET floor = '2025-09-02T00:00Z' WHERE name = 'held'",
            "no answer for 2025-09-02T00:00:00Z",
        ),
        ("DELETE FROM jobs WHERE name = 'held'", "no reference point"),
    ],
)
def test_the_audit_catches_damage_in_its_own_workspace(mended, damage, example):
    assert execute(mended, damage.format(HELD)) == 1
    report = audited(mended)
    assert report.faults == 1
    assert report.examples[0].startswith("job/default/held default: ")
    assert example in report.examples[0]
    assert audited(mended, workspace="crowd").faults == 0


def test_edits_halts_removals_and_backfills_leave_no_fault(system):
    system.agent()
    system.stop("scheduler")
    system.apply(pulse={"schedule": "* * * * *", "destinations": {"site": WORK}})
    plan = CreatePlan(job="pulse", start=minute(-2).isoformat(), end=minute(1).isoformat(), backfill=True)
    system.ask(ReleasePlan(plan=system.ask(plan).id))
    changes = [
        lambda: system.apply(pulse={"schedule": "*/2 * * * *", "destinations": {"site": WORK, "mail": WORK}}),
        lambda: system.ask(SuspendWorkspace()),
        lambda: system.ask(ResumeWorkspace()),
        lambda: system.ask(RemoveJobs(job="pulse")),
        lambda: system.apply(pulse={"schedule": "*/3 * * * *", "destinations": {"mail": WORK}}),
        lambda: system.ask(PauseJobs(job="pulse")),
    ]
    for step, change in enumerate(changes, 1):
        settled(system)
        system.clock.set(minute(10 * step))  # A change at a period's very instant is the hardest case.
        change()
    system.advance(minutes=10)
    report = audited(system, system.clock)
    assert report.examples == []
    assert report.periods == len(system.periods("pulse")) == 3 + 10 + 2 * 15 + 7
