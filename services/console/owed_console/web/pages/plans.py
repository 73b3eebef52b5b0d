"""Recovery plans: the list, and one plan to review, release and follow."""

from collections import Counter

from fastapi import APIRouter, Response

from owed.fields import Name
from owed.states import IN_HAND
from owed_console.api.bodies import Cursor
from owed_console.web.fields import PLAN_ACTIONS
from owed_console.web.paging import Offset, stretch
from owed_console.web.visit import Visiting

router = APIRouter()

_PLANS, _LINES = 50, 50


@router.get("/plans")
def plans(visit: Visiting, cursor: Cursor = None) -> Response:
    return visit.page("plans", page=visit.reader.plans(visit.workspace, cursor=cursor, limit=_PLANS))


@router.get("/plans/{name}")
def plan(visit: Visiting, name: Name, cursor: Offset = 0) -> Response:
    found = visit.reader.plan(visit.workspace, name)
    totals: Counter[str] = Counter()
    for item in found.items:
        totals[item.action] += item.count
    return visit.page(
        "plan",
        plan=found,
        totals=totals,
        ended=sum(count for state, count in found.progress.items() if state not in IN_HAND),
        lines=stretch(found.items, cursor, _LINES),
        left_alone=stretch(found.left_alone, cursor, _LINES),
        jobs=visit.reader.catalogue().jobs_of(visit.workspace),
        treatments=dict(PLAN_ACTIONS),
    )
