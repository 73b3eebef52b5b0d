"""`owed agent list`"""

from datetime import datetime

from owed.client import Client
from owed.views import AgentView
from owed_cli.output import Cell, Tinted, listing
from owed_cli.wording import relative

_HEADINGS = ("agent", "presence", "last seen", "replicas", "busy", "destinations", "pending", "hosts")


def agents() -> None:
    """List the agents that are online or that a destination names.

    \b
    Example:
      owed agent list
    """
    with Client() as client:
        listing(
            client.agents(),
            _HEADINGS,
            lambda each: _cells(each, client.now()),
            empty="No agents yet: start one with `owed agent run NAME`.",
        )


def _cells(agent: AgentView, now: datetime) -> list[Cell]:
    return [
        agent.agent,
        Tinted("online", "green") if agent.online else Tinted("offline", "red"),
        relative(agent.last_seen, now) if agent.last_seen else "never",
        str(agent.replicas),
        f"{agent.concurrency - agent.room:,} of {agent.concurrency:,}" if agent.online else "",
        f"{agent.destinations:,}",
        f"{agent.pending:,}",
        ", ".join(agent.hosts),
    ]
