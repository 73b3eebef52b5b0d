"""Recovery plans. Each call that changes a plan returns it as it then stands."""

from collections.abc import Iterator
from typing import Unpack

from owed.client.arguments import Span, When, Where, build
from owed.client.connection import Connection
from owed.commands import AmendPlan, CancelPlan, Command, CreatePlan, ReleasePlan
from owed.errors import Unavailable
from owed.results import Done
from owed.states import Order, PlanAction
from owed.views import PlanDetail, PlanSummary


class Plans(Connection):
    def create_plan(
        self,
        job: str,
        *,
        include_skipped: bool = False,
        backfill: bool = False,
        order: Order | None = None,
        pace: Span | None = None,
        stale: PlanAction = "run",
        stale_after: Span | None = None,
        **where: Unpack[Where],
    ) -> PlanDetail:
        """A draft: nothing happens until it is released."""
        command = build(
            CreatePlan,
            job=job,
            include_skipped=include_skipped,
            backfill=backfill,
            order=order,
            pace=pace,
            stale=stale,
            stale_after=stale_after,
            **where,
        )
        return self._change_plan(command)

    def plans(self, *, limit: int | None = None) -> Iterator[PlanSummary]:
        return self._pages(PlanSummary, self._path("plans"), limit=limit)

    def plan(self, plan: str) -> PlanDetail:
        return self._get(PlanDetail, self._path("plans", plan))

    def amend_plan(
        self,
        plan: str,
        job: str = "*",
        period: When | None = None,
        *,
        action: PlanAction | None = None,
        order: Order | None = None,
        pace: Span | None = None,
        **where: Unpack[Where],
    ) -> PlanDetail:
        """Change a draft: what happens to the selected periods, its order, or its pace."""
        return self._change_plan(
            build(
                AmendPlan, plan=plan, job=job, period=period, action=action, order=order, pace=pace, **where
            )
        )

    def release_plan(self, plan: str) -> PlanDetail:
        return self._change_plan(build(ReleasePlan, plan=plan))

    def cancel_plan(self, plan: str) -> PlanDetail:
        return self._change_plan(build(CancelPlan, plan=plan))

    def _change_plan(self, command: Command) -> PlanDetail:
        plan = self._command(command, Done).id
        try:
            return self.plan(plan)
        except Unavailable:  # Its message would say that nothing was changed.
            raise Unavailable(
                f"the change to plan {plan} is on record, but cannot be read back now"
            ) from None
