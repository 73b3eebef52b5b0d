"""Manual runs. Each has its own identity, and never settles a period or moves a reference point."""

from owed.commands import RunNow, Selection
from owed.errors import Refused
from owed.events import RunQueued
from owed.fields import is_pattern
from owed.instants import EARLIEST, TICK, format_instant
from owed.results import PeriodChanges
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.closing import first_debt
from owed_ledger.decisions.gaps import Piece, new_obligation
from owed_ledger.decisions.permission import why_halted
from owed_ledger.decisions.runs import claim_wait
from owed_ledger.decisions.selecting import tally, windows_of
from owed_ledger.decisions.slot import Slot
from owed_ledger.decisions.turns import review
from owed_ledger.model.obligation import Obligation


def run_now(book: Book, workspace: str, actor: str, command: RunNow) -> PeriodChanges:
    windows = windows_of(book, workspace, Selection(job=command.job, destination=command.destination))
    slots = [slot for slot in (book.slots[window.slot] for window in windows) if _exists(book, slot)]
    if not slots:
        raise Refused(f"{command.job} has been removed: only its old periods can still be run")
    refusals = {slot: _why_not(book, slot, extra=command.extra) for slot in slots}
    if not is_pattern(command.job):
        for slot, refusal in refusals.items():
            if refusal:
                raise Refused(f"{slot.label}: {refusal}")
    result = PeriodChanges(dry_run=command.dry_run)
    for slot, refusal in refusals.items():
        run, started = _unused(book, slot), not refusal and not command.dry_run
        if started:
            version = slot.job.today(book.now)
            queued = RunQueued(
                trigger="manual",
                job_version=version.number,
                content_version=version.definition.content_version,
                deadline=book.now + claim_wait(book, slot.job, version, "manual"),
                by=actor,
            )
            book.change(slot, run, queued)
            review(book, slot)
        tally(result, Piece(slot, run, run.period, run.period, 1), run.state if started else None, refusal)
    return result


def _exists(book: Book, slot: Slot) -> bool:
    version = slot.job.today(book.now)
    return not version.removal and slot.destination in version.definition.destinations


def _why_not(book: Book, slot: Slot, *, extra: bool) -> str | None:
    if any(waiter.trigger == "manual" for waiter in slot.waiters):
        return "a manual run is already waiting for the slot"
    if not extra and (debt := first_debt(book, slot, EARLIEST)):
        return (
            f"{format_instant(debt)} is still owed, and a manual run settles nothing: recover it with"
            f" `owed run {slot.job.name} {format_instant(debt)}`, or pass --extra for a run besides"
        )
    return why_halted(book, slot.job)


def _unused(book: Book, slot: Slot) -> Obligation:
    """At the request's instant, or the first after it that is free and is no whole second."""
    run = new_obligation(slot, book.now)
    while not run.manual or book.obligation(run.id):
        run = new_obligation(slot, run.period + TICK)
    return run
