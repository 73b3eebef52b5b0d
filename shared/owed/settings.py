"""Settings: `OWED_*` variables first, then what the local stack left in its home folder."""

from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from owed.errors import Invalid, Unavailable
from owed.fields import PositiveDuration

SERVERS_FILE = "servers.env"
"""Written by the local stack: OWED_DATABASE_URL and OWED_BROKER_URL."""
CONSOLE_FILE = "console.env"
"""Written by the console: OWED_URL and OWED_TOKEN."""

_ANY_CASE = BeforeValidator(lambda text: text.lower())


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="OWED_", env_ignore_empty=True)

    home: Path = Field(default_factory=lambda: user_data_path("owed"))
    workspace: str = "default"
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    listen: str | None = None
    url: str | None = None
    token: str | None = Field(default=None, repr=False)
    output_retention: PositiveDuration = timedelta(days=30)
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

    def api(self) -> tuple[str, str]:
        """The API's address and token. The local admin token is never sent to another address."""
        url = (self.url or self._local(CONSOLE_FILE, "OWED_URL")).rstrip("/")
        if self.token:
            return url, self.token
        if url != dotenv_values(self.home / CONSOLE_FILE).get("OWED_URL"):
            raise Invalid("OWED_URL is set but OWED_TOKEN is not: make one with `owed token create`")
        return url, self._local(CONSOLE_FILE, "OWED_TOKEN")

    def _local(self, file: str, name: str) -> str:
        if value := dotenv_values(self.home / file).get(name):
            return value
        raise Unavailable(f"{name} is not set and nothing has been started in {self.home}: run `owed dev`")
