"""What is owed, and what else a person should know: no job stops quietly."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from owed.states import IN_HAND, NEXT_ACTIONS, OWED, UNASKED_SKIPS, State
from owed.views import Concern, Status
from owed_ledger.model.job import Job
from owed_ledger.reading.advice import Advice
from owed_ledger.reading.entries import derived
from owed_ledger.reading.paging import check_limit, first_page, read_cursor
from owed_ledger.reading.snapshot import Snapshot
from owed_ledger.store.database import array

UNRECORDED_GRACE = timedelta(seconds=10)
"""A tick may be on its way, or the ledger may be working through a large burst."""

Kind = Literal["debt", "in_hand", "slow", "skipped"]

_POINTS = "SELECT job_id, reference, completed FROM reference_points WHERE job_id = ANY(%s::text[])"

_OWED = """
SELECT slot, state, min(period), max(coalesce(last, period)), sum(coalesce(count, 1))::int8,
    coalesce(sum(coalesce(count, 1)) FILTER (WHERE uncertain), 0)::int8,
    CASE WHEN min(coalesce(reason, '')) = max(reason) THEN max(reason) END, min(since)
FROM records
WHERE open AND state = ANY(%(owed)s) AND NOT manual AND slot = ANY(%(slots)s::int4[])
GROUP BY slot, state
"""

# A run that nobody has claimed says nothing yet. Were it to count as the latest, a frequent job whose
# agent is away would never show: each period is offered just as the one before it is skipped.
_SKIPPED = """
SELECT slot, state, period, coalesce(last, period), coalesce(count, 1), 0, reason, NULL
FROM unnest(%(troubled)s::int4[]) AS wanted (number)
CROSS JOIN LATERAL (
    SELECT * FROM records WHERE slot = number AND NOT manual AND state NOT IN ('waiting', 'pending')
    ORDER BY period DESC LIMIT 1
) AS latest
WHERE state = 'skipped' AND reason = ANY(%(unasked)s)
"""


class Tally(NamedTuple):
    """The periods of one slot that are in one state. `reason` is set where they all share it."""

    slot: int
    state: State
    period: datetime
    last: datetime
    periods: int
    uncertain: int
    reason: str | None
    since: datetime | None

    def plus(self, later: "Tally") -> "Tally":
        reason = self.reason if self.reason == later.reason else None
        return self._replace(last=later.last, periods=self.periods + later.periods, reason=reason)


def status(snapshot: Snapshot, workspace: str, pattern: str, cursor: str | None, limit: int) -> Status:
    check_limit(limit)
    after, jobs = read_cursor(cursor), snapshot.matching(workspace, pattern)
    by_job: dict[str, list[tuple[Tally, Kind]]] = {}
    owed = uncertain = 0
    needs_person = False
    for tally, kind in findings(snapshot, jobs):
        by_job.setdefault(snapshot.catalogue.places[tally.slot].job.name, []).append((tally, kind))
        owed += tally.periods if kind != "skipped" else 0
        uncertain += tally.uncertain
        needs_person = needs_person or kind != "in_hand"
    positions = sorted((min(tally.period for tally, _ in found), name) for name, found in by_job.items())
    rest = (position for position in positions if after is None or position > after)
    page, following = first_page(rest, limit, lambda position: position)
    return Status(
        workspace=workspace,
        at=snapshot.now,
        suspended=snapshot.catalogue.workspace(workspace).suspension is not None,
        jobs=sum(not job.latest.removal for job in jobs),
        owed=owed,
        uncertain=uncertain,
        needs_person=needs_person,
        concerns=[
            concern(snapshot, tally, kind)
            for _, name in page
            for tally, kind in sorted(by_job[name], key=lambda each: (each[0].period, each[0].slot))
        ],
        next=following,
    )


def findings(snapshot: Snapshot, jobs: list[Job]) -> Iterator[tuple[Tally, Kind]]:
    return ((tally, kind) for tally in _tallies(snapshot, jobs) if (kind := _kind(snapshot, tally)))


def _tallies(snapshot: Snapshot, jobs: list[Job]) -> Iterator[Tally]:
    connection = snapshot.connection
    points = connection.execute(_POINTS, (array(job.id for job in jobs),), binary=True).fetchall()
    references = {job_id: reference for job_id, reference, _ in points}
    troubled = [snapshot.catalogue.jobs[job_id] for job_id, _, completed in points if not completed]
    values = {
        "slots": array(slot for job in jobs for slot in job.slots.values()),
        "troubled": array(slot for job in troubled for slot in job.slots.values()),
        "owed": list(OWED),
        "unasked": list(UNASKED_SKIPS),
    }
    rows = connection.execute(f"{_OWED} UNION ALL {_SKIPPED}", values, binary=True).fetchall()
    tallies = {row[:2]: Tally(*row) for row in rows}
    for job in jobs:
        for entry in derived(job, references.get(job.id), snapshot.now, snapshot.catalogue.halt_of(job)):
            if entry.state != "unrecorded":  # The latest period is now one that a person halted.
                tallies.pop((entry.slot, "skipped"), None)
            if entry.state in OWED:
                key = entry.slot, entry.state
                tally = Tally(*key, entry.period, entry.last, entry.periods, 0, entry.reason, None)
                tallies[key] = tallies[key].plus(tally) if key in tallies else tally
    return iter(tallies.values())


def _kind(snapshot: Snapshot, tally: Tally) -> Kind | None:
    now = snapshot.now
    if tally.state == "unrecorded":
        return "debt" if now - tally.period > UNRECORDED_GRACE else "in_hand"
    if tally.state in NEXT_ACTIONS:
        return "debt"
    job, destination = snapshot.catalogue.places[tally.slot]
    version = job.today(now)
    current = not version.removal and destination in version.definition.destinations
    if tally.state not in IN_HAND:
        return "skipped" if current else None
    slow = tally.since is not None and now - tally.since >= version.definition.alert_after
    return "slow" if current and slow else "in_hand"


def concern(snapshot: Snapshot, tally: Tally, kind: Kind) -> Concern:
    place = snapshot.catalogue.places[tally.slot]
    advice, command = Advice(place, snapshot.now), None
    if kind == "debt":
        command = advice.settle(tally.state, tally.period, tally.last)
    elif kind != "in_hand":
        command = advice.look_into(
            tally.state, tally.reason, tally.last if kind == "skipped" else tally.period
        )
    return Concern(
        job=place.job.name,
        destination=place.destination,
        kind=kind,
        state=tally.state,
        needs_person=kind != "in_hand",
        period=tally.period,
        last=tally.last,
        count=tally.periods,
        uncertain=tally.uncertain,
        age_seconds=max(int((snapshot.now - tally.period).total_seconds()), 0),
        reason=tally.reason,
        next_action=NEXT_ACTIONS[tally.state] if kind == "debt" else None,
        command=command,
        timezone=place.job.latest.definition.timezone,
    )
