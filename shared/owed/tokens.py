"""API tokens and their roles."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from owed.errors import Invalid
from owed.fields import Name

Role = Literal["viewer", "operator", "admin"]
ROLE_RANKS: dict[Role, int] = {"viewer": 0, "operator": 1, "admin": 2}

HOME_TOKEN_NAME = "admin"
"""The installation-wide token that a console makes for its home."""
SECRET_PATTERN = r"[A-Za-z0-9._~+/=-]{1,500}"


def _not_posing(name: str) -> str:
    if name.lower() == "owed" or ":" in name:
        raise Invalid(
            f"a token cannot be named {name!r}: its name goes on record as the actor, where `owed`"
            " and names with a colon stand for Owed's own policies and for agents"
        )
    return name


class TokenRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Annotated[Name, AfterValidator(_not_posing)]
    role: Role = "viewer"


class Token(BaseModel):
    """`workspace` is null for an installation-wide admin."""

    id: str
    name: str
    role: Role
    workspace: str | None
    created_at: datetime
    created_by: str
    revoked_at: datetime | None = None


class NewToken(Token):
    """The secret is shown this once: only its hash is stored."""

    token: str = Field(repr=False)


class SignInLink(BaseModel):
    """`path` follows the console's address. It signs one browser in, once."""

    path: str = Field(repr=False)
    expires_at: datetime
