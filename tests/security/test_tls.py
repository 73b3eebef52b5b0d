"""Owed on servers of this test's own that demand TLS, under a throwaway certificate authority."""

import os
import shutil
import socket
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

import owed
from owed.broker.management import call_management
from owed.settings import Settings
from owed_infra.stack import LocalStack
from tests.cli.driver import PROJECT, Owed
from tests.console import RunningConsole
from tests.system import System

SHIPPED = (PROJECT / "infra" / "rabbitmq" / "owed.conf").read_text()
RABBITMQ = """
listeners.ssl.default = 127.0.0.1:{amqps}
ssl_options.certfile = {folder}/server.crt
ssl_options.keyfile = {folder}/server.key
management.ssl.ip = 127.0.0.1
management.ssl.port = {https}
management.ssl.certfile = {folder}/server.crt
management.ssl.keyfile = {folder}/server.key
"""


def certify(folder, name, *options):
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    command = ["openssl", "req", "-x509", *key, "-out", f"{name}.crt", "-subj", f"/CN={name}", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    for authority in ("ca", "other"):
        certify(folder, authority, "-addext", "keyUsage=keyCertSign")
    leaf = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    certify(folder, "server", "-CA", "ca.crt", "-CAkey", "ca.key", *leaf)
    with ExitStack() as held:
        amqps, https = (
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in "12"
        )
    stack = LocalStack(folder / "home")
    stack.rabbitmq.extra_config = SHIPPED + RABBITMQ.format(folder=folder, amqps=amqps, https=https)
    try:
        stack.up(tied=True)
        demand_tls(stack.postgres, folder)
        servers = stack.up(tied=True)
        login = urlsplit(servers.broker_url).netloc.rpartition("@")[0]

        def urls(authority="ca", host="127.0.0.1"):
            ca, database = folder / f"{authority}.crt", servers.database_url.replace("127.0.0.1", host)
            return {
                "database_url": f"{database}?sslmode=verify-full&sslrootcert={ca}",
                "broker_url": f"amqps://{login}@{host}:{amqps}/?cafile={ca}",
                "broker_management_url": f"https://{login}@{host}:{https}/?cafile={ca}",
            }

        yield SimpleNamespace(urls=urls, ca=folder / "ca.crt", servers=servers)
    finally:
        stack.down()


def demand_tls(postgres, folder):
    postgres.stop()
    owner = postgres.data.stat()
    for name in ("server.crt", "server.key"):
        os.chown(shutil.copy(folder / name, postgres.data), owner.st_uid, owner.st_gid)
    (postgres.data / "postgresql.auto.conf").write_text("ssl = on\n")
    (postgres.data / "pg_hba.conf").write_text("hostssl all all 127.0.0.1/32 scram-sha-256\n")


def test_a_job_runs_with_every_link_under_verified_tls(secured, tmp_path):
    settings = Settings(home=tmp_path, **secured.urls())
    with (
        System(settings) as system,
        RunningConsole(settings, system.clock) as console,
        console.client() as client,
    ):
        url = client.add_account("agent", "web").broker_url
        assert url.startswith("amqps://owed.agent.default.web:")
        client.put_job("hello", schedule="* * * * *", agent="web", command="true")
        with Owed(tmp_path / "host").started(
            "agent", "run", "web", OWED_BROKER_URL=f"{url}?cafile={secured.ca}"
        ):
            system.advance(minutes=1)
            system.until_states("hello", ["completed"])


@pytest.mark.parametrize("wrong", [{"authority": "other"}, {"host": "localhost"}], ids=["authority", "name"])
def test_a_certificate_of_another_authority_or_name_is_refused_in_plain_words(secured, tmp_path, wrong):
    good, bad = secured.urls(), secured.urls(**wrong)
    command = Owed(
        tmp_path / "home", OWED_DATABASE_URL=good["database_url"], OWED_BROKER_URL=good["broker_url"]
    )
    for setting, server in (("database_url", "PostgreSQL"), ("broker_url", "RabbitMQ")):
        message = command.refusal("serve", **{f"OWED_{setting.upper()}": bad[setting]})
        assert server in message
        assert "certificate" in message
        assert urlsplit(bad[setting]).password not in message
    with pytest.raises(owed.Unavailable, match="certificate verify failed"):
        call_management(bad["broker_management_url"], "GET", "whoami")
