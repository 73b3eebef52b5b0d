"""The latest few periods of many destinations at once, for a list of jobs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from owed.instants import EARLIEST, LATEST
from owed_ledger.model.catalogue import Window
from owed_ledger.model.job import Job
from owed_ledger.reading.catalogue import reference_points
from owed_ledger.reading.entries import Entry, derived
from owed_ledger.reading.records import Records
from owed_ledger.reading.snapshot import Snapshot


def recent(
    snapshot: Snapshot, workspace: str, wanted: Sequence[tuple[str, str]], count: int
) -> dict[tuple[str, str], list[Entry]]:
    """For each job and destination named, its latest automatic periods, oldest first."""
    catalogue = snapshot.catalogue
    jobs = {name: catalogue.matching(workspace, name)[0] for name, _ in wanted}
    slots = {jobs[name].slots[destination]: (name, destination) for name, destination in wanted}
    references = reference_points(snapshot.connection, [job.id for job in jobs.values()])
    newest_first: dict[int, list[Entry]] = {slot: [] for slot in slots}
    unwritten = (
        reversed(list(derived(job, references.get(job.id), snapshot.now, catalogue.halt_of(job))))
        for job in jobs.values()
    )
    records = Records(snapshot.connection, (), owed_only=False, newest_first=True)
    written = records.of([Window(slot, EARLIEST, LATEST) for slot in slots], count * len(slots))
    for entry in chain(*unwritten, *(islice(stream, count) for stream in written)):
        if entry.slot in slots and not entry.manual:
            newest_first[entry.slot].append(entry)
    return {
        place: list(islice(_one_by_one(jobs[place[0]], newest_first[slot]), count))[::-1]
        for slot, place in slots.items()
    }


def _one_by_one(job: Job, entries: Iterable[Entry]) -> Iterator[Entry]:
    for entry in entries:
        yield from entry.one_by_one(job.numbered(entry.job_version).timetable, newest_first=True)
