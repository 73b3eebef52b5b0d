"""One request for a workspace's page: who asks, what they may do, and how the page names others."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from fastapi import Depends, Request, Response

from owed.fields import Name
from owed.tokens import Token
from owed.views import WorkspaceView
from owed_console.api.callers import TheConsole
from owed_console.console import Console
from owed_console.roles import allows, require
from owed_console.web import sessions
from owed_console.web.actions import ACTIONS
from owed_console.web.addresses import address
from owed_console.web.browser import cookie_of, form_proof
from owed_console.web.rendering import render
from owed_ledger.reading.catalogue import Job
from owed_ledger.reading.reader import Reader


class NotSignedIn(Exception):
    """The browser has no session, or its token has been revoked."""


@dataclass(frozen=True)
class Visit:
    request: Request
    console: Console
    token: Token
    workspaces: dict[str, WorkspaceView]
    """Those that the token may see."""
    workspace: str
    now: datetime

    @property
    def reader(self) -> Reader:
        return self.console.reader

    def job(self, name: str) -> Job:
        return self.reader.catalogue().matching(self.workspace, name)[0]

    def may(self, action: str) -> bool:
        return allows(self.token, ACTIONS[action].need, self.workspace)

    def url(self, *parts: object, **query: object) -> str:
        return address("w", self.workspace, *parts, **query)

    def period_url(self, job: str, destination: str | None, period: object, **query: object) -> str:
        return self.url("jobs", job, "periods", period, destination=destination, **query)

    def this_url(self, **changes: object) -> str:
        """This page, with other values in its query."""
        path = self.url(*self.request.scope["path"].split("/")[4:])
        query = {**self.request.query_params, "done": None, **changes}
        return path + address(**query).removeprefix(address())

    def page(self, template: str, status_code: int = 200, **values: object) -> Response:
        done = ACTIONS.get(self.request.query_params.get("done", ""))
        csrf = form_proof(cookie_of(self.request))
        return render(template, status_code, visit=self, csrf=csrf, notice=done and done.done, **values)


def session_token(request: Request, console: Console) -> Token | None:
    if not (secret := cookie_of(request)):
        return None
    with console.reader.connection() as connection:
        return sessions.token_of(connection, "session", secret, console.clock.now())


def _signed_in(request: Request, console: TheConsole) -> Token:
    if token := session_token(request, console):
        return token
    raise NotSignedIn


SignedIn = Annotated[Token, Depends(_signed_in)]


def begin_visit(request: Request, console: TheConsole, token: SignedIn, workspace: Name) -> Visit:
    require(token, "viewer", workspace)
    workspaces = {each.name: each for each in console.workspaces(token)}
    if workspace not in workspaces:
        workspaces[workspace] = console.workspace(workspace)
    visit = request.state.visit = Visit(request, console, token, workspaces, workspace, console.clock.now())
    return visit


Visiting = Annotated[Visit, Depends(begin_visit)]
