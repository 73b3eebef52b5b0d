import ipaddress
import os
import stat
from urllib.parse import urlsplit

import httpx
import psutil
import psycopg
import pytest
from dotenv import dotenv_values

from owed.broker.management import call_management
from owed.errors import Unavailable
from owed.settings import SERVERS_FILE, Settings
from owed_infra.scratch import scratch_database, scratch_vhost


@pytest.fixture
def servers(stack):
    return stack.up(tied=True)


@pytest.fixture
def processes(stack, servers):
    return stack.postgres.processes() + stack.rabbitmq.processes()


def test_every_listener_is_on_loopback(processes):
    pids = {process.pid for process in processes}
    sockets = [each for each in psutil.net_connections() if each.pid in pids and not each.raddr]
    # SQL, AMQP, the HTTP API, Erlang's distribution and its port mapper.
    assert len({each.laddr.port for each in sockets}) == 5
    assert all(ipaddress.ip_address(each.laddr.ip).is_loopback for each in sockets)


def test_the_broker_has_no_guest(servers):
    users = call_management(servers.management_url, "GET", "users").json()
    assert [user["name"] for user in users] == ["owed"]


def test_a_wrong_password_opens_neither_server(servers):
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(servers.database_url, password="wrong")
    wrong = httpx.URL(servers.management_url).copy_with(username="owed", password="wrong")
    with pytest.raises(Unavailable, match="refused"):
        call_management(str(wrong), "GET", "users")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("fsync", "on"),
        ("synchronous_commit", "on"),
        ("full_page_writes", "on"),
        ("server_encoding", "UTF8"),
        ("jit", "off"),
        ("max_connections", "200"),
    ],
)
def test_the_database_is_durable_and_tuned(servers, name, value):
    with psycopg.connect(servers.database_url) as connection:
        assert connection.execute("SELECT current_setting(%s)", [name]).fetchone() == (value,)


def test_data_and_passwords_are_private(stack, servers):
    folders = [stack.home, stack.home / "servers", stack.postgres.data, stack.rabbitmq.folder]
    assert {stat.S_IMODE(folder.stat().st_mode) for folder in folders} == {0o700}
    assert stat.S_IMODE((stack.home / SERVERS_FILE).stat().st_mode) == 0o600


def test_a_closed_folder_above_the_home_stays_closed(stack, servers):
    assert stat.S_IMODE(stack.home.parent.parent.stat().st_mode) == 0o700
    assert psutil.Process(stack.postgres.pid).uids().effective != 0


def test_no_secret_is_in_process_arguments_or_logs(stack, servers, processes):
    secrets = [urlsplit(url).password for url in servers.variables().values()]
    secrets.append((stack.rabbitmq.folder / ".erlang.cookie").read_text())
    shown = [str(process.as_dict(["cmdline"])) for process in processes if process.is_running()]
    shown += [log.read_text() for log in stack.home.rglob("*.log")]
    shown += [repr(servers), repr(stack.postgres.program("psql"))]
    assert not [text for text in shown for secret in secrets if secret in text]


def test_the_terminals_ctrl_c_cannot_reach_the_servers(stack, servers):
    assert os.getsid(0) not in {os.getsid(stack.postgres.pid), os.getsid(stack.rabbitmq.pid)}


def test_settings_find_the_servers_through_the_home(stack, servers):
    settings = Settings(home=stack.home)
    assert (settings.database(), settings.broker()) == (servers.database_url, servers.broker_url)
    assert dotenv_values(stack.home / SERVERS_FILE)["OWED_BROKER_MANAGEMENT_URL"] == servers.management_url


def test_a_second_start_changes_nothing(stack, servers):
    pids = stack.postgres.pid, stack.rabbitmq.pid
    again = stack.up()
    assert not again.started
    assert again.variables() == servers.variables()
    assert stack.running() == again
    assert (stack.postgres.pid, stack.rabbitmq.pid) == pids


def test_each_servers_own_tools_reach_it(stack, servers):
    assert stack.postgres.program("psql").run("-Atc", "SELECT current_database()") == "owed\n"
    assert "owed@localhost" in stack.rabbitmq.program("rabbitmqctl").run("eval", "node().")


def test_a_scratch_database_is_dropped_even_while_in_use(servers):
    with scratch_database(servers) as url:
        connection = psycopg.connect(url)
    connection.close()
    with pytest.raises(psycopg.OperationalError, match="does not exist"):
        psycopg.connect(url)


def test_a_scratch_vhost_is_usable_and_then_gone(servers):
    with scratch_vhost(servers) as url:
        name = urlsplit(url).path[1:]
        call_management(servers.management_url, "PUT", f"queues/{name}/work", {"durable": True})
    vhosts = call_management(servers.management_url, "GET", "vhosts").json()
    assert [vhost["name"] for vhost in vhosts] == ["/"]
