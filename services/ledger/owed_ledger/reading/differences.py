"""Compares the live projections with a rebuilt set, row by row."""

from typing import Any

import psycopg
from psycopg import sql

from owed_ledger.store.database import Connection
from owed_ledger.store.projections import LIVE_SCHEMA

MOST_EXAMPLES = 20

_KEYS = {"jobs": ["id"], "slots": ["slot"], "plans": ["id"], "records": ["slot", "period"]}
_DIFFERING = sql.SQL("""
SELECT total, to_jsonb(live), to_jsonb(rebuilt) FROM (
    SELECT count(*) OVER () AS total, live, rebuilt
    FROM {live} AS live FULL JOIN {rebuilt} AS rebuilt USING ({key})
    WHERE ROW(live.*) IS DISTINCT FROM ROW(rebuilt.*)
    ORDER BY {key} LIMIT {rows}
) AS differing
""")

Row = dict[str, Any]


def differences(connection: Connection, schema: str) -> tuple[int, list[str]]:
    """How many rows differ, and the first few in words."""
    count, examples = 0, []
    for table, key in _KEYS.items():
        query = _DIFFERING.format(
            live=sql.Identifier(LIVE_SCHEMA, table),
            rebuilt=sql.Identifier(schema, table),
            key=sql.SQL(", ").join(map(sql.Identifier, key)),
            rows=MOST_EXAMPLES,
        )
        try:
            with connection.transaction():
                rows = connection.execute(query).fetchall()
        except psycopg.ProgrammingError as error:
            count += 1
            examples.append(f"the table {table} is damaged: {error.diag.message_primary}")
            continue
        count += rows[0][0] if rows else 0
        for _, live, rebuilt in rows:
            examples.append(
                f"{_subject(connection, schema, table, rebuilt or live)}: {_change(live, rebuilt)}"
            )
    return count, examples[:MOST_EXAMPLES]


def _subject(connection: Connection, schema: str, table: str, row: Row) -> str:
    if "id" in row:
        return str(row["id"])
    query = sql.SQL("SELECT job_id || ' ' || destination FROM {} WHERE slot = %s")
    found = connection.execute(query.format(sql.Identifier(schema, "slots")), (row["slot"],)).fetchone()
    place = found[0] if found else f"slot {row['slot']}"
    return f"{place} {row['period'].replace('+00:00', 'Z')}" if table == "records" else place


def _change(live: Row | None, rebuilt: Row | None) -> str:
    if live is None or rebuilt is None:
        return "the row is missing" if live is None else "no event gives this row"
    wrong = [column for column in rebuilt if live.get(column) != rebuilt[column]]
    return "; ".join(f"{each} is {live.get(each)!r}, the events give {rebuilt[each]!r}" for each in wrong)
