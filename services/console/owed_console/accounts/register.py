"""One workspace's accounts. RabbitMQ holds the only record of them, so no list can fall out of step."""

import secrets
from collections.abc import Iterator
from typing import Any, get_args
from urllib.parse import quote

from owed.accounts import MOST_ACCOUNTS, Account, AccountKind, NewAccount
from owed.broker.address import broker_addresses
from owed.broker.management import NotOnBroker, call_management
from owed.broker.topology import name_of, word
from owed.errors import NotFound, Refused
from owed.settings import Settings
from owed_console.accounts.rights import rights_of

_PATIENCE_SECONDS = 10


class Register:
    """Every method blocks on RabbitMQ's HTTP API."""

    def __init__(self, settings: Settings, workspace: str) -> None:
        self._workspace, self._management_url = workspace, settings.broker_management()
        own = broker_addresses(settings.broker())
        self._vhost = own[0].path[1:] or "/"
        # The query is left out: it names files of the console's host.
        self._addresses = [node.with_query(None) for node in own]
        if public := settings.broker_public_url:
            self._addresses = [
                node.with_path(own[0].raw_path, encoded=True, keep_query=True)
                for node in broker_addresses(public, "OWED_BROKER_PUBLIC_URL")
            ]

    def accounts(self) -> list[Account]:
        users = [each["user"] for each in self._call("GET", "vhosts", self._vhost, "permissions")]
        return sorted(self._accounts_among(users), key=lambda each: (each.kind, each.name))

    def add(self, account: Account) -> NewAccount:
        existing = self.accounts()
        if account in existing:
            raise Refused(
                f"{account.kind} {account.name} already has an account: to replace its password,"
                f" first run `owed {account.kind} revoke {account.name}`"
            )
        if len(existing) >= MOST_ACCOUNTS:
            raise Refused(f"workspace {self._workspace} already has {MOST_ACCOUNTS:,} accounts: revoke some")
        user, password = self._user(account), secrets.token_hex(24)
        rights = rights_of(self._workspace, account)
        self._call("PUT", "users", user, body={"password": password, "tags": ""})
        # An exchange with no rule on its keys allows them all. So the step that lets the user in comes
        # last, and a fault before it leaves one who can do nothing and whom the next try replaces.
        self._call("PUT", "topic-permissions", self._vhost, user, body=rights.on_keys)
        self._call("PUT", "permissions", self._vhost, user, body=rights.on_names)
        url = ",".join(str(node.with_user(user).with_password(password)) for node in self._addresses)
        return NewAccount(**dict(account), workspace=self._workspace, broker_url=url)

    def revoke(self, account: Account) -> None:
        """RabbitMQ closes the connections of a user who is deleted."""
        try:
            self._call("DELETE", "users", self._user(account))
        except NotOnBroker:
            raise NotFound(
                f"{account.kind} {account.name} has no account in workspace {self._workspace}:"
                f" see `owed {account.kind} list`"
            ) from None

    def _user(self, account: Account) -> str:
        """Users belong to the whole broker, which may serve an installation in each virtual host."""
        user = f"{self._prefix(account.kind)}{word(account.name)}"
        return user if self._vhost == "/" else f"{user}.{self._vhost}"

    def _prefix(self, kind: AccountKind) -> str:
        return f"owed.{kind}.{word(self._workspace)}."

    def _accounts_among(self, users: list[str]) -> Iterator[Account]:
        for kind in get_args(AccountKind):
            for user in users:
                name = name_of(user.removeprefix(self._prefix(kind)).partition(".")[0])
                if self._user(account := Account.model_construct(kind=kind, name=name)) == user:
                    yield account

    def _call(self, method: str, *parts: str, body: object = None) -> Any:
        path = "/".join(quote(part, safe="") for part in parts)
        answer = call_management(self._management_url, method, path, body, timeout_seconds=_PATIENCE_SECONDS)
        return answer.json() if method == "GET" else None
