"""`owed agent list`"""

from datetime import datetime

from owed.client import Client
from owed.views import AgentView
from owed_cli.commands.accounts import account_cell, account_holders, holds
from owed_cli.output import Cell, Tinted, listing
from owed_cli.wording import relative

_HEADINGS = (
    "agent",
    "presence",
    "last seen",
    "replicas",
    "busy",
    "destinations",
    "pending",
    "account",
    "hosts",
)


class _Row(AgentView):
    account: bool | None


def agents() -> None:
    """List the agents that are online, that a destination names, or that have a broker account.

    \b
    Example:
      owed agent list
    """
    with Client() as client:
        known, holders = {each.agent: each for each in client.agents()}, account_holders(client, "agent")
        listing(
            (_row(name, known.get(name), holders) for name in sorted({*known, *(holders or ())})),
            _HEADINGS,
            lambda each: _cells(each, client.now()),
            empty="No agents yet: start one with `owed agent run NAME`.",
        )


def _row(name: str, view: AgentView | None, holders: set[str] | None) -> _Row:
    view = view or AgentView(
        agent=name,
        online=False,
        replicas=0,
        hosts=[],
        concurrency=0,
        room=0,
        last_seen=None,
        destinations=0,
        pending=0,
    )
    return _Row(**dict(view), account=holds(holders, name))


def _cells(agent: _Row, now: datetime) -> list[Cell]:
    return [
        agent.agent,
        Tinted("online", "green") if agent.online else Tinted("offline", "red"),
        relative(agent.last_seen, now) if agent.last_seen else "never",
        str(agent.replicas),
        f"{agent.concurrency - agent.room:,} of {agent.concurrency:,}" if agent.online else "",
        f"{agent.destinations:,}",
        f"{agent.pending:,}",
        account_cell(agent.account),
        ", ".join(agent.hosts),
    ]
