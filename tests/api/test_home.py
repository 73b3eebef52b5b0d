"""The console's address and its home's admin token."""

import socket
import stat
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import UTC, datetime

import pytest

import owed
from owed.clock import Clock
from owed.settings import CONSOLE_FILE, Settings
from owed.tokens import TokenRequest
from owed_console import tokens
from owed_console.address import local_url, open_listener
from owed_console.home import check_strength, ensure_admin
from tests.console import RunningConsole

NOW = datetime(2025, 9, 1, tzinfo=UTC)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def url_chosen(remembered=None, **stated):
    settings = Settings(**stated)
    with open_listener(settings, remembered) as listener:
        return local_url(listener, settings.url)


def test_a_restart_keeps_the_address_and_the_token_in_a_private_file(lone_console, settings, database):
    before = settings.api()
    lone_console.stop()
    with pytest.raises(owed.Unavailable, match="nothing was changed"), lone_console.client() as client:
        client.whoami()
    lone_console.start()

    assert settings.api() == before
    assert stat.S_IMODE((settings.home / CONSOLE_FILE).stat().st_mode) == 0o600
    with owed.Client() as client:
        token = client.whoami()
    assert (token.name, token.role, token.workspace) == ("admin", "admin", None)
    assert before[1] not in str(database.execute("SELECT tokens::text FROM tokens").fetchall())


def test_a_console_serves_with_the_stated_token_and_refuses_a_weak_one(settings, database):
    with pytest.raises(owed.Invalid, match="too weak") as refusal:
        RunningConsole(settings.model_copy(update={"token": "hunter2"}), Clock()).start()
    assert "hunter2" not in str(refusal.value)
    assert not (settings.home / CONSOLE_FILE).exists()

    secret = tokens.new_secret()
    with RunningConsole(settings.model_copy(update={"token": secret}), Clock()), owed.Client() as client:
        assert settings.api()[1] == secret
        assert client.whoami().name == "admin"


def test_the_very_first_request_finds_the_stated_token_known(settings, database):
    port, secret = free_port(), tokens.new_secret()
    stated = settings.model_copy(update={"token": secret, "listen": f"127.0.0.1:{port}"})
    console = RunningConsole(stated, Clock())

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with owed.Client(f"http://127.0.0.1:{port}", secret) as client, ThreadPoolExecutor(1) as thread:
        try:
            with database.transaction():
                database.execute("LOCK TABLE tokens IN SHARE MODE")  # It can be read, but not added to.
                console.start(wait=False)
                console.until(is_listening)
                asked = thread.submit(client.whoami)
                wait([asked], timeout=1)
            assert asked.result().name == "admin"
        finally:
            console.stop()


@pytest.mark.parametrize("secret", ["short", "a" * 64, "changeme" * 5, "0123456789abcdef" * 2 + " $HOME"])
def test_a_guessable_or_malformed_secret_is_weak(secret):
    with pytest.raises(owed.Invalid):
        check_strength(secret)


def test_no_start_revives_or_promotes_a_token(database):
    revoked = ensure_admin(database, None, None, NOW)
    tokens.revoke_token(database, "admin", None, at=NOW)
    viewer = tokens.create_token(database, TokenRequest(name="wall"), "default", by="test", at=NOW).token

    for stated, kept in [
        (None, revoked),
        (revoked, None),
        (revoked, revoked),
        (viewer, None),
        (None, viewer),
    ]:
        secret = ensure_admin(database, stated, kept, NOW)
        assert secret not in (revoked, viewer)
        assert tokens.find_token(database, secret).workspace is None
    assert tokens.find_token(database, revoked) is None
    assert tokens.find_token(database, viewer).role == "viewer"


def test_a_new_stated_token_replaces_that_of_its_own_home_only(database):
    other_home, old, new = ensure_admin(database, None, None, NOW), tokens.new_secret(), tokens.new_secret()
    assert ensure_admin(database, old, None, NOW) == old
    assert ensure_admin(database, old, old, NOW) == old
    assert ensure_admin(database, new, old, NOW) == new
    assert [bool(tokens.find_token(database, each)) for each in (other_home, old, new)] == [True, False, True]


def test_the_address_is_the_stated_one_then_the_url_then_the_remembered():
    port, elsewhere = free_port(), "http://127.0.0.1:1"
    here = f"http://127.0.0.1:{port}"
    assert url_chosen(elsewhere, listen=f"127.0.0.1:{port}", url=elsewhere) == here
    assert url_chosen(elsewhere, url=f"http://localhost:{port}/") == f"http://localhost:{port}"
    assert url_chosen(here, url="https://owed.example") == here


def test_a_taken_port_is_an_error_if_stated_and_is_left_if_only_remembered():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        url = f"http://127.0.0.1:{taken.getsockname()[1]}"
        assert url_chosen(url) != url
        with pytest.raises(owed.Unavailable, match="cannot listen"):
            url_chosen(url=url)


@pytest.mark.parametrize("listen", ["8080", ":8080", "127.0.0.1", "127.0.0.1:99999", "http://127.0.0.1:80"])
def test_a_listen_setting_needs_a_host_and_a_port(listen):
    with pytest.raises(owed.Invalid, match="OWED_LISTEN must read HOST:PORT"):
        url_chosen(listen=listen)
