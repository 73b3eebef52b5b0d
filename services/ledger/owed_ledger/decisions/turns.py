"""Looking after a slot: ending what is overdue, and giving the next run its turn."""

from datetime import datetime

from owed.instants import EARLIEST, LATEST
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.catch_up import hold_long_backlog
from owed_ledger.decisions.closing import expire_old, next_expiry
from owed_ledger.decisions.gaps import take
from owed_ledger.decisions.outcomes import give_up_inquiry, lapse
from owed_ledger.decisions.runs import MINUTE, due_at, give_up, leave_owed, offer_again
from owed_ledger.decisions.slot import LEASE, Slot
from owed_ledger.model.plan import Plan
from owed_ledger.model.record import Record


def review(book: Book, slot: Slot) -> None:
    """Bring the slot up to date with the time, and set its alarm."""
    end_overdue(book, slot)
    wake_at = LATEST
    if slot.waiters:
        hold_long_backlog(book, slot)
    if slot.waiters or slot.repeats:
        if not slot.holder:
            wake_at = _give_turn(book, slot)
        wake_at = min(wake_at, *(waiter.deadline or LATEST for waiter in slot.waiters), LATEST)
    if holder := slot.holder:
        wake_at = min(wake_at, holder.deadline or book.leases[holder.id].until)
    elif slot.inquiries:
        wake_at = min(wake_at, book.now + LEASE)
    if expiry := next_expiry(book, slot):
        wake_at = min(wake_at, expiry)
    if wake_at is not LATEST:
        # An alarm cannot be taken back. Short ones keep the outdated from piling up.
        book.alarm(slot, min(wake_at, book.now + LEASE))


def end_overdue(book: Book, slot: Slot) -> None:
    now, holder = book.now, slot.holder
    for waiter in [each for each in slot.waiters if (each.deadline or LATEST) <= now] if slot.waiters else ():
        kept_out = holder or slot.freed_at > (waiter.not_before or waiter.since)
        give_up(book, slot, waiter, "slot_busy" if kept_out else "missed")
    if holder and holder.state == "claimed":
        if book.leases[holder.id].until <= now:
            lapse(book, slot, holder, "its agent stopped renewing the lease")
    elif holder and (holder.deadline or LATEST) <= now:
        give_up(book, slot, holder, "no_agent")
    elif holder and holder.agent != slot.job.delivery(slot.destination, now)[1].agent:
        offer_again(book, slot, holder, counted_from=now)  # An edit has taken effect.
    for obligation in list(slot.inquiries.values()) if slot.inquiries else ():
        if obligation.inquiry and obligation.inquiry.deadline <= now:
            give_up_inquiry(book, slot, obligation)
    expire_old(book, slot)


def _give_turn(book: Book, slot: Slot) -> datetime:
    """Offer the run whose turn it is. If none is ready, return when one will be."""
    while True:
        ready = [waiter for waiter in slot.waiters if _ready_at(book, slot, waiter) <= book.now]
        if first_repeat := next(
            (each for each in slot.repeats if _ready_at(book, slot, each) <= book.now), None
        ):
            ready.append(first_repeat)
        if not ready:
            return min((_ready_at(book, slot, each) for each in slot.under_way()), default=LATEST)
        chosen = min(ready, key=lambda record: (_stands_back(book, slot, record), record.period))
        if chosen.may_repeat(book.now):
            _offer_waiter(book, slot, chosen)
            return LATEST
        leave_owed(book, slot, chosen)  # The provider has forgotten the key by now.


def _offer_waiter(book: Book, slot: Slot, waiter: Record) -> None:
    obligation = take(book, slot, waiter, waiter.period)
    due = due_at(slot.job, slot.job.numbered(obligation.job_version), obligation.period)
    on_time = obligation.trigger == "scheduled" and slot.freed_at <= due and book.now < due + MINUTE
    offer_again(book, slot, obligation, counted_from=due if on_time else book.now)
    if (plan := _plan_of(book, slot, obligation)) and plan.pace:
        book.plan_turns[plan.id] = book.now + plan.pace


def _ready_at(book: Book, slot: Slot, record: Record) -> datetime:
    plan = _plan_of(book, slot, record)
    return max(record.not_before or EARLIEST, book.plan_turns.get(plan.id, EARLIEST) if plan else EARLIEST)


def _stands_back(book: Book, slot: Slot, record: Record) -> bool:
    """Whether the run is backlog that lets current work go ahead."""
    if record.trigger in ("scheduled", "manual"):
        return False
    plan = _plan_of(book, slot, record)
    return ((plan and plan.order) or slot.job.today(book.now).definition.order) != "oldest_first"


def _plan_of(book: Book, slot: Slot, record: Record) -> Plan | None:
    return book.plan(slot.job.workspace, record.plan) if record.plan else None
