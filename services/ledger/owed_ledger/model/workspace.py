"""A workspace: a tenant, with an optional run time limit."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from owed.events import Event, WorkspaceConfigured, WorkspaceResumed, WorkspaceSuspended
from owed_ledger.model.aggregate import Aggregate


@dataclass(slots=True, eq=False, kw_only=True)
class Workspace(Aggregate):
    name: str
    run_time_limit: timedelta | None = None
    suspension: WorkspaceSuspended | None = None
    restore_declared_at: datetime | None = None

    @classmethod
    def named(cls, name: str) -> "Workspace":
        return cls(f"workspace/{name}", name=name)

    def apply(self, event: Event) -> None:
        match event:
            case WorkspaceConfigured():
                self.run_time_limit = event.run_time_limit
            case WorkspaceSuspended():
                self.suspension = event
                if event.restored_from:
                    self.restore_declared_at = event.at
            case WorkspaceResumed():
                self.suspension = None
