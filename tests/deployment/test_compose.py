"""docker-compose.yml without Docker: its rules, and its own commands as plain processes on real servers."""

import re
import secrets
import socket
import subprocess
from contextlib import ExitStack
from urllib.parse import urlsplit

import yaml

import owed
from tests.cli.driver import BIN, PROJECT, Owed, eventually

TEXT = (PROJECT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]
VARIABLE = re.compile(r"\$\{(\w+)(?::([-?])([^}]*))?\}")


def test_no_secret_has_a_default_and_no_port_is_published_beyond_loopback():
    uses = {name: rule for name, rule, _ in VARIABLE.findall(TEXT) if rule != "?"}
    assert uses.keys() == {"AMQP_PORT", "CONSOLE_PORT", "AGENT_BROKER_URL"}
    for name, service in SERVICES.items():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", [])), name
        for key, value in service["environment"].items():
            assert "${" in value or not re.search("PASS|TOKEN|URL", key), key
    assert SERVICES["agent"]["environment"].keys() == {"OWED_BROKER_URL"}
    assert not {*SERVICES["agent"]["networks"]} & {*SERVICES["postgres"]["networks"]}


class Container:
    """A service of the file, with this test's servers and folders in place of Docker's."""

    def __init__(self, name, folder, variables, places):
        self._service, self._variables, self._places = SERVICES[name], variables, places
        environment = {key: self._here(value) for key, value in self._service["environment"].items()}
        self.owed = Owed(folder / name, **environment)

    def started(self):
        program, *arguments = self._service["command"]
        assert program == "owed"
        return self.owed.started(*arguments)

    def is_healthy(self):
        _, program, *arguments = map(self._here, self._service["healthcheck"]["test"])
        return not subprocess.run(
            [BIN / program, *arguments], env=self.owed.env, capture_output=True
        ).returncode

    def _here(self, text):
        text = VARIABLE.sub(lambda found: self._variables[found[1]], text)
        for in_docker, here in self._places.items():
            text = text.replace(in_docker, here)
        assert not re.search(r"@(postgres|rabbitmq)\b|0\.0\.0\.0|:8080\b", text), (
            "an address was left as it is"
        )
        return text


def test_the_files_commands_and_health_checks_make_a_working_installation(settings, tmp_path):
    database, broker = urlsplit(settings.database_url), urlsplit(settings.broker_url)
    variables = {
        "POSTGRES_PASSWORD": database.password,
        "RABBITMQ_PASSWORD": broker.password,
        "OWED_TOKEN": secrets.token_hex(32),
    }
    with socket.create_server(("127.0.0.1", 0)) as free:
        console = f"127.0.0.1:{free.getsockname()[1]}"
    places = {
        "postgres:5432/owed": settings.database_url.rpartition("@")[2],
        "rabbitmq:5672/": settings.broker_url.rpartition("@")[2],
        "rabbitmq:15672": settings.broker_management_url.rpartition("@")[2],
        "0.0.0.0:8080": console,
        "127.0.0.1:8080": console,
    }
    names = [name for name, service in SERVICES.items() if "build" in service and "profiles" not in service]
    containers = {name: Container(name, tmp_path, variables, places) for name in names}

    with ExitStack() as up:
        running = {name: up.enter_context(each.started()) for name, each in containers.items()}
        running["console"].until_printed("listening at")
        for container in containers.values():
            eventually(container.is_healthy)

        variables["AGENT_BROKER_URL"] = containers["console"].owed("agent", "add", "local").stdout.strip()
        client = up.enter_context(owed.Client(f"http://{console}", variables["OWED_TOKEN"]))
        up.callback(client.revoke_account, "agent", "local")
        up.enter_context(Container("agent", tmp_path, variables, places).started())
        client.put_job("hello", schedule="* * * * * *", agent="local", command="true")
        eventually(lambda: any(row.state == "completed" for row in client.periods("hello")))

        running["scheduler"].end()
        assert running["scheduler"].exit_code() == 0
        eventually(lambda: not containers["scheduler"].is_healthy())
