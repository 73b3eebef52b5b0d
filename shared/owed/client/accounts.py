"""The broker accounts of the workspace's agents and subscribers."""

from owed.accounts import Account, AccountKind, NewAccount
from owed.client.arguments import build
from owed.client.connection import Connection


class Accounts(Connection):
    def accounts(self, kind: AccountKind | None = None) -> list[Account]:
        return [each for each in self._all(Account, self._path("accounts")) if kind in (None, each.kind)]

    def add_account(self, kind: AccountKind, name: str) -> NewAccount:
        """Its `broker_url` is that agent's or subscriber's OWED_BROKER_URL, and cannot be shown again."""
        return self._request(
            "POST", self._path("accounts"), NewAccount, body=build(Account, kind=kind, name=name)
        )

    def revoke_account(self, kind: AccountKind, name: str) -> Account:
        """Delete the account, which closes its connections."""
        return self._request("DELETE", self._path("accounts", kind, name), Account)
