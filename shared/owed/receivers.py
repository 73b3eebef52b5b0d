"""The receivers of alerts: how the settings name them, and which of them a job may reach."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from owed.errors import Invalid
from owed.fields import check_name

PREFIX = "OWED_RECEIVER_"
DEFAULT = "default"
EVERY_WORKSPACE = "*"
_OPTIONS = ("", "name", "workspaces")


class Receiver(NamedTuple):
    """`id` comes from its variable, and `name` is what jobs call it. It holds no secret."""

    id: str
    name: str
    workspaces: Collection[str] = ("default",)

    def serves(self, workspace: str) -> bool:
        return workspace in self.workspaces or EVERY_WORKSPACE in self.workspaces

    @property
    def variable(self) -> str:
        return PREFIX + self.id.upper()


def plain_name(name: str) -> str:
    """What is left of a name in a variable's name: `On-Call` and `on_call` are one receiver."""
    return re.sub(r"[^a-z0-9]", "_", name.strip().lower())


def receiver_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """The values of the `OWED_RECEIVER_*` variables, by the rest of their names."""
    return {
        name[len(PREFIX) :].lower(): value.strip()
        for name, value in environment.items()
        if name.upper().startswith(PREFIX) and value.strip()
    }


def read_receivers(variables: Mapping[str, str]) -> dict[Receiver, str]:
    """Each receiver with its URL. No error quotes a value, since a URL may be in the wrong place."""
    for key in variables:
        id, _, option = key.partition("__")
        if not id or option not in _OPTIONS:
            raise Invalid(f"{PREFIX}{key.upper()} is not a setting: only __NAME and __WORKSPACES may follow")
        if id not in variables:
            raise Invalid(f"{PREFIX}{key.upper()} is set, but {PREFIX}{id.upper()} has no URL")
    return {
        Receiver(
            id,
            plain_name(_names(variables, f"{id}__name", id)[0]),
            _names(variables, f"{id}__workspaces", "default"),
        ): url
        for id, url in sorted(variables.items())
        if "__" not in id
    }


def named(receivers: Iterable[Receiver], workspace: str, name: str) -> list[Receiver]:
    """What the name means in the workspace. Its own receivers hide those that are shared with all."""
    wanted = plain_name(name)
    found = [each for each in receivers if each.name == wanted and each.serves(workspace)]
    return [each for each in found if workspace in each.workspaces] or found


def route(receivers: Collection[Receiver], workspace: str, notify: Iterable[str]) -> set[Receiver]:
    """Where a job's alerts go. A name that means nothing in its workspace stands for `default`."""
    fallback = named(receivers, workspace, DEFAULT)
    reached = {each for name in notify for each in named(receivers, workspace, name) or fallback}
    return reached or set(fallback)


def _names(variables: Mapping[str, str], key: str, default: str) -> tuple[str, ...]:
    words = variables.get(key, "").replace(",", " ").split() or [default]
    try:
        return tuple(word if word == EVERY_WORKSPACE else check_name(word) for word in words)
    except Invalid:
        raise Invalid(f"{PREFIX}{key.upper()} holds something that is not a name") from None
