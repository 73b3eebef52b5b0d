"""What each kind of account may do on the broker, as RabbitMQ's patterns.

Neither kind may write to the default exchange, which reaches every queue.
"""

import re
from typing import NamedTuple

from owed.accounts import Account
from owed.broker.topology import FEED, FROM_AGENTS, agent_key, agent_prefix, subscriber_prefix, word

_NOTHING = "^$"


class Rights(NamedTuple):
    on_names: dict[str, str]
    """Of queues and exchanges."""
    on_keys: dict[str, str]
    """The routing keys of the one exchange that the account shares with others."""


def rights_of(workspace: str, account: Account) -> Rights:
    return (_agent if account.kind == "agent" else _subscriber)(workspace, account.name)


def _agent(workspace: str, name: str) -> Rights:
    # It cannot write to its own queues: what it put there it could dead-letter under another's key.
    own = _starting(agent_prefix(workspace, name))
    return Rights(
        {"configure": own, "write": _exactly(FROM_AGENTS.name), "read": own},
        {"exchange": FROM_AGENTS.name, "write": _exactly(agent_key(workspace, name)), "read": _NOTHING},
    )


def _subscriber(workspace: str, name: str) -> Rights:
    # Binding a queue counts as writing to it, so the whole workspace's queues would be too much:
    # one subscriber could then feed another made-up events through an exchange of its own.
    own = _starting(subscriber_prefix(workspace, name))
    return Rights(
        {"configure": own, "write": own, "read": f"{own}|{_exactly(FEED.name)}"},
        {"exchange": FEED.name, "write": _NOTHING, "read": _starting(f"{word(workspace)}.")},
    )


def _starting(text: str) -> str:
    return f"^{re.escape(text)}"


def _exactly(text: str) -> str:
    return f"{_starting(text)}$"
