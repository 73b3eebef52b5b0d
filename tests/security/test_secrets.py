"""Canaries: every secret is one that can be searched for in all that Owed writes."""

import secrets
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest
from psycopg.sql import SQL, Identifier

import owed
from owed.broker.address import broker_addresses
from owed.broker.management import call_management
from owed_ledger.store.database import connection_options
from tests.api.relay import Relay
from tests.cli.driver import Owed, eventually


def canary():
    return f"canary{secrets.token_hex(16)}"


def stored(database_url):
    """Every row of every table as text, with the bytes of events decoded."""
    with psycopg.connect(database_url) as connection:
        tables = connection.execute(
            "SELECT schemaname, tablename FROM pg_tables WHERE schemaname LIKE 'owed%'"
        )
        reads = [SQL("SELECT * FROM {}").format(Identifier(*table)) for table in tables]
        return repr([connection.execute(read).fetchall() for read in reads])


def arguments_under(*commands):
    found = []
    for command in commands:
        parent = psutil.Process(command.process.pid)
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                found += process.cmdline()
    return " ".join(found)


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def moved(url, port):
    return url.replace(f":{urlsplit(url).port}", f":{port}")


def test_no_secret_is_written_anywhere_with_the_servers_up_or_down(settings, tmp_path, closed_port):
    token, hook, ping, key = (canary() for _ in range(4))
    (tmp_path / "job.env").write_text(f"KEY={key}\n")
    script = 'env; echo "reference=$KEY" >> "$OWED_OUTPUT"; echo "$KEY" >&2; exit 1'
    with Relay(settings.database_url) as database, Relay(settings.broker_url) as broker:
        variables = {
            "OWED_DATABASE_URL": database.url,
            "OWED_BROKER_URL": broker.url,
            "OWED_BROKER_MANAGEMENT_URL": settings.broker_management_url,
            "OWED_TOKEN": token,
            "OWED_RECEIVER_DEFAULT": f"json://user:{hook}@127.0.0.1:{closed_port}/{hook}",
            "OWED_HEARTBEAT_URL": f"http://127.0.0.1:{closed_port}/{ping}",
            "OWED_LOG_LEVEL": "debug",
        }
        server = Owed(settings.home, **variables)
        with server.started("serve") as serve:
            serve.until_printed("listening at")
            with owed.Client(settings=settings) as client:
                url, made = client.add_account("agent", "web").broker_url, client.create_token("ci").token
                host = Owed(tmp_path / "host", OWED_BROKER_URL=url, OWED_LOG_LEVEL="debug")
                with host.started("agent", "run", "web") as agent:
                    job = {"agent": "web", "command": script, "env_file": str(tmp_path / "job.env")}
                    client.put_job("leaky", schedule="* * * * * *", **job)
                    row = eventually(lambda: next(iter(client.periods("leaky", states="failed")), None))
                    written = [client.logs("leaky", row.period).text, arguments_under(serve, agent)]
                    assert "KEY=***" in written[0]
                    asked = [server("alert", "test", exits=1)]

                    database.cut()
                    broker.cut()
                    serve.until_printed("cannot use PostgreSQL")
                    agent.until_printed("cannot use RabbitMQ")
                    asked += [server(command, exits=1) for command in ("doctor", "serve")]
                    written += [serve.output, agent.output, *(each.stdout + each.stderr for each in asked)]
                    agent.process.kill()  # It would wait for the ledger to hear its last reports.

    written += [stored(settings.database_url)]
    assert "leaky" in written[-1]
    passwords = [urlsplit(each).password for each in (settings.database_url, settings.broker_url, url)]
    for secret in (token, made, hook, ping, key, *passwords):
        assert not [line for text in written for line in text.splitlines() if secret in line]


@pytest.mark.parametrize("setting", ["database_url", "broker_url"])
def test_a_wrong_password_is_not_repeated(settings, setting):
    urls = {f"OWED_{name.upper()}": getattr(settings, name) for name in ("database_url", "broker_url")}
    url = getattr(settings, setting)
    urls[f"OWED_{setting.upper()}"] = url.replace(urlsplit(url).password, canary())
    message = Owed(settings.home, **urls).refusal("serve", OWED_LOG_LEVEL="debug")
    assert "authentication" in message
    assert "canary" not in message


@pytest.mark.parametrize(
    "password", ["canary/x", "canary/", "77/canary", "x@canary", "canary%zz", "77?canary#"]
)
def test_a_password_that_is_not_percent_encoded_never_becomes_part_of_an_address(password):
    """An address is named when it cannot be reached. These only read the URL, and connect to nothing."""
    for read in (
        lambda: [
            connection_options(f"postgresql://u:{password}@h/d", "").get(part)
            for part in ("host", "port", "dbname")
        ],
        lambda: [(each.host, each.port, each.path) for each in broker_addresses(f"amqp://u:{password}@h/")],
    ):
        try:
            shown = str(read())
        except owed.Invalid as error:
            shown = str(error)
        assert "canary" not in shown
        assert "77" not in shown


def test_a_refusal_of_the_brokers_http_api_does_not_repeat_the_password(servers, closed_port):
    url = servers.management_url.replace(urlsplit(servers.management_url).password, canary())
    for address in (url, moved(url, closed_port), url.replace("http", "ftp")):
        with pytest.raises(owed.OwedError) as refusal:
            call_management(address, "GET", "whoami")
        assert "canary" not in str(refusal.value)
