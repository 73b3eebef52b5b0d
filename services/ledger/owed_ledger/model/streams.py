"""From a stream of events to its aggregate. An id says which kind it is."""

from collections.abc import Iterable, Iterator

from owed.events import Event
from owed_ledger.model.aggregate import Aggregate
from owed_ledger.model.job import Job
from owed_ledger.model.obligation import Obligation
from owed_ledger.model.plan import Plan
from owed_ledger.model.record import Gap, slot_and_period
from owed_ledger.model.workspace import Workspace


def blank(aggregate_id: str) -> Aggregate:
    """The aggregate as it is before its first event."""
    match aggregate_id.split("/"):
        case ["workspace", name]:
            return Workspace.named(name)
        case ["job", workspace, name]:
            return Job.named(workspace, name)
        case ["plan", workspace, name]:
            return Plan.named(workspace, name)
        case parts:
            slot, period = slot_and_period(aggregate_id)
            kind = Gap if parts[0] == "gap" else Obligation
            return kind(aggregate_id, slot=slot, period=period, last=period)


def fold(events: Iterable[Event]) -> Iterator[Aggregate]:
    """The aggregates of whole streams that come one after another."""
    aggregate = None
    for event in events:
        if aggregate is None or aggregate.id != event.originator_id:
            if aggregate:
                yield aggregate
            aggregate = blank(event.originator_id)
        aggregate.mutate(event)
    if aggregate:
        yield aggregate
