"""Drafting and amending recovery plans."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from owed.commands import AmendPlan, CreatePlan, Selection
from owed.errors import Invalid, NotFound, Refused
from owed.events import PlanDrafted, PlanItem
from owed.instants import EARLIEST, TICK
from owed.results import Done
from owed.states import NEXT_ACTIONS, State
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.permission import why_not_run
from owed_ledger.decisions.plan_items import (
    backfill_items,
    before_the_job,
    cut,
    item_of,
    judged,
    merged,
    slot_of,
)
from owed_ledger.decisions.selecting import bring_up_to_date, pieces_in
from owed_ledger.model.catalogue import Window
from owed_ledger.model.plan import Plan

MOST_ITEMS = 20_000
SLOTS_PER_STEP = 250
"""How many one batch looks through for a draft. More would keep an urgent job waiting."""


def create_plan(
    book: Book, workspace: str, actor: str, command: CreatePlan, name: str
) -> Generator[None, None, Done]:
    """Yields between batches. The lines need not be of one instant, as each is judged again on release."""
    selection = Selection(
        job=command.job, destination=command.destination, start=command.start, end=command.end
    )
    windows, states = book.catalogue.select(workspace, selection), _states_to_take(command)
    if command.stale_after and command.stale == "run":
        raise Invalid("--stale-after needs --stale expire, supersede or cancel, to say what becomes of them")
    if command.backfill and not command.start:
        raise Invalid("a backfill needs --from, to say how far back it reaches")
    items: list[PlanItem] = []
    for start in range(0, len(windows), SLOTS_PER_STEP):
        if start:
            yield
        items += _lines(book, workspace, command, windows[start : start + SLOTS_PER_STEP], states)
        if len(items) > MOST_ITEMS:
            raise Invalid(
                f"the plan would have more than {MOST_ITEMS:,} lines: use a shorter range or fewer jobs"
            )
    if not items:
        flags = {"--include-skipped": command.include_skipped, "--backfill": command.backfill}
        further = " or ".join(flag for flag, given in flags.items() if not given) or "a wider range"
        raise Refused(f"nothing of {command.job} is left to plan there: {further} reaches further")
    items.sort(key=lambda item: item.first)
    drafted = PlanDrafted(by=actor, job=command.job, items=items, order=command.order, pace=command.pace)
    book.record(book.plan(workspace, name), drafted)
    return Done(id=name)


def _states_to_take(command: CreatePlan) -> set[State]:
    skipped: set[State] = {"skipped"} if command.include_skipped else set()
    if others := set(command.states) - set(NEXT_ACTIONS) - skipped:
        raise Invalid(
            f"a plan takes owed periods, and skipped ones with --include-skipped, not {min(others)} ones"
        )
    return set(command.states or NEXT_ACTIONS) | skipped


def _lines(
    book: Book, workspace: str, command: CreatePlan, windows: Sequence[Window], states: set[State]
) -> list[PlanItem]:
    bring_up_to_date(book, windows)
    items = []
    if command.backfill:
        earlier = [before_the_job(book, window) for window in windows]
        book.survey(earlier)
        items = [item for window in earlier for item in backfill_items(book, window)]
    for piece in pieces_in(book, windows, states):
        items.append(item_of(piece, why_not_run(book, piece.slot, piece.record, reopening=True)))
    return list(judged(book, workspace, merged(book, workspace, items), command))


def amend_plan(book: Book, workspace: str, actor: str, command: AmendPlan) -> Done:
    plan = draft_named(book, workspace, command.plan)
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


def plan_named(book: Book, workspace: str, name: str) -> Plan:
    plan = book.plan(workspace, name)
    if not plan.version:
        raise NotFound(f"there is no plan {name} in workspace {workspace}: `owed plan list` lists them")
    return plan


def draft_named(book: Book, workspace: str, name: str) -> Plan:
    plan = plan_named(book, workspace, name)
    if plan.state != "draft":
        fate = "cancelled" if plan.state == "cancelled" else "released"
        raise Refused(
            f"plan {name} has been {fate}, and only a draft can be changed or released: make a new one"
        )
    return plan
