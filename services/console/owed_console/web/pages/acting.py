"""The form of any action, and what follows when it is sent."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from starlette.concurrency import run_in_threadpool

from owed import commands
from owed.commands import Command
from owed.errors import Invalid, NotFound, OwedError, Unavailable
from owed.fields import check_name
from owed.instants import format_instant, parse_date, parse_instant
from owed.results import Done, JobChanges, PeriodChanges
from owed_console.api.errors import STATUSES
from owed_console.roles import require
from owed_console.web.actions import ACTIONS, Action
from owed_console.web.addresses import address, go_to
from owed_console.web.browser import Posted
from owed_console.web.rendering import moment
from owed_console.web.visit import Visit, Visiting
from owed_ledger.reading.catalogue import Job

router = APIRouter()


async def _permitted(visit: Visiting, name: str) -> Action:
    if name not in ACTIONS:
        raise NotFound("there is no such action")
    require(visit.token, ACTIONS[name].need, visit.workspace)
    return ACTIONS[name]


Permitted = Annotated[Action, Depends(_permitted)]


@router.get("/do/{name}")
def show_form(visit: Visiting, action: Permitted) -> Response:
    # While a form stays open, a colleague may run the period again.
    opened_at = format_instant(visit.console.clock.now().replace(microsecond=0) + timedelta(seconds=1))
    return _form(visit, action, {"looked_at": opened_at, **visit.request.query_params})


@router.post("/do/{name}")
async def act(visit: Visiting, action: Permitted, form: Posted) -> Response:
    """Each form carries a key, so a double click or a reload applies its command once."""
    key = form.get("key")
    try:
        command, workspace = action.command(form), visit.workspace
        if isinstance(command, commands.CreateWorkspace):
            workspace = check_name(form.get("name", "").strip())
        result = await visit.console.command(visit.token, workspace, command, idempotency_key=key)
    except OwedError as refusal:
        # A command that got no answer may have been applied, so sending it again must be a repeat.
        kept = key if isinstance(refusal, Unavailable) else None
        return await run_in_threadpool(_form, visit, action, form, refusal=refusal, key=kept)
    if target := _page_after(visit, command, result):
        return go_to(target)
    return await run_in_threadpool(_form, visit, action, form, result=result)


def _page_after(visit: Visit, command: Command, result: JobChanges | PeriodChanges | Done) -> str | None:
    """None for a preview or a change to many, whose result is itself the page."""
    done = command.type
    if isinstance(result, Done):
        if done.endswith("_plan"):
            return visit.url("plans", result.id, done=done)
        return address("w", result.id, "workspace", done=done)
    jobs = {row.job for row in (result.jobs if isinstance(result, JobChanges) else result.periods)}
    if result.dry_run or jobs != {getattr(command, "job", None)}:
        return None
    if isinstance(result, PeriodChanges):
        if isinstance(command, commands.OnPeriods) and not command.period:
            return None
        row, *others = result.periods
        if row.state and not others:  # A period that is still to come has no page.
            return visit.period_url(row.job, row.destination, row.period, done=done)
    return visit.url("jobs", jobs.pop(), done=done)


def _form(
    visit: Visit,
    action: Action,
    values: Mapping[str, str],
    *,
    refusal: OwedError | None = None,
    result: JobChanges | PeriodChanges | Done | None = None,
    key: str | None = None,
) -> Response:
    jobs = visit.reader.catalogue().jobs_of(visit.workspace)
    subject, job = action.subject(values), jobs.get(values.get("job", ""))
    return visit.page(
        "action",
        STATUSES.get(refusal.code, 500) if refusal else 200,
        action=action,
        values=values,
        subject=subject,
        about=_in_words(subject, job),
        fields=action.fields(values),
        refusal=refusal,
        result=result,
        key=key,
        jobs=jobs,
        back=_page_before(visit, subject, job),
    )


def _in_words(subject: Mapping[str, str], job: Job | None) -> list[str]:
    """The period reads as it did on the page that led here."""
    words = dict(subject)
    if job and "period" in words and not parse_date(words["period"]):
        with suppress(Invalid):
            words["period"] = moment(parse_instant(words["period"], job.zone), job.zone.key)
    return list(words.values())


def _page_before(visit: Visit, subject: Mapping[str, str], job: Job | None) -> str:
    if subject.get("plan"):
        return visit.url("plans", subject["plan"])
    if job and subject.get("destination"):
        return visit.period_url(job.name, subject["destination"], subject["period"])
    return visit.url("jobs", job.name) if job else visit.url()
