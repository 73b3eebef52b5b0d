"""The lines of a recovery plan: ranges of periods, so that a plan over a million stays small."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from operator import attrgetter

from owed.commands import CreatePlan
from owed.errors import Refused
from owed.events import PlanItem
from owed.instants import EARLIEST, TICK
from owed_ledger.decisions.book import Book
from owed_ledger.decisions.gaps import Piece, extent
from owed_ledger.decisions.slot import Slot
from owed_ledger.model.catalogue import Window

_likeness = attrgetter("job", "destination", "state", "job_version", "content_version", "action", "blocked")


def before_the_job(book: Book, window: Window) -> Window:
    began = book.slots[window.slot].job.version_at(EARLIEST).effective
    return Window(window.slot, window.start, min(window.end, began, book.now))


def backfill_items(book: Book, window: Window) -> Iterator[PlanItem]:
    """The periods that the job's first version would have had before it began, bar those on record."""
    slot = book.slots[window.slot]
    version = slot.job.version_at(EARLIEST)
    if version.removal or slot.destination not in version.definition.destinations:
        return
    if version.holiday_years and window.start.year < version.holiday_years[0]:
        raise Refused(
            f"the holidays of {slot.job.name} are on record from {version.holiday_years[0]} on only"
        )
    _, start, end = before_the_job(book, window)
    records = book.records([Window(slot.number, start, end)])
    taken = [(each.period, each.last + TICK) for each in records if not each.manual]
    for until, resume_at in [*taken, (end, end)]:
        if found := extent(version, start, until):
            yield PlanItem(
                job=slot.job.name,
                destination=slot.destination,
                first=found[0],
                last=found[1],
                count=found[2],
                state="unrecorded",
                job_version=version.number,
                content_version=version.definition.content_version,
            )
        start = resume_at


def item_of(piece: Piece, blocked: str | None) -> PlanItem:
    return PlanItem(
        job=piece.slot.job.name,
        destination=piece.slot.destination,
        first=piece.first,
        last=piece.last,
        count=piece.count,
        state=piece.record.state,
        job_version=piece.record.job_version,
        content_version=piece.record.content_version,
        blocked=blocked,
    )


def merged(book: Book, workspace: str, items: list[PlanItem]) -> list[PlanItem]:
    """Neighbours that are alike become one line, so that a bad weekend is a short plan."""
    lines: list[PlanItem] = []
    for item in sorted(items, key=lambda each: (each.job, each.destination, each.first)):
        if lines and _likeness(item) == _likeness(lines[-1]):
            table = slot_of(book, workspace, item).job.numbered(item.job_version).timetable
            if table.first_from(lines[-1].last + TICK) == item.first:
                lines[-1].last, lines[-1].count = item.last, lines[-1].count + item.count
                continue
        lines.append(item)
    return lines


def judged(book: Book, workspace: str, items: list[PlanItem], command: CreatePlan) -> Iterator[PlanItem]:
    """Say where a newer period has completed, and give the stale periods their action."""
    oldest = {slot_of(book, workspace, item).number: item.first for item in reversed(items)}
    latest = book.archive.latest_completed(oldest)
    for item in items:
        slot = slot_of(book, workspace, item)
        newer = latest.get(slot.number)
        item.newer_completed = newer if newer and newer > item.last else None
        stale_before = book.now - command.stale_after if command.stale_after else item.newer_completed
        if command.stale == "run" or not stale_before:
            yield item
        else:
            yield from (
                replace(each, action=command.stale, blocked=None)
                for each in cut(slot, item, EARLIEST, stale_before)
            )
            yield from cut(slot, item, stale_before, item.last + TICK)


def cut(slot: Slot, item: PlanItem, start: datetime, end: datetime) -> list[PlanItem]:
    """The part of the line that lies in `[start, end)`, if any does."""
    start, end = max(start, item.first), min(end, item.last + TICK)
    found = extent(slot.job.numbered(item.job_version), start, end) if start < end else None
    return [replace(item, first=found[0], last=found[1], count=found[2])] if found else []


def slot_of(book: Book, workspace: str, item: PlanItem) -> Slot:
    return book.slots[book.catalogue.jobs_of(workspace)[item.job].slots[item.destination]]
