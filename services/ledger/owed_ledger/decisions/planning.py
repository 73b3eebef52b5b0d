"""Recovery plans: drafting, amending, releasing and cancelling."""

from collections.abc import Iterator
from dataclasses import replace

from owed.commands import AmendPlan, CancelPlan, CreatePlan, ReleasePlan, Selection
from owed.errors import Invalid, NotFound, Refused
from owed.events import PeriodDisposed, PlanAction, PlanCancelled, PlanDrafted, PlanItem, PlanReleased
from owed.instants import EARLIEST, TICK
from owed.results import Done
from owed.states import NEXT_ACTIONS, Disposition, State
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.gaps import Piece, detach, record_gap
from owed_ledger.decisions.operating import take_back
from owed_ledger.decisions.permission import why_not_owed, why_not_run
from owed_ledger.decisions.plan_items import (
    backfill_items,
    before_the_job,
    cut,
    item_of,
    judged,
    merged,
    slot_of,
)
from owed_ledger.decisions.runs import leave_owed, repeat
from owed_ledger.decisions.selecting import bring_up_to_date, pieces_in, windows_of
from owed_ledger.model.catalogue import Window
from owed_ledger.model.plan import Plan

MOST_ITEMS = 20_000
_DISPOSITIONS: dict[PlanAction, Disposition] = {
    "expire": "expired",
    "supersede": "superseded",
    "cancel": "cancelled",
}


def create_plan(book: Book, workspace: str, actor: str, command: CreatePlan, name: str) -> Done:
    selection = Selection(
        job=command.job, destination=command.destination, start=command.start, end=command.end
    )
    windows = windows_of(book, workspace, selection)
    states: set[State] = set(command.states or NEXT_ACTIONS) | (
        {"skipped"} if command.include_skipped else set()
    )
    if others := states - set(NEXT_ACTIONS) - ({"skipped"} if command.include_skipped else set()):
        raise Invalid(
            f"a plan takes owed periods, and skipped ones with --include-skipped, not {min(others)} ones"
        )
    if command.stale_after and command.stale == "run":
        raise Invalid("--stale-after needs --stale expire, supersede or cancel, to say what becomes of them")
    if command.backfill and not command.start:
        raise Invalid("a backfill needs --from, to say how far back it reaches")
    earlier = [before_the_job(book, window) for window in windows if command.backfill]
    book.survey(earlier)
    items = [item for window in earlier for item in backfill_items(book, window)]
    for piece in pieces_in(book, windows, states):
        items.append(item_of(piece, why_not_run(book, piece.slot, piece.record, reopening=True)))
    if not items:
        flags = {"--include-skipped": command.include_skipped, "--backfill": command.backfill}
        further = " or ".join(flag for flag, given in flags.items() if not given) or "a wider range"
        raise Refused(f"nothing of {command.job} is left to plan there: {further} reaches further")
    items = list(judged(book, workspace, merged(book, workspace, items), command))
    if len(items) > MOST_ITEMS:
        raise Invalid(
            f"the plan would have more than {MOST_ITEMS:,} lines: use a shorter range or fewer jobs"
        )
    items.sort(key=lambda item: item.first)
    drafted = PlanDrafted(by=actor, job=command.job, items=items, order=command.order, pace=command.pace)
    book.record(book.plan(workspace, name), drafted)
    return Done(id=name)


def amend_plan(book: Book, workspace: str, actor: str, command: AmendPlan) -> Done:
    plan = _draft(book, workspace, command.plan)
    items = plan.items
    if command.action:
        windows = {window.slot: window for window in book.catalogue.select(workspace, command)}
        items, amended = [], 0
        for item in plan.items:
            slot = slot_of(book, workspace, item)
            window = windows.get(slot.number) if not command.states or item.state in command.states else None
            _, start, end = window or (0, EARLIEST, EARLIEST)
            inside = cut(slot, item, start, end)
            amended += len(inside)
            items += cut(slot, item, EARLIEST, start)
            items += [replace(each, action=command.action) for each in inside]
            items += cut(slot, item, end, item.last + TICK)
        if not amended:
            raise NotFound(
                f"plan {plan.name} holds none of those periods: `owed plan show {plan.name}` lists them"
            )
    order, pace = command.order or plan.order, command.pace or plan.pace
    book.record(plan, PlanDrafted(by=actor, job=plan.job, items=items, order=order, pace=pace))
    return Done(id=plan.name)


def release_plan(book: Book, workspace: str, actor: str, command: ReleasePlan) -> Done:
    plan = _draft(book, workspace, command.plan)
    windows = [_window(book, plan, item) for item in plan.items]
    bring_up_to_date(book, windows)
    book.survey(windows)
    left_alone = [each for item in plan.items for each in _release(book, plan, item, actor)]
    book.record(plan, PlanReleased(by=actor, left_alone=merged(book, workspace, left_alone)[:MOST_ITEMS]))
    return Done(id=plan.name)


def cancel_plan(book: Book, workspace: str, actor: str, command: CancelPlan) -> Done:
    plan = _plan(book, workspace, command.plan)
    if plan.state != "cancelled":
        for slot in dict.fromkeys(slot_of(book, workspace, item) for item in plan.items):
            for record in slot.under_way():
                if record.plan == plan.name:
                    leave_owed(book, slot, record, f"plan {plan.name} was cancelled")
        book.record(plan, PlanCancelled(by=actor))
    return Done(id=plan.name)


def _window(book: Book, plan: Plan, item: PlanItem) -> Window:
    return Window(slot_of(book, plan.workspace, item).number, item.first, item.last + TICK)


def _release(book: Book, plan: Plan, item: PlanItem, actor: str) -> Iterator[PlanItem]:
    """Carry out one line of the plan, and yield what is no longer permitted."""
    slot, why = slot_of(book, plan.workspace, item), f"plan {plan.name}"
    window = _window(book, plan, item)
    if item.state == "unrecorded":
        for part in backfill_items(book, window):
            version = slot.job.numbered(part.job_version)
            record_gap(
                book, slot, version, part.first, part.last + TICK, state="awaiting_person", reason="backfill"
            )
    for piece in pieces_in(book, [window], None):
        if refusal := _why_left(book, item, piece):
            yield replace(item_of(piece, refusal), action=item.action)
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


def _plan(book: Book, workspace: str, name: str) -> Plan:
    plan = book.plan(workspace, name)
    if not plan.version:
        raise NotFound(f"there is no plan {name} in workspace {workspace}: `owed plan list` lists them")
    return plan


def _draft(book: Book, workspace: str, name: str) -> Plan:
    plan = _plan(book, workspace, name)
    if plan.state != "draft":
        raise Refused(
            f"plan {name} has been {plan.state}, and only a draft can be changed or released: make a new one"
        )
    return plan
