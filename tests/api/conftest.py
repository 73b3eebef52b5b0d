import pytest

from owed.clock import Clock
from owed_ledger.store.database import connect
from owed_ledger.store.schema import migrate
from tests.console import RunningConsole


@pytest.fixture
def database(settings):
    with connect(settings.database(), "test") as connection:
        migrate(connection)
        yield connection


@pytest.fixture
def lone_console(settings, database):
    """A console with a database and a broker, and no other service."""
    with RunningConsole(settings, Clock()) as running:
        yield running
