"""The two rules by which a job closes its own debts: `expire_after` and `supersede`."""

from collections.abc import Callable
from datetime import datetime

from owed.events import PeriodDisposed
from owed.instants import EARLIEST, TICK, format_duration
from owed.states import NEXT_ACTIONS
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.gaps import detach, piece_of
from owed_ledger.decisions.runs import by_policy
from owed_ledger.decisions.slot import Slot
from owed_ledger.model.catalogue import Window
from owed_ledger.model.obligation import Obligation
from owed_ledger.model.record import Record


def expire_old(book: Book, slot: Slot) -> None:
    if (expiry := next_expiry(book, slot)) and expiry <= book.now:
        version = slot.job.today(book.now)
        assert version.definition.expire_after is not None
        reason = f"older than {format_duration(version.definition.expire_after)}"
        before = book.now - version.definition.expire_after + TICK
        _close(
            book,
            slot,
            slot.under_way(),
            before,
            lambda: by_policy(version, "expire_after", "expired", reason),
        )


def next_expiry(book: Book, slot: Slot) -> datetime | None:
    if not (age := slot.job.today(book.now).definition.expire_after):
        return None
    runs = (record.period for record in slot.under_way() if _closable(record))
    oldest = min([*runs, *filter(None, [slot.oldest_debt])], default=None)
    return oldest and oldest + age


def supersede_earlier(book: Book, slot: Slot, completed: Obligation) -> None:
    if completed.manual or not (slot.oldest_debt or slot.holder or slot.waiters or slot.repeats):
        return
    version = slot.job.today(book.now)
    if version.definition.supersede:
        # A recovery is a person's decision to run the period all the same.
        runs = [record for record in slot.under_way() if record.trigger != "recovery"]
        reason, later = "a later period completed", completed.period
        _close(book, slot, runs, later, lambda: by_policy(version, "supersede", "superseded", reason, later))


def _close(
    book: Book, slot: Slot, runs: list[Record], before: datetime, disposition: Callable[[], PeriodDisposed]
) -> None:
    """Close what may be closed of these runs and of the slot's debts, before an instant."""
    oldest = slot.oldest_debt
    look = oldest is not None and oldest < before
    debts = book.records([Window(slot.number, oldest or before, before)], NEXT_ACTIONS) if look else []
    for record in (*runs, *debts):
        if _closable(record) and (piece := piece_of(slot, record, EARLIEST, before)):
            book.change(slot, detach(book, piece), disposition())
    if look:
        slot.oldest_debt = first_debt(book, slot, before)


def first_debt(book: Book, slot: Slot, start: datetime) -> datetime | None:
    """No debt from `start` on is older than this. The batch in hand may have settled that very one."""
    held = [
        record.period
        for record in slot.held.values()
        if record.state in NEXT_ACTIONS and record.count and record.period >= start and not record.manual
    ]
    return min([*held, *filter(None, [book.archive.first_debt(slot.number, start)])], default=None)


def _closable(record: Record) -> bool:
    # What a person reopened would otherwise be closed again at once.
    if record.manual or record.reopened or record.doubted or record.state == "unconfirmed":
        return False
    if record.state == "unknown" and isinstance(record, Obligation):
        return all(attempt.idempotent_until for attempt in record.attempts if attempt.uncertain)
    return True
