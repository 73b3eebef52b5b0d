"""JSON in and out, each in one pydantic call, and the parameters of paging."""

from typing import Annotated, Any, TypeVar

from fastapi import Query, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from owed.api import MOST_PER_PAGE, check_size
from owed.validation import validating

M = TypeVar("M", bound=BaseModel)

BODY_KEY = "x-owed-body"
Cursor = Annotated[
    str | None, Query(max_length=2_000, pattern=r"^[^\x00]*$", description="The `next` of the page before.")
]
Limit = Annotated[int, Query(ge=1, le=MOST_PER_PAGE)]


def takes(model: type[BaseModel]) -> dict[str, Any]:
    """The `openapi_extra` of a route that calls `read_body`. FastAPI would read it before any role check."""
    return {BODY_KEY: f"{model.__module__}:{model.__name__}"}


async def read_body(request: Request, model: type[M]) -> M:
    body = check_size(await request.body())
    with validating():
        return await run_in_threadpool(model.model_validate_json, body or b"{}")


def json_response(model: BaseModel, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", **(headers or {})}
    return Response(model.model_dump_json(), status, headers, "application/json")
