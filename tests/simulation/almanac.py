"""The checker's own account of calendars and halts, from accepted commands and plain arithmetic."""

from collections import defaultdict
from datetime import UTC, datetime
from math import ceil
from typing import NamedTuple

from owed import commands
from owed.instants import EARLIEST, LATEST, TICK

STEP_SECONDS = {"*/30 * * * * *": 30, "* * * * *": 60, "*/2 * * * *": 120}


class Edition(NamedTuple):
    """A removal has no definition."""

    start: datetime
    definition: object


class Almanac:
    def __init__(self):
        self.editions = defaultdict(list)
        self.drafts = {}
        """Every destination ever written, by its handler, which no other has."""
        self._halts = defaultdict(list)
        """Each `[start, end)`, by job. Those under None are the workspace's."""

    def note(self, now, command):
        soon = now + TICK
        match command:
            case commands.ApplyJobs():
                for job in [*command.jobs, *(self._others(command.jobs) if command.prune else ())]:
                    self._edit(job, self._start(job, command.effective, soon), command.jobs.get(job), soon)
            case commands.RemoveJobs():
                self._edit(command.job, soon, None, soon)
            case commands.PauseJobs():
                self._resume(command.job, soon)
                until = datetime.fromisoformat(command.until) if command.until else LATEST
                self._halts[command.job].append((soon, until))
            case commands.ResumeJobs():
                self._resume(command.job, soon)
            case commands.SuspendWorkspace():
                self._halts[None].append((soon, LATEST))
            case commands.ResumeWorkspace():
                self._resume(None, soon)

    def halted(self, job, instant):
        return any(start <= instant < end for start, end in (*self._halts[job], *self._halts[None]))

    def definition_at(self, job, instant):
        return next((each.definition for each in reversed(self.editions[job]) if each.start <= instant), None)

    def began(self, job):
        return self.editions[job][0].start

    def delivery(self, job, destination, now):
        """The destination as it is in force or, failing that, as it last was. None if it has not been yet."""
        for start, definition in reversed(self.editions[job]):
            if start <= now + TICK and definition and destination in definition.destinations:
                return definition.destinations[destination]
        return None

    def periods(self, job, destination, start, end):
        """Those in `[start, end)`, as seconds since 1970."""
        editions, found = self.editions[job], []
        for (begins, definition), (ends, _) in zip(editions, [*editions[1:], (LATEST, None)], strict=True):
            if definition and destination in definition.destinations:
                step = STEP_SECONDS[definition.schedule]
                first, stop = _whole_seconds(max(start, begins)), _whole_seconds(min(end, ends))
                found += range(ceil(first / step) * step, stop, step)
        return found

    def _others(self, jobs):
        return [job for job, editions in self.editions.items() if job not in jobs and editions[-1].definition]

    def _start(self, job, stated, soon):
        if stated is None:  # A job that has not begun goes on waiting.
            return max(soon, self.began(job) if self.editions[job] else EARLIEST)
        return soon if stated == "now" else datetime.fromisoformat(stated)

    def _edit(self, job, start, definition, soon):
        for destination in definition.destinations.values() if definition else ():
            self.drafts[destination.handler] = destination
        kept = [each for each in self.editions[job] if each.start < start]
        self.editions[job] = [*kept, Edition(start, definition)]
        if not definition and start == soon:
            self._resume(job, soon)

    def _resume(self, job, instant):
        self._halts[job] = [(start, min(end, instant)) for start, end in self._halts[job]]


def instant_of(epoch_seconds):
    return datetime.fromtimestamp(epoch_seconds, UTC)


def _whole_seconds(instant):
    return int(instant.replace(microsecond=0).timestamp()) + bool(instant.microsecond)
