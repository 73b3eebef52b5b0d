"""A token made straight in the database, for whoever holds OWED_DATABASE_URL and no token."""

from owed.client.arguments import build
from owed.clock import Clock
from owed.errors import Invalid, OwedError
from owed.settings import Settings
from owed.tokens import NewToken, Role, TokenRequest


def needs_first_token(settings: Settings) -> bool:
    if settings.token or not settings.database_url:
        return False
    try:
        settings.api()
    except OwedError:
        return True
    return False


def first_token(settings: Settings, name: str, role: Role | None, installation: bool) -> NewToken:
    # The server's libraries are slow to load, and the usual way to a token needs none.
    from owed_console.tokens import create_token
    from owed_ledger.reading.access import connect

    if not installation and (role or "workspace" in settings.model_fields_set):
        raise Invalid(
            "OWED_TOKEN is not set, and only an installation-wide admin token can be made without one:"
            " run `owed token create NAME --installation`, and use that token to make this one"
        )
    request = build(TokenRequest, name=name, role=role or "admin")
    with connect(settings.database(), "token") as connection:
        return create_token(connection, request, None, by="owed", at=Clock().now())
