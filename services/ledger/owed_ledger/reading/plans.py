"""Recovery plans, and how far each has come."""

from owed.errors import NotFound
from owed.instants import LATEST
from owed.states import IN_HAND
from owed.views import Page, PlanDetail, PlanSummary
from owed_ledger.model.plan import Plan
from owed_ledger.reading.paging import check_limit, first_page, read_cursor
from owed_ledger.reading.snapshot import Snapshot
from owed_ledger.store.log import Log

_PLANNED = """
FROM records JOIN slots USING (slot) JOIN jobs ON jobs.id = slots.job_id
WHERE jobs.workspace = %(workspace)s AND records.plan
"""
_SUMMARIES = f"""
SELECT name, job, created_at, created_by, plan_order, pace, periods, CASE
    WHEN state = 'releasing' THEN 'running'
    WHEN state <> 'released' THEN state
    WHEN EXISTS (SELECT {_PLANNED} = plans.name AND records.state = ANY(%(in_hand)s)) THEN 'running'
    ELSE 'done'
END
FROM plans
WHERE workspace = %(workspace)s
"""
_FIELDS = ("id", "job", "created_at", "created_by", "order", "pace", "periods", "state")


def plans(snapshot: Snapshot, workspace: str, cursor: str | None, limit: int) -> Page[PlanSummary]:
    """The newest first."""
    check_limit(limit)
    at, name = read_cursor(cursor) or (LATEST, "")
    rest = "(created_at, name) < (%(at)s, %(name)s) ORDER BY created_at DESC, name DESC LIMIT %(rows)s"
    found = _summaries(snapshot, workspace, rest, at=at, name=name, rows=limit + 1)
    page, following = first_page(found, limit, lambda each: (each.created_at, each.id))
    return Page[PlanSummary](items=page, next=following)


def plan(snapshot: Snapshot, workspace: str, name: str) -> PlanDetail:
    key = Plan.named(workspace, name).id
    summaries = _summaries(snapshot, workspace, "id = %(id)s", id=key) if name.isprintable() else []
    if not summaries:
        raise NotFound(
            f"there is no plan {name[:60]!r} in workspace {workspace}: `owed plan list` lists them"
        )
    (stored,) = Log(snapshot.connection).load([key])
    assert isinstance(stored, Plan)
    progress = snapshot.connection.execute(
        f"SELECT state, sum(coalesce(count, 1))::int8 {_PLANNED} = %(name)s GROUP BY state ORDER BY state",
        {"workspace": workspace, "name": name},
    )
    return PlanDetail(
        **dict(summaries[0]), items=stored.items, left_alone=stored.left_alone, progress=dict(progress)
    )


def _summaries(snapshot: Snapshot, workspace: str, which: str, **values: object) -> list[PlanSummary]:
    values |= {"workspace": snapshot.catalogue.workspace(workspace).name, "in_hand": list(IN_HAND)}
    rows = snapshot.connection.execute(f"{_SUMMARIES} AND {which}", values)
    return [PlanSummary(**dict(zip(_FIELDS, row, strict=True))) for row in rows]
