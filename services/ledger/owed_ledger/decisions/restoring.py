"""A database restored from a backup has forgotten effects. What it cannot vouch for becomes `unknown`."""

from collections import defaultdict
from datetime import datetime

from owed.commands import DeclareRestore
from owed.errors import Invalid
from owed.events import AttemptLapsed, PeriodDoubted, WorkspaceSuspended
from owed.instants import EARLIEST, LATEST, TICK
from owed.protocol import Witness
from owed.results import Done
from owed.states import DISPOSED, OWED
from owed_ledger.decisions.agents import record_id_of
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.gaps import detach, record_gap
from owed_ledger.decisions.periods import move_reference, unrecorded
from owed_ledger.decisions.releasing import release_more
from owed_ledger.decisions.runs import leave_owed
from owed_ledger.decisions.selecting import pieces_in
from owed_ledger.decisions.slot import Sender
from owed_ledger.model.catalogue import Window
from owed_ledger.model.job import Job
from owed_ledger.model.record import slot_and_period

_REASON = "the database was restored from a backup"


def check_witness(book: Book, sender: Sender, witness: Witness) -> None:
    """An agent knows of a grant. If this ledger gave it and does not know it, it has been restored.

    An agent's word stops only its own workspace: no tenant can stop another.
    """
    workspace = book.catalogue.workspaces.get(sender.workspace)
    if not workspace or witness.ledger != book.identity:
        return
    if witness.at <= (workspace.restore_declared_at or EARLIEST):
        return
    obligation = book.obligation(record_id_of(witness.run))
    if not (obligation and obligation.attempt_of(witness.claim)):
        backup_at = book.archive.last_event_before(min(witness.at, book.now))
        _doubt_workspace(book, sender.workspace, f"agent:{sender.agent}", backup_at)


def declare_restore(book: Book, _: str, actor: str, command: DeclareRestore) -> Done:
    if command.backup_at > book.now:
        raise Invalid("the backup cannot be from the future")
    for name in book.catalogue.workspaces:
        _doubt_workspace(book, name, actor, command.backup_at)
    return Done(id=book.identity)


def _doubt_workspace(book: Book, name: str, actor: str, backup_at: datetime) -> None:
    """Doubt the workspace's periods, and offer nothing there until an operator resumes it."""
    # In the forgotten time the rest of such a plan was run, so its periods must be on record to be doubted.
    while plan := next((each for each in book.releasing() if each.workspace == name), None):
        release_more(book, plan)
    changed = _changed_since(book, backup_at)
    for job in book.catalogue.jobs_of(name).values():
        _doubt_job(book, job, backup_at, changed)
    suspended = WorkspaceSuspended(by=actor, reason=_REASON, restored_from=backup_at)
    book.enter(book.catalogue.workspaces[name], suspended)


def _changed_since(book: Book, backup_at: datetime) -> dict[int, dict[str, datetime]]:
    """By slot, the records that were written after the backup, each with its first period."""
    changed: dict[int, dict[str, datetime]] = defaultdict(dict)
    for each in (*book.archive.changed_after(backup_at), *book.changed):
        if not each.startswith(("workspace/", "job/", "plan/")):
            slot, period = slot_and_period(each)
            changed[slot][each] = period
    return changed


def _doubt_job(book: Book, job: Job, backup_at: datetime, changed: dict[int, dict[str, datetime]]) -> None:
    numbers = job.slots.values()
    was_open = pieces_in(book, [Window(number, EARLIEST, LATEST) for number in numbers], OWED, manual=True)
    # Before anybody told it, the restored ledger may have taken the forgotten time for an outage,
    # and closed both what fell due in it and what was still open at the backup.
    windows = [Window(number, min([backup_at, *changed[number].values()]), LATEST) for number in numbers]
    closed_since = [
        piece
        for piece in pieces_in(book, windows, DISPOSED, manual=True)
        if piece.record.last >= backup_at or piece.record.id in changed[piece.slot.number]
    ]
    for piece in was_open + closed_since:
        record = detach(book, piece)
        if record.state == "claimed":
            book.change(piece.slot, record, AttemptLapsed(detail=_REASON))
        if record.verdict() != "completed":
            book.change(piece.slot, record, PeriodDoubted())
            leave_owed(book, piece.slot, record, _REASON)
    if spans := unrecorded(book, job, book.now + TICK):
        for version, start, end in spans:
            for destination in version.definition.destinations:
                slot = book.slots[job.slots[destination]]
                record_gap(book, slot, version, start, end, state="unknown", reason=_REASON, doubted=True)
        move_reference(book, job, spans)
