"""The base of the aggregates.

It follows `eventsourcing`'s aggregate protocol and does not inherit from its `Aggregate`, so that the
events can be the plain classes that subscribers import, and so that an event costs about a microsecond.
"""

from dataclasses import dataclass

from eventsourcing.domain import OriginatorVersionError

from owed.events import Event


@dataclass(slots=True, eq=False)
class Aggregate:
    id: str
    version: int = 0

    def mutate(self, event: Event) -> None:
        if event.originator_version != self.version + 1:
            raise OriginatorVersionError(event.originator_version, self.version + 1)
        self.version += 1
        self.apply(event)

    def apply(self, event: Event) -> None:
        """Runs again on every load and replay: no checks, clocks or I/O."""
        raise NotImplementedError
