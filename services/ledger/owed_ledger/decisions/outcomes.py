"""What follows from evidence: a report, a lapsed lease, or a reconciliation."""

from datetime import timedelta
from itertools import takewhile

from owed.events import AttemptLapsed, AttemptReported, PeriodCompleted, PeriodReconciled, ReconcileRequested
from owed.protocol import Report
from owed.states import DISPOSED, STAGE_RANKS, Outcome, Stage
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.closing import supersede_earlier
from owed_ledger.decisions.runs import leave_owed, long_wait, repeat
from owed_ledger.decisions.slot import Slot
from owed_ledger.model.obligation import Attempt, Obligation, higher

LONGEST_BACK_OFF = timedelta(hours=1)
"""Unless `retry_delay` itself is longer."""


def report_attempt(book: Book, slot: Slot, obligation: Obligation, attempt: Attempt, report: Report) -> None:
    """Any report is kept. One that comes late settles the period unless something newer happened."""
    live = obligation.state == "claimed" and attempt is obligation.attempts[-1]
    outcome = _outcome(report, attempt)
    stage = (report.stage or "ran") if outcome == "succeeded" else report.stage
    reached = higher(stage, obligation.stage)
    if live and outcome == "succeeded" and STAGE_RANKS[reached] >= STAGE_RANKS[obligation.complete_at]:
        complete(book, slot, obligation, reached, report, attempt)
        return
    event = AttemptReported(
        attempt=attempt.number,
        outcome=outcome,
        stage=stage,
        reference=report.reference,
        detail=report.detail,
        exit_code=report.exit_code,
        ended=report.ended,
    )
    book.change(slot, obligation, event)
    if live or obligation.state != "claimed":
        weigh(book, slot, obligation, follow_up=True)


def _outcome(report: Report, attempt: Attempt) -> Outcome:
    match report.outcome:
        case "succeeded" | "failed" | "unknown":
            return report.outcome
        case "failed_before_effect" if report.ended:
            # One that has confirmed a stage cannot also say that nothing happened.
            return "failed" if report.stage or attempt.stage else report.outcome
        case _:
            return "unknown"


def lapse(book: Book, slot: Slot, obligation: Obligation, detail: str) -> None:
    book.change(slot, obligation, AttemptLapsed(detail=detail))
    weigh(book, slot, obligation, follow_up=True)


def weigh(book: Book, slot: Slot, obligation: Obligation, *, follow_up: bool) -> None:
    """Move the obligation to where its evidence now puts it. With `follow_up`, retry or reconcile."""
    if obligation.state == "completed" or obligation.state in DISPOSED:
        return
    if obligation.verdict() == "completed":
        complete(book, slot, obligation, obligation.stage)
        return
    if obligation.state in ("waiting", "pending") and obligation.may_repeat(book.now):
        return
    leave_owed(book, slot, obligation)
    if follow_up:
        _retry(book, slot, obligation)
        if obligation.uncertain or obligation.state == "unconfirmed":
            inquire(book, slot, obligation)


def complete(
    book: Book,
    slot: Slot,
    obligation: Obligation,
    stage: Stage | None,
    report: Report | None = None,
    attempt: Attempt | None = None,
) -> None:
    assert stage is not None
    event = PeriodCompleted(
        stage=stage, reference=obligation.reference, content_version=obligation.content_version
    )
    if report and attempt:
        event.attempt, event.exit_code = attempt.number, report.exit_code
        event.reference = report.reference or obligation.reference
    book.change(slot, obligation, event)
    supersede_earlier(book, slot, obligation)


def _retry(book: Book, slot: Slot, obligation: Obligation) -> None:
    if not obligation.attempts or obligation.attempts[-1].killed or not obligation.may_repeat(book.now):
        return
    version, destination = slot.job.delivery(slot.destination, book.now)
    used = len(list(takewhile(lambda attempt: attempt.trigger == "retry", reversed(obligation.attempts))))
    stopped = book.catalogue.halt_of(slot.job) or version.removal or version is not slot.job.today(book.now)
    if obligation.plan and book.plan(slot.job.workspace, obligation.plan).state == "cancelled":
        return
    if used < destination.retries and not stopped:
        delay = min(
            destination.retry_delay * 2 ** min(used, 12), max(LONGEST_BACK_OFF, destination.retry_delay)
        )
        repeat(book, slot, obligation, "retry", not_before=book.now + delay, plan=obligation.plan)


def inquire(book: Book, slot: Slot, obligation: Obligation, by: str | None = None) -> None:
    """Ask the destination's agent to look for the effect, if the destination says how."""
    destination = slot.job.delivery(slot.destination, book.now)[1]
    if destination.reconcile:
        deadline = book.now + long_wait(book, slot.job)
        book.leases.pop(obligation.id, None)
        book.change(slot, obligation, ReconcileRequested(agent=destination.agent, deadline=deadline, by=by))


def report_inquiry(book: Book, slot: Slot, obligation: Obligation, report: Report) -> None:
    inquiry = obligation.inquiry
    assert inquiry is not None
    event = PeriodReconciled(finding="cannot_tell", by=f"agent:{inquiry.agent}", reason=report.detail)
    if report.outcome == "found":
        event.finding, event.reference = "found", report.reference
        stage_finding(book, slot, obligation, event, report.stage)
    elif report.outcome == "not_found" and obligation.stage:
        event.reason = f"nothing was found, but stage {obligation.stage} is confirmed"
    elif report.outcome == "not_found" and not inquiry.after_the_end:
        event.reason = "nothing was found, but the attempt is not known to have ended"
    elif report.outcome == "not_found":
        event.finding = "not_found"
    book.change(slot, obligation, event)
    if event.finding != "cannot_tell":
        weigh(book, slot, obligation, follow_up=event.finding == "not_found")


def give_up_inquiry(book: Book, slot: Slot, obligation: Obligation) -> None:
    unanswered = PeriodReconciled(finding="cannot_tell", by="owed", reason="no agent answered in time")
    book.change(slot, obligation, unanswered)


def stage_finding(
    book: Book, slot: Slot, obligation: Obligation, event: PeriodReconciled, said: Stage | None
) -> None:
    """Finding an effect shows that the destination took it. Only saying so makes it `visible`."""
    if not obligation.attempts:
        event.complete_at = slot.job.delivery(slot.destination, book.now)[1].complete_at
    event.stage = said or ("ran" if (event.complete_at or obligation.complete_at) == "ran" else "accepted")
