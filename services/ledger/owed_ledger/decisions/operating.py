"""Operators' decisions about periods: run, kill, dispose, reopen, replace content."""

from datetime import datetime

from owed.commands import Dispose, Kill, Recover, Reopen, ReplaceContent
from owed.errors import Invalid
from owed.events import (
    ContentPinned,
    ContentReplaced,
    KillRequested,
    PeriodDisposed,
    PeriodReopened,
)
from owed.fields import is_pattern
from owed.instants import EARLIEST
from owed.results import PeriodChanges
from owed.states import DISPOSED, IN_HAND, NEXT_ACTIONS, OWED
from owed_ledger.decisions.agents import Outbox
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.gaps import Piece, new_obligation
from owed_ledger.decisions.outcomes import complete
from owed_ledger.decisions.permission import why_not_owed, why_not_run
from owed_ledger.decisions.runs import leave_owed, repeat, withdraw
from owed_ledger.decisions.selecting import decide_each, tally
from owed_ledger.decisions.slot import Slot
from owed_ledger.model.catalogue import Window, period_bounds
from owed_ledger.model.obligation import Obligation
from owed_ledger.model.record import Record

_IN_PROGRESS = "an attempt is in progress, and only its outcome ends it: wait, or `owed kill` it"


def recover(book: Book, workspace: str, actor: str, command: Recover) -> PeriodChanges:
    return decide_each(
        book,
        workspace,
        command,
        NEXT_ACTIONS,
        lambda piece: why_not_run(book, piece.slot, piece.record),
        lambda slot, record: repeat(book, slot, record, "recovery", by=actor),
    )


def kill(book: Book, workspace: str, actor: str, command: Kill, outbox: Outbox) -> PeriodChanges:
    def rule(piece: Piece) -> str | None:
        state = piece.record.state
        return None if state in IN_HAND else f"it is {state}, so there is no run to stop"

    def action(slot: Slot, record: Record) -> None:
        if record.state != "claimed":
            withdraw(book, slot, record, "killed", actor)
            return
        book.change(slot, record, KillRequested(by=actor))
        if (lease := book.leases[record.id]).holder:  # Otherwise it hears at its next renewal.
            outbox.reply_to(lease.holder).stop.append(lease.claim)

    return decide_each(book, workspace, command, IN_HAND, rule, action, manual=True)


def dispose(book: Book, workspace: str, actor: str, command: Dispose) -> PeriodChanges:
    if command.superseded_by and command.disposition != "superseded":
        raise Invalid("a superseding period goes only with the disposition `superseded`")
    later: dict[int, datetime | None] = {}
    if command.disposition == "superseded":
        for window in book.catalogue.select(workspace, command):
            later[window.slot] = _superseding(book, book.slots[window.slot], command.superseded_by, window)

    def rule(piece: Piece) -> str | None:
        if piece.record.state == "claimed":
            return _IN_PROGRESS
        if later and (later[piece.slot.number] or EARLIEST) <= piece.last:
            return why_not_owed(piece.record) or (
                "a period is superseded only by a later one, and none has completed or was named:"
                " name one, or dispose of it as cancelled"
            )
        return why_not_owed(piece.record)

    def action(slot: Slot, record: Record) -> None:
        event = PeriodDisposed(
            state=command.disposition,
            by=actor,
            reason=command.reason,
            policy_version=slot.job.today(book.now).number,
            superseded_by=later.get(slot.number),
        )
        book.change(slot, record, event)

    return decide_each(book, workspace, command, OWED, rule, action)


def _superseding(book: Book, slot: Slot, named: str | None, window: Window) -> datetime | None:
    if not named:
        return book.archive.latest_completed({slot.number: window.start}).get(slot.number)
    start, end = period_bounds(slot.job, named)
    if start == end or slot.job.first_from(start) != start:
        raise Invalid(f"{slot.job.name} has no period at {named}")
    return start


def reopen(book: Book, workspace: str, actor: str, command: Reopen) -> PeriodChanges:
    def rule(piece: Piece) -> str | None:
        if piece.record.manual:
            return "a manual run is never owed: `owed run JOB` makes another"
        state = piece.record.state
        return None if state in DISPOSED else f"it is {state}, and only a disposition can be taken back"

    return decide_each(
        book,
        workspace,
        command,
        DISPOSED,
        rule,
        lambda slot, record: take_back(book, slot, record, actor, command.reason),
    )


def take_back(book: Book, slot: Slot, record: Record, actor: str, reason: str) -> None:
    """The period is again as its attempts left it, so reopening never lifts an uncertainty."""
    book.change(slot, record, PeriodReopened(by=actor, reason=reason))
    if isinstance(record, Obligation) and record.verdict() == "completed":  # A late report came meanwhile.
        complete(book, slot, record, record.stage)
    else:
        leave_owed(book, slot, record, "reopened")


def replace_content(book: Book, workspace: str, actor: str, command: ReplaceContent) -> PeriodChanges:
    def rule(piece: Piece) -> str | None:
        record = piece.record
        if record.state == "claimed":
            return _IN_PROGRESS
        if isinstance(record, Obligation) and record.stage:
            return f"it took effect (stage {record.stage}), and confirmed content is never replaced"
        if record.uncertain:
            return "it may have gone out with this content, which therefore stays: `owed reconcile` it first"
        return None

    def action(slot: Slot, record: Record) -> None:
        if record.plan and record.state in IN_HAND:
            leave_owed(book, slot, record, f"its content is no longer that of plan {record.plan}")
        event = ContentReplaced(by=actor, reason=command.reason, content_version=command.content_version)
        book.change(slot, record, event)

    windows = book.catalogue.select(workspace, command)
    coming = [window for window in windows if window.start > book.now and window.start < window.end]
    if coming and len(coming) == len([window for window in windows if window.start < window.end]):
        return _pin(book, actor, command, coming)
    return decide_each(book, workspace, command, OWED, rule, action)


def _pin(book: Book, actor: str, command: ReplaceContent, windows: list[Window]) -> PeriodChanges:
    """Set the content of a period that is still to come."""
    places = [
        (slot, period)
        for slot, period in ((book.slots[window.slot], window.start) for window in windows)
        if slot.job.first_from(period) == period
        if slot.destination in slot.job.version_at(period).definition.destinations
    ]
    if not places:
        raise Invalid(f"{command.job} has no period at {command.period}: `owed jobs JOB` shows the next ones")
    if len(places) > 1 and not is_pattern(command.job):
        names = ", ".join(slot.destination for slot, _ in places)
        raise Invalid(f"{command.job} has several destinations: name one with -d ({names})")
    result = PeriodChanges(dry_run=command.dry_run)
    for slot, period in places:
        pin = ContentPinned(
            by=actor,
            reason=command.reason,
            destination=slot.destination,
            period=period,
            content_version=command.content_version,
        )
        if not command.dry_run:
            book.enter(slot.job, pin)
        tally(result, Piece(slot, new_obligation(slot, period), period, period, 1), None)
    return result
