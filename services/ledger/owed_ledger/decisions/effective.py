"""When an edit takes effect: never in the past, and never so that today's one run is doubled or lost."""

from datetime import datetime, timedelta, tzinfo

from owed.calendar import zone
from owed.errors import Refused
from owed.instants import EARLIEST, TICK, format_instant, parse_instant
from owed.jobs import JobDefinition
from owed_ledger.decisions.book import Book
from owed_ledger.model.job import Job, Version


def effective_instant(book: Book, job: Job, new: JobDefinition, stated: str | None) -> datetime:
    if stated is None:  # A job that waits for its cut-over goes on waiting.
        return max(book.now + TICK, job.version_at(EARLIEST).effective if job.versions else EARLIEST)
    job_zone = zone((job.today(book.now).definition if job.versions else new).timezone)
    match stated.lower():
        case "now":
            return book.now + TICK
        case "tomorrow":
            return _today(book, job_zone)[1]
    return parse_instant(stated, job_zone)


def check_not_past(book: Book, effective: datetime) -> datetime:
    if effective <= book.now:
        raise Refused(
            f"{format_instant(effective)} is in the past, and an edit never fires the past:"
            " apply it now, then use `owed plan create --backfill` for what lies between"
        )
    return effective


def _today(book: Book, job_zone: tzinfo) -> tuple[datetime, datetime]:
    day = book.now.astimezone(job_zone).date()
    return parse_instant(str(day), job_zone), parse_instant(str(day + timedelta(days=1)), job_zone)


def check_once_a_day(book: Book, job: Job, new: Version) -> None:
    old, soon = job.today(book.now), book.now + TICK
    if not (old.timetable.once_a_day and new.timetable.once_a_day):
        return
    start, end = _today(book, old.timetable.zone)
    moved = new.timetable.first_from(start)
    past, coming = job.last_before(soon), job.first_from(soon)
    past, coming = past if past and past >= start else None, coming if coming and coming < end else None
    if not moved or moved >= end:
        return
    if past and not coming and moved >= soon:
        harm = f"run it twice today, at {_named(past, old)} and at {_named(moved, old)}"
    elif coming and not past and moved < soon:
        harm = f"not run it today: {_named(coming, old)} would go, and {_named(moved, old)} has passed"
    else:
        return
    raise Refused(f"this edit would {harm}. Pass --effective now to accept that, or --effective tomorrow")


def _named(period: datetime, version: Version) -> str:
    return f"{period.astimezone(version.timetable.zone):%H:%M} ({format_instant(period)})"
