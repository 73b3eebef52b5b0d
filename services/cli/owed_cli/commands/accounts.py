"""`owed agent add|revoke` and `owed subscriber add|revoke|list`"""

from typing import Annotated

import typer
from pydantic import BaseModel

from owed.accounts import AccountKind
from owed.client import Client
from owed.errors import Unavailable
from owed_cli.output import Cell, choice, complain, emit, listing, say

Name = Annotated[str, typer.Argument(metavar="NAME")]


class _Subscriber(BaseModel):
    name: str
    position: int
    account: bool | None


def add_agent(name: Name) -> None:
    """Give an agent a broker account that reads only its own queues and speaks only as that agent.

    This prints the agent's OWED_BROKER_URL, once, and nothing else on stdout.

    \b
    Example:
      OWED_BROKER_URL=$(owed agent add web-1) owed agent run web-1
    """
    _add("agent", name)


def revoke_agent(name: Name) -> None:
    """Delete an agent's broker account, and close its connections.

    What it is running goes on but cannot report, so it becomes `unknown`.

    \b
    Example:
      owed agent revoke web-1
    """
    _revoke("agent", name)


def add_subscriber(name: Name) -> None:
    """Give a subscriber a broker account that can only read the workspace's feed.

    This prints the OWED_BROKER_URL for `owed.subscribe(NAME)`, once. It also needs a viewer token.

    \b
    Example:
      owed subscriber add billing
    """
    _add("subscriber", name)


def revoke_subscriber(name: Name) -> None:
    """Delete a subscriber's broker account, and close its connections.

    Its position stays, and it can read on through the API until its token is revoked too.

    \b
    Example:
      owed subscriber revoke billing
    """
    _revoke("subscriber", name)


def subscribers() -> None:
    """List the subscribers that have a position in the feed or a broker account.

    \b
    Example:
      owed subscriber list
    """
    with Client() as client:
        positions = {each.name: each.position for each in client.subscribers()}
        holders = account_holders(client, "subscriber")
    rows = (
        _Subscriber(name=name, position=positions.get(name, 0), account=holds(holders, name))
        for name in sorted({*positions, *(holders or ())})
    )
    listing(
        rows,
        ("subscriber", "position", "account"),
        lambda each: [each.name, f"{each.position:,}", account_cell(each.account)],
        empty="No subscribers yet.",
    )


def account_holders(client: Client, kind: AccountKind) -> set[str] | None:
    """None where the console cannot ask the broker. The rest of a list is still worth showing."""
    try:
        return {each.name for each in client.accounts(kind)}
    except Unavailable:
        return None


def holds(holders: set[str] | None, name: str) -> bool | None:
    return None if holders is None else name in holders


def account_cell(has_account: bool | None) -> Cell:
    return {True: "yes", False: "no", None: "unknown"}[has_account]


def _add(kind: AccountKind, name: str) -> None:
    with Client() as client:
        account = client.add_account(kind, name)
    if choice.json:
        emit([account])
        return
    complain(
        f"OWED_BROKER_URL for {kind} {name} of workspace {account.workspace}. It is shown only this once:"
    )
    say(account.broker_url)


def _revoke(kind: AccountKind, name: str) -> None:
    with Client() as client:
        account = client.revoke_account(kind, name)
    if choice.json:
        emit([account])
    say(f"The account of {kind} {name} is revoked.")
