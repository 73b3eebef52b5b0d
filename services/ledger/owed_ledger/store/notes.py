"""What the ledger keeps outside its log: answers, output, presence, and messages set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta

from owed.protocol import Output, Presence
from owed_ledger.decisions.slot import Sender
from owed_ledger.store.database import Connection

_ANSWERS_KEPT = timedelta(days=1)
_PRESENCE_KEPT = timedelta(days=30)
_MOST_SET_ASIDE = 1_000
_MOST_DELETED_AT_ONCE = 20_000


@dataclass(slots=True)
class Unusable:
    workspace: str | None
    source: str
    cause: str
    size: int
    excerpt: str


def answer_to(connection: Connection, command_id: str) -> bytes | None:
    row = connection.execute("SELECT body FROM answers WHERE id = %s", (command_id,), binary=True).fetchone()
    return row[0] if row else None


def keep_answers(connection: Connection, answers: Mapping[str, bytes], now: datetime) -> None:
    rows = [(command_id, now + _ANSWERS_KEPT, body) for command_id, body in answers.items()]
    _many(connection, "INSERT INTO answers VALUES (%s, %s, %b)", rows)


def keep_outputs(
    connection: Connection, outputs: Mapping[tuple[int, datetime, int], Output], now: datetime
) -> None:
    statement = """
        INSERT INTO outputs (slot, period, attempt, text, dropped, written_at) VALUES (%s, %s, %s, %s, %s, %s)
        ON CONFLICT (slot, period, attempt) DO UPDATE
        SET text = excluded.text, dropped = excluded.dropped, written_at = excluded.written_at
        WHERE excluded.dropped + length(excluded.text) >= outputs.dropped + length(outputs.text)
    """
    _many(
        connection, statement, [(*key, output.text, output.dropped, now) for key, output in outputs.items()]
    )


def keep_presence(connection: Connection, presence: Mapping[Sender, Presence], now: datetime) -> None:
    statement = """
        INSERT INTO presence VALUES (%s, %s, %s, %s, %s, %s, %s, %s)
        ON CONFLICT (workspace, agent, instance) DO UPDATE
        SET room = excluded.room, gone = excluded.gone, seen_at = excluded.seen_at
    """
    _many(connection, statement, [(*sender, *astuple(said), now) for sender, said in presence.items()])


def set_aside(connection: Connection, messages: Sequence[Unusable], now: datetime) -> None:
    statement = "INSERT INTO set_aside VALUES (DEFAULT, %s, %s, %s, %s, %s, %s)"
    _many(connection, statement, [(now, *astuple(each)) for each in messages])
    if messages:
        connection.execute("DELETE FROM set_aside WHERE id <= lastval() - %s", (_MOST_SET_ASIDE,))


def forget_old(connection: Connection, now: datetime, output_retention: timedelta) -> None:
    connection.execute("DELETE FROM answers WHERE expires < %s", (now,))
    connection.execute("DELETE FROM presence WHERE seen_at < %s", (now - _PRESENCE_KEPT,))
    connection.execute(
        "DELETE FROM outputs"
        " WHERE ctid = ANY(ARRAY(SELECT ctid FROM outputs WHERE written_at < %s LIMIT %s))",
        (now - output_retention, _MOST_DELETED_AT_ONCE),
    )


def _many(connection: Connection, statement: str, rows: Sequence[Sequence[object]]) -> None:
    if rows:
        connection.cursor().executemany(statement.encode(), rows)
