"""How the client finds its console, and what it says when that goes wrong."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import owed


@pytest.fixture
def closed_url():
    """A loopback port that this test holds, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def test_a_loopback_request_ignores_the_environments_proxy(lone_console, closed_url, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, closed_url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with owed.Client() as client:
        assert client.whoami().name == "admin"
    with pytest.raises(owed.Invalid, match="OWED_TOKEN is not"):
        owed.Client(closed_url)  # The home's token goes to the home's console and nowhere else.


@pytest.mark.parametrize(
    ("url", "token"),
    [
        ("127.0.0.1:8080", "s3cret"),
        ("http://me:s3cret@127.0.0.1:8080", "s3cret"),
        ("http://127.0.0.1:8080/?token=s3cret", "s3cret"),
        ("http://127.0.0.1:8080", "s3cret\nX-Other: 1"),
        ("http://127.0.0.1:8080", "s3creté"),
    ],
)
def test_a_malformed_address_or_token_is_refused_without_repeating_a_secret(url, token):
    with pytest.raises(owed.Invalid) as refusal:
        owed.Client(url, token)
    assert "s3cret" not in str(refusal.value)


def test_an_empty_token_never_falls_back_on_the_homes_admin(lone_console):
    with pytest.raises(owed.Invalid, match="token"):
        owed.Client(token="")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda client: client.job("../tokens"), "is not a name"),
        (lambda client: client.remove_job("*"), "is not a name"),
        (lambda client: client.recover("a", destinaton="site"), "destinaton: unknown key"),
        (lambda client: client.recover("a", "2025-09-02", start="2025-09-01"), "not both"),
        (lambda client: client.create_plan("a", pace="soon"), "is not a duration"),
        (lambda client: client.put_job("a", schedule="@daily", agent="a"), "`command` or a `handler`"),
        (lambda client: client.apply("missing.yaml"), "missing.yaml"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_sent(closed_url, call, cause):
    with owed.Client(closed_url, "token") as client, pytest.raises(owed.OwedError, match=cause):
        call(client)


def test_another_program_at_the_address_is_named_as_the_cause():
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<html></html>")

    with HTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.handle_request).start()
        with (
            owed.Client(f"http://127.0.0.1:{server.server_port}", "token") as client,
            pytest.raises(owed.Unavailable, match="is not Owed's API"),
        ):
            client.workspaces()
