"""Every workspace and job, held in memory, and how a selection finds its way among them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import islice
from typing import Literal, NamedTuple

from owed.commands import Selection
from owed.errors import Invalid, NotFound
from owed.events import Event, JobDefined
from owed.instants import EARLIEST, LATEST, TICK, format_instant, parse_date, parse_instant
from owed_ledger.model.job import Job
from owed_ledger.model.streams import blank
from owed_ledger.model.workspace import Workspace


class Place(NamedTuple):
    """The job and the destination that a slot number stands for."""

    job: Job
    destination: str


class Window(NamedTuple):
    """The periods of one slot in `[start, end)`."""

    slot: int
    start: datetime
    end: datetime


@dataclass(frozen=True, slots=True)
class Halt:
    """Why a job's periods do not run. With `hold` they stay owed."""

    reason: Literal["paused", "suspended"]
    by: str
    hold: bool
    until: datetime = LATEST


class Catalogue:
    def __init__(self) -> None:
        self.workspaces = {"default": Workspace.named("default")}
        self.jobs: dict[str, Job] = {}
        """By id."""
        self.places: dict[int, Place] = {}
        self._named: dict[str, dict[str, Job]] = {}

    def follow(self, event: Event) -> Workspace | Job:
        """Apply a workspace's or a job's event."""
        kind, _, name = event.originator_id.partition("/")
        known = self.jobs.get(event.originator_id) if kind == "job" else self.workspaces.get(name)
        aggregate = known or blank(event.originator_id)
        assert isinstance(aggregate, Workspace | Job)
        aggregate.mutate(event)
        self.enter(aggregate, event)
        return aggregate

    def enter(self, aggregate: Workspace | Job, event: Event) -> None:
        """Make the aggregate findable, after the event was applied to it."""
        if isinstance(aggregate, Workspace):
            self.workspaces[aggregate.name] = aggregate
        elif isinstance(event, JobDefined):
            self.jobs[aggregate.id] = self.jobs_of(aggregate.workspace)[aggregate.name] = aggregate
            for destination, slot in event.slots.items():
                self.places[slot] = Place(aggregate, destination)

    def workspace(self, name: str) -> Workspace:
        if name not in self.workspaces:
            raise NotFound(f"there is no workspace {name!r}: create it with `owed workspace create`")
        return self.workspaces[name]

    def jobs_of(self, workspace: str) -> dict[str, Job]:
        """By name, the removed ones too."""
        return self._named.setdefault(workspace, {})

    def halt_of(self, job: Job) -> Halt | None:
        if suspension := self.workspaces[job.workspace].suspension:
            return Halt("suspended", suspension.by, hold=suspension.restored_from is not None)
        if pause := job.pause:
            return Halt("paused", pause.by, pause.hold, pause.until or LATEST)
        return None

    def matching(self, workspace: str, pattern: str) -> list[Job]:
        jobs = self.jobs_of(self.workspace(workspace).name)
        if pattern in jobs:
            return [jobs[pattern]]
        if found := [jobs[name] for name in sorted(jobs) if fnmatchcase(name, pattern)]:
            return found
        near = get_close_matches(pattern, list(islice(jobs, 1_000)), n=1)
        hint = f"did you mean {near[0]!r}?" if near else "`owed jobs` lists them"
        raise NotFound(f"no job matches {pattern!r} in workspace {workspace}: {hint}")

    def select(self, workspace: str, selection: Selection) -> list[Window]:
        """The windows that the selection means. Whether a window holds any period is not checked."""
        jobs = self.matching(workspace, selection.job)
        windows = []
        for job in jobs:
            slots = [slot for name, slot in job.slots.items() if selection.destination in (None, name)]
            if slots:
                start, end = bounds(job, selection)
                windows += [Window(slot, start, end) for slot in slots]
        if not windows:
            known = ", ".join(sorted({name for job in jobs for name in job.slots})[:20])
            raise NotFound(f"{selection.job} has no destination {selection.destination!r}; it has {known}")
        return windows


def bounds(job: Job, selection: Selection) -> tuple[datetime, datetime]:
    if selection.period:
        return period_bounds(job, selection.period)
    start = parse_instant(selection.start, job.zone) if selection.start else EARLIEST
    end = parse_instant(selection.end, job.zone) if selection.end else LATEST
    if start >= end:
        raise Invalid(f"the range is empty: {selection.start} is not before {selection.end}")
    return start, end


def period_bounds(job: Job, text: str) -> tuple[datetime, datetime]:
    """The window of one period, named by its instant or by a date on which the job has no other."""
    start = parse_instant(text, job.zone)
    if not (day := parse_date(text)):
        return start, start + TICK
    end = parse_instant(str(day + timedelta(days=1)), job.zone)
    # A day before the job began can hold only backfilled periods, which follow its first version.
    pieces = list(job.spans(start, end))
    began = job.version_at(EARLIEST)
    if not any(version.timetable.count(a, b) for version, a, b in pieces) and start < began.effective:
        pieces = [(began, start, min(end, began.effective))]
    periods = [period for version, a, b in pieces for period in islice(version.timetable.between(a, b), 2)]
    if len(periods) > 1:
        example = format_instant(periods[0])
        raise Invalid(f"{job.name} has more than one period on {day}: name an instant, such as {example}")
    return (periods[0], periods[0] + TICK) if periods else (start, start)
