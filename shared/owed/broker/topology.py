"""Every exchange, queue and routing key, in one place."""

from faststream.rabbit import ExchangeType, RabbitExchange, RabbitQueue

from owed.protocol import DeadlineClass

FROM_AGENTS = RabbitExchange("owed.agents", type=ExchangeType.TOPIC, durable=True, robust=False)
"""Agents publish here. The routing key says who speaks, and the broker can hold an account to its own."""
FEED = RabbitExchange("owed.events", type=ExchangeType.TOPIC, durable=True, robust=False)


def durable_queue(name: str, **arguments: object) -> RabbitQueue:
    queue = RabbitQueue(name, durable=True, robust=False)
    # With no stated type the virtual host's default decides, so a cluster needs no setting on each agent.
    queue.arguments = dict(arguments)
    return queue


def private_queue(name: str, **arguments: object) -> RabbitQueue:
    """A queue that lives as long as the connection that declares it."""
    queue = RabbitQueue(name, durable=False, exclusive=True, robust=False)
    queue.arguments.update(arguments)
    return queue


def _ledger_queue(name: str) -> RabbitQueue:
    # Senders repeat what goes unanswered, so an absent ledger need not cost the broker more than this.
    return durable_queue(f"owed.ledger.{name}", **{"x-max-length-bytes": 256 * 2**20})


TICKS = _ledger_queue("ticks")
COMMANDS = _ledger_queue("commands")
AGENT_MESSAGES = _ledger_queue("agents")


def word(name: str) -> str:
    """A name as one word of a routing key or a queue name. Names cannot hold `/`, so nothing is lost."""
    return name.replace(".", "/")


def name_of(key_word: str) -> str:
    """The inverse of `word`."""
    return key_word.replace("/", ".")


def agent_key(workspace: str, agent: str) -> str:
    return f"{word(workspace)}.{word(agent)}"


def agent_of(routing_key: str) -> tuple[str, str]:
    """The inverse of `agent_key`. Raises ValueError for any other key."""
    workspace, agent = map(name_of, routing_key.split("."))
    return workspace, agent


def agent_prefix(workspace: str, agent: str) -> str:
    """How the name of each of the agent's queues begins, and no other's."""
    return f"owed.agent.{agent_key(workspace, agent)}."


def subscriber_prefix(workspace: str, subscriber: str) -> str:
    return f"owed.subscriber.{word(workspace)}.{word(subscriber)}."


def offers_queue(workspace: str, agent: str, deadline_class: DeadlineClass) -> RabbitQueue:
    """Messages expire only at the head of a queue, so one-minute offers never sit behind 24-hour ones."""
    return durable_queue(agent_prefix(workspace, agent) + deadline_class)


def agent_replies(workspace: str, agent: str, instance: str) -> str:
    return agent_prefix(workspace, agent) + instance


def console_replies(instance: str) -> str:
    return f"owed.console.{instance}"
