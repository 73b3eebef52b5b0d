"""`owed token create|list|revoke`"""

from typing import Annotated

import typer

from owed.client import Client
from owed.settings import Settings
from owed.tokens import Role, Token
from owed_cli.commands.first_token import first_token, needs_first_token
from owed_cli.options import Installation
from owed_cli.output import Cell, choice, complain, emit, listing, say
from owed_cli.wording import when


def create(
    name: Annotated[str, typer.Argument(metavar="NAME", help="This goes on record as the actor.")],
    role: Annotated[Role | None, typer.Option(help="Default: viewer; admin with --installation.")] = None,
    installation: Installation = False,
) -> None:
    """Make a token for the workspace, and print it. Only its hash is kept, so it is shown this once.

    With OWED_DATABASE_URL and no token to use, this makes an installation-wide admin token in the database.

    \b
    Examples:
      owed token create alice --role operator
      OWED_TOKEN=$(owed token create dashboard -w acme)
    """
    settings = Settings.load()
    if needs_first_token(settings):
        token = first_token(settings, name, role, installation)
    else:
        with Client(settings=settings) as client:
            token = client.create_token(name, role, installation=installation)
    if choice.json:
        emit([token])
        return
    complain(f"Token {token.name}, {token.role} of {_scope(token)}. It is shown only this once:")
    say(token.token)


def tokens(installation: Installation = False) -> None:
    """List the tokens that are not revoked.

    \b
    Example:
      owed token list --installation
    """
    with Client() as client:
        headings = ("token", "role", "of", "created", "by", "id")
        empty = "No tokens in this workspace; --installation lists all."
        listing(client.tokens(installation=installation), headings, _cells, empty=empty)


def revoke(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The token's name or id.")],
    installation: Installation = False,
) -> None:
    """Revoke a token, at once.

    \b
    Example:
      owed token revoke alice
    """
    with Client() as client:
        revoked = client.revoke_token(name, installation=installation)
    if choice.json:
        emit(revoked)
    for token in revoked:
        say(f"Token {token.name} of {_scope(token)} is revoked.")


def _scope(token: Token) -> str:
    return f"workspace {token.workspace}" if token.workspace else "the installation"


def _cells(token: Token) -> list[Cell]:
    return [token.name, token.role, _scope(token), when(token.created_at), token.created_by, token.id]
