"""A recovery plan: a stored selection of periods, and what is to happen to each."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from owed.events import Event, PlanCancelled, PlanDrafted, PlanItem, PlanPartlyReleased, PlanReleased
from owed.instants import EARLIEST
from owed.states import Order
from owed_ledger.model.aggregate import Aggregate


@dataclass(slots=True, eq=False, kw_only=True)
class Plan(Aggregate):
    workspace: str
    name: str
    state: Literal["draft", "releasing", "released", "cancelled"] = "draft"
    created_at: datetime = EARLIEST
    created_by: str = ""
    job: str = ""
    items: list[PlanItem] = field(default_factory=list)
    left_alone: list[PlanItem] = field(default_factory=list)
    order: Order | None = None
    pace: timedelta | None = None
    progress: PlanPartlyReleased | None = None
    """How far the release of a long plan has come."""

    @classmethod
    def named(cls, workspace: str, name: str) -> "Plan":
        return cls(f"plan/{workspace}/{name}", workspace=workspace, name=name)

    def begun_by(self, request: str) -> bool:
        """Whether that request began a release in parts."""
        return self.progress is not None and self.progress.request == request

    def apply(self, event: Event) -> None:
        match event:
            case PlanDrafted():
                if self.version == 1:
                    self.created_at, self.created_by = event.at, event.by
                self.job, self.items, self.order, self.pace = event.job, event.items, event.order, event.pace
            case PlanPartlyReleased():
                self.state, self.progress = "releasing", event
                self.left_alone += event.left_alone
            case PlanReleased():
                self.state = "released"
                self.left_alone += event.left_alone
            case PlanCancelled():
                self.state = "cancelled"
