"""The log as its subscribers see it: each event with its workspace, job, destination and period."""

import threading
from collections.abc import Collection, Iterator
from datetime import datetime
from sys import intern
from typing import NamedTuple

from pydantic_core import from_json

from owed.errors import Invalid
from owed.events import EVENT_TYPES, ContentPinned, Event, JobDefined
from owed.feed import EventPage, LedgerEvent
from owed_ledger.model.record import slot_and_period, slot_of
from owed_ledger.store.database import Connection
from owed_ledger.store.log import decode

STRETCH = 20_000
"""How many events, of any workspace, one page may pass over."""
_FIRST_STEP, _LONGEST_STEP = 128, 4_096
_PAGE_BYTES = 4 * 2**20
_SELECT = "SELECT notification_id, originator_id, originator_version, topic, state FROM events"
# An event begins with its time, which tells it from another that later takes its position.
_HEAD = """
    SELECT id, coalesce(head, 0),
        (SELECT substr(state, 1, 64) FROM events WHERE notification_id = head),
        (SELECT substr(state, 1, 64) FROM events WHERE notification_id = %s)
    FROM identity, (SELECT max(notification_id) AS head FROM events) AS log
"""


class _Place(NamedTuple):
    workspace: str
    job: str | None = None
    destination: str | None = None


class _Heading(NamedTuple):
    position: int
    topic: str
    job: str | None
    size_bytes: int


class Feed:
    """Thread-safe. Of the catalogue it keeps only the names of each slot, a small part of the whole."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: dict[int, _Place] = {}
        self._source = ""
        self._head = 0
        self._stamp: bytes | None = None

    def refresh(self, connection: Connection) -> int:
        """Learn what is needed to read up to the log's head, and return that position."""
        with self._lock:
            [(identity, head, stamp, old_stamp)] = connection.execute(_HEAD, (self._head,), binary=True)
            if old_stamp != self._stamp:  # The database was restored, and may give slots to other jobs.
                self._head = 0
            if head > self._head:
                self._learn_slots(connection, head)
            self._source, self._head, self._stamp = f"urn:owed:{identity}", head, stamp
            return int(head)

    def read(
        self, connection: Connection, after: int, through: int, latest: dict[str, int]
    ) -> list[LedgerEvent]:
        """The events of all workspaces. `latest` holds each one's last position, and is kept up."""
        query = f"{_SELECT} WHERE notification_id > %s AND notification_id <= %s ORDER BY 1"
        events = []
        for position, *stored in connection.execute(query, (after, through), binary=True).fetchall():
            place = self._place(stored[0])
            events.append(self._dress(decode(*stored), place, position, latest.get(place.workspace, 0)))
            latest[place.workspace] = position
        return events

    def last_positions(self, connection: Connection, after: int, through: int) -> dict[str, int]:
        """Each workspace's last event in this stretch, for passing over it unread."""
        query = "SELECT originator_id, notification_id FROM events WHERE notification_id BETWEEN %s AND %s"
        rows = connection.execute(f"{query} ORDER BY 2", (after + 1, through), binary=True).fetchall()
        return {self._place(originator_id).workspace: position for originator_id, position in rows}

    def page(
        self,
        connection: Connection,
        workspace: str,
        *,
        after: int = 0,
        before: int | None = None,
        types: Collection[str] = EVENT_TYPES,
        job: str | None = None,
        newest_first: bool = False,
        limit: int = 100,
        as_of: datetime | None = None,
    ) -> EventPage:
        """One workspace's events between two positions, both left out."""
        head = self.refresh(connection)
        head_time = _time_of(connection, head)
        check_position(connection, after, head, as_of)
        span = range(after + 1, head + 1 if before is None else min(before, head + 1))
        span = span[::-1] if newest_first else span
        reached = span[:STRETCH][-1] if span else after
        passed, chosen, room_bytes = [], [], _PAGE_BYTES
        for heading in self._headings(connection, workspace, span[:STRETCH]):
            passed.append(heading.position)
            if heading.topic in types and job in (None, heading.job):
                chosen.append(heading.position)
                room_bytes -= heading.size_bytes
                if len(chosen) == limit or room_bytes <= 0:
                    reached = heading.position
                    break
        items = self._fetch(connection, workspace, chosen, sorted(passed)) if chosen else []
        more = bool(span) and reached != span[-1]
        return EventPage(
            items=items, next=reached, more=more, head=head, source=self._source, as_of=head_time
        )

    def _fetch(
        self, connection: Connection, workspace: str, chosen: list[int], passed: list[int]
    ) -> list[LedgerEvent]:
        # Looking back is bounded too. Its far end serves as well: no event of the workspace lies after it.
        back = range(passed[0] - 1, 0, -1)[:STRETCH]
        earlier = next(self._headings(connection, workspace, back), None)
        previous = dict(zip(passed, [earlier.position if earlier else back.stop, *passed], strict=False))
        rows = connection.execute(f"{_SELECT} WHERE notification_id = ANY(%b)", (chosen,), binary=True)
        found = {position: decode(*stored) for position, *stored in rows.fetchall()}
        return [
            self._dress(found[each], self._place(found[each].originator_id), each, previous[each])
            for each in chosen
        ]

    def _headings(self, connection: Connection, workspace: str, span: range) -> Iterator[_Heading]:
        """The workspace's events at these positions, read in growing steps since most pages fill early."""
        query = (
            "SELECT notification_id, originator_id, topic, octet_length(state) FROM events"
            " WHERE notification_id BETWEEN %s AND %s"
        )
        step = _FIRST_STEP
        while span:
            ends = sorted((span[0], span[:step][-1]))
            rows = connection.execute(query, ends, binary=True).fetchall()
            for position, originator_id, topic, size_bytes in sorted(rows, reverse=span.step < 0):
                place = self._place(originator_id)
                if place.workspace == workspace:
                    yield _Heading(position, topic, place.job, size_bytes)
            span, step = span[step:], min(step * 2, _LONGEST_STEP)

    def _learn_slots(self, connection: Connection, through: int) -> None:
        query = (
            "SELECT originator_id, state FROM events WHERE originator_id LIKE 'job/%%' AND topic = %s"
            " AND notification_id > %s AND notification_id <= %s"
        )
        for job_id, state in connection.execute(query, (JobDefined.TOPIC, self._head, through), binary=True):
            workspace, job, _ = self._place(job_id)
            for destination, slot in from_json(state).get("slots", {}).items():
                self._slots[slot] = _Place(intern(workspace), job, destination)

    def _place(self, originator_id: str) -> _Place:
        match originator_id.split("/"):
            case ["job", workspace, job]:
                return _Place(workspace, job)
            case ["workspace" | "plan", workspace, *_]:
                return _Place(workspace)
            case _:
                return self._slots[slot_of(originator_id)]

    def _dress(self, event: Event, place: _Place, position: int, previous: int) -> LedgerEvent:
        destination, period = place.destination, None
        if destination:
            period = slot_and_period(event.originator_id)[1]
        elif isinstance(event, ContentPinned):
            destination, period = event.destination, event.period
        return LedgerEvent(
            id=str(position),
            source=self._source,
            type=event.TOPIC,
            time=event.at,
            position=position,
            previous=previous,
            workspace=place.workspace,
            job=place.job,
            destination=destination,
            period=period,
            data=event,
        )


def _time_of(connection: Connection, position: int) -> datetime | None:
    row = connection.execute(f"{_SELECT} WHERE notification_id = %s", (position,), binary=True).fetchone()
    return decode(*row[1:]).at if row else None


def check_position(connection: Connection, position: int, head: int, as_of: datetime | None) -> None:
    """The log is in the order of time, so an event later than `as_of` is not the one that was read."""
    if position > head:
        raise Invalid(
            f"position {position} is past the end of the log, which is at {head}: it belongs to another"
            " ledger, or the database was restored from a backup. Start from an earlier position"
        )
    if as_of and (_time_of(connection, position) or as_of) > as_of:
        raise Invalid(
            f"position {position} now holds another event than the one that was read: the database was"
            " restored from a backup. Start from an earlier position"
        )
