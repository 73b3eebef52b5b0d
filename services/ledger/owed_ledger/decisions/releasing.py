"""Releasing and cancelling recovery plans.

A long plan is released a part in each batch, so that other jobs run meanwhile. Once its first part is on
record the ledger owes the rest, whoever is still waiting for the answer.
"""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace

from owed.commands import CancelPlan, ReleasePlan
from owed.errors import Invalid, Refused
from owed.events import PeriodDisposed, PlanCancelled, PlanItem, PlanPartlyReleased, PlanReleased
from owed.instants import TICK
from owed.results import Done
from owed.states import Disposition, PlanAction
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.gaps import Piece, detach, record_gap
from owed_ledger.decisions.operating import take_back
from owed_ledger.decisions.permission import why_not_owed, why_not_run
from owed_ledger.decisions.plan_items import backfill_items, item_of, merged, slot_of
from owed_ledger.decisions.planning import MOST_ITEMS, draft_named, plan_named
from owed_ledger.decisions.runs import leave_owed, repeat
from owed_ledger.decisions.selecting import bring_up_to_date, pieces_in
from owed_ledger.model.catalogue import Window
from owed_ledger.model.plan import Plan

LINES_PER_PART = 200
_DISPOSITIONS: dict[PlanAction, Disposition] = {
    "expire": "expired",
    "supersede": "superseded",
    "cancel": "cancelled",
}


def release_plan(
    book: Book, workspace: str, actor: str, command: ReleasePlan, request: str
) -> Generator[None, None, Done]:
    """Yields between batches, until the last part is out. A repeat of the request only waits for that."""
    plan = plan_named(book, workspace, command.plan)
    if not plan.begun_by(request):
        _release_part(book, draft_named(book, workspace, command.plan), actor, request, 0)
    while plan.state == "releasing":
        yield
    return Done(id=plan.name)


def release_more(book: Book, plan: Plan) -> None:
    """The next part of a plan whose release has begun."""
    assert plan.progress is not None
    _release_part(book, plan, plan.progress.by, plan.progress.request, plan.progress.lines)


def cancel_plan(book: Book, workspace: str, actor: str, command: CancelPlan) -> Done:
    plan = plan_named(book, workspace, command.plan)
    if plan.state != "cancelled":
        for slot in dict.fromkeys(slot_of(book, workspace, item) for item in plan.items):
            for record in slot.under_way():
                if record.plan == plan.name:
                    leave_owed(book, slot, record, f"plan {plan.name} was cancelled")
        book.record(plan, PlanCancelled(by=actor))
    return Done(id=plan.name)


def _release_part(book: Book, plan: Plan, actor: str, request: str, start: int) -> None:
    end = start + LINES_PER_PART
    items = plan.items[start:end]
    windows = [
        Window(slot_of(book, plan.workspace, item).number, item.first, item.last + TICK) for item in items
    ]
    bring_up_to_date(book, windows)
    with suppress(Invalid):  # Too many records at once: each line then fetches its own.
        book.survey(windows)
    refused = [
        each
        for item, window in zip(items, windows, strict=True)
        for each in _release_line(book, plan, item, window, actor)
    ]
    left_alone = merged(book, plan.workspace, refused)[: MOST_ITEMS - len(plan.left_alone)]
    if end < len(plan.items):
        book.record(plan, PlanPartlyReleased(by=actor, request=request, lines=end, left_alone=left_alone))
    else:
        book.record(plan, PlanReleased(by=actor, left_alone=left_alone))


def _release_line(book: Book, plan: Plan, item: PlanItem, window: Window, actor: str) -> Iterator[PlanItem]:
    """Carry out one line of the plan, and yield what is no longer permitted."""
    slot, why = book.slots[window.slot], f"plan {plan.name}"
    try:
        if item.state == "unrecorded":
            _record_backfill(book, window)
        pieces = pieces_in(book, [window], None)
    except (Invalid, Refused) as refusal:  # Earlier lines are out, so the plan as a whole cannot be refused.
        yield replace(item, blocked=str(refusal))
        return
    for piece in pieces:
        if blocked := _why_left(book, item, piece):
            yield replace(item_of(piece, blocked), action=item.action)
            continue
        record = detach(book, piece)
        if record.state == "skipped":
            take_back(book, slot, record, actor, why)
        if item.action == "run":
            repeat(book, slot, record, "recovery", plan=plan.name, by=actor)
        else:
            event = PeriodDisposed(
                state=_DISPOSITIONS[item.action],
                by=actor,
                reason=why,
                policy_version=slot.job.today(book.now).number,
                superseded_by=item.newer_completed if item.action == "supersede" else None,
            )
            book.change(slot, record, event)


def _record_backfill(book: Book, window: Window) -> None:
    slot = book.slots[window.slot]
    for part in backfill_items(book, window):
        version, end = slot.job.numbered(part.job_version), part.last + TICK
        record_gap(book, slot, version, part.first, end, state="awaiting_person", reason="backfill")


def _why_left(book: Book, item: PlanItem, piece: Piece) -> str | None:
    record = piece.record
    reopening = item.state == record.state == "skipped"
    if item.action == "run":
        if refusal := why_not_run(book, piece.slot, record, reopening=reopening):
            return refusal
        if record.content_version != item.content_version:
            return "its content was replaced after the plan was made: make a new plan"
        age = piece.slot.job.today(book.now).definition.expire_after
        if age and piece.first + age <= book.now and not (reopening or record.reopened):
            return "it is older than the job's expire_after: `owed reopen` it once it has expired"
        return None
    if record.state == "claimed" or (record.verdict() == "completed" and reopening):
        return "an attempt got there first"
    if item.action == "supersede" and not item.newer_completed:
        return "a period is superseded only by a later one, and none had completed"
    return None if reopening else why_not_owed(record)
