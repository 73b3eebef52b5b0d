"""One period in full: its attempts, its decisions and its output."""

from datetime import datetime
from itertools import islice

from owed.commands import Selection
from owed.errors import Invalid, NotFound
from owed.events import Decision
from owed.instants import TICK, format_instant, parse_date, parse_instant
from owed.views import AttemptView, OutputView, PeriodDetail
from owed_ledger.model.aggregate import Aggregate
from owed_ledger.model.obligation import Attempt, Obligation, operation_key
from owed_ledger.model.record import Record, gap_id, obligation_id
from owed_ledger.reading.advice import Advice
from owed_ledger.reading.entries import Entry
from owed_ledger.reading.paging import MOST_ITEMS
from owed_ledger.reading.periods import Listing, entries
from owed_ledger.reading.snapshot import Snapshot
from owed_ledger.store.log import Log


def period(snapshot: Snapshot, workspace: str, selection: Selection) -> list[PeriodDetail]:
    found = _find(snapshot, workspace, selection)
    loaded = Log(snapshot.connection).load([_record_id(entry) for entry in found if not entry.derived])
    by_id = {record.id: record for record in loaded}
    return [_detail(snapshot, entry, by_id.get(_record_id(entry))) for entry in found]


def output(snapshot: Snapshot, workspace: str, selection: Selection, attempt: int | None) -> OutputView:
    entry, *others = _find(snapshot, workspace, selection)
    job, destination = snapshot.catalogue.places[entry.slot]
    if any(other.slot not in job.slots.values() for other in others):
        raise Invalid(f"{selection.job!r} matches several jobs: name one")
    if others:
        raise Invalid(f"{job.name} has several destinations: name one of {', '.join(job.slots)} with -d")
    subject = f"{job.name} {format_instant(entry.period)}"
    if not entry.attempts:
        raise NotFound(f"{subject} has no output: it is {entry.state} and was never attempted")
    number = entry.attempts if attempt is None else attempt
    if not 1 <= number <= entry.attempts:
        raise NotFound(f"{subject} has no attempt {number}: its latest is attempt {entry.attempts}")
    text, dropped = snapshot.connection.execute(
        "SELECT text, dropped FROM outputs WHERE (slot, period, attempt) = (%s, %s, %s)",
        (entry.slot, entry.period, number),
    ).fetchone() or ("", 0)
    return OutputView(
        job=job.name,
        period=entry.period,
        destination=destination,
        attempt=number,
        text=text,
        dropped=dropped,
        running=entry.state == "claimed" and number == entry.attempts,
    )


def _find(snapshot: Snapshot, workspace: str, selection: Selection) -> list[Entry]:
    if not selection.period:
        raise Invalid("name a period: an instant, or a date on which the job has only one")
    listing = Listing(selection.model_copy(update={"states": ()}))
    found = list(islice(entries(snapshot, workspace, listing, None, 1), MOST_ITEMS + 1))
    if len(found) > MOST_ITEMS:
        raise Invalid(f"{selection.job!r} selects more than {MOST_ITEMS:,} destinations: name fewer jobs")
    if not found:
        raise NotFound(_why_not(snapshot, workspace, selection, selection.period))
    return found


def _why_not(snapshot: Snapshot, workspace: str, selection: Selection, text: str) -> str:
    slot, start, end = snapshot.catalogue.select(workspace, selection)[0]
    job, destination = snapshot.catalogue.places[slot]
    if start < end and job.first_from(start) == start:
        subject = f"the period {format_instant(start)} of {job.name}"
        if destination not in job.version_at(start).definition.destinations:
            return f"{subject} is not for {destination}: the job has no such destination at that time"
        if start > snapshot.now:
            latest = job.last_before(snapshot.now + TICK)
            return f"{subject} is still to come" + _named("; the latest so far is", latest)
        if start > job.versions[0].at:
            return f"{subject} has no record, though it should: `owed audit` and `owed replay` look into it"
        return f"{subject} fell no later than the job's creation"
    instant = parse_instant(text, job.zone)
    when = f"on {day}" if (day := parse_date(text)) else f"at {format_instant(instant)}"
    version = job.version_at(instant)
    if instant < version.effective:
        cause = "that is before the job began"
    elif version.removal:
        cause = "the job had been removed"
    else:
        cause = f"its schedule is “{version.timetable.describe()}” in {version.definition.timezone}"
    nearest = _named("; the one before is", job.last_before(instant))
    return (
        f"{job.name} has no period {when}: {cause}{nearest}{_named('; the next is', job.first_from(instant))}"
    )


def _named(words: str, instant: datetime | None) -> str:
    return f"{words} {format_instant(instant)}" if instant else ""


def _record_id(entry: Entry) -> str:
    return gap_id(entry.slot, entry.gap_start) if entry.gap_start else obligation_id(entry.slot, entry.period)


def _detail(snapshot: Snapshot, entry: Entry, loaded: Aggregate | None) -> PeriodDetail:
    job, destination = place = snapshot.catalogue.places[entry.slot]
    _, delivery = job.delivery(destination, snapshot.now)
    record = loaded if isinstance(loaded, Record) else None
    obligation = loaded if isinstance(loaded, Obligation) else None
    attempts = obligation.attempts if obligation else ()
    decisions = list(record.decisions) if record else []
    if entry.derived and entry.decided_by:
        decisions.append(
            Decision(at=entry.period, what=entry.state, by=entry.decided_by, reason=entry.reason)
        )
    if entry.derived and (pin := job.pins.get((destination, entry.period))):
        what = f"content {pin.content_version}"
        decisions.insert(0, Decision(at=pin.at, what=what, by=pin.by, reason=pin.reason))
    under_way = entry.state in ("pending", "claimed", "completed")
    return PeriodDetail(
        **dict(entry.row(place)),
        params=job.numbered(entry.job_version).definition.params,
        operation_key=operation_key(job.id, destination, entry.period),
        complete_at=obligation.complete_at if obligation and attempts else delivery.complete_at,
        agent=(obligation.agent if obligation and under_way else "") or delivery.agent,
        deadline=record.deadline if record else None,
        not_before=record.not_before if record else None,
        plan=record.plan if record else None,
        reconciling=bool(obligation and obligation.inquiry),
        history=[_attempt(each) for each in attempts],
        decisions=decisions,
        command=None
        if entry.manual
        else Advice(place, snapshot.now).settle(entry.state, entry.period, entry.last),
    )


def _attempt(attempt: Attempt) -> AttemptView:
    shared = {name: getattr(attempt, name) for name in AttemptView.model_fields if name != "attempt"}
    return AttemptView(attempt=attempt.number, **shared)
