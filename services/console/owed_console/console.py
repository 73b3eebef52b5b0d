"""What the API and the web pages stand on: tokens, the ledger's read side, and commands."""

from dataclasses import dataclass, field
from functools import cached_property
from uuid import uuid4

from owed.clock import Clock
from owed.commands import Command
from owed.errors import Denied, error_of
from owed.results import Done, Failure, JobChanges, PeriodChanges
from owed.settings import Settings
from owed.tokens import Token
from owed.views import WorkspaceView
from owed_console.courier import Courier
from owed_console.growth import Growth
from owed_console.roles import COMMAND_NEEDS, allows, require
from owed_console.tokens import find_token
from owed_ledger.reading.feed import Feed
from owed_ledger.reading.lateness import Lateness
from owed_ledger.reading.lookout import Lookout
from owed_ledger.reading.reader import Reader


@dataclass(frozen=True)
class Console:
    """The plain methods block on the database, as the reader's do: call them from a thread."""

    settings: Settings
    clock: Clock
    reader: Reader
    courier: Courier
    feed: Feed = field(default_factory=Feed)
    growth: Growth = field(default_factory=Growth)
    lateness: Lateness = field(default_factory=Lateness)

    @cached_property
    def lookout(self) -> Lookout:
        return Lookout(self.reader, self.clock)

    def authenticate(self, secret: str) -> Token:
        """Asks the database every time, so that a revocation holds at once on every console."""
        with self.reader.connection() as connection:
            token = find_token(connection, secret)
        if token is None:
            raise Denied("the token is unknown or revoked: make a new one with `owed token create`")
        return token

    def workspaces(self, token: Token) -> list[WorkspaceView]:
        """Those that the token may see."""
        return [each for each in self.reader.workspaces() if allows(token, "viewer", each.name)]

    def workspace(self, name: str) -> WorkspaceView:
        """Raises `NotFound` for one that does not exist."""
        self.reader.catalogue().workspace(name)
        return next(each for each in self.reader.workspaces() if each.name == name)

    async def command(
        self, token: Token, workspace: str, command: Command, *, idempotency_key: str | None = None
    ) -> JobChanges | PeriodChanges | Done:
        """Check the token's role, and have the ledger apply the command in the token's name."""
        require(token, COMMAND_NEEDS[type(command)], workspace)
        key = f"{token.id} {idempotency_key or uuid4()}"  # No token's key fetches another's answer.
        result = await self.courier.ask(command, workspace=workspace, actor=token.name, key=key)
        if isinstance(result, Failure):
            raise error_of(result.code, result.message)
        return result
