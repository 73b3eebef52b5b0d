"""The routes for the broker accounts of a workspace's agents and subscribers."""

import logging
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from owed.accounts import Account, AccountKind, NewAccount
from owed.fields import Name
from owed.views import Page
from owed_console.accounts.register import Register
from owed_console.api.bodies import json_response, read_body, takes
from owed_console.api.callers import Caller, TheConsole, needs
from owed_console.console import Console

log = logging.getLogger("owed")
router = APIRouter(tags=["accounts"], prefix="/workspaces/{workspace}/accounts")


async def _wanted(request: Request) -> Account:
    return await read_body(request, Account)


@router.get("", response_model=Page[Account], dependencies=[needs("viewer")])
def list_accounts(console: TheConsole, workspace: Name) -> Response:
    return json_response(Page[Account](items=_register(console, workspace).accounts(workspace)))


@router.post("", response_model=NewAccount, openapi_extra=takes(Account), dependencies=[needs("admin")])
def add_account(
    console: TheConsole, caller: Caller, workspace: Name, wanted: Annotated[Account, Depends(_wanted)]
) -> Response:
    """The answer holds the password, which cannot be shown again."""
    added = _register(console, workspace).add(workspace, wanted)
    log.info("console: %s gave %s %s of %s an account", caller.name, wanted.kind, wanted.name, workspace)
    return json_response(added)


@router.delete("/{kind}/{name}", response_model=Account, dependencies=[needs("admin")])
def revoke_account(
    console: TheConsole, caller: Caller, workspace: Name, kind: AccountKind, name: Name
) -> Response:
    """Its connections are closed."""
    account = Account(kind=kind, name=name)
    _register(console, workspace).revoke(workspace, account)
    log.info("console: %s revoked the account of %s %s of %s", caller.name, kind, name, workspace)
    return json_response(account)


def _register(console: Console, workspace: str) -> Register:
    console.reader.catalogue().workspace(workspace)
    return Register(console.settings)
