"""One shape for every error."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from owed.api import ErrorBody, Problem
from owed.errors import Denied, Invalid, NotFound, OwedError, Refused, Unavailable
from owed.validation import invalid
from owed_console.api.bodies import json_response

STATUSES = {Invalid.code: 400, Denied.code: 403, NotFound.code: 404, Refused.code: 409, Unavailable.code: 503}
ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "model": ErrorBody,
        "description": "`invalid`, `denied`, `not_found` or `refused`. Nothing changed.",
    },
    "5XX": {"model": ErrorBody, "description": "`unavailable` or `error`."},
}


def problem_of(error: Exception) -> Problem:
    """An unforeseen error's text could hold anything, so it goes only to the log."""
    if isinstance(error, OwedError):
        return Problem(code=error.code, message=str(error))
    return Problem(code=OwedError.code, message="the console failed on this request: its log has the cause")


def error_response(
    error: Exception, status: int | None = None, headers: dict[str, str] | None = None
) -> Response:
    problem = problem_of(error)
    return json_response(ErrorBody(error=problem), status or STATUSES.get(problem.code, 500), headers)


def handle_errors(app: FastAPI) -> None:
    for kind in (OwedError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _handle)


async def _handle(_: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError():
            return error_response(invalid(error.errors()))
        case HTTPException(status_code=404):
            return error_response(NotFound("there is no such route: /openapi.json lists them"))
        case HTTPException():
            return error_response(Invalid(error.detail), error.status_code, dict(error.headers or {}))
        case ClientDisconnect():
            return error_response(Invalid("the request was cut short"))
    return error_response(error)
