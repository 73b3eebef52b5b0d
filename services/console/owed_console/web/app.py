"""The pages as an application of their own, which answers errors in HTML and knows no bearer tokens."""

from http import HTTPStatus

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from owed.errors import OwedError
from owed.validation import invalid
from owed_console.api.errors import STATUSES, problem_of
from owed_console.console import Console
from owed_console.web import sign_in
from owed_console.web.addresses import ROOT, address, go_to
from owed_console.web.browser import GuardingHeaders
from owed_console.web.pages import acting, events, jobs, periods, plans, workspace
from owed_console.web.rendering import render
from owed_console.web.visit import NotSignedIn, Visit, begin_visit


def add_pages(app: FastAPI, console: Console) -> None:
    pages = FastAPI(openapi_url=None, redirect_slashes=False)
    pages.state.console = console
    pages.mount("/static", StaticFiles(packages=[("owed_console.web", "static")]))
    pages.include_router(sign_in.router)
    for module in (workspace, jobs, periods, plans, events, acting):
        router: APIRouter = module.router
        pages.include_router(router, prefix="/w/{workspace}", dependencies=[Depends(begin_visit)])
    pages.add_exception_handler(NotSignedIn, _ask_to_sign_in)
    for kind in (OwedError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        pages.add_exception_handler(kind, _explain)
    for entrance in ("/", ROOT):
        app.add_route(entrance, lambda _: go_to(address()), include_in_schema=False)
    app.mount(ROOT, GuardingHeaders(pages))


def _ask_to_sign_in(request: Request, _: Exception) -> Response:
    path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
    worth_returning = request.method == "GET" and path != address()
    return go_to(address("sign-in", next=worth_returning and (f"{path}?{query}" if query else path)))


def _explain(request: Request, error: Exception) -> Response:
    problem = problem_of(invalid(error.errors()) if isinstance(error, RequestValidationError) else error)
    status, message = STATUSES.get(problem.code, 500), problem.message
    if isinstance(error, HTTPException):
        status, message = (
            error.status_code,
            "there is no such page" if error.status_code == 404 else error.detail,
        )
    visit: Visit | None = getattr(request.state, "visit", None)
    values = {"title": HTTPStatus(status).phrase.capitalize(), "message": message}
    return visit.page("error", status, **values) if visit else render("error", status, visit=None, **values)
