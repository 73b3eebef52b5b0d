"""A job's periods as a list, and one period in full."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from owed.commands import Selection
from owed.errors import NotFound
from owed.fields import Name
from owed.validation import validating
from owed_console.api.bodies import Cursor
from owed_console.web.visit import Visiting

router = APIRouter()

_PERIODS, _ATTEMPTS = 60, 20


@router.get("/jobs/{name}/periods")
def periods(visit: Visiting, name: Name, cursor: Cursor = None) -> Response:
    query = visit.request.query_params
    stated = {key: text for key in ("destination", "from", "to") if (text := query.get(key, "").strip())}
    state = query.get("state", "")
    states = [state] if state not in ("", "owed") else []
    with validating():
        selection = Selection.model_validate({"job": name, "states": states, **stated})
    page = visit.reader.periods(
        visit.workspace,
        selection,
        owed_only=state == "owed",
        newest_first=True,
        cursor=cursor,
        limit=_PERIODS,
    )
    selected = {"job": name, "states": states and state, **stated}
    return visit.page("periods", job=visit.job(name), page=page, state=state, selected=selected)


@router.get("/jobs/{name}/periods/{period}")
def period(
    visit: Visiting,
    name: Name,
    period: str,
    destination: Name | None = None,
    attempt: Annotated[int | None, Query(ge=1)] = None,
) -> Response:
    with validating():
        selection = Selection(job=name, period=period)
    siblings = visit.reader.period(visit.workspace, selection)
    named = [each for each in siblings if destination in (None, each.destination)]
    if not named:
        raise NotFound(f"this period of {name} has no destination {destination!r}")
    detail = max(named, key=lambda each: each.owed)
    selection.destination = detail.destination
    output = None
    if detail.attempts:
        output = visit.reader.output(visit.workspace, selection, attempt=attempt)
    job = visit.job(name)
    _, delivery = job.delivery(detail.destination, visit.now)
    # The attempts on show end just after the chosen one, so that any can be reached from its neighbour.
    shown = detail.history[: attempt and attempt + _ATTEMPTS // 2][-_ATTEMPTS:]
    return visit.page(
        "period", job=job, period=detail, siblings=siblings, delivery=delivery, attempts=shown, output=output
    )
