"""Packing runs into offers: one queue and one deadline for each, and few enough for replicas to share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from owed.protocol import DeadlineClass, Offer, OfferedRun
from owed_ledger.reading.offers import Capacity, OnOffer

MOST_RUNS_PER_OFFER = 250
_SHORT = timedelta(minutes=1)
_ABSENT = Capacity(replicas=1, concurrency=20, room=0)


@dataclass(frozen=True, slots=True)
class Address:
    workspace: str
    agent: str
    deadline_class: DeadlineClass


def deadline_class(offer: OnOffer) -> DeadlineClass:
    return "short" if offer.is_attempt and offer.since and offer.deadline - offer.since <= _SHORT else "long"


def pack(
    offers: Iterable[OnOffer], workspaces: Mapping[int, str], capacities: Mapping[tuple[str, str], Capacity]
) -> Iterator[tuple[Address, datetime, Offer]]:
    """Each offer with its deadline, the earliest first, since a queue expires only its head."""
    groups: dict[tuple[datetime, str, str, DeadlineClass], list[OfferedRun]] = defaultdict(list)
    for offer in offers:
        run = OfferedRun(offer.run, offer.slot if offer.is_attempt else None)
        groups[offer.deadline, workspaces[offer.slot], offer.agent, deadline_class(offer)].append(run)
    for (deadline, workspace, agent, kind), runs in sorted(groups.items(), key=lambda group: group[0]):
        capacity = capacities.get((workspace, agent), _ABSENT)
        size = max(1, min(MOST_RUNS_PER_OFFER, capacity.concurrency, ceil(len(runs) / capacity.replicas)))
        for start in range(0, len(runs), size):
            yield Address(workspace, agent, kind), deadline, Offer(runs[start : start + size])
