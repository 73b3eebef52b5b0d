"""The rows that each aggregate projects to. The ledger and a replay write them with this same code."""

from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files

from psycopg import sql

from owed.states import IN_HAND, OWED
from owed_ledger.model.aggregate import Aggregate
from owed_ledger.model.job import Job
from owed_ledger.model.obligation import Obligation
from owed_ledger.model.plan import Plan
from owed_ledger.model.record import Record
from owed_ledger.store.database import Connection, Row, copy_rows

LIVE_SCHEMA = "owed_read"
DEFINITION = files("owed_ledger.store").joinpath("projections.sql").read_text()
FINGERPRINT = sha256(DEFINITION.encode()).hexdigest()[:16]
"""Kept as the schema's comment. Projections made under another definition are rebuilt, not migrated."""

COLUMN_TYPES = {
    "jobs": ["text"] * 3 + ["timestamptz"] * 2,
    "slots": ["int4", "text", "text"],
    "plans": ["text"] * 4 + ["timestamptz", "text", "text", "int8", "text", "interval"],
    "records": ["timestamptz"] * 2
    + ["int8"]
    + ["timestamptz"] * 3
    + ["int4"] * 4
    + ["bool"] * 4
    + ["text"] * 10,
}


def create(connection: Connection, schema: str) -> None:
    """Make an empty set of projections in a new schema."""
    name = sql.Identifier(schema)
    with connection.transaction():
        connection.execute(sql.SQL("CREATE SCHEMA {0}; SET LOCAL search_path TO {0}").format(name))
        connection.execute(DEFINITION.encode())
        connection.execute(sql.SQL("COMMENT ON SCHEMA {} IS {}").format(name, FINGERPRINT))


def delete(connection: Connection, aggregates: Iterable[Aggregate], schema: str = LIVE_SCHEMA) -> None:
    """Remove the aggregates' rows. An obligation can take over a gap's key, so delete all, then insert."""
    records, others = [], []
    for aggregate in aggregates:
        if isinstance(aggregate, Record):
            records.append(aggregate)
        else:
            others.append(aggregate.id)
    if records:
        statement = sql.SQL(
            "DELETE FROM {} AS records USING unnest(%b::int4[], %b::timestamptz[]) AS gone (slot, period)"
            " WHERE (records.slot, records.period) = (gone.slot, gone.period)"
        ).format(sql.Identifier(schema, "records"))
        connection.execute(statement, ([each.slot for each in records], [each.period for each in records]))
    for table, key in (("jobs", "id"), ("slots", "job_id"), ("plans", "id")) if others else ():
        names = sql.Identifier(schema, table), sql.Identifier(key)
        connection.execute(sql.SQL("DELETE FROM {} WHERE {} = ANY(%b)").format(*names), (others,))


def insert(connection: Connection, aggregates: Iterable[Aggregate], schema: str = LIVE_SCHEMA) -> None:
    rows: dict[str, list[Row]] = {table: [] for table in COLUMN_TYPES}
    for each in aggregates:
        if isinstance(each, Record):
            if each.count:
                rows["records"].append(record_row(each))
        elif isinstance(each, Job):
            rows["jobs"].append((each.id, each.workspace, each.name, each.versions[0].at, each.floor))
            rows["slots"] += [(slot, each.id, destination) for destination, slot in each.slots.items()]
        elif isinstance(each, Plan):
            rows["plans"].append(_plan_row(each))
    for table, types in COLUMN_TYPES.items():
        copy_rows(connection, sql.Identifier(schema, table), types, rows[table])


def record_row(record: Record) -> Row:
    """In the order of the table's columns."""
    state, disposition = record.state, record.disposition
    last = count = stage = reference = offer = agent = deadline = None
    attempts, delayed = 0, False
    if isinstance(record, Obligation):
        attempts, delayed, stage, reference = (
            len(record.attempts),
            record.delayed,
            record.stage,
            record.reference,
        )
        if state == "pending":
            offer, agent, deadline = f"{record.id}.{record.run}", record.agent, record.deadline
        elif inquiry := record.inquiry:
            offer, agent, deadline = f"{record.id}.{inquiry.run}", inquiry.agent, inquiry.deadline
    else:
        last, count = record.last, record.count
    return (
        record.period,
        last,
        count,
        (record.not_before or record.since) if state in IN_HAND else None,
        deadline,
        disposition and disposition.superseded_by,
        record.slot,
        record.job_version,
        attempts,
        disposition and disposition.policy_version,
        state in OWED,
        record.manual,
        record.uncertain,
        delayed,
        state,
        record.trigger,
        record.reason,
        record.content_version,
        stage,
        reference,
        disposition and disposition.by,
        record.plan,
        offer,
        agent,
    )


def _plan_row(plan: Plan) -> Row:
    identity = (plan.id, plan.workspace, plan.name, plan.state, plan.created_at, plan.created_by)
    return (*identity, plan.job, sum(item.count for item in plan.items), plan.order, plan.pace)
