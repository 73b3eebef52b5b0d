"""Accounts are given, used and taken away, through the API and the command."""

import asyncio
from urllib.parse import urlsplit

import pytest

import owed
from owed.accounts import Account
from owed.broker.link import Link
from owed.settings import SERVERS_FILE, Settings
from owed_console.accounts import register
from tests.cli.driver import Owed
from tests.security.holder import Holder


async def sign_in(url):
    await Link(url, "test").run(lambda _: asyncio.sleep(0))


def test_an_agent_with_its_own_account_runs_a_job_until_it_is_revoked(system, console, client, tmp_path):
    operator, name = Owed(console.settings.home), "web.1+eu@x:y"
    url = operator("agent", "add", name).stdout.strip()
    assert [(each["agent"], each["account"]) for each in operator.json("agent", "list")] == [(name, True)]
    client.put_job("hello", schedule="* * * * *", agent=name, command="echo hello")

    with Owed(tmp_path / "host").started("agent", "run", name, OWED_BROKER_URL=url) as agent:
        system.until(lambda: client.agents()[0].online)
        system.advance(minutes=1)
        system.until_states("hello", ["completed"])
        assert "warning" not in agent.output

        operator("agent", "revoke", name)
        agent.until_printed("ACCESS_REFUSED")
        assert urlsplit(url).password not in agent.output
    assert client.accounts() == []


def test_a_subscriber_is_listed_with_its_position_and_its_account(console, client):
    operator = Owed(console.settings.home)
    client.create_workspace("acme")  # The log must reach the position.
    client.move_subscriber("archive", 1)
    [added] = operator.json("subscriber", "add", "billing")
    assert added["broker_url"].startswith("amqp://owed.subscriber.default.billing.")
    assert operator.json("subscriber", "list") == [
        {"name": "archive", "position": 1, "account": False},
        {"name": "billing", "position": 0, "account": True},
    ]


def test_an_account_is_its_workspaces_alone_and_its_password_is_replaced_only_on_purpose(
    system, console, client, monkeypatch
):
    client.create_workspace("default.web")
    first = client.add_account("agent", "web")
    with pytest.raises(owed.Refused, match="already has an account"):
        client.add_account("agent", "web")
    with console.client(workspace="default.web") as other:
        assert other.accounts() == []
        with pytest.raises(owed.NotFound):
            other.revoke_account("agent", "web")
    with console.client(workspace="nowhere") as stray, pytest.raises(owed.NotFound):
        stray.add_account("agent", "web")
    assert client.accounts() == [Account(kind="agent", name="web")]

    with Holder(system, first.broker_url) as holder:
        client.revoke_account("agent", "web")
        system.until(lambda: holder.is_closed)
    system.call(sign_in(client.add_account("agent", "web").broker_url))
    with pytest.raises(owed.Unavailable, match="ACCESS_REFUSED"):
        system.call(sign_in(first.broker_url))

    monkeypatch.setattr(register, "MOST_ACCOUNTS", 1)
    with pytest.raises(owed.Refused, match="revoke some"):
        client.add_account("subscriber", "billing")


def test_an_accounts_url_has_the_public_address_and_none_of_the_consoles_files(settings):
    def added(name, **changes):
        own = settings.model_copy(update={"broker_url": f"{settings.broker_url}?keyfile=/key", **changes})
        return urlsplit(register.Register(own).add("default", Account(kind="agent", name=name)).broker_url)

    own = urlsplit(settings.broker_url)
    plain, public = added("a"), added("b", broker_public_url="amqps://mq.example:5671?cafile=/ca.pem")
    assert (plain.port, plain.path, plain.query) == (own.port, own.path, "")
    assert (public.scheme, public.hostname, public.port) == ("amqps", "mq.example", 5671)
    assert (public.path, public.query) == (own.path, "cafile=/ca.pem")


def test_the_local_stacks_http_api_is_used_only_for_the_local_broker(tmp_path):
    (tmp_path / SERVERS_FILE).write_text("OWED_BROKER_URL=amqp://a\nOWED_BROKER_MANAGEMENT_URL=http://a\n")
    assert Settings(home=tmp_path).broker_management() == "http://a"
    with pytest.raises(owed.Unavailable, match="OWED_BROKER_MANAGEMENT_URL"):
        Settings(home=tmp_path, broker_url="amqp://b").broker_management()


def test_whoever_holds_the_database_can_make_a_first_token(console, tmp_path):
    elsewhere = Owed(tmp_path / "other", OWED_DATABASE_URL=console.settings.database_url)
    assert "--installation" in elsewhere.refusal("token", "create", "guest", "--role", "viewer")
    with console.client(elsewhere("token", "create", "ops").stdout.strip()) as client:
        token = client.whoami()
    assert (token.name, token.role, token.workspace) == ("ops", "admin", None)
