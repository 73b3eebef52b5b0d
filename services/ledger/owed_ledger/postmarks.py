"""The AMQP properties of a delivery, which an agent's account may fill with anything."""

from collections.abc import Mapping

from pamqp.commands import Basic

_UNREADABLE = "x-owed-unreadable"
_unmarshal_strictly = Basic.Properties.unmarshal


def tolerate_unreadable_properties() -> None:
    """The client would drop the connection, and meet the same delivery first on every new one.

    It has no hook for this, so its decoder is wrapped, for the whole process.
    """
    Basic.Properties.unmarshal = _unmarshal  # type: ignore[method-assign, assignment]


def _unmarshal(properties: Basic.Properties, flags: int, data: bytes) -> None:
    try:
        _unmarshal_strictly(properties, flags, data)
        properties.validate()
    except Exception:  # Of any kind: bad text, a date out of range, tables nested past the stack.
        Basic.Properties.__init__(properties, headers={_UNREADABLE: True})


def objection(headers: Mapping[str, object]) -> str | None:
    """Why the delivery's routing key cannot be taken to name its sender."""
    if "x-death" in headers:  # RabbitMQ holds an account to its keys when it publishes, but not here.
        return "it was dead-lettered, so its sender is unknown"
    return "its AMQP properties cannot be read" if _UNREADABLE in headers else None
