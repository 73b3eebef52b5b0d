"""Adds to the OpenAPI document what FastAPI cannot see: the token, and the bodies that routes read."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from fastapi import FastAPI

from owed.api import PREFIX
from owed_console.api.bodies import BODY_KEY

# A model can read and write differently, so its schema as an input gets a name of its own.
_INPUT = "{model}-Request"
_REFERENCE = f"#/components/schemas/{_INPUT}"


def complete_schema(app: FastAPI) -> None:
    generate = app.openapi
    app.openapi = cache(lambda: _completed(generate()))  # type: ignore[method-assign]


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    components = document["components"]
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if path.startswith(PREFIX):
                operation["security"] = [{"token": []}]
            if model := operation.pop(BODY_KEY, None):
                schema = resolve_name(model).model_json_schema(ref_template=_REFERENCE)
                for name, part in schema.pop("$defs", {}).items():
                    components["schemas"][_INPUT.format(model=name)] = part
                content = {"application/json": {"schema": schema}}
                operation["requestBody"] = {"required": "required" in schema, "content": content}
    return document
