"""The web application, put together."""

from importlib.metadata import version

from fastapi import FastAPI

from owed.api import PREFIX
from owed_console import health, metrics
from owed_console.api import accounts, checks, commands, feed, monitoring, queries, tokens
from owed_console.api.callers import BearerGuard
from owed_console.api.errors import ERROR_RESPONSES, handle_errors
from owed_console.api.schema import complete_schema
from owed_console.console import Console
from owed_console.limits import BodyLimit
from owed_console.stamp import TimeStamp
from owed_console.web import sign_in
from owed_console.web.app import add_pages

_API_ROUTERS = (
    queries.router,
    commands.router,
    tokens.router,
    sign_in.api_router,
    accounts.router,
    checks.router,
    feed.router,
    monitoring.router,
)


def create_app(console: Console) -> FastAPI:
    app = FastAPI(
        title="Owed",
        summary="A cron scheduler that knows what it still owes.",
        version=version("owed"),
        docs_url=None,  # These two pages would load their scripts from a CDN.
        redoc_url=None,
        redirect_slashes=False,
        responses=ERROR_RESPONSES,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.console = console
    for router in _API_ROUTERS:
        app.include_router(router, prefix=PREFIX)
    app.include_router(health.router)
    app.include_router(metrics.router)
    add_pages(app, console)
    app.add_middleware(BearerGuard)
    app.add_middleware(BodyLimit)
    app.add_middleware(TimeStamp, console.clock)
    handle_errors(app)
    complete_schema(app)
    return app
