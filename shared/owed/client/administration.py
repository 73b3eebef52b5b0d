"""Workspaces, agents, tokens, and the checks of the whole ledger."""

from datetime import date

from owed.client.arguments import Span, When, build
from owed.client.connection import Connection, OnProgress
from owed.commands import CreateWorkspace, DeclareRestore, ResumeWorkspace, SetWorkspace, SuspendWorkspace
from owed.fields import check_name
from owed.instants import parse_instant
from owed.results import Done
from owed.tokens import NewToken, Role, SignInLink, Token, TokenRequest
from owed.views import AgentView, AuditReport, Page, ReplayReport, SetAside, WorkspaceView


class Administration(Connection):
    """`installation=True` means the whole installation in place of the client's workspace."""

    def workspaces(self) -> list[WorkspaceView]:
        """Those that the token may see."""
        return self._all(WorkspaceView, "/workspaces")

    def create_workspace(self, name: str, *, run_time_limit: Span | None = None) -> Done:
        return self._command(build(CreateWorkspace, run_time_limit=run_time_limit), Done, workspace=name)

    def set_workspace(self, name: str | None = None, *, run_time_limit: Span | None) -> Done:
        """A limit of None lifts the limit."""
        return self._command(build(SetWorkspace, run_time_limit=run_time_limit), Done, workspace=name)

    def suspend_workspace(self, name: str | None = None, *, reason: str | None = None) -> Done:
        return self._command(build(SuspendWorkspace, reason=reason), Done, workspace=name)

    def resume_workspace(self, name: str | None = None) -> Done:
        return self._command(ResumeWorkspace(), Done, workspace=name)

    def agents(self) -> list[AgentView]:
        return self._all(AgentView, self._path("agents"))

    def set_aside(self, *, installation: bool = False) -> list[SetAside]:
        """The latest messages that the ledger could not use."""
        return self._all(SetAside, self._scoped("set-aside", installation))

    def whoami(self) -> Token:
        """The token in use."""
        return self._get(Token, "/me")

    def sign_in_link(self) -> str:
        """An address that signs one browser in as this token. It works once, within an hour."""
        return self.url + self._request("POST", "/sign-in-links", SignInLink).path

    def tokens(self, *, installation: bool = False) -> list[Token]:
        """The tokens that are not revoked. For the installation, those of every workspace too."""
        return list(self._pages(Token, self._scoped("tokens", installation)))

    def create_token(self, name: str, role: Role | None = None, *, installation: bool = False) -> NewToken:
        """The default role is `viewer`; an installation-wide token is always an `admin`."""
        body = build(TokenRequest, name=name, role=role or ("admin" if installation else "viewer"))
        return self._request("POST", self._scoped("tokens", installation), NewToken, body=body)

    def revoke_token(self, name: str, *, installation: bool = False) -> list[Token]:
        """Revoke by name or by id, at once. Several only for `admin`, of which each home has its own."""
        path = f"{self._scoped('tokens', installation)}/{check_name(name)}"
        return self._request("DELETE", path, Page[Token]).items

    def replay(self, *, verify: bool = False, progress: OnProgress | None = None) -> ReplayReport:
        """Rebuild the projections from the events, or with `verify` only compare them."""
        return self._long_task("/replay", ReplayReport, progress, verify=verify)

    def audit(self, *, installation: bool = False, progress: OnProgress | None = None) -> AuditReport:
        """Check the calendar against the ledger."""
        return self._long_task(self._scoped("audit", installation), AuditReport, progress)

    def restore(self, backup_at: When) -> Done:
        """Declare that the database came from a backup taken at this time (UTC, if it has no offset)."""
        instant = parse_instant(backup_at.isoformat() if isinstance(backup_at, date) else backup_at)
        return self._once("POST", "/restore", Done, DeclareRestore(backup_at=instant))

    def _scoped(self, name: str, installation: bool) -> str:
        return f"/{name}" if installation else self._path(name)
