import pytest

from tests.cli.driver import Owed


@pytest.fixture
def offline(tmp_path):
    """`owed`, with a home in which nothing has been started."""
    return Owed(tmp_path / "home")


@pytest.fixture
def on_servers(settings):
    """`owed`, with servers of its own named in the environment and no service running."""
    return Owed(settings.home, OWED_DATABASE_URL=settings.database_url, OWED_BROKER_URL=settings.broker_url)
