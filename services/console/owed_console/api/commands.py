"""The routes that ask the ledger for a change: one for each command, and two for a job as a resource."""

from collections.abc import Awaitable, Callable
from inspect import cleandoc
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request, Response
from pydantic import BaseModel

from owed import commands
from owed.api import API_OWNER
from owed.commands import ApplyJobs, Command, DeclareRestore, RemoveJobs
from owed.fields import Label, Name
from owed.jobs import JobDefinition
from owed.results import Done, JobChanges, PeriodChanges
from owed_console.api.bodies import json_response, read_body, takes
from owed_console.api.callers import Caller, TheConsole, needs
from owed_console.limits import allow_body
from owed_console.roles import COMMAND_NEEDS

router = APIRouter(tags=["commands"])

_Send = Callable[[str, Command], Awaitable[Response]]
_JOB = "/workspaces/{workspace}/jobs/{job}"


async def _sender(
    console: TheConsole,
    token: Caller,
    key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            min_length=1,
            max_length=200,
            description="Sent again with the same key by the same token, a command is applied once.",
        ),
    ] = None,
) -> _Send:
    async def send(workspace: str, command: Command) -> Response:
        return json_response(await console.command(token, workspace, command, idempotency_key=key))

    return send


Send = Annotated[_Send, Depends(_sender)]


def _described(kind: type[BaseModel]) -> dict[str, Any]:
    """The options of a route that sends this kind of command."""
    return {"response_model": _result_of(kind), "dependencies": [needs(COMMAND_NEEDS[kind])]}


def _result_of(kind: type[BaseModel]) -> type[BaseModel]:
    if issubclass(kind, commands.OnPeriods | commands.RunNow):
        return PeriodChanges
    return JobChanges if kind in (ApplyJobs, RemoveJobs, commands.PauseJobs, commands.ResumeJobs) else Done


def _add_route(kind: type[Any]) -> None:
    async def route(request: Request, workspace: Name, send: Send) -> Response:
        if kind is ApplyJobs:
            allow_body(request, commands.MOST_COMMAND_BYTES)
        return await send(workspace, await read_body(request, kind))

    name = kind.model_fields["type"].default
    router.post(
        f"/workspaces/{{workspace}}/commands/{name}",
        name=name,
        description=cleandoc(f"{kind.__doc__ or ''} Needs: `{COMMAND_NEEDS[kind]}`."),
        openapi_extra=takes(kind),
        **_described(kind),
    )(route)


for _kind in COMMAND_NEEDS:
    if _kind is not DeclareRestore:
        _add_route(_kind)


@router.post("/restore", openapi_extra=takes(DeclareRestore), **_described(DeclareRestore))
async def declare_restore(request: Request, send: Send) -> Response:
    """The database came from a backup. This concerns every workspace."""
    return await send("default", await read_body(request, DeclareRestore))


@router.put(_JOB, openapi_extra=takes(JobDefinition), **_described(ApplyJobs))
async def put_job(
    request: Request,
    workspace: Name,
    job: Name,
    send: Send,
    owner: Label = API_OWNER,
    take_over: bool = False,
    effective: Label | None = None,
    dry_run: bool = False,
) -> Response:
    """Make the job exist as defined. A repeat changes nothing."""
    jobs = {job: await read_body(request, JobDefinition)}
    return await send(
        workspace,
        ApplyJobs(owner=owner, jobs=jobs, take_over=take_over, effective=effective, dry_run=dry_run),
    )


@router.delete(_JOB, **_described(RemoveJobs))
async def delete_job(workspace: Name, job: Name, send: Send) -> Response:
    """Make the job not exist. A repeat changes nothing."""
    return await send(workspace, RemoveJobs(job=job, missing_ok=True))
