"""What the parts of a definition share: their settings, and the spellings they accept."""

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo

STORED = {"stored": True}
"""The validation context for a definition that was accepted once and must always open again."""

_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Definition(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        populate_by_name=True,
        serialize_by_alias=True,
        hide_input_in_errors=True,
    )


def is_stored(info: ValidationInfo) -> bool:
    return bool(info.context and info.context.get("stored"))


def keyword(value: object) -> object:
    """Keywords read the same in any letter case."""
    return value.strip().lower() if isinstance(value, str) else value


def switch(value: object) -> bool | None:
    """The truth value that `value` spells, if it spells one."""
    if isinstance(value, str):
        return _SWITCHES.get(value.strip().lower())
    return value if isinstance(value, bool) else None


def as_list(value: object) -> object:
    """One item, or several between commas, stands for a list."""
    if isinstance(value, str):
        return [item.strip() for item in value.split(",")]
    return () if value is None else value


AnyCase = BeforeValidator(keyword)
MayBeEmpty = BeforeValidator(lambda value: {} if value is None else value)
"""For a mapping whose entries may all be commented out."""
