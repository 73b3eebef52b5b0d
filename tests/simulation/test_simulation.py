"""The promise holds under faults, and the checker notices when a guard is taken away."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from owed.events import RunClaimed
from owed.states import DISPOSED, IN_HAND, NEXT_ACTIONS
from owed_ledger.decisions import agents, halting, periods
from owed_ledger.model.obligation import Obligation
from tests.simulation.simulation import Failed, simulate

SEEDS = range(300)


def test_the_promise_holds_under_every_seed_and_the_seeds_reach_every_state():
    tally = sum((simulate(seed).world.tally for seed in SEEDS), Counter())
    reached = {state for heading, state in tally if heading == "states reached"}
    assert reached == {*IN_HAND, *DISPOSED, *NEXT_ACTIONS, "completed"} - {"unrecorded"}


def without_the_claim_guard(monkeypatch):
    guarded = agents._begin

    def begin(book, slot, obligation, sender, claim, host):
        if obligation.state != "claimed":
            return guarded(book, slot, obligation, sender, claim, host)
        version, destination = slot.job.delivery(slot.destination, book.now)
        claimed = RunClaimed(
            claim=claim.claim, job_version=version.number, complete_at=destination.complete_at
        )
        book.change(slot, obligation, claimed)
        return True

    monkeypatch.setattr(agents, "_begin", begin)


def without_the_uncertainty_guard(monkeypatch):
    monkeypatch.setattr(Obligation, "may_repeat", lambda self, now: not self.reported_stage)


def without_the_floor(monkeypatch):
    monkeypatch.setattr(halting, "_close_halt", lambda book, job: None)


def with_a_note_taken_for_a_report(monkeypatch):
    honest = Obligation.verdict
    monkeypatch.setattr(Obligation, "verdict", lambda self: "completed" if self.stage else honest(self))


def with_missed_periods_forgotten(monkeypatch):
    monkeypatch.setattr(periods.catch_up, "missed", lambda book, slot, spans: None)


@pytest.mark.parametrize(
    ("damage", "rule"),
    [
        (without_the_claim_guard, "one run per slot"),
        (without_the_uncertainty_guard, "no effect repeats"),
        (without_the_floor, "nothing of a halt runs unasked"),
        (with_a_note_taken_for_a_report, "no completion without a report"),
        (with_missed_periods_forgotten, "one answer for each period"),
    ],
)
def test_the_checker_names_the_rule_that_a_damaged_ledger_breaks(monkeypatch, damage, rule):
    damage(monkeypatch)
    seed, failure = first_failure()
    assert failure.rule == rule
    assert f"python -m tests.simulation --seed {seed}" in str(failure)


def first_failure():
    for seed in SEEDS:
        try:
            simulate(seed)
        except Failed as failure:
            return seed, failure
    pytest.fail("no seed noticed the damage")


def test_a_seed_writes_the_same_log_whatever_the_hash_seed():
    def log_of(hash_seed):
        return subprocess.run(
            [sys.executable, "-m", "tests.simulation", "--seed", "7"],
            env=os.environ | {"PYTHONHASHSEED": hash_seed},
            cwd=Path(__file__).parents[2],
            capture_output=True,
            check=True,
        ).stdout

    log = log_of("1")
    assert b"period.completed" in log
    assert log == log_of("2")
