"""The status of every workspace at once, for those who watch: alerts, the heartbeat, metrics, the doctor."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from owed.instants import TICK
from owed.states import State
from owed.views import Concern
from owed_ledger.reading import status
from owed_ledger.reading.snapshot import Snapshot
from owed_ledger.store.log import Log

LONG_UNRECORDED = timedelta(minutes=1)
"""A period recorded later than this is missed."""
_LONGEST_LIFE = timedelta(minutes=15)


class Trouble(NamedTuple):
    """A concern that needs a person."""

    workspace: str
    slot: int
    notify: tuple[str, ...]
    concern: Concern


@dataclass
class Totals:
    jobs: int = 0
    suspended: bool = False
    owed: Counter[State] = field(default_factory=Counter)
    uncertain: int = 0
    troubles: list[Trouble] = field(default_factory=list)
    scheduler_lag: timedelta = timedelta()
    """The age of the oldest period that is unrecorded."""


@dataclass(frozen=True, eq=False)
class Survey:
    at: datetime
    position: int
    good_until: datetime
    """Until then, only an event can change it."""
    workspaces: dict[str, Totals]


def survey(snapshot: Snapshot) -> Survey:
    now, catalogue = snapshot.now, snapshot.catalogue
    workspaces = {
        name: Totals(
            jobs=sum(not job.latest.removal for job in catalogue.jobs_of(name).values()),
            suspended=workspace.suspension is not None,
        )
        for name, workspace in catalogue.workspaces.items()
    }
    jobs, good_until = list(catalogue.jobs.values()), now + _LONGEST_LIFE
    for tally, kind in status.findings(snapshot, jobs):
        job = catalogue.places[tally.slot].job
        totals, definition = workspaces[job.workspace], job.today(now).definition
        if kind != "skipped":
            totals.owed[tally.state] += tally.periods
            totals.uncertain += tally.uncertain
        if tally.state == "unrecorded":
            totals.scheduler_lag, good_until = max(totals.scheduler_lag, now - tally.period), now
            if now - tally.period < LONG_UNRECORDED:
                continue
        if kind != "in_hand":
            concern = status.concern(snapshot, tally, kind)
            totals.troubles.append(Trouble(job.workspace, tally.slot, definition.notify, concern))
        elif tally.since and (slow_at := tally.since + definition.alert_after) > now:
            good_until = min(good_until, slow_at)
    for job in jobs:  # A period that falls due and is never recorded moves nothing in the log.
        good_until = min(good_until, job.first_from(now + TICK) or good_until)
    return Survey(now, Log(snapshot.connection).head(), good_until, workspaces)
