"""Answering agents: claims, renewals, notes, output and reports."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from owed.events import AttemptNoted, RunClaimed
from owed.instants import LATEST
from owed.protocol import AgentMessage, Claim, Grant, LedgerReply, Note, Output, Refusal, Report
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.grants import grant
from owed_ledger.decisions.outcomes import report_attempt, report_inquiry
from owed_ledger.decisions.runs import leave_owed
from owed_ledger.decisions.slot import LEASE, Lease, Sender, Slot
from owed_ledger.decisions.turns import end_overdue
from owed_ledger.model.obligation import Attempt, Obligation, higher


@dataclass(slots=True)
class Outbox:
    """What a batch leaves besides its events. The replies are sent only after the commit."""

    ledger: str
    now: datetime
    replies: dict[Sender, LedgerReply] = field(default_factory=dict)
    outputs: dict[tuple[int, datetime, int], Output] = field(default_factory=dict)
    """By slot, period and attempt."""
    strays: list[tuple[Sender, Report]] = field(default_factory=list)
    """Reports of attempts that the ledger does not know."""

    def reply_to(self, sender: Sender) -> LedgerReply:
        if sender not in self.replies:
            self.replies[sender] = LedgerReply(self.ledger, self.now)
        return self.replies[sender]


def record_id_of(run: str) -> str:
    """A run's id is its obligation's id, a dot, and the version of the event that offered it."""
    return run.rpartition(".")[0]


def hear(book: Book, outbox: Outbox, sender: Sender, message: AgentMessage) -> None:
    parts = (message.claims, message.renewals, message.notes, message.outputs, message.reports)
    book.fetch(record_id_of(each.run) for part in parts for each in part)
    reply = outbox.reply_to(sender)
    for renewal in message.renewals:
        if _renew(book, sender, renewal):
            reply.stop.append(renewal.claim)
    for note in message.notes:
        _note(book, sender, note)
        reply.noted.append(note)
    for output in message.outputs:
        if found := _attempt(book, sender, output):
            outbox.outputs[found[0].slot, found[0].period, found[1].number] = output
    for report in message.reports:
        if not _report(book, sender, report):
            outbox.strays.append((sender, report))
        reply.reported.append(report.claim)
    for claim in message.claims:
        answer = _claim(book, sender, claim, message.host)
        if isinstance(answer, Grant):
            reply.grants.append(answer)
        else:
            reply.refusals.append(answer)


def _obligation(book: Book, sender: Sender, run: str) -> Obligation | None:
    obligation = book.obligation(record_id_of(run))
    return (
        obligation if obligation and book.slots[obligation.slot].job.workspace == sender.workspace else None
    )


def _attempt(
    book: Book, sender: Sender, about: Claim | Note | Output | Report
) -> tuple[Obligation, Attempt] | None:
    """An agent speaks only of its own attempts."""
    obligation = _obligation(book, sender, about.run)
    attempt = obligation.attempt_of(about.claim) if obligation else None
    return (obligation, attempt) if obligation and attempt and attempt.agent == sender.agent else None


def _claim(book: Book, sender: Sender, claim: Claim, host: str | None) -> Grant | Refusal:
    if not (obligation := _obligation(book, sender, claim.run)):
        return Refusal(claim.claim, "gone")
    slot = book.slots[obligation.slot]
    end_overdue(book, slot)
    if attempt := obligation.attempt_of(claim.claim):
        if attempt.agent != sender.agent or attempt.ended:
            return Refusal(claim.claim, "gone")
        if attempt.outcome or attempt.killed or book.catalogue.halt_of(slot.job):
            return Refusal(claim.claim, "lapsed")
    elif _names_inquiry(obligation, sender, claim.run):
        return _claim_inquiry(book, slot, obligation, sender, claim)
    elif not _begin(book, slot, obligation, sender, claim, host):
        return Refusal(claim.claim, "gone")
    book.leases[obligation.id] = Lease(claim.claim, book.now + LEASE, sender)
    return grant(book, slot, obligation, claim.claim)


def _begin(
    book: Book, slot: Slot, obligation: Obligation, sender: Sender, claim: Claim, host: str | None
) -> bool:
    """The claim guard: only the run on offer, only to its agent, and only while it is still permitted."""
    if obligation.state != "pending" or obligation.agent != sender.agent:
        return False
    if claim.run != f"{obligation.id}.{obligation.run}":
        return False
    version, destination = slot.job.delivery(slot.destination, book.now)
    if not obligation.may_repeat(book.now):
        leave_owed(book, slot, obligation)
        return False
    window = destination.idempotent
    event = RunClaimed(
        claim=claim.claim,
        host=host,
        job_version=version.number,
        complete_at=destination.complete_at,
        idempotent_until=book.now + window if isinstance(window, timedelta) else LATEST if window else None,
    )
    book.change(slot, obligation, event)
    return True


def _names_inquiry(obligation: Obligation, sender: Sender, run: str) -> bool:
    inquiry = obligation.inquiry
    return inquiry is not None and inquiry.agent == sender.agent and run == f"{obligation.id}.{inquiry.run}"


def _claim_inquiry(
    book: Book, slot: Slot, obligation: Obligation, sender: Sender, claim: Claim
) -> Grant | Refusal:
    """Looking has no effect, so this claim is no event. Its lease only keeps two agents from both looking."""
    lease = book.leases.get(obligation.id)
    taken = lease and lease.claim != claim.claim and lease.until > book.now
    destination = slot.job.delivery(slot.destination, book.now)[1]
    if not destination.reconcile or destination.agent != sender.agent:
        edited = Report(claim.run, claim.claim, "cannot_tell", detail="the destination was edited: ask again")
        report_inquiry(book, slot, obligation, edited)
    elif not taken and not book.catalogue.workspaces[sender.workspace].suspension:
        book.leases[obligation.id] = Lease(claim.claim, book.now + LEASE, sender)
        return grant(book, slot, obligation, claim.claim, reconcile=True)
    return Refusal(claim.claim, "gone")


def _renew(book: Book, sender: Sender, renewal: Claim) -> bool:
    """Extend the lease. True means that the work must be stopped."""
    obligation = _obligation(book, sender, renewal.run)
    found = _attempt(book, sender, renewal)
    if not obligation or not (found or _names_inquiry(obligation, sender, renewal.run)):
        return False
    limit = book.catalogue.workspaces[sender.workspace].run_time_limit
    must_end_by = found[1].started_at + limit if found and limit else LATEST
    if (lease := book.leases.get(obligation.id)) and lease.claim == renewal.claim:
        # An agent that ignores the limit cannot keep the slot either.
        lease.until, lease.holder = min(book.now, must_end_by) + LEASE, sender
    return found is not None and (found[1].killed or must_end_by <= book.now)


def _note(book: Book, sender: Sender, note: Note) -> None:
    if found := _attempt(book, sender, note):
        obligation, attempt = found
        news = (note.reference or attempt.reference, higher(attempt.stage, note.stage))
        if not attempt.ended and news != (attempt.reference, attempt.stage):
            event = AttemptNoted(attempt=attempt.number, reference=note.reference, stage=note.stage)
            book.change(book.slots[obligation.slot], obligation, event)


def _report(book: Book, sender: Sender, report: Report) -> bool:
    """False for the report of an attempt that the ledger does not know, and that may have had an effect."""
    if found := _attempt(book, sender, report):
        obligation, attempt = found
        repeated = attempt.ended or (not report.ended and attempt.outcome and attempt.detail == report.detail)
        if not repeated:
            report_attempt(book, book.slots[obligation.slot], obligation, attempt, report)
        return True
    inquired = _obligation(book, sender, report.run)
    if inquired and _names_inquiry(inquired, sender, report.run):
        report_inquiry(book, book.slots[inquired.slot], inquired, report)
        return True
    return report.outcome not in ("succeeded", "failed", "unknown")
