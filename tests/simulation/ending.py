"""What must hold once the faults have ceased."""

from itertools import pairwise

from owed.instants import EARLIEST, TICK
from owed.states import IN_HAND
from tests.simulation.almanac import instant_of
from tests.simulation.world import Violation


def in_hand(database, before):
    """The runs and reconciliations of periods before an instant that are still under way."""
    return [
        record
        for slot in database.places
        for record in database.records(slot)
        if record.period < before and (record.state in IN_HAND or getattr(record, "inquiry", None))
    ]


def check_running(database, checker, start, end):
    for job, destination in database.places.values():
        for period in map(instant_of, checker.almanac.periods(job, destination, start, end)):
            if not checker.provider.effects[job, destination, period]:
                raise Violation("no job stops quietly", f"{job} ({destination}) did not run for {period}")


def check_answers(database, almanac, end, tally):
    """Each period before `end` is in exactly one record, and no record has any other."""
    for slot, (job, destination) in database.places.items():
        records = [each for each in database.records(slot) if not each.manual]
        for earlier, later in pairwise(records):
            if earlier.last >= later.period:
                raise Violation("one answer for each period", f"{earlier.id} overlaps {later.id}")
        unanswered = set(almanac.periods(job, destination, EARLIEST, end))
        for record in records:
            tally["periods by last state", record.state] += record.count
            if record.last < almanac.began(job):  # A backfill.
                continue
            periods = almanac.periods(job, destination, record.period, record.last + TICK)
            ends = [instant_of(each) for each in periods[:1] + periods[-1:]]
            if (len(periods), ends) != (record.count, [record.period, record.last]):
                raise Violation("one answer for each period", f"{record} is not the calendar's")
            for_a_halt = record.state == "skipped" and record.reason in ("paused", "suspended")
            if for_a_halt and not all(almanac.halted(job, each) for each in ends):
                raise Violation("only a halt's periods are skipped for it", record)
            unanswered.difference_update(periods)
        if unanswered:
            raise Violation("one answer for each period", f"{job} has none at {instant_of(min(unanswered))}")
