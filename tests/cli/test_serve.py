import json
import signal
import socket
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.cli.driver import eventually


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.mark.parametrize(
    ("setting", "server"), [("OWED_DATABASE_URL", "PostgreSQL"), ("OWED_BROKER_URL", "RabbitMQ")]
)
def test_a_server_that_is_down_is_one_plain_message_and_nothing_is_migrated(
    on_servers, closed_port, setting, server
):
    url = urlsplit(on_servers.env[setting])
    moved = url.geturl().replace(f":{url.port}/", f":{closed_port}/")
    message = on_servers.refusal("serve", **{setting: moved})
    assert server in message
    assert url.password not in message
    with psycopg.connect(on_servers.env["OWED_DATABASE_URL"]) as connection:
        assert connection.execute("SELECT to_regnamespace('owed')").fetchone() == (None,)


def test_a_bad_setting_is_one_plain_message(on_servers):
    assert "OWED_LOG_LEVEL" in on_servers.refusal("serve", OWED_LOG_LEVEL="loud")


def test_one_service_runs_in_the_process_itself_and_can_log_json(on_servers):
    with on_servers.started("serve", "console", OWED_LOG_FORMAT="json") as serve:
        entry = json.loads(serve.until_printed("listening at"))
        assert (entry["level"], entry["service"]) == ("info", "console")
        assert not serve.children()
        serve.signal(signal.SIGINT)
        assert serve.exit_code() == 0


def test_a_child_that_dies_is_started_again_and_none_outlives_its_parent(on_servers):
    with on_servers.started("serve", "scheduler", "console") as serve:
        serve.until_printed("listening at")
        password = urlsplit(on_servers.env["OWED_DATABASE_URL"]).password
        assert not any(password in " ".join(child.cmdline()) for child in serve.children().values())
        serve.children()["console"].kill()
        eventually(lambda: serve.output.count("listening at") == 2)
        assert len(on_servers.processes()) == 3
        serve.process.kill()
        eventually(lambda: not on_servers.processes())


def test_a_child_that_cannot_start_stops_the_rest_and_says_why(on_servers):
    done = on_servers("serve", "scheduler", "console", exits=1, OWED_LISTEN="nowhere", OWED_LOG_LEVEL="error")
    [message] = done.stderr.splitlines()
    assert "OWED_LISTEN" in message
    assert not on_servers.processes()
