"""The local stack: one home's PostgreSQL and RabbitMQ."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from owed.errors import Unavailable
from owed.files import locked, write_private
from owed.settings import SERVERS_FILE
from owed_infra.postgres import Postgres
from owed_infra.programs import installed_programs
from owed_infra.rabbitmq import RabbitMQ
from owed_infra.server import Server, start_together
from owed_infra.ties import Owner, Ties


@dataclass(frozen=True)
class Servers:
    database_url: str = field(repr=False)
    broker_url: str = field(repr=False)
    management_url: str = field(repr=False)
    """RabbitMQ's HTTP API, with credentials and without `/api`."""
    started: bool = False
    """False when both servers were running already."""

    def variables(self) -> dict[str, str]:
        return {
            "OWED_DATABASE_URL": self.database_url,
            "OWED_BROKER_URL": self.broker_url,
            "OWED_BROKER_MANAGEMENT_URL": self.management_url,
        }


class LocalStack:
    def __init__(self, home: Path) -> None:
        self.home = home.expanduser().resolve()
        self._folder = self.home / "servers"
        self.postgres = Postgres(self._folder / "postgres")
        self.rabbitmq = RabbitMQ(self._folder / "rabbitmq")
        self._servers: list[Server] = [self.rabbitmq, self.postgres]  # The slower to start goes first.
        self._ties = Ties(self._folder)

    def up(self, *, tied: bool = False) -> Servers:
        """Start whichever server is not running. If `tied`, those stop when this process dies."""
        installed_programs()
        with self._turn(create=True):
            owners = self._stop_abandoned(self._ties.read())
            stopped = [server for server in self._servers if not server.is_running()]
            for server in stopped:
                if tied:
                    owners[server.title] = Owner.of(psutil.Process())
                else:
                    owners.pop(server.title, None)
            # Tied before they start, so that there is no instant at which this process can orphan them.
            self._ties.replace(owners)
            try:
                start_together(stopped)
            except BaseException:
                self._ties.replace({title: owners[title] for title in owners.keys() - _titles(stopped)})
                raise
            for server in self._servers:
                server.wait_until_ready()
            servers = self._addresses(started=bool(stopped))
            lines = (f"{name}={value}\n" for name, value in servers.variables().items())
            write_private(self.home / SERVERS_FILE, "".join(lines))
            return servers

    def down(self) -> None:
        """Stop both servers. Their data, ports and passwords stay for the next start."""
        with self._turn():
            for server in self._servers:
                server.stop()
            self._ties.replace({})

    def running(self) -> Servers | None:
        """Where the servers are, if both are ready."""
        with self._plain_errors():
            if all(server.is_running() and server.is_ready() for server in self._servers):
                return self._addresses(started=False)
            return None

    def stop_abandoned(self, owners: dict[str, Owner]) -> None:
        """Stop the servers whose owner has died, and hand the rest to a new watcher.

        `owners` stands in for the record if the home has been deleted.
        """
        with self._turn():
            self._ties.replace(self._stop_abandoned(self._ties.read() or owners))

    def _stop_abandoned(self, owners: dict[str, Owner]) -> dict[str, Owner]:
        living = {title: owner for title, owner in owners.items() if owner.is_alive()}
        for server in self._servers:
            if server.title in owners and server.title not in living:
                server.stop()
        return living

    def _addresses(self, *, started: bool) -> Servers:
        return Servers(self.postgres.url, self.rabbitmq.url, self.rabbitmq.management_url, started)

    @contextmanager
    def _turn(self, *, create: bool = False) -> Iterator[None]:
        """One process at a time starts or stops a home's servers."""
        with self._plain_errors():
            if create:
                self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._folder.mkdir(mode=0o700, exist_ok=True)
            with locked(self._folder) if self._folder.exists() else nullcontext():
                yield

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, psutil.AccessDenied) as error:
            raise Unavailable(f"Cannot use the local servers in {self.home}: {error}") from None


def _titles(servers: list[Server]) -> set[str]:
    return {server.title for server in servers}
