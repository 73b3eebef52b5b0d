"""Claims, leases and honest outcomes."""

import pytest

from owed.commands import CreateWorkspace, Dispose, Kill, Reconcile, Recover, Reopen
from owed.errors import Refused
from owed.protocol import Claim, Note, Report
from tests.decisions.desk import Desk

PERIOD = {"job": "job", "period": "2025-09-01"}


def due(**definition):
    desk = Desk("0 3 1 * *", **definition)
    desk.tick_at("2025-09-01T03:00Z")
    return desk


def lapsed(**definition):
    desk = due(**definition)
    claim = desk.claim()
    desk.wait(seconds=30)
    return desk, claim


def test_of_competing_claims_one_wins_and_only_that_one_is_granted_again():
    desk = due()
    first, second = (Claim(desk.offered(), name) for name in ("first", "second"))
    for _ in range(2):
        reply = desk.say(claims=[first, second])
        assert [each.claim for each in (*reply.grants, *reply.refusals)] == ["first", "second"]
        assert len(reply.grants) == 1
    assert len(desk.records()[0].attempts) == 1


@pytest.mark.parametrize(("ending", "reason"), [("report", "gone"), ("lapse", "lapsed")])
def test_a_claim_is_granted_again_only_while_its_attempt_is_live(ending, reason):
    desk = due()
    claim = desk.claim()
    desk.report(claim) if ending == "report" else desk.wait(seconds=30)
    reply = desk.say(claims=[claim])
    assert (reply.grants, reply.refusals[0].reason) == ([], reason)


def test_the_offer_of_an_earlier_run_wins_nothing():
    desk = due()
    old = desk.offered()
    desk.work("failed_before_effect")
    desk.ask(Recover(**PERIOD))
    assert not desk.say(claims=[Claim(old, "stale")]).grants
    assert desk.states() == ["pending"]


def test_an_agent_claims_and_reports_only_what_is_its_own():
    desk = due()
    desk.ask(CreateWorkspace(), workspace="other")
    strangers = ({"agent": "mallory"}, {"workspace": "other"})
    for stranger in strangers:
        assert not desk.say(**stranger, claims=[Claim(desk.offered(), "theirs")]).grants
    claim = desk.claim()
    for stranger in strangers:
        desk.say(**stranger, reports=[Report(claim.run, claim.claim, "succeeded")])
        assert not desk.say(**stranger, claims=[claim]).grants
    assert desk.states() == ["claimed"]


def test_a_run_that_does_not_exist_is_refused():
    reply = due().say(claims=[Claim(run, "c") for run in ("nonsense", "1.2.3", "..", "1756695600.1.9")])
    assert [each.reason for each in reply.refusals] == ["gone"] * 4


def test_a_lease_lasts_thirty_seconds_from_its_last_renewal():
    desk = due()
    claim = desk.claim()
    desk.wait(seconds=29)
    desk.say(renewals=[claim])
    desk.wait(seconds=29)
    assert desk.states() == ["claimed"]
    desk.wait(seconds=1)
    assert desk.states() == ["unknown"]


def test_a_ledger_that_starts_renews_every_lease():
    desk = due()
    desk.claim()
    desk.outage(hours=1)
    desk.wait(seconds=29)
    assert desk.states() == ["claimed"]


@pytest.mark.parametrize(
    ("outcome", "state"), [("succeeded", "completed"), ("failed_before_effect",) * 2, ("failed",) * 2]
)
def test_a_late_report_settles_a_lapsed_attempt(outcome, state):
    desk, claim = lapsed()
    desk.report(claim, outcome)
    assert desk.states() == [state]


def test_a_late_success_after_a_cancellation_is_evidence_that_no_reopening_gets_past():
    desk, claim = lapsed()
    desk.ask(Dispose(**PERIOD, disposition="cancelled", reason="no"))
    desk.report(claim, reference="r-1")
    assert (desk.states(), desk.records()[0].reference) == (["cancelled"], "r-1")
    desk.ask(Reopen(**PERIOD, reason="after all"))
    assert desk.states() == ["completed"]


@pytest.mark.parametrize(("outcome", "state"), [("succeeded", "completed"), ("failed", "failed")])
def test_a_late_report_withdraws_a_recovery_that_a_wrong_statement_allowed(outcome, state):
    desk, claim = lapsed()
    desk.ask(Reconcile(**PERIOD, finding="not_found"))
    desk.ask(Recover(**PERIOD))
    desk.report(claim, outcome)
    assert desk.states() == [state]


def test_a_repeated_report_is_acknowledged_and_changes_nothing():
    desk = due()
    claim = desk.claim()
    desk.report(claim, "failed")
    events = len(desk.archive.stored)
    assert desk.report(claim, "succeeded").reported == [claim.claim]
    assert len(desk.archive.stored) == events


@pytest.mark.parametrize("outcome", ["failed", "unknown"])
def test_nothing_repeats_an_uncertain_period_not_even_cancelling_and_reopening(outcome):
    desk = due(retries=3, retry_delay="0s")
    desk.work(outcome)
    desk.ask(Dispose(**PERIOD, disposition="cancelled", reason="no"))
    desk.ask(Reopen(**PERIOD, reason="after all"))
    with pytest.raises(Refused, match=r"never repeated.*`owed reconcile`"):
        desk.ask(Recover(**PERIOD))
    assert desk.states() == [outcome]


def test_retries_back_off_and_keep_the_operation_key_and_every_attempt():
    desk = due(retries=2, retry_delay="10s")
    grants = [desk.work("failed_before_effect")]
    for delay in (10, 20):
        desk.wait(seconds=delay - 1)
        assert desk.states() == ["waiting"]
        desk.wait(seconds=1)
        grants.append(desk.work("failed_before_effect"))
    assert desk.states() == ["failed_before_effect"]
    assert [(each.attempt, each.trigger) for each in grants] == [(1, "scheduled"), (2, "retry"), (3, "retry")]
    assert len({each.operation_key for each in grants}) == 1


def test_an_idempotent_attempt_is_retried_whatever_became_of_it():
    desk, _ = lapsed(idempotent=True, retries=1, retry_delay="0s")
    desk.work()
    assert (desk.states(), desk.records()[0].uncertain) == (["completed"], False)


def test_declaring_a_destination_idempotent_afterwards_does_not_cover_an_earlier_attempt():
    desk, _ = lapsed()
    desk.define("0 3 1 * *", idempotent=True)
    with pytest.raises(Refused, match="never repeated"):
        desk.ask(Recover(**PERIOD))


def test_a_retry_is_not_granted_once_the_provider_may_have_forgotten_the_key():
    desk = due(idempotent="1h", retries=1, retry_delay="0s")
    desk.work("unknown")
    run = desk.offered()
    desk.wait(hours=1)
    assert not desk.say(claims=[Claim(run, "late")]).grants
    assert desk.states() == ["unknown"]


def test_a_clean_failure_does_not_hide_an_earlier_uncertain_attempt():
    desk = due(idempotent=True, retries=1, retry_delay="0s")
    desk.work("unknown")
    desk.work("failed_before_effect")
    assert desk.states() == ["unknown"]


def test_a_killed_attempt_is_told_to_stop_and_is_not_retried():
    desk = due(idempotent=True, retries=3)
    claim = desk.claim()
    desk.ask(Kill(**PERIOD))
    assert [reply.stop for reply in desk.ledger.outbox.replies.values()] == [[claim.claim]]
    desk.restart()
    assert desk.say(renewals=[claim]).stop == [claim.claim]
    desk.report(claim, "unknown")
    assert desk.states() == ["unknown"]


def test_a_reference_noted_before_the_outcome_outlives_the_agent():
    desk = due(reconcile="look")
    claim = desk.claim()
    desk.say(notes=[Note(claim.run, claim.claim, reference="msg-7")])
    desk.wait(seconds=30)
    desk.inquiry()
    assert (desk.grant.reconcile, desk.grant.handler, desk.grant.reference) == (True, "look", "msg-7")


def test_a_noted_stage_completes_nothing_and_contradicts_a_clean_failure():
    desk = due()
    claim = desk.claim()
    desk.say(notes=[Note(claim.run, claim.claim, stage="accepted")])
    desk.report(claim, "failed_before_effect")
    assert desk.states() == ["failed"]
    with pytest.raises(Refused, match="never lowered"):
        desk.ask(Reconcile(**PERIOD, finding="not_found"))


def test_a_claim_that_is_asked_again_gets_the_handler_that_its_attempt_has_on_record():
    desk = Desk("0 * * * *", idempotent=True)
    desk.tick_at("2025-09-01T01:00:00Z")
    claim = desk.claim()
    desk.define("0 * * * *", handler="not-idempotent")
    assert desk.say(claims=[claim]).grants == [desk.grant]
