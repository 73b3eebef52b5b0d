"""Settings: `OWED_*` variables first, then what the local stack left in its home folder."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, HttpUrl, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from owed.errors import Invalid, Unavailable
from owed.fields import PositiveDuration
from owed.receivers import receiver_variables

SERVERS_FILE = "servers.env"
"""Written by the local stack: OWED_DATABASE_URL, OWED_BROKER_URL and OWED_BROKER_MANAGEMENT_URL."""
CONSOLE_FILE = "console.env"
"""Written by the console: OWED_URL and OWED_TOKEN."""

_ANY_CASE = BeforeValidator(lambda text: text.lower())


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OWED_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("owed"))
    workspace: str = "default"
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    broker_management_url: str | None = Field(default=None, repr=False)
    broker_public_url: str | None = Field(default=None, repr=False)
    listen: str | None = None
    url: str | None = None
    token: str | None = Field(default=None, repr=False)
    output_retention: PositiveDuration = timedelta(days=30)
    receivers: dict[str, str] = Field(default_factory=lambda: receiver_variables(os.environ), repr=False)
    heartbeat_url: str | None = Field(default=None, repr=False)
    log_format: Annotated[Literal["plain", "json"], _ANY_CASE] = "plain"
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _ANY_CASE] = "info"

    @classmethod
    def load(cls) -> "Settings":
        try:
            return cls()
        except ValidationError as error:
            causes = (f"OWED_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors())
            raise Invalid("; ".join(causes)) from None
        except SettingsError as error:
            raise Invalid(str(error)) from None

    def database(self) -> str:
        return self.database_url or self._local(SERVERS_FILE, "OWED_DATABASE_URL")

    def broker(self) -> str:
        return self.broker_url or self._local(SERVERS_FILE, "OWED_BROKER_URL")

    def broker_management(self) -> str:
        """The local stack's is of no use beside another broker."""
        local = dotenv_values(self.home / SERVERS_FILE)
        is_local = self.broker() == local.get("OWED_BROKER_URL")
        if url := self.broker_management_url or (is_local and local.get("OWED_BROKER_MANAGEMENT_URL")):
            return url
        raise Unavailable(
            "the console needs RabbitMQ's HTTP API for accounts: start it with"
            " OWED_BROKER_MANAGEMENT_URL=http://USER:PASSWORD@HOST:15672"
        )

    def api(self) -> tuple[str, str]:
        """The API's address and token. The local admin token is never sent to another address."""
        url = (self.url or self._local(CONSOLE_FILE, "OWED_URL")).rstrip("/")
        if self.token:
            return url, self.token
        if url != dotenv_values(self.home / CONSOLE_FILE).get("OWED_URL"):
            raise Invalid("OWED_URL is set but OWED_TOKEN is not: make one with `owed token create`")
        return url, self._local(CONSOLE_FILE, "OWED_TOKEN")

    def heartbeat(self) -> str | None:
        try:
            return self.heartbeat_url and str(HttpUrl(self.heartbeat_url))
        except ValidationError:
            raise Invalid("OWED_HEARTBEAT_URL must be a URL that starts with http:// or https://") from None

    def _local(self, file: str, name: str) -> str:
        if value := dotenv_values(self.home / file).get(name):
            return value
        raise Unavailable(f"{name} is not set and nothing has been started in {self.home}: run `owed dev`")
