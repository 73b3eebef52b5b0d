"""The installation's accounts. RabbitMQ holds the only record of them, so no list can fall out of step."""

import secrets
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from owed.accounts import MOST_ACCOUNTS, Account, NewAccount
from owed.broker.address import broker_addresses, virtual_host
from owed.broker.management import NotOnBroker, call_management, management_address
from owed.broker.topology import name_of, word
from owed.errors import NotFound, Refused
from owed.settings import Settings
from owed_console.accounts.rights import rights_of

_PATIENCE_SECONDS = 10


class Register:
    """Every method blocks on RabbitMQ's HTTP API."""

    def __init__(self, settings: Settings) -> None:
        self._management_url = settings.broker_management()
        management_address(self._management_url)
        own = broker_addresses(settings.broker())
        self._vhost = virtual_host(settings.broker())
        # The query is left out: it names files of the console's host.
        self._addresses = [node.with_query(None) for node in own]
        if public := settings.broker_public_url:
            self._addresses = [
                node.with_path(own[0].raw_path, encoded=True, keep_query=True)
                for node in broker_addresses(public, "OWED_BROKER_PUBLIC_URL")
            ]

    def accounts(self, workspace: str) -> list[Account]:
        return [account for owner, account in self._holders() if owner == workspace]

    def add(self, workspace: str, account: Account) -> NewAccount:
        existing = self.accounts(workspace)
        if account in existing:
            raise Refused(
                f"{account.kind} {account.name} already has an account: to replace its password,"
                f" first run `owed {account.kind} revoke {account.name}`"
            )
        if len(existing) >= MOST_ACCOUNTS:
            raise Refused(f"workspace {workspace} already has {MOST_ACCOUNTS:,} accounts: revoke some")
        user, password = self._user(workspace, account), secrets.token_hex(24)
        rights = rights_of(workspace, account)
        self._call("PUT", "users", user, body={"password": password, "tags": ""})
        # An exchange with no rule on its keys allows them all. So the step that lets the user in comes
        # last, and a fault before it leaves one who can do nothing and whom the next try replaces.
        self._call("PUT", "topic-permissions", self._vhost, user, body=rights.on_keys)
        self._call("PUT", "permissions", self._vhost, user, body=rights.on_names)
        url = ",".join(str(node.with_user(user).with_password(password)) for node in self._addresses)
        return NewAccount(**dict(account), workspace=workspace, broker_url=url)

    def revoke(self, workspace: str, account: Account) -> None:
        """RabbitMQ closes the connections of a user who is deleted."""
        try:
            self._call("DELETE", "users", self._user(workspace, account))
        except NotOnBroker:
            raise NotFound(
                f"{account.kind} {account.name} has no account in workspace {workspace}:"
                f" see `owed {account.kind} list`"
            ) from None

    def mend(self) -> list[str]:
        """Put back the rules on routing keys that are missing, and return the users who lacked them."""
        # Read in this order, since `add` writes in the other.
        holders = self._holders()
        rules = self._call("GET", "vhosts", self._vhost, "topic-permissions")
        ruled, mended = {(rule["user"], rule["exchange"]) for rule in rules}, []
        for workspace, account in holders:
            user, on_keys = self._user(workspace, account), rights_of(workspace, account).on_keys
            if (user, on_keys["exchange"]) not in ruled:
                self._call("PUT", "topic-permissions", self._vhost, user, body=on_keys)
                self._call("DELETE", "connections", "username", user)  # A channel remembers what it may do.
                mended.append(user)
        return mended

    def _user(self, workspace: str, account: Account) -> str:
        """Users belong to the whole broker, which may serve an installation in each virtual host."""
        user = f"owed.{account.kind}.{word(workspace)}.{word(account.name)}"
        return user if self._vhost == "/" else f"{user}.{self._vhost}"

    def _holders(self) -> list[tuple[str, Account]]:
        """Every account, with its workspace. The broker's other users are passed over."""
        holders = []
        for user in sorted(each["user"] for each in self._call("GET", "vhosts", self._vhost, "permissions")):
            with suppress(ValueError):
                _, kind, workspace, name = map(name_of, user.split(".")[:4])
                account = Account.model_validate({"kind": kind, "name": name})
                if self._user(workspace, account) == user:
                    holders.append((workspace, account))
        return holders

    def _call(self, method: str, *parts: str, body: object = None) -> Any:
        path = "/".join(quote(part, safe="") for part in parts)
        answer = call_management(self._management_url, method, path, body, timeout_seconds=_PATIENCE_SECONDS)
        return answer.json() if method == "GET" else None
