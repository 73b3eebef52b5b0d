"""Workspaces and jobs, straight from the catalogue."""

from itertools import islice

from owed.errors import Invalid, NotFound
from owed.fields import is_pattern
from owed.instants import EARLIEST, LATEST, TICK
from owed.views import JobDetail, JobView, Page, PauseView, PinView, VersionView, WorkspaceView
from owed_ledger.model.job import Job
from owed_ledger.reading.paging import check_limit, first_page, read_cursor
from owed_ledger.reading.snapshot import Snapshot

_NEXT_PERIODS = 5


def workspaces(snapshot: Snapshot) -> list[WorkspaceView]:
    return [
        WorkspaceView(
            name=name,
            run_time_limit=each.run_time_limit,
            suspended_since=each.suspension.at if each.suspension else None,
            suspended_by=each.suspension.by if each.suspension else None,
            reason=each.suspension.reason if each.suspension else None,
            jobs=sum(not job.latest.removal for job in snapshot.matching(name, "*")),
        )
        for name, each in sorted(snapshot.catalogue.workspaces.items())
    ]


def jobs(
    snapshot: Snapshot, workspace: str, pattern: str, removed: bool, cursor: str | None, limit: int
) -> Page[JobView]:
    """By name. A search that finds nothing is an empty list; a job named outright must exist."""
    check_limit(limit)
    _, after = read_cursor(cursor) or (EARLIEST, "")
    try:
        found = snapshot.matching(workspace, pattern)
    except NotFound:
        if not (is_pattern(pattern) and workspace in snapshot.catalogue.workspaces):
            raise
        found = []
    rest = [each for each in found if each.name > after and (removed or not each.latest.removal)]
    rest.sort(key=lambda each: each.name)
    page, following = first_page(rest, limit, lambda each: (EARLIEST, each.name))
    return Page[JobView](items=[_view(snapshot, each) for each in page], next=following)


def job(snapshot: Snapshot, workspace: str, name: str) -> JobDetail:
    if is_pattern(name):
        raise Invalid(f"{name[:120]!r} is a pattern: name one job")
    (found,) = snapshot.catalogue.matching(workspace, name)
    coming = (
        period
        for version, start, end in found.spans(snapshot.now + TICK, LATEST)
        for period in version.timetable.between(start, end)
    )
    return JobDetail(
        **dict(_view(snapshot, found)),
        in_words=found.latest.timetable.describe(),
        definition=found.latest.definition,
        next_periods=list(islice(coming, _NEXT_PERIODS)),
        versions=[
            VersionView(
                version=each.number,
                at=each.at,
                by=each.by,
                effective=each.effective,
                definition=None if each.removal else each.definition,
            )
            for each in found.versions
        ],
        pins=[PinView.model_validate(pin, from_attributes=True) for pin in found.pins_after(snapshot.now)],
    )


def _view(snapshot: Snapshot, job: Job) -> JobView:
    definition, halt, pause = job.latest.definition, snapshot.catalogue.halt_of(job), None
    if (paused := job.pause) and snapshot.now < (paused.until or LATEST):
        pause = PauseView(
            since=paused.at, by=paused.by, reason=paused.reason, until=paused.until, hold=paused.hold
        )
    state = halt.reason if halt and snapshot.now < halt.until else "active"
    return JobView(
        job=job.name,
        owner=job.owner,
        version=job.latest.number,
        state="removed" if job.latest.removal else state,
        schedule=definition.schedule,
        timezone=definition.timezone,
        catch_up=definition.catch_up,
        destinations=list(definition.destinations),
        next_period=job.first_from(snapshot.now + TICK),
        pause=pause,
    )
