"""From the tree to plain values. Text stays text: each key's own type decides how to read it."""

import json
import re

from owed.jobfile.tree import Node

_TRUTHS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,15})(\.[0-9]{1,20})?")
_MOST_EXACT = 2**53
"""Past this, many JSON readers round a whole number."""


def job_values(node: Node) -> object:
    """A job or a destination, as `JobDefinition` takes it."""
    if not isinstance(node.value, dict):
        return text_values(node)
    return {key: _READERS.get(key, text_values)(entry) for key, entry in node.value.items()}


def text_values(node: Node) -> object:
    if isinstance(node.value, str):
        return None if node.is_null else node.value
    if isinstance(node.value, list):
        return [text_values(item) for item in node.value]
    return {key: text_values(entry) for key, entry in node.value.items()}


def _destinations(node: Node) -> object:
    if not isinstance(node.value, dict):
        return text_values(node)
    return {name: {} if entry.is_null else job_values(entry) for name, entry in node.value.items()}


def _variables(node: Node) -> object:
    """A variable is always text, so even `null` and `~` are taken as written."""
    if not isinstance(node.value, dict):
        return text_values(node)
    return {name: entry.value if entry.is_null else text_values(entry) for name, entry in node.value.items()}


def _folder(node: Node) -> object:
    """As a folder, `~` is the home folder, not YAML's other spelling of null."""
    return "~" if node.value == "~" else text_values(node)


def _json_values(node: Node) -> object:
    if isinstance(node.value, list):
        return [_json_values(item) for item in node.value]
    if isinstance(node.value, dict):
        return {key: _json_values(entry) for key, entry in node.value.items()}
    if not node.plain:
        return node.value
    if _NUMBER.fullmatch(node.value):
        number = json.loads(node.value)
        return number if json.dumps(number) == node.value and abs(number) <= _MOST_EXACT else node.value
    return None if node.is_null else _TRUTHS.get(node.value, node.value)


_READERS = {"destinations": _destinations, "env": _variables, "cwd": _folder, "params": _json_values}
