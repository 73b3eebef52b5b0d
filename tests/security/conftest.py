from urllib.parse import quote, urlsplit

import pytest

from owed.broker.management import call_management


@pytest.fixture(autouse=True)
def _no_accounts_left(request):
    """Users belong to the whole broker, so they would outlive the test's virtual host."""
    if "broker_url" not in request.fixturenames:
        yield
        return
    management = request.getfixturevalue("servers").management_url
    vhost = urlsplit(request.getfixturevalue("broker_url")).path[1:]
    yield
    for user in call_management(management, "GET", "users").json():
        if user["name"].endswith(f".{vhost}"):
            call_management(management, "DELETE", f"users/{quote(user['name'], safe='')}")
