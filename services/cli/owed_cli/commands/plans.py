"""`owed plan create|list|show|amend|release|cancel`"""

import time
from typing import Annotated

import typer

from owed.client import Client
from owed.states import IN_HAND, OWED, Order, PlanAction
from owed.views import PlanDetail, Progress
from owed_cli.options import AnyJobs, AnyPeriod, Destination, End, Jobs, Limit, Start, States
from owed_cli.output import complain, listing
from owed_cli.plan_view import HEADINGS, report_plan, summary_cells
from owed_cli.progress import progress_bar
from owed_cli.wording import counted

_LOOK_SECONDS = 0.5

_Plan = Annotated[str, typer.Argument(metavar="PLAN", help="The plan's id.")]
_Order = Annotated[
    Order | None, typer.Option(help="Whether current work goes ahead. Default: the job's rule.")
]
_Pace = Annotated[str | None, typer.Option(metavar="DURATION", help="The least time between two runs.")]
_Follow = Annotated[
    bool, typer.Option("--follow", "-f", help="Wait for the plan to end. Exit 1 if it leaves a period owed.")
]


def create(
    job: Jobs,
    destination: Destination = None,
    start: Start = None,
    end: End = None,
    states: States = None,
    include_skipped: Annotated[
        bool, typer.Option("--include-skipped", help="Reopen skipped periods.")
    ] = False,
    backfill: Annotated[
        bool, typer.Option("--backfill", help="Reach back before the job's creation.")
    ] = False,
    order: _Order = None,
    pace: _Pace = None,
    stale: Annotated[PlanAction, typer.Option(help="What happens to stale periods.")] = "run",
    stale_after: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="When a period is stale. Default: once a newer one completed."),
    ] = None,
) -> None:
    """Draft a plan that recovers what is owed. Nothing runs until you release it.

    \b
    Examples:
      owed plan create daily-update --from 2025-09-01 --to 2025-09-04
      owed plan create 'export-*' --pace 30s --stale expire --stale-after 7d
      owed plan create report --backfill --from 2025-01-01
    """
    with Client() as client:
        plan = client.create_plan(
            job,
            destination=destination,
            start=start,
            end=end,
            states=states,
            include_skipped=include_skipped,
            backfill=backfill,
            order=order,
            pace=pace,
            stale=stale,
            stale_after=stale_after,
        )
        report_plan(client, plan)


def plans(limit: Limit = None) -> None:
    """List the plans.

    \b
    Example:
      owed plan list -n 10
    """
    with Client() as client:
        empty = "No plans yet: draft one with `owed plan create JOB`."
        listing(client.plans(limit=limit), HEADINGS, summary_cells, empty=empty)


def show(plan: _Plan, follow: _Follow = False) -> None:
    """Show a plan's periods, what happens to each, and its progress.

    \b
    Example:
      owed plan show PLAN --follow
    """
    with Client() as client:
        _report(client, client.plan(plan), follow)


def amend(
    plan: _Plan,
    job: AnyJobs = "*",
    period: AnyPeriod = None,
    action: Annotated[PlanAction | None, typer.Option(help="What happens to the selected periods.")] = None,
    order: _Order = None,
    pace: _Pace = None,
    destination: Destination = None,
    start: Start = None,
    end: End = None,
    states: States = None,
) -> None:
    """Change a draft: what happens to some of its periods, its order, or its pace.

    \b
    Examples:
      owed plan amend PLAN daily-update 2025-09-02 --action cancel
      owed plan amend PLAN --pace 1m --order oldest_first
    """
    if action is None and order is None and pace is None:
        raise typer.BadParameter("give --action, --order or --pace")
    with Client() as client:
        amended = client.amend_plan(
            plan,
            job,
            period,
            action=action,
            order=order,
            pace=pace,
            destination=destination,
            start=start,
            end=end,
            states=states,
        )
        report_plan(client, amended)


def release(plan: _Plan, follow: _Follow = False) -> None:
    """Carry out a plan. Periods that are no longer permitted are reported and left alone, with exit 1.

    \b
    Example:
      owed plan release PLAN --follow
    """
    with Client() as client:
        released = client.release_plan(plan)
        _report(client, released, follow)
    if refused := sum(item.count for item in released.left_alone):
        complain(f"{counted(refused, 'period')} refused and left alone.")
        raise typer.Exit(1)


def cancel(plan: _Plan) -> None:
    """Cancel a plan. What it has not started is owed as before.

    \b
    Example:
      owed plan cancel PLAN
    """
    with Client() as client:
        report_plan(client, client.cancel_plan(plan))


def _report(client: Client, plan: PlanDetail, follow: bool) -> None:
    if follow:
        plan = _followed(client, plan)
    report_plan(client, plan)
    if follow and (owed := sum(count for state, count in plan.progress.items() if state in OWED)):
        complain(f"The plan left {counted(owed, 'period')} owed: see `owed status`.")
        raise typer.Exit(1)


def _followed(client: Client, plan: PlanDetail) -> PlanDetail:
    with progress_bar("Recovering") as advance:
        while plan.state == "running":
            done = sum(count for state, count in plan.progress.items() if state not in IN_HAND)
            advance(Progress(done=done, total=sum(plan.progress.values())))
            time.sleep(_LOOK_SECONDS)
            plan = client.plan(plan.id)
    return plan
