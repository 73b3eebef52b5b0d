"""The feed on the broker: routing keys, message bodies, limits, and a subscriber's queue."""

from uuid import uuid4

from faststream.rabbit import RabbitQueue

from owed.broker.topology import durable_queue, subscriber_prefix, word
from owed.feed.cloudevent import LedgerEvent

NO_JOB = "-"
"""In the job's place, for the events of a workspace or a plan. No name can begin with it."""
LARGEST_MESSAGE_BYTES = 2**20
"""A larger event is published without its `data`, so that no limit of the broker can stop the feed."""
BURST_EVENTS = 200
LONGEST_DELAY_SECONDS = 5.0
"""While the log grows by bursts of that many events, the feed runs this far behind it."""

# What a full queue drops, its subscriber reads from the API.
_ARGUMENTS = {
    "x-queue-type": "classic",
    "x-max-length": 10_000,
    "x-max-length-bytes": 32 * 2**20,
    "x-expires": 60_000,
}


def routing_key(event: LedgerEvent) -> str:
    return f"{word(event.workspace)}.{word(event.job or NO_JOB)}.{event.type}"


def workspace_key(workspace: str) -> str:
    return f"{word(workspace)}.#"


def subscriber_queue(workspace: str, name: str) -> RabbitQueue:
    """It goes when its consumer does. Unlike an exclusive queue, an operator can purge or delete it."""
    queue = durable_queue(subscriber_prefix(workspace, name) + uuid4().hex, **_ARGUMENTS)
    queue.auto_delete = True
    return queue


def message_body(event: LedgerEvent) -> bytes:
    to_json = event.__pydantic_serializer__.to_json
    body = to_json(event)
    return body if len(body) <= LARGEST_MESSAGE_BYTES else to_json(event, exclude={"data"})
