"""One effect of a job: who carries it out, and how."""

import re
from datetime import timedelta
from typing import Annotated, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from owed.errors import Invalid
from owed.fields import Duration, Name, PositiveDuration, Text, check_name
from owed.instants import parse_duration
from owed.jobs.definition import AnyCase, Definition, MayBeEmpty, switch
from owed.states import Stage

COMMAND_KEYS = ("env", "env_file", "shell", "stdin", "cwd")
"""The keys that mean nothing to a handler."""

_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")


def check_variable(name: str) -> str:
    if not _VARIABLE.fullmatch(name):
        raise Invalid(
            f"{name[:60]!r} is not a variable name: use up to 200 ASCII letters, digits and _,"
            " and do not start with a digit"
        )
    if name.startswith("OWED_"):
        raise Invalid("variables that start with OWED_ are reserved for the values that Owed gives a command")
    return name


class Destination(Definition):
    """One effect of a job, and how it is carried out."""

    agent: Name = Field(description="The agent that carries out this effect.")
    command: Text | None = Field(default=None, description="A shell command. Give this or `handler`.")
    handler: Name | None = Field(
        default=None, description="The name of one of the agent's Python handlers. Give this or `command`."
    )
    reconcile: Text | None = Field(
        default=None,
        description="Finds out whether an uncertain attempt took effect: a command beside `command`"
        " (exit 0 for found, 3 for not found), a handler's name beside `handler`.",
    )
    complete_at: Annotated[Stage, AnyCase] = Field(
        default="ran", description="The stage that must be confirmed before a period is completed."
    )
    idempotent: bool | PositiveDuration = Field(
        default=False,
        description="Whether a repeat under the same operation key is harmless, or for how long it is.",
    )
    retries: int = Field(
        default=0,
        ge=0,
        le=1_000,
        description="How many more attempts may follow a failure, where a repeat is known to be safe.",
    )
    retry_delay: Duration = Field(
        default=timedelta(seconds=10), description="The wait before the first retry; later waits grow."
    )
    timeout: PositiveDuration | None = Field(
        default=None, description="How long an attempt may run before it is ended as `unknown`."
    )
    env: Annotated[dict[Annotated[str, AfterValidator(check_variable)], Text], MayBeEmpty] = Field(
        default_factory=dict,
        max_length=500,
        description="Environment variables for the command. They are recorded for ever: no secrets.",
    )
    env_file: Text | None = Field(
        default=None,
        description="A file of NAME=value lines on the agent's host, for secrets. Output masks its values.",
    )
    shell: Text | None = Field(
        default=None, description="The shell that runs the command. Default: bash with `pipefail`."
    )
    stdin: Text | None = Field(default=None, description="Text for the command's standard input.")
    cwd: Text | None = Field(
        default=None, description="The command's working folder on the agent's host. `~` is the agent's home."
    )

    @field_validator("command", "reconcile", "env_file", "shell", "cwd")
    @classmethod
    def _refuse_blank(cls, text: str | None) -> str | None:
        if text is not None and not text.strip():
            raise Invalid("the value is blank")
        return text

    @field_validator("handler")
    @classmethod
    def _refuse_both(cls, handler: str | None, info: ValidationInfo) -> str | None:
        if handler and info.data.get("command"):
            raise Invalid("give either `command` or `handler`, not both")
        return handler

    @field_validator("reconcile")
    @classmethod
    def _reconcile_like_the_effect(cls, reconcile: str | None, info: ValidationInfo) -> str | None:
        if reconcile and info.data.get("handler"):
            try:
                check_name(reconcile)
            except Invalid as error:
                raise Invalid(f"beside `handler`, `reconcile` names a handler, and {error}") from None
        return reconcile

    @field_validator(*COMMAND_KEYS)
    @classmethod
    def _refuse_on_a_handler(cls, value: object, info: ValidationInfo) -> object:
        if value and info.data.get("handler"):
            raise Invalid(f"`{info.field_name}` applies only to a `command`; give a handler `params` instead")
        return value

    @field_validator("idempotent", mode="before")
    @classmethod
    def _read_idempotent(cls, value: object) -> object:
        """Settle which of the two forms is meant, so that a mistake gets one message and not two."""
        if isinstance(value, timedelta):
            return value
        if (answer := switch(value)) is not None:
            return answer
        try:
            return parse_duration(str(value)) or False
        except Invalid:
            raise Invalid("write true, false, or how long the provider remembers a key, as in 24h") from None

    @model_validator(mode="after")
    def _require_an_effect(self) -> Self:
        if self.command is None and self.handler is None:
            raise Invalid("give a `command` or a `handler`")
        return self
