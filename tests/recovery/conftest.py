import pytest

from owed_cli.demo.provider import Provider
from owed_cli.demo.publisher import publisher
from tests.cli.driver import Owed


@pytest.fixture
def provider(system, settings):
    """The demo's provider, and the agent that talks to it."""
    with Provider(system.clock) as running:
        running.agent = system.serve_agent(publisher(settings, running.url))
        yield running


@pytest.fixture
def cli(console, settings):
    return Owed(settings.home)
