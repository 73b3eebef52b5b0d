"""A database restored from a backup has forgotten effects."""

import pytest

from owed.commands import DeclareRestore, Reconcile, Recover, ResumeWorkspace
from owed.errors import Refused
from owed.protocol import Claim, Witness
from tests.decisions.desk import Desk, ListArchive


def restored():
    """Backed up with 01:00 pending. Then 01:00 and 02:00 ran, and the backup was put back at 03:10."""
    desk = Desk("0 * * * *", catch_up="every")
    desk.tick_at("2025-09-01T01:00Z")
    backup, backup_at = list(desk.archive.stored), desk.now
    desk.work()
    desk.tick(hours=1)
    claim = desk.claim()
    witness = Witness("ledger", claim.run, claim.claim, desk.now)
    desk.archive = ListArchive()
    for stored in backup:
        desk.archive.append(stored)
    desk.outage(minutes=70)
    return desk, witness, backup_at


def test_an_agent_that_knows_of_a_forgotten_grant_is_granted_nothing():
    desk, witness, _ = restored()
    assert not desk.say(witness=witness, claims=[Claim(desk.offered(), "again")]).grants
    desk.tick_at("2025-09-01T04:00Z")
    desk.ask(ResumeWorkspace())
    assert desk.states() == ["unknown"] * 3 + ["awaiting_person"]


def test_what_was_open_at_the_backup_is_doubted_even_if_the_restored_ledger_has_skipped_it_since():
    desk = Desk("0 * * * *")
    desk.tick_at("2025-09-01T01:00Z")
    desk.tick_at("2025-09-01T02:00:10Z")
    backup_at = desk.now
    desk.tick_at("2025-09-01T02:30Z")
    assert desk.states() == ["skipped", "skipped"]
    desk.ask(DeclareRestore(backup_at=backup_at))
    assert desk.states() == ["skipped", "unknown"]


def test_one_restore_is_declared_once():
    desk, witness, _ = restored()
    desk.say(witness=witness)
    desk.ask(ResumeWorkspace())
    desk.restart()
    desk.say(witness=witness)
    desk.tick_at("2025-09-01T04:00Z")
    assert desk.states()[-1] == "pending"


def test_a_grant_of_another_ledger_says_nothing_about_this_one():
    desk, witness, _ = restored()
    witness.ledger = "another"
    assert desk.say(witness=witness, claims=[Claim(desk.offered(), "c")]).grants


def test_after_the_operators_word_nothing_of_that_time_runs_until_it_is_reconciled():
    desk, _, backup_at = restored()
    desk.ask(DeclareRestore(backup_at=backup_at))
    desk.ask(ResumeWorkspace())
    with pytest.raises(Refused, match="never repeated"):
        desk.ask(Recover(job="job", period="2025-09-01T03:00Z"))
    desk.ask(Reconcile(job="job", end="2025-09-01T03:00Z", finding="found", reason="in the provider's log"))
    desk.ask(Reconcile(job="job", finding="not_found"))
    desk.ask(Recover(job="job"))
    assert desk.states() == ["completed", "completed", "pending"]
