"""Broker accounts: an agent's or a subscriber's own credentials for RabbitMQ."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from owed.fields import Name

AccountKind = Literal["agent", "subscriber"]
MOST_ACCOUNTS = 1_000
"""In one workspace."""


class Account(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: AccountKind
    name: Name


class NewAccount(Account):
    """The URL is shown this once: RabbitMQ keeps only a hash of its password, and Owed nothing."""

    workspace: str
    broker_url: str = Field(repr=False)
