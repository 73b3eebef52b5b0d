"""Moves the destination keys that are written on a job into its destinations."""

from typing import Any

from owed.errors import Invalid
from owed.jobs.destination import COMMAND_KEYS, Destination

DEFAULT_DESTINATION = "default"
_MOST_INHERITED_CHARACTERS = 2**21
"""Far past the limit of a job, which can be measured only once the copies are made."""
_DESTINATION_KEYS = frozenset(Destination.model_fields)


def long_form(job: dict[str, Any]) -> dict[str, Any]:
    """Without `destinations` the keys make one destination; beside it they are each one's defaults."""
    if "destinations" in job and _DESTINATION_KEYS.isdisjoint(job):
        return job
    defaults = {key: value for key, value in job.items() if key in _DESTINATION_KEYS}
    rest = {key: value for key, value in job.items() if key not in _DESTINATION_KEYS}
    destinations = rest.get("destinations")
    if "destinations" not in rest:
        return rest | {"destinations": {DEFAULT_DESTINATION: defaults}}
    if not isinstance(destinations, dict):
        return rest
    if len(destinations) * len(repr(defaults)) > _MOST_INHERITED_CHARACTERS:
        raise Invalid("the job is too large once each destination has the keys that are written on the job")
    merged = {name: _over(defaults, own) for name, own in destinations.items()}
    # Command keys pass a handler by, unless no command would use them: then they stay, to be refused.
    if any(isinstance(each, dict) and each.get("command") for each in merged.values()):
        merged = {name: _over(defaults, own, spare_handlers=True) for name, own in destinations.items()}
    return rest | {"destinations": merged}


def _over(defaults: dict[str, Any], own: object, *, spare_handlers: bool = False) -> object:
    if isinstance(own, Destination):
        own = own.model_dump(exclude_unset=True)
    if not isinstance(own, dict):
        return own
    unwanted: tuple[str, ...] = ("command", "handler") if own.get("command") or own.get("handler") else ()
    if spare_handlers and (own if unwanted else defaults).get("handler"):
        unwanted += COMMAND_KEYS
    inherited = {key: value for key, value in defaults.items() if key not in unwanted}
    if isinstance(inherited.get("env"), dict) and isinstance(own.get("env"), dict):
        return inherited | own | {"env": inherited["env"] | own["env"]}
    return inherited | own
