"""The event log: an `eventsourcing` application on one PostgreSQL connection."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

from eventsourcing.application import Application
from eventsourcing.domain import DomainEventProtocol
from eventsourcing.persistence import ApplicationRecorder, JSONTranscoder, Mapper, StoredEvent
from eventsourcing.postgres import PostgresApplicationRecorder, PostgresDatastore
from eventsourcing.utils import register_topic
from psycopg import Cursor, sql
from psycopg.rows import DictRow, dict_row
from pydantic import TypeAdapter

from owed.events import EVENT_TYPES, Event
from owed.jobs import STORED
from owed_ledger.model.aggregate import Aggregate
from owed_ledger.model.streams import fold
from owed_ledger.store.database import LOG_CHANNEL, Connection, copy_rows

_ADAPTERS = {topic: TypeAdapter(kind) for topic, kind in EVENT_TYPES.items()}

for _topic, _kind in EVENT_TYPES.items():
    register_topic(_topic, _kind)


def encode(event: Event) -> bytes:
    return _ADAPTERS[event.TOPIC].serializer.to_json(event, exclude_defaults=True)


def decode(originator_id: str, originator_version: int, topic: str, state: bytes) -> Event:
    event: Event = _ADAPTERS[topic].validator.validate_json(state, context=STORED)
    event.originator_id, event.originator_version = originator_id, originator_version
    return event


class _EventMapper(Mapper[str]):
    def to_stored_event(self, domain_event: DomainEventProtocol[str]) -> StoredEvent:
        event = cast(Event, domain_event)
        return StoredEvent(event.originator_id, event.originator_version, event.TOPIC, encode(event))

    def to_domain_event(self, stored_event: StoredEvent) -> DomainEventProtocol[str]:
        originator_id = str(stored_event.originator_id)
        return decode(originator_id, stored_event.originator_version, stored_event.topic, stored_event.state)


class _OneConnection(PostgresDatastore):
    """No pool and no retries: the ledger may write only on the connection that holds its lock."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.schema, self.originator_id_type, self.lock_timeout = "owed", "text", 0
        self.db_type_names = set()

    def register_type_adapters(self) -> None:
        """The composite type that the library inserts with is not needed."""

    @contextmanager
    def get_connection(self) -> Iterator[Any]:
        yield self

    def cursor(self) -> Cursor[DictRow]:  # type: ignore[override]
        return self.connection.cursor(row_factory=dict_row, binary=True)


class _CopyingRecorder(PostgresApplicationRecorder):
    """Appends with COPY, inside the caller's transaction."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(_OneConnection(connection), events_table_name="events")
        self._connection = connection

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> None:
        # The writer numbers the events, so one that does not know the log's head breaks a unique index.
        rows = [
            (position, each.originator_version, each.originator_id, each.topic, each.state)
            for position, each in enumerate(stored_events, kwargs["after"] + 1)
        ]
        types = ["int8", "int4", "text", "text", "bytea"]
        copy_rows(self._connection, sql.Identifier("owed", "events"), types, rows)
        self._connection.execute(f"NOTIFY {LOG_CHANNEL}")


class Log(Application[str]):
    name = "owed"

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        super().__init__({"PERSISTENCE_MODULE": "eventsourcing.popo"})  # The factory builds nothing we use.

    def construct_mapper(self) -> Mapper[str]:
        return _EventMapper(JSONTranscoder())

    def construct_recorder(self) -> ApplicationRecorder:
        return _CopyingRecorder(self.connection)

    def head(self) -> int:
        return self.recorder.max_notification_id() or 0

    def append(self, events: Sequence[Event], *, after: int) -> None:
        self.events.put(events, after=after)

    def read(
        self, after: int, limit: int, *, through: int | None = None, topics: Sequence[str] = ()
    ) -> list[tuple[int, Event]]:
        """Events in the order of the log, each with its position."""
        found = self.recorder.select_notifications(after + 1, limit, through, topics)
        return [(each.id, cast(Event, self.mapper.to_domain_event(each))) for each in found]

    def read_catalogue(self, after: int) -> Iterable[tuple[int, Event]]:
        """The events of workspaces and jobs alone, from their own index."""
        rows = self.connection.execute(
            "SELECT notification_id, originator_id, originator_version, topic, state FROM events"
            " WHERE (originator_id LIKE 'job/%%' OR originator_id LIKE 'workspace/%%')"
            " AND notification_id > %s ORDER BY notification_id",
            (after,),
            binary=True,
        )
        return ((position, decode(*stored)) for position, *stored in rows)

    def load(self, ids: Collection[str]) -> list[Aggregate]:
        """Those of the aggregates that exist, from their events, in one query."""
        rows = self.connection.execute(
            "SELECT originator_id, originator_version, topic, state FROM events"
            " WHERE originator_id = ANY(%b) ORDER BY originator_id, originator_version",
            (list(ids),),
            binary=True,
        )
        return list(fold(decode(*row) for row in rows))
