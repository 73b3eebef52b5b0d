from collections import Counter
from random import Random

import pytest

from owed.agent import claims as claims_module
from owed.agent.claims import Claims
from owed.agent.offers import KEEP_SECONDS, Offers
from owed.protocol import (
    AGENT_CODEC,
    LEASE_SECONDS,
    MOST_MESSAGE_BYTES,
    MOST_OUTPUT_CHARACTERS,
    LedgerReply,
    Note,
    OfferedRun,
    Output,
    Refusal,
    Report,
    Witness,
)
from tests.agent.conftest import PERIOD, grant_for

INSTANCE = "0123abcd"


def said(claims, now, kind):
    return [item for message in claims.messages(INSTANCE, now) for item in getattr(message, kind)]


def hear(claims, now, **fields):
    return claims.hear(LedgerReply("ledger-1", PERIOD, **fields), now)


def asked(claims, run="a", slot=1):
    claim = claims.claim(OfferedRun(run, slot))
    claims.messages(INSTANCE, 0)
    return claim


def started(claims, run="a", slot=1):
    claim = asked(claims, run, slot)
    assert hear(claims, 0, grants=[grant_for(claim)]).start
    return claim


def test_a_claim_is_repeated_with_growing_pauses_until_answered():
    claims = Claims(1)
    claim = asked(claims)
    assert [now for now in range(1, 25) if said(claims, now, "claims")] == [2, 6, 14, 22]
    hear(claims, 25, refusals=[Refusal(claim, "gone")])
    assert (claims.messages(INSTANCE, 60), claims.room, len(claims)) == ([], 1, 0)


def test_a_run_or_slot_in_hand_is_not_claimed_again_until_its_work_ends():
    claims = Claims(5)
    claim = started(claims)
    assert not claims.claim(OfferedRun("a"))
    claims.report(Report("a", claim, "unknown", ended=False))
    assert (claims.claim(OfferedRun("b", 1)), claims.room) == (None, 4)
    claims.report(Report("a", claim, "succeeded"))
    assert claims.room == 5
    assert claims.claim(OfferedRun("b", 1))


def test_reconciliations_have_no_slot_and_never_block_each_other():
    claims = Claims(5)
    assert all(claims.claim(OfferedRun(run)) for run in "abc")


def test_no_copy_of_a_grant_older_than_a_lease_starts_anything():
    claims, late = Claims(1), LEASE_SECONDS + 1
    grants = [grant_for(asked(claims))]
    for _ in range(2):
        heard = hear(claims, late, grants=grants)
        assert (heard.start, heard.late) == ([], True)
        claims.messages(INSTANCE, late)
    claims.relink()
    assert [each.claim for each in said(claims, late + 1, "claims")] == [grants[0].claim]
    assert hear(claims, late + 2, grants=grants).start


def test_a_slow_grant_is_renewed_at_once():
    claims = Claims(1)
    claim = asked(claims)
    assert not said(claims, 24, "renewals")
    hear(claims, 25, grants=[grant_for(claim)])
    assert said(claims, 25, "renewals")


@pytest.mark.parametrize(("slot", "outcome"), [(1, "failed_before_effect"), (None, "cannot_tell")])
@pytest.mark.parametrize("stopped", [False, True])
def test_a_claim_that_lapsed_or_was_stopped_before_it_started_says_so(slot, outcome, stopped):
    claims = Claims(1)
    claim = asked(claims, slot=slot)
    hear(claims, 1, **{"stop": [claim]} if stopped else {"refusals": [Refusal(claim, "lapsed")]})
    assert not hear(claims, 1, grants=[grant_for(claim)]).start
    assert ([each.outcome for each in said(claims, 1, "reports")], claims.room) == ([outcome], 1)


def test_a_lapse_says_nothing_of_work_that_started():
    claims = Claims(1)
    hear(claims, 1, refusals=[Refusal(started(claims), "lapsed")])
    assert (said(claims, 1, "reports"), claims.room) == ([], 0)


def test_a_lease_is_renewed_on_time_and_on_a_new_link_until_the_report_is_acknowledged():
    claims = Claims(1)
    claim = started(claims)
    claims.report(Report("a", claim, "succeeded"))
    assert [now for now in range(1, 25) if said(claims, now, "renewals")] == [10, 20]
    claims.relink()
    assert said(claims, 25, "renewals")
    hear(claims, 26, reported=[claim])
    assert claims.messages(INSTANCE, 60) == []


def test_the_answer_to_an_interim_report_does_not_silence_the_last():
    claims = Claims(1)
    claim = started(claims)
    claims.report(Report("a", claim, "unknown", ended=False))
    claims.messages(INSTANCE, 1)
    claims.report(Report("a", claim, "succeeded"))
    claims.messages(INSTANCE, 1)
    assert not hear(claims, 1, reported=[claim]).reported
    assert [each.outcome for each in said(claims, 3, "reports")] == ["succeeded"]
    assert hear(claims, 3, reported=[claim]).reported == [claim]


def test_the_answer_to_an_earlier_note_does_not_stand_for_a_later_one():
    claims = Claims(1)
    claim = started(claims)
    earlier, later = Note("a", claim, "m-1"), Note("a", claim, "m-2")
    claims.note(earlier)
    claims.note(later)
    assert hear(claims, 1, noted=[earlier]).noted == []
    assert hear(claims, 1, noted=[later]).noted == [claim]


def test_claims_carry_the_latest_grant_that_was_not_a_reconciliation():
    claims = Claims(3)
    claim = started(claims)
    hear(claims, 0, grants=[grant_for(asked(claims, "b", None), reconcile=True)])
    claims.claim(OfferedRun("c", 3))
    assert claims.messages(INSTANCE, 1)[0].witness == Witness("ledger-1", "a", claim, PERIOD)


def test_nothing_is_claimed_while_too_many_reports_are_unacknowledged(monkeypatch):
    monkeypatch.setattr(claims_module, "MOST_UNACKNOWLEDGED", 1)
    claims = Claims(5)
    claim = started(claims)
    claims.report(Report("a", claim, "succeeded"))
    assert claims.room == 0
    hear(claims, 1, reported=[claim])
    assert claims.room == 5


def test_the_largest_backlog_fits_the_limits_with_claims_first_and_output_beside_its_report():
    claims, worst = Claims(5_000), "\x1b" * 500
    for number in range(2_500):
        claims.claim(OfferedRun(f"{number:080}", number))
        run, claim = "r" * 80, f"{number:016x}"
        output = Output(run, claim, "\x1b" * MOST_OUTPUT_CHARACTERS) if number % 100 == 0 else None
        claims.inherit(Report(run, claim, "failed_before_effect", "accepted", worst, worst, -(2**31)), output)
    bodies = [AGENT_CODEC.encode(message) for message in claims.messages(INSTANCE, 0)]
    messages = [AGENT_CODEC.decode(body) for body in bodies]
    assert max(map(len, bodies)) <= MOST_MESSAGE_BYTES
    assert [(len(each.claims), len(each.reports)) for each in messages[:3]] == [
        (1000, 0),
        (1000, 0),
        (500, 0),
    ]
    assert sum(len(each.reports) for each in messages) == 2_500
    assert sum(len(each.outputs) for each in messages) == 25
    for message in messages:
        assert {each.claim for each in message.outputs} <= {each.claim for each in message.reports}


def test_short_offers_go_first_and_each_is_settled_once_its_claims_are_answered():
    claims = Claims(3)
    offers = Offers(claims)
    offers.add("long", [OfferedRun("a", 1), OfferedRun("b", 2)], "long", 0)
    offers.add("short", [OfferedRun("c", 3), OfferedRun("d", 4)], "short", 0)
    offers.add("repeat", [OfferedRun("c", 3)], "short", 0)
    offers.claim()
    c, d, a = said(claims, 0, "claims")
    assert (c.run, d.run, a.run, offers.take_settled()) == ("c", "d", "a", ["repeat"])
    offers.answered([c.claim])
    assert offers.take_settled() == []
    offers.answered([d.claim])
    assert offers.take_settled() == ["short"]
    assert (offers.kept_too_long(0), offers.kept_too_long(KEEP_SECONDS)) == (False, True)
    assert offers.take_waiting() == ["long"]
    offers.answered([a.claim])
    assert offers.take_settled() == []


@pytest.mark.parametrize("seed", range(40))
def test_through_lost_repeated_and_reordered_messages_each_run_starts_once_and_is_reported(seed):
    random = Random(seed)
    claims = Claims(3, random=random)
    slots = {f"run-{number}": number % 4 for number in range(20)}
    winners, starts, reported, working, network = {}, Counter(), set(), {}, []
    for step in range(20_000):
        now = step / 4
        if len(reported) == len(slots) and not claims:
            break
        run = random.choice(list(slots))
        if claims.room and len(winners) < len(slots):
            claims.claim(OfferedRun(run, slots[run]))
        if run in working:
            claims.report(Report(run, working.pop(run), "succeeded"))
        for message in claims.messages(INSTANCE, now):
            if random.random() < 0.3:
                continue
            reply = LedgerReply("ledger-1", PERIOD, reported=[each.claim for each in message.reports])
            reported.update(each.run for each in message.reports)
            for each in message.claims:
                if winners.setdefault(each.run, each.claim) == each.claim:
                    reply.grants.append(grant_for(each.claim))
                else:
                    reply.refusals.append(Refusal(each.claim, "gone"))
            network += [reply] * random.randrange(3)
        if network and random.random() < 0.5:
            heard = claims.hear(network.pop(random.randrange(len(network))), now)
            for run, grant in heard.start:
                assert slots[run] not in {slots[other] for other in working}
                working[run] = grant.claim
                starts[run] += 1
            if heard.late:
                claims.relink()
                network.clear()
        assert len(working) <= 3
    assert (starts, reported, len(claims)) == (Counter(list(slots)), set(slots), 0)


@pytest.mark.parametrize(("in_hand", "sent"), [(2, [1, 1, 0]), (50, [1, 0, 1])])
def test_reports_wait_for_each_other_only_while_much_is_in_hand(in_hand, sent):
    claims = Claims(100)
    held = [claims.claim(OfferedRun(f"run-{n}", n)) for n in range(in_hand)]
    claims.messages(INSTANCE, 1)
    claims.report(Report("run-0", held[0], "succeeded"))
    counts = [len(said(claims, 1.01, "reports"))]
    claims.report(Report("run-1", held[1], "succeeded"))
    counts += [len(said(claims, now, "reports")) for now in (1.02, 1.2)]
    assert counts == sent
