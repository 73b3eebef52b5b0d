"""A recovery plan, as people read it."""

from collections import Counter
from contextlib import suppress

from owed.client import Client
from owed.errors import OwedError
from owed.events import PlanItem
from owed.instants import format_duration
from owed.views import PlanDetail, PlanSummary
from owed_cli.output import Cell, Tinted, choice, emit, facts, say, table
from owed_cli.wording import counted, span, state_of, when

HEADINGS = ("plan", "state", "job", "periods", "created", "by")
_ITEM_HEADINGS = ("job", "destination", "period", "state when planned", "content", "action", "")


def summary_cells(plan: PlanSummary) -> list[Cell]:
    return [plan.id, plan.state, plan.job, f"{plan.periods:,}", when(plan.created_at), plan.created_by]


def report_plan(client: Client, plan: PlanDetail) -> None:
    if choice.json:
        emit([plan])
        return
    say(Tinted(f"Plan {plan.id}", "bold"), f"({plan.state}): {counted(plan.periods, 'period')} of {plan.job}")
    facts(
        {
            "created": f"{when(plan.created_at)} by {plan.created_by}",
            "order": plan.order,
            "pace": f"one run every {format_duration(plan.pace)}" if plan.pace else None,
            "progress": ", ".join(f"{count:,} {state}" for state, count in plan.progress.items()),
        }
    )
    zones = _zones_of(client, plan.job)
    for title, items in (("Selected", plan.items), ("Left alone on release", plan.left_alone)):
        if items:
            say("")
            say(f"{title}:")
            table(
                _ITEM_HEADINGS, (_item_cells(each, zones.get(each.job, "UTC")) for each in items), indent="  "
            )
    if plan.state == "draft" and plan.items:
        workspace = "" if client.workspace == "default" else f" -w {client.workspace}"
        say("")
        say(_totals(plan.items))
        say("Nothing runs until you release it:", Tinted(f"owed plan release {plan.id}{workspace}", "cyan"))


def _totals(items: list[PlanItem]) -> str:
    """Under the lines, where it is still on the screen when they are thousands."""
    totals: Counter[str] = Counter()
    for item in items:
        totals["not permitted" if item.blocked and item.action == "run" else f"to {item.action}"] += (
            item.count
        )
    return ", ".join(f"{count:,} {fate}" for fate, count in totals.items()) + "."


def _item_cells(item: PlanItem, zone: str) -> list[Cell]:
    notes = [
        f"not permitted: {item.blocked}" if item.blocked else None,
        f"a newer period has completed: {when(item.newer_completed, zone)}" if item.newer_completed else None,
    ]
    return [
        item.job,
        item.destination,
        span(item.first, item.last, item.count, zone),
        state_of(item.state),
        item.content_version or "",
        item.action,
        "; ".join(filter(None, notes)),
    ]


def _zones_of(client: Client, job: str) -> dict[str, str]:
    """Each matching job's zone. The change is made by now, so a fault here must not read as its failure."""
    with suppress(OwedError):
        return {each.job: each.timezone for each in client.jobs(job, removed=True)}
    return {}
