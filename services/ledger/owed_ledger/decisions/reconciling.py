"""An operator's reconciliation: a statement of what is there, or a request that the agent look."""

from owed.commands import Reconcile
from owed.events import PeriodReconciled
from owed.instants import TICK, parse_instant
from owed.results import PeriodChanges
from owed.states import DISPOSED, State
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.gaps import Piece, take
from owed_ledger.decisions.outcomes import inquire, stage_finding, weigh
from owed_ledger.decisions.runs import leave_owed
from owed_ledger.decisions.selecting import decide_each
from owed_ledger.decisions.slot import Slot
from owed_ledger.model.obligation import Obligation
from owed_ledger.model.record import Record

_IN_QUESTION: tuple[State, ...] = ("failed", "unknown", "unconfirmed")
_MOST_ONE_BY_ONE = 1_000


def reconcile(book: Book, workspace: str, actor: str, command: Reconcile) -> PeriodChanges:
    if command.looked_at:
        parse_instant(command.looked_at)  # Refused here, before any period is changed.

    def action(slot: Slot, record: Record) -> None:
        if isinstance(record, Obligation):
            _reconcile(book, slot, record, actor, command)
        elif command.finding == "not_found":
            book.change(slot, record, PeriodReconciled(finding="not_found", by=actor, reason=command.reason))
            if record.state not in DISPOSED:
                leave_owed(book, slot, record, "nothing was found")
        else:  # An effect, and a search for one, belong to one period.
            table = slot.job.numbered(record.job_version).timetable
            periods = list(table.between(record.period, record.last + TICK))
            # A gap is cut from its end. Deciding goes oldest first, or a completion would supersede the rest.
            for obligation in reversed([take(book, slot, record, period) for period in reversed(periods)]):
                _reconcile(book, slot, obligation, actor, command)

    return decide_each(
        book, workspace, command, _IN_QUESTION, lambda piece: _why_not(book, piece, command), action
    )


def _reconcile(book: Book, slot: Slot, obligation: Obligation, actor: str, command: Reconcile) -> None:
    if not command.finding:
        inquire(book, slot, obligation, by=actor)
        return
    event = PeriodReconciled(
        finding=command.finding, by=actor, reason=command.reason, reference=command.reference
    )
    if command.finding == "found":
        stage_finding(book, slot, obligation, event, command.stage)
    book.change(slot, obligation, event)
    weigh(book, slot, obligation, follow_up=False)


def _why_not(book: Book, piece: Piece, command: Reconcile) -> str | None:
    record = piece.record
    stage = record.stage if isinstance(record, Obligation) else None
    if record.state == "claimed":
        return "an attempt is in progress, and only its outcome ends it: wait, or `owed kill` it"
    if command.finding == "found":
        if record.state in DISPOSED and not record.uncertain:
            return f"it is {record.state} and nothing about it is uncertain: `owed reopen` it first"
        if record.state == "completed" and not (command.stage or command.reference):
            return "it is completed: there is nothing to add but a reference or a later stage"
    elif not record.uncertain and record.verdict() != "unconfirmed":
        return f"it is {record.state} and nothing about it is uncertain, so there is nothing to reconcile"
    if command.finding == "not_found" and _attempted_since(piece, command.looked_at):
        return (
            "another attempt began after you looked, and finding nothing covers only earlier ones: look again"
        )
    if command.finding == "not_found" and stage not in (None, "ran"):
        return (
            f"stage {stage} is confirmed, and a confirmed stage is never lowered:"
            " record it as --found, or dispose of it"
        )
    if not command.finding and not piece.slot.job.delivery(piece.slot.destination, book.now)[1].reconcile:
        return "its destination has no `reconcile`: look for yourself, then pass --found REF or --not-found"
    if command.finding != "not_found" and piece.count > _MOST_ONE_BY_ONE:
        return f"effects are found one period at a time: select {_MOST_ONE_BY_ONE:,} of a gap at most"
    return None


def _attempted_since(piece: Piece, looked_at: str | None) -> bool:
    attempts = piece.record.attempts if isinstance(piece.record, Obligation) else ()
    return bool(
        looked_at and attempts and attempts[-1].started_at > parse_instant(looked_at, piece.slot.job.zone)
    )
