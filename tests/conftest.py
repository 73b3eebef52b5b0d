"""Real servers for every test that asks, each test with a database and a virtual host of its own."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import hypothesis
import pytest

from owed.settings import Settings
from owed_infra.scratch import scratch_database, scratch_vhost
from owed_infra.stack import LocalStack

pytest_plugins = ["tests.system", "tests.console"]

hypothesis.settings.register_profile(
    "owed",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("owed")


@pytest.fixture(autouse=True)
def _no_ambient_settings(monkeypatch, tmp_path):
    """No test can reach the developer's own installation."""
    for name in list(os.environ):
        if name.upper().startswith("OWED_") and name != "OWED_TEST_HOME":
            monkeypatch.delenv(name)
    monkeypatch.setenv("OWED_HOME", str(tmp_path / "owed-home"))


@pytest.fixture(scope="session")
def servers():
    """With OWED_TEST_HOME set, that home's stack is used and left running, which spares each run a start."""
    if kept_home := os.environ.get("OWED_TEST_HOME"):
        yield LocalStack(Path(kept_home)).up()
        return
    with TemporaryDirectory(prefix="owed-tests-") as home:
        stack = LocalStack(Path(home))
        yield stack.up(tied=True)
        stack.down()


@pytest.fixture
def database_url(servers):
    with scratch_database(servers) as url:
        yield url


@pytest.fixture
def broker_url(servers):
    with scratch_vhost(servers) as url:
        yield url


@pytest.fixture
def settings(_no_ambient_settings, servers, database_url, broker_url):
    home = Path(os.environ["OWED_HOME"])
    home.mkdir(mode=0o700, exist_ok=True)
    return Settings(
        home=home,
        database_url=database_url,
        broker_url=broker_url,
        broker_management_url=servers.management_url,
    )
