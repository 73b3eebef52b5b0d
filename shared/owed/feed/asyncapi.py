"""The feed's AsyncAPI document, made from the event classes."""

import json
from importlib.metadata import version
from inspect import cleandoc
from typing import Any

from pydantic import TypeAdapter

from owed.broker.topology import FEED
from owed.events import EVENT_TYPES
from owed.feed.cloudevent import CONTENT_TYPE, PRIVATE_FIELDS, LedgerEvent, adapter
from owed.feed.routing import LARGEST_MESSAGE_BYTES, NO_JOB

_SCHEMAS = "#/components/schemas/"


def document() -> str:
    names = [kind.__name__ for kind in EVENT_TYPES.values()]
    whole = {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Owed's event feed",
            "version": version("owed"),
            "description": "Every event of the ledger, as one CloudEvents 1.0 message in structured JSON.",
        },
        "defaultContentType": CONTENT_TYPE,
        "channels": {"events": _channel(names)},
        "operations": {
            "publishEvent": {
                "action": "send",
                "channel": {"$ref": "#/channels/events"},
                "messages": [{"$ref": f"#/channels/events/messages/{name}"} for name in names],
            }
        },
        "components": {
            "messages": {kind.__name__: _message(topic) for topic, kind in EVENT_TYPES.items()},
            "schemas": _schemas(),
        },
    }
    return json.dumps(whole, indent=2) + "\n"


def _channel(names: list[str]) -> dict[str, Any]:
    exchange = {"name": FEED.name, "type": "topic", "durable": True, "autoDelete": False}
    return {
        "address": "{workspace}.{job}.{type}",
        "parameters": {
            "workspace": {"description": "The workspace's name, with `/` for each `.`."},
            "job": {"description": f"The job's name, with `/` for each `.`; `{NO_JOB}` where there is none."},
            "type": {"description": "The event's type, which is two words.", "enum": list(EVENT_TYPES)},
        },
        "messages": {name: {"$ref": f"#/components/messages/{name}"} for name in names},
        "bindings": {"amqp": {"is": "routingKey", "exchange": exchange, "bindingVersion": "0.3.0"}},
    }


def _message(topic: str) -> dict[str, Any]:
    kind = EVENT_TYPES[topic]
    particular = {"type": {"const": topic}, "data": {"$ref": _SCHEMAS + kind.__name__}}
    return {
        "name": topic,
        "summary": cleandoc(kind.__doc__ or ""),
        "payload": {"allOf": [{"$ref": _SCHEMAS + LedgerEvent.__name__}, {"properties": particular}]},
    }


def _schemas() -> dict[str, Any]:
    adapters: list[TypeAdapter[Any]] = [TypeAdapter(LedgerEvent), *map(adapter, EVENT_TYPES)]
    _, whole = TypeAdapter.json_schemas(
        [(number, "serialization", each) for number, each in enumerate(adapters)],
        ref_template=_SCHEMAS + "{model}",
    )
    schemas: dict[str, Any] = whole["$defs"]
    for kind in EVENT_TYPES.values():
        schema = schemas[kind.__name__]
        fields = {name: each for name, each in schema["properties"].items() if name not in PRIVATE_FIELDS}
        schema.update(properties=fields, required=list(fields))
    envelope = schemas[LedgerEvent.__name__]
    envelope["description"] = "A CloudEvent."
    envelope["required"].remove("data")
    envelope["properties"]["data"] = {
        "type": "object",
        "description": f"Left out if the message would pass {LARGEST_MESSAGE_BYTES} bytes: the API has it.",
    }
    return schemas
